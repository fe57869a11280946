// The most base pairs that each stretch of an RNA strand can form without crossings.
// The bases are numbered so that partners add up to 3, and neighbours cannot pair.
//! ranges = { base = [0, 4], pairs = [0, 1] }
//! operations = "n * n * n / 3"
//! large = { n = 2500 }
//! quick = { n = 500 }
static int larger(int a, int b) { return a > b ? a : b; }

void nussinov(int n, char base[restrict n], int pairs[restrict n][n]) {
  for (int first = n - 1; first >= 0; first--)
    for (int last = first + 1; last < n; last++) {
      if (last - first > 1)
        pairs[first][last] = pairs[first + 1][last - 1] + (base[first] + base[last] == 3);
      for (int cut = first; cut < last; cut++)
        pairs[first][last] = larger(pairs[first][last], pairs[first][cut] + pairs[cut + 1][last]);
    }
}
