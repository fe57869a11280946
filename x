#!/usr/bin/env bash
# Each command installs what is missing, builds, and does its job.
set -euo pipefail

top=$(dirname "$(realpath "$0")")
# shellcheck source=tools/setup.sh
source "$top/tools/setup.sh"

usage() {
  cat <<EOF
Usage: ./x COMMAND [ARGUMENTS]

  demo    Optimize a matrix product, and show its script, its speed-up and that its results match
  test    Run the tests; arguments go to cargo test
  build   Leave kiln and its plugins in target/release
  package Leave a tarball and a Debian package in target/package
  setup   Only install what building needs
  bench   Time Kiln beside other compilers; see ./x bench --help
  stories Time the scripts of docs/stories.md
  fuzz    Compare random programs with their optimized selves; see ./x fuzz --help
  fuzz-parsers TARGET
          Fuzz the parser of script, openscop or attribute; see tools/fuzz-parsers/README.md
  test-view
          Work the page of kiln view in Chromium; needs Node 20
  bench-view
          Time that page's answers to a drag, and its mural
  lint    Check formatting and lints
EOF
}

build() {
  (cd "$top" && cargo build --release --workspace)
}

run_tool() {
  build
  cargo run --manifest-path "$top/Cargo.toml" --config "$CARGO_CONFIG" --quiet --release --bin "$1" -- "${@:2}"
}

fuzz_parser() {
  cd "$top"
  local work=target/fuzz-parsers/${1:?name a target: script, openscop or attribute}
  cargo fuzz --version >/dev/null 2>&1 || fail "cargo-fuzz is missing; run: cargo install --locked cargo-fuzz"
  cargo run --quiet --package kiln-fuzz-parsers --example seeds -- "$1" "$work/corpus"
  # Sanitizers need a nightly compiler, and coverage does not.
  cargo fuzz run --fuzz-dir tools/fuzz-parsers --features libfuzzer --sanitizer none "$1" "$work/corpus" -- \
    -artifact_prefix="$work/" -max_len=2048 -max_total_time=600 -timeout=60 "${@:2}"
}

npm_run() {
  command -v npm >/dev/null || install_packages npm
  cd "$top/tools/view"
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund --loglevel error
  npm run --silent "$@"
}

lint() {
  cd "$top"
  cargo fmt --all --check
  cargo clippy --workspace --all-targets --locked -- -D warnings
  cargo clippy --workspace --bins --features kiln-fuzz-parsers/libfuzzer --locked -- -D warnings
  shellcheck x tools/setup.sh .ci/run .cargo/llvm/bin/llvm-config
  git ls-files -z '*.c' '*.cpp' '*.h' | xargs -0 "$KILN_LLVM_PREFIX/bin/clang-format" --dry-run --Werror
  git ls-files -z '*.py' | xargs -0 -r black --check --quiet --diff --line-length 110
  git ls-files -z '*.py' | xargs -0 -r flake8 --max-line-length 110 --builtins config,lit_config
  git ls-files -z 'tools/*.py' | xargs -0 -r mypy --ignore-missing-imports --disallow-untyped-defs --cache-dir target/mypy
  npm_run lint
}

case ${1:-} in
  demo)
    set_up
    run_tool kiln-bench gemm --rivals clang --show-scripts
    ;;
  test)
    set_up ccache distcc gdb git libmpich-dev "libclang-rt-$LLVM_VERSION-dev" "lld-$LLVM_VERSION" \
      "flang-$LLVM_VERSION" qemu-user {libc6-dev,libgcc-12-dev}-arm64-cross
    cd "$top"
    cargo build --workspace
    cargo test --workspace "${@:2}"
    # The corpus of Clay's own tests is under another licence, and lies beside the repository if anywhere.
    [[ ! -d ../shared/clay-corpus ]] || cargo test --workspace --test openscop -- --ignored corpus::
    ! perf stat -e cpu-clock:u true >/dev/null 2>&1 || cargo test --workspace --test c -- --ignored debugging::
    ;;
  test-view)
    set_up chromium fonts-dejavu-core
    (cd "$top" && cargo build --workspace)
    npm_run test
    ;;
  bench-view)
    set_up chromium fonts-dejavu-core
    build
    KILN=$top/target/release/kiln npm_run bench
    ;;
  build)
    set_up
    build
    ;;
  package)
    set_up
    build
    cmake -S "$top" -B "$top/target/package" -DKILN_PREBUILT="$top/target/release"
    cmake --build "$top/target/package" --target package
    ;;
  setup) set_up ;;
  bench)
    set_up libopenblas-dev
    run_tool kiln-bench "${@:2}"
    ;;
  stories)
    set_up
    cd "$top"
    polynomial=examples/polynomial/polynomial.mlir
    run_tool kiln-bench --rivals clang "${@:2}" \
      "$polynomial=examples/polynomial/"{skewed,folded}.clay "$polynomial" \
      beamforming=examples/beamforming/{distributed,corrected,direct}.clay beamforming
    ;;
  fuzz)
    set_up
    run_tool kiln-fuzz "${@:2}"
    ;;
  fuzz-parsers)
    set_up
    fuzz_parser "${@:2}"
    ;;
  lint)
    set_up black "clang-format-$LLVM_VERSION" flake8 git mypy shellcheck
    lint
    ;;
  -h | --help) usage ;;
  *)
    usage >&2
    exit 2
    ;;
esac
