// Independent additions and multiplications, never fused, on every thread
//! values = { one = 1.0 }
//! operations = "192 * rounds"
//! large = { rounds = 4000000 }

#ifndef WIDEST_BYTES
#define WIDEST_BYTES 16
#endif

typedef double vector __attribute__((vector_size(WIDEST_BYTES)));
enum { CHAINS = 6, LANES = sizeof(vector) / sizeof(double) };

void peak(long rounds, double one, double result[1]) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int share = 0; share < 960; share++) {
    vector sums[CHAINS], products[CHAINS];
    for (int chain = 0; chain < CHAINS; chain++)
      sums[chain] = products[chain] = (vector){0} + (share + chain + 1);
    for (long round = 0; round < rounds * 16 / LANES / 960; round++)
      for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] += one, products[chain] *= one;
    for (int chain = 0; chain < CHAINS; chain++)
      for (int lane = 0; lane < LANES; lane++)
        total += sums[chain][lane] + products[chain][lane];
  }
  result[0] = total;
}
