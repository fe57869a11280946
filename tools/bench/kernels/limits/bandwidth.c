// Reads an array that no cache holds, in several streams on every thread
//! large = { n = 4000000 }

void bandwidth(long n, long cells[8][n], long result[1]) {
  long total = 0;
#pragma omp parallel for reduction(^ : total)
  for (long i = 0; i < n; i++)
    for (int stream = 0; stream < 8; stream++)
      total ^= cells[stream][i];
  result[0] = total;
}
