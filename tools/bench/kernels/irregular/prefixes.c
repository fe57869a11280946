// Each word of a list against each of another, up to their first difference
//! arrays = { words = "n, 32", others = "m, 32", common = "n, m" }
//! ranges = { words = [0, 2], others = [0, 2] }
//! large = { n = 5000, m = 4000 }
//! quick = { n = 700, m = 600 }
void prefixes(int n, int m, const unsigned char *words, const unsigned char *others, int *common) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      int length = 0;
      while (length < 32 && words[i * 32 + length] == others[j * 32 + length])
        length++;
      common[i * m + j] = length;
    }
}
