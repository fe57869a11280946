#include <cblas.h>

void gemm(long ni, long nj, long nk, double alpha, double beta, double *C, double *A, double *B) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, ni, nj, nk, alpha, A, nk, B, nj, beta, C, nj);
}
