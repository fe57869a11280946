void atax(long m, long n, double A[restrict m][n], double x[restrict n], double y[restrict n],
          double t[restrict m]) {
  for (long i = 0; i < n; i++)
    y[i] = 0;
  for (long i = 0; i < m; i++) {
    t[i] = 0;
    for (long j = 0; j < n; j++)
      t[i] += A[i][j] * x[j];
    for (long j = 0; j < n; j++)
      y[j] += A[i][j] * t[i];
  }
}
