"""Tests of the plugin in the stock mlir-opt, and of the command: `cargo test -p kiln --test lit`."""

import os
import platform
import shlex
import subprocess
from pathlib import Path

import lit.formats

KILN: Path = Path(os.environ["KILN"])
HERE: Path = Path(__file__).parent


def ask(option: str) -> str:
    return subprocess.check_output([KILN, "config", option], text=True).strip()


config.name = "Kiln"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.available_features.add(platform.machine())
config.test_exec_root = os.path.join(os.environ["KILN_TEST_OUTPUT"], "lit")
config.environment["PATH"] = os.pathsep.join(
    [str(KILN.parent), ask("--llvm-prefix") + "/bin", os.environ["PATH"]]
)
config.environment["KILN_LLVM_PREFIX"] = ask("--llvm-prefix")
config.environment["OMP_NUM_THREADS"] = "3"
config.substitutions += [
    ("%opt", "mlir-opt --load-dialect-plugin=" + shlex.quote(ask("--mlir-plugin"))),
    ("%inputs", shlex.quote(str(HERE / "Inputs"))),
    ("%same-results", f"bash {shlex.quote(str(HERE / 'Inputs/same-results.sh'))} %s %t"),
]
