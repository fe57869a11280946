//! Scripts in `/* Clay */` comments.

use crate::{Folder, has};

const SOURCE: &str = "\
void both(int n, double a[n][n], double b[n][n]) {
  int i, j;
#pragma scop
  /* Clay
  reverse([1, 0]);
  */
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      a[i][j] *= 2; // for (;;) {
  for (i = 0; i < n; i++) {
    for (j = 0; j < n; j++)
      b[i][j] += a[i][0];
  }
#pragma endscop
}
";

const COMPILE: &str = "cc -O2 -Werror -S -emit-llvm -o - s.c";

fn folder(source: &str) -> Folder {
    Folder::with(&[("s.c", source)])
}

#[test]
fn a_comment_is_applied_whatever_the_files_form() {
    let forms = [
        SOURCE.to_owned(),
        format!("\u{feff}{}", SOURCE.replace('\n', "\r\n").replace("  ", "\t").trim_end()),
        SOURCE
            .replace("#pragma scop", "  #  pragma  scop // é")
            .replace("      b[i]", "/* ééééééééééé */ b[i]"),
        SOURCE.replace('\n', "\r"),
        SOURCE.replace("#pragma endscop", "/* Clay\nparallelize([0]); */\n#pragma endscop"),
    ];
    for source in forms {
        let text = folder(&source).kiln(COMPILE).quietly();
        has(&text, "reverse([1, 0]);");
        assert_eq!(text.contains("parallelize([0]);"), source.contains("parallelize"));
    }
    has(&folder(SOURCE).kiln("explain s.c").quietly(), "1. reverse([1, 0]);");
}

#[test]
fn a_comment_serves_its_own_source_alone() {
    let main = "#include <stdio.h>\nvoid both(int n, double a[n][n], double b[n][n]);\n\
        int main(void) { double a[2][2] = {{1, 2}, {3, 4}}, b[2][2] = {0}; both(2, a, b); printf(\"%g\", b[1][1]); }";
    let other = SOURCE.replace("Clay", "Plain").replace("void", "__attribute__((used)) static void");
    let folder = Folder::with(&[("s.c", SOURCE), ("main.c", main), ("other.c", &other), ("a.S", "\n")]);
    let remarks =
        folder.kiln("cc -O2 -Rpass=kiln --no-thresholds -MD other.c s.c main.c a.S").succeeds().errors;
    has(&remarks, "s.c:7:3: remark: applied reverse ");
    assert_eq!(remarks.matches("applied reverse").count(), 1, "{remarks}");
    assert_eq!(folder.execute("a.out"), "6");
}

#[test]
fn a_script_file_comes_first_if_it_names_the_source() {
    for (function, applied) in [("both", "reverse(S0.j);"), ("elsewhere", "reverse([1, 0]);")] {
        let folder = folder(SOURCE);
        folder.write("s.clay", &format!("scop @{function} 0 {{ reverse(S0.j); }}"));
        has(&folder.kiln(&format!("{COMPILE} --script s.clay")).quietly(), applied);
    }
    for (script, error) in
        [("scop @both 1 {}", "there is no region `scop @both 1`"), ("scop @", "s.clay:1:6")]
    {
        let folder = Folder::with(&[("s.c", SOURCE), ("s.clay", script)]);
        folder.kiln(&format!("{COMPILE} --script s.clay")).fails_with(error);
    }
}

#[test]
fn a_comment_is_applied_however_its_source_is_given() {
    let folder = Folder::with(&[
        ("s.c", SOURCE),
        ("a b.txt", SOURCE),
        ("inner", "\u{feff}-x c\r\n\"a b.txt\"\r\n"),
        ("outer", "-DUNUSED @inner"),
        ("options", "--no-thresholds s.c"),
    ]);
    let compile = COMPILE.trim_end_matches("s.c");
    for source in
        ["@outer", "@options", "-x c 'a b.txt'", "-xc - < s.c", "--language=c /dev/stdin < <(cat s.c)"]
    {
        has(&folder.shell(&format!("kiln {compile} {source}")).quietly(), "reverse([1, 0]);");
    }
    has(&folder.shell(&format!("echo 'int seven = 7;' | kiln {compile} -xc -")).quietly(), "@seven");
    folder.write("s.c", &SOURCE.replace("reverse", "revers").replace('\n', "\r"));
    folder.kiln(COMPILE).fails_with("s.c:5:3: error: there is no directive `revers`");
}

#[test]
fn a_comment_that_does_not_count_gets_a_warning() {
    let outside = "it is not between `#pragma scop` and `#pragma endscop`";
    let cases = [
        (SOURCE.replace("#pragma scop\n", "").replace("  */\n", "  */\n#pragma scop\n"), 3, outside),
        (SOURCE.replace("#pragma scop", "(void)\"#pragma scop\";"), 4, outside),
        (SOURCE.replace("Clay\n", "Clay"), 4, "nothing may follow `/* Clay` on its line"),
    ];
    let warning = |line, why| format!("s.c:{line}:3: warning: this script is not applied: {why}\n");
    for (source, line, why) in cases {
        let ran = folder(&source).kiln(COMPILE).succeeds();
        assert_eq!((ran.output.contains("reverse([1, 0])"), ran.errors), (false, warning(line, why)));
    }
    let prose = folder(&SOURCE.replace("/* Clay", "/* Clay is what this is not"));
    assert!(!prose.kiln(COMPILE).quietly().contains("reverse([1, 0])"));

    let folder = folder(SOURCE);
    for (step, why) in [
        ("-O0 -c", "the compiler does not optimize, as with `-O0`"),
        ("-O2 -E -P", "it passes through `-E` only for one source, and without `-P`"),
    ] {
        assert_eq!(folder.kiln(&format!("cc -Werror {step} s.c")).succeeds().errors, warning(4, why));
    }
    for step in ["-O2 -fsyntax-only", "-O2 -MM"] {
        folder.kiln(&format!("cc {step} s.c")).quietly();
    }
    let unread = warning(4, "only `kiln cc` reads comments, and only in the sources that it is given");
    let clang = "$(kiln config --llvm-prefix)/bin/clang -fpass-plugin=\"$(kiln config --clang-plugin)\"";
    assert_eq!(folder.shell(&format!("{clang} -O2 -Werror -c s.c")).succeeds().errors, unread);
    folder.write("outer.c", "#include \"s.c\"\n");
    has(&folder.kiln("explain outer.c").succeeds().errors, &unread);

    folder.write("s.c", &format!("{SOURCE}{}", crate::PRODUCT));
    folder.write("s.clay", "scop @product 0 { reverse(S0.j); }");
    let ran = folder.kiln(&format!("{COMPILE} --script s.clay")).succeeds();
    assert_eq!(ran.errors, warning(4, "s.clay replaces all the comments of this source"));
    folder.kiln("opt s.c --script s.clay --verify=strict").fails_with("cannot vouch");
}

#[test]
fn a_wrong_comment_is_an_error_at_its_line() {
    let cases = [
        ("revers([1, 0]);", "s.c:5:3: error: there is no directive `revers`"),
        ("reorder([], [1, 0]);", "s.c:5:3: error: illegal script"),
        ("scop @both 0 { }", "s.c:4:3: error: a script in a comment takes no `scop` header"),
    ];
    for (script, error) in cases {
        folder(&SOURCE.replace("reverse([1, 0]);", script)).kiln(COMPILE).fails_with(error);
    }
    folder(&SOURCE.replace("#pragma endscop", ""))
        .kiln(COMPILE)
        .fails_with("s.c:3: error: this `#pragma scop` has no");
}

#[test]
fn positions_that_may_mean_another_loop_are_refused() {
    let nest = "for (i = 0; i < n; i++) for (j = 0; j < n; j++) b[i][j] = 1;";
    let cases = [
        (SOURCE.replace("int i, j;", &format!("int i, j; {nest}")), "its region also holds `b[i][j] = 1"),
        (
            SOURCE.replace("  */", "  */ double two = 2;").replace("*= 2", "*= two"),
            "differ from the source's at line 6",
        ),
        (
            SOURCE
                .replace("  */", "  */\n#define EACH for (j = 0; j < n; j++)")
                .replace("    for (j = 0; j < n; j++)", "EACH"),
            "differ from the source's at line 9",
        ),
        (SOURCE.replace("a[i][j] *= 2", "a[i][j] *= 2, b[i][j] = 1"), "differ from the source's at line 12"),
        (
            SOURCE.replace("  for (i = 0; i < n; i++) {", "  void f(void); f(); for (i = 0; i < n; i++) {"),
            "several regions",
        ),
        (SOURCE.replace("  */", "  */\n#ifdef X\n#endif"), "line 7 compiles a part of it conditionally"),
    ];
    for (source, why) in cases {
        let ran = folder(&source).kiln(COMPILE);
        has(&ran.errors, why);
        ran.fails_with("s.c:4:3: error: this script's positions cannot be matched to the source: ");
    }
}

#[test]
fn a_comment_on_loops_that_are_left_alone_gets_a_warning() {
    let errors = folder(SOURCE).kiln("cc -Os -c s.c").succeeds().errors;
    assert_eq!(errors, "s.c:4:3: warning: this script is not applied: the function is optimized for size\n");
}
