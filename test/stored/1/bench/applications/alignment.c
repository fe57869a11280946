// Smith and Waterman's table for the local alignment of two strands, and its best score
//! arrays = { first = "m", second = "n", scores = "m + 1, n + 1", best = "1" }
//! ranges = { first = [0, 4], second = [0, 4], scores = [0, 1] }
//! operations = "9 * m * n"
//! large = { m = 5000, n = 6000 }
//! quick = { m = 1000, n = 1200 }
static int larger(int a, int b) { return a > b ? a : b; }

void alignment(int m, int n, const char *first, const char *second, int *scores, int *best) {
  int pitch = n + 1, highest = 0;
  for (int i = 1; i <= m; i++)
    for (int j = 1; j <= n; j++) {
      int matched = scores[(i - 1) * pitch + j - 1] + (first[i - 1] == second[j - 1] ? 3 : -3);
      int gapped = larger(scores[(i - 1) * pitch + j], scores[i * pitch + j - 1]) - 2;
      scores[i * pitch + j] = larger(larger(matched, gapped), 0);
      highest = larger(highest, scores[i * pitch + j]);
    }
  *best = highest;
}
