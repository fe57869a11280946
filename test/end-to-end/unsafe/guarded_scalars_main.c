// Calls guarded_scalars.mlir, and says which exceptions each function raises.
#include <fenv.h>
#include <stdio.h>
#define MEMREF float *, float *, long, long, long, long, long
enum { N = 403 };
static float a[N * N], b[N * N];
void converted(long, MEMREF, MEMREF), remainder_of(long, MEMREF, MEMREF);
int main(void) {
  void (*functions[])(long, MEMREF, MEMREF) = {converted, remainder_of};
  for (int at = 0; at < N * N; at++)
    a[at] = at % 2 ? 4.5 : -1e30;
  for (int function = 0; function < 2; function++) {
    feclearexcept(FE_ALL_EXCEPT);
    functions[function](N, a, a, 0, N, N, N, 1, b, b, 0, N, N, N, 1);
    printf("%d %g\n", fetestexcept(FE_INVALID), b[1]);
  }
}
