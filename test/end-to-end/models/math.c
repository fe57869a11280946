// Prints the greatest error of each function of math.mlir, in units of the last place, over every 512th
// float.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

void _mlir_ciface_approximate(intptr_t *x, intptr_t *y);

static double error(float found, double exact) {
  float rounded = exact;
  if (!isfinite(rounded) || !isfinite(found))
    return found == rounded || isnan(found) && isnan(rounded) ? 0 : INFINITY;
  return signbit(found) == signbit(rounded) ? fabs(found - exact) / ldexp(1, fmax(logbf(rounded), -126) - 23)
                                            : INFINITY;
}

int main(void) {
  static float x[4096], y[3][4096];
  double (*const functions[])(double) = {exp, tanh, erf}, worst[3] = {0};
  for (uint32_t block = 0; block < 2048; block++) {
    for (uint32_t at = 0; at < 4096; at++)
      memcpy(x + at, &(uint32_t){block << 21 | at << 9 | at % 509}, sizeof *x);
    _mlir_ciface_approximate((intptr_t[]){0, (intptr_t)x, 0, 4096, 1},
                             (intptr_t[]){0, (intptr_t)y, 0, 3, 4096, 4096, 1});
    for (int own = 0; own < 3; own++)
      for (int at = 0; at < 4096; at++)
        worst[own] = fmax(worst[own], error(y[own][at], functions[own](x[at])));
  }
  printf("%f\n%f\n%f\n", worst[0], worst[1], worst[2]);
}
