void polynomial(long N, long M, double Z[restrict N + M + 1], double X[restrict N + 1],
                double Y[restrict M + 1]) {
  for (long i = 0; i <= N; i++)
    for (long j = 0; j <= M; j++)
      Z[i + j] += X[i] * Y[j];
}
