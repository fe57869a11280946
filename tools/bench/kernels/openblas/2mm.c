#include <cblas.h>

void two_mm(long ni, long nj, long nk, long nl, double alpha, double beta, double *T, double *A, double *B,
            double *C, double *D) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, ni, nj, nk, alpha, A, nk, B, nj, 0, T, nj);
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, ni, nl, nj, 1, T, nj, C, nl, beta, D, nl);
}
