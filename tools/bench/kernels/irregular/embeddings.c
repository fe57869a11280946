// A dense layer on the rows of a table that tokens choose
//! arrays = { token = "count", table = "4096, depth", weight = "outs, depth", out = "count, outs" }
//! ranges.token = [0, 4096]
//! operations = "2 * count * outs * depth"
//! large = { count = 2000, outs = 512, depth = 256 }
//! quick = { count = 300, outs = 128, depth = 128 }
void embeddings(int count, int outs, int depth, const int *token, const float *table, const float *weight,
                float *out) {
  for (int t = 0; t < count; t++)
    for (int o = 0; o < outs; o++) {
      float sum = 0;
      for (int d = 0; d < depth; d++)
        sum += table[token[t] * depth + d] * weight[o * depth + d];
      out[t * outs + o] = sum;
    }
}
