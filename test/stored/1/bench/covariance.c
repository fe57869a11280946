void covariance(long m, long n, double data[restrict n][m], double cov[restrict m][m],
                double mean[restrict m]) {
  double count = (double)n;
  double freedom = count - 1;
  for (long j = 0; j < m; j++) {
    mean[j] = 0;
    for (long i = 0; i < n; i++)
      mean[j] += data[i][j];
    mean[j] /= count;
  }
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++)
      data[i][j] -= mean[j];
  for (long i = 0; i < m; i++)
    for (long j = i; j < m; j++) {
      cov[i][j] = 0;
      for (long k = 0; k < n; k++)
        cov[i][j] += data[k][i] * data[k][j];
      cov[i][j] /= freedom;
      cov[j][i] = cov[i][j];
    }
}
