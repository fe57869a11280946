// Distances to vectors that are stored as a byte for each part
//! arrays = { table = "queries, parts, 256", code = "count, parts", distance = "queries, count" }
//! operations = "queries * count * parts"
//! large = { queries = 100, count = 100000, parts = 16 }
//! quick = { queries = 20, count = 10000, parts = 16 }
void codebook(int queries, int count, int parts, const float *table, const unsigned char *code,
              float *distance) {
  for (int q = 0; q < queries; q++)
    for (int v = 0; v < count; v++) {
      float sum = 0;
      for (int part = 0; part < parts; part++)
        sum += table[(q * parts + part) * 256 + code[v * parts + part]];
      distance[q * count + v] = sum;
    }
}
