// Pearson's correlation between m variables, from n samples, which are standardized in place
//! operations = "m * m * n"
//! large = { m = 1200, n = 1400 }
//! quick = { m = 300, n = 350 }
#include <math.h>

void correlation(int m, int n, double samples[restrict n][m], double mean[restrict m],
                 double length[restrict m], double R[restrict m][m]) {
  for (int v = 0; v < m; v++) {
    mean[v] = 0;
    for (int s = 0; s < n; s++)
      mean[v] += samples[s][v];
    mean[v] /= n;
    double squares = 0;
    for (int s = 0; s < n; s++)
      squares += (samples[s][v] - mean[v]) * (samples[s][v] - mean[v]);
    length[v] = squares > 0 ? sqrt(squares) : 1;
  }
  for (int s = 0; s < n; s++)
    for (int v = 0; v < m; v++)
      samples[s][v] = (samples[s][v] - mean[v]) / length[v];
  for (int v = 0; v < m; v++) {
    R[v][v] = 1;
    for (int w = v + 1; w < m; w++) {
      R[v][w] = 0;
      for (int s = 0; s < n; s++)
        R[v][w] += samples[s][v] * samples[s][w];
      R[w][v] = R[v][w];
    }
  }
}
