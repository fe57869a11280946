//! No command overwrites its input, or panics when it cannot write.

use crate::{Folder, MAIN, PRODUCT};

fn inputs() -> Folder {
    let folder = Folder::with(&[
        ("p.c", &format!("#include \"p.h\"\n{PRODUCT}")),
        ("p.h", "\n"),
        ("main.c", MAIN),
        ("flags", "-DUNUSED"),
        ("s.clay", "parallelize([0]);\n"),
        ("m.mlir", include_str!("../../../bench/kernels/gemm.mlir")),
    ]);
    folder
        .shell("kiln opt m.mlir --emit=openscop -o m.scop; cp m.scop n.scop; ln -s p.c soft; ln p.c hard")
        .quietly();
    folder
}

#[test]
fn an_output_is_never_an_input() {
    let folder = inputs();
    let digests = || folder.shell("cksum *").quietly();
    let before = digests();
    for command in [
        "opt p.c -o p.c",
        "opt p.c -o \"$PWD/./p.c\" --emit=script",
        "opt p.c -o soft --emit=llvm",
        "opt p.c -o hard --emit=llvm --verify",
        "opt p.c -o p.h",
        "opt p.c -o flags -- @flags",
        "opt p.c --script s.clay --emit=script -o s.clay",
        "opt m.mlir -o m.mlir",
        "opt - -o m.mlir < m.mlir",
        "opt m.mlir --script s.clay -o s.clay",
        "clay m.scop -o m.scop",
        "clay m.scop --script s.clay -o s.clay",
        "chlore m.scop n.scop -o n.scop",
        "tune p.c -o p.h -- main.c",
        "tune p.c -o main.c -- main.c",
        "view --no-open p.c --script soft",
        "view --no-open m.scop --script m.scop",
        "cc -c p.c -o p.c",
        "cc -c p.c --script s.clay -o s.clay",
        "cc -c p.c --script s.clay -MD -MF s.clay",
    ] {
        folder.shell(&format!("timeout 60 kiln {command}")).fails_with("that would overwrite the input");
    }
    folder.kiln("cc -O2 -S -o - p.c -mllvm -kiln-emit-mlir=p.c").fails_with("it is also an input");
    assert_eq!(digests(), before);
    folder.kiln("opt /dev/null -o /dev/null").quietly();
}

#[test]
fn a_full_output_is_an_error_and_a_closed_one_is_not() {
    let folder = inputs();
    // It writes to a pipe whose reader has gone.
    let to_closed_pipe = |line: &str| folder.shell(&format!("exec 3> >(:); wait $!; {line}"));
    for command in [
        "--help",
        "--version",
        "opt --help",
        "config --llvm-prefix",
        "config --clang-plugin",
        "opt m.mlir --script s.clay --emit=script",
        "explain m.mlir --script s.clay",
        "races m.mlir",
        "clay m.scop",
    ] {
        folder
            .shell(&format!("kiln {command} >/dev/full"))
            .fails_with("error: cannot write the output: No space");
        folder.shell(&format!("kiln {command} >&-")).quietly();
        to_closed_pipe(&format!("kiln {command} >&3")).quietly();
    }
    folder.shell("timeout 60 kiln view --no-open >/dev/full").fails_with("cannot write the output");
    for redirection in ["2>/dev/full", "2>&3"] {
        assert_eq!(to_closed_pipe(&format!("kiln cc --script {redirection}")).status, Some(1));
        to_closed_pipe(&format!("kiln opt p.c --functions none {redirection}")).succeeds();
    }
}
