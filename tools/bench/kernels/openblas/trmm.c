#include <cblas.h>

void trmm(long m, long n, double alpha, double *A, double *B) {
  cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasUnit, m, n, alpha, A, m, B, n);
}
