//! Addresses that C allows, and MLIR's lowering does not.

use anyhow::Result;

use super::{Source, with_kiln};

const BOTTOM_UP: &str = r#"
#include <stdio.h>
__attribute__((noinline)) void add(int n, long pitch, int *out, const int *in) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      out[i * pitch + j] += in[i * pitch + j];
}
int out[40 * 40], in[40 * 40];
int main(void) {
  for (int i = 0; i < 40 * 40; i++)
    in[i] = i;
  add(40, 40, out, in);
  add(40, -40, out + 39 * 40, in + 39 * 40);
  printf("%d %d\n", out[1], out[1599]);
}
"#;

#[test]
fn a_negative_pitch_takes_the_original_loops() -> Result<()> {
    let flags = "-mllvm -kiln-thresholds=false -mllvm -kiln-trace-fallbacks=true";
    let (fallbacks, _) = Source::new(BOTTOM_UP)?.run(flags, "2 3198\n")?;
    assert_eq!(fallbacks.matches("`add` runs its original loops").count(), 1, "{fallbacks}");
    Ok(())
}

/// The cell for `i` and `j` of 0 would lie before `out`.
const WITHOUT_A_CORNER: &str = "
void add(int n, int out[][100], int in[][100]) {
  for (int j = 1; j < n; j++)
    for (int i = 1; i < n; i++)
      out[i - 1][j - 1] += in[i][j] * in[j][i];
}
";

#[test]
fn no_address_is_promised_to_start_inside_its_array() -> Result<()> {
    // Later passes make promises of their own, which they have proved.
    let (_, llvm_ir) = Source::new(WITHOUT_A_CORNER)?.compile(with_kiln("-mllvm -print-before=ipsccp"))?;
    let is_kernel = |function: &&str| function.lines().next().is_some_and(|it| it.contains(".kiln"));
    let kernels: String = llvm_ir.split("\ndefine ").filter(is_kernel).collect();
    assert!(kernels.contains("getelementptr nusw"), "{kernels}");
    assert!(!kernels.contains("getelementptr inbounds"), "{kernels}");
    Ok(())
}
