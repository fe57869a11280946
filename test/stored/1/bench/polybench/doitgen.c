// Multiplies a tensor by a matrix along its last axis, in place
//! operations = "2 * nr * nq * np * np"
//! large = { nr = 150, nq = 140, np = 160 }
//! quick = { nr = 50, nq = 40, np = 96 }
void doitgen(int nr, int nq, int np, double tensor[restrict nr][nq][np], double basis[restrict np][np],
             double fiber[restrict np]) {
  for (int r = 0; r < nr; r++)
    for (int q = 0; q < nq; q++) {
      for (int to = 0; to < np; to++) {
        fiber[to] = 0;
        for (int from = 0; from < np; from++)
          fiber[to] += tensor[r][q][from] * basis[from][to];
      }
      for (int to = 0; to < np; to++)
        tensor[r][q][to] = fiber[to];
    }
}
