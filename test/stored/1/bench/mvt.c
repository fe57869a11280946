void mvt(long n, double x1[restrict n], double x2[restrict n], double y1[restrict n], double y2[restrict n],
         double A[restrict n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      x1[i] += A[i][j] * y1[j];
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      x2[i] += A[j][i] * y2[j];
}
