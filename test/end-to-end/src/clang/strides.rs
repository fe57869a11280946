//! Strides that C allows, and MLIR's lowering does not.

use anyhow::Result;

use super::Source;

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
