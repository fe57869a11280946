#include <cblas.h>

void syrk(long n, long m, double alpha, double beta, double *C, double *A) {
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, m, alpha, A, m, beta, C, n);
}
