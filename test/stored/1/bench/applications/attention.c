// One head of scaled dot-product attention, which keeps its weights
//! arrays.queries = "tokens, depth"
//! arrays.keys = "tokens, depth"
//! arrays.values = "tokens, depth"
//! arrays.weights = "tokens, tokens"
//! arrays.output = "tokens, depth"
//! operations = "4 * tokens * tokens * depth"
//! large = { tokens = 2000, depth = 128 }
//! quick = { tokens = 400, depth = 64 }
#include <math.h>

void attention(int tokens, int depth, const float *queries, const float *keys, const float *values,
               float *weights, float *output) {
  float scale = 1 / sqrtf(depth);
  for (int i = 0; i < tokens; i++) {
    float *row = weights + i * tokens, peak = -INFINITY, total = 0;
    for (int j = 0; j < tokens; j++) {
      float score = 0;
      for (int d = 0; d < depth; d++)
        score += queries[i * depth + d] * keys[j * depth + d];
      row[j] = score * scale;
      if (row[j] > peak)
        peak = row[j];
    }
    for (int j = 0; j < tokens; j++) {
      row[j] = expf(row[j] - peak);
      total += row[j];
    }
    for (int d = 0; d < depth; d++) {
      float sum = 0;
      for (int j = 0; j < tokens; j++)
        sum += row[j] * values[j * depth + d];
      output[i * depth + d] = sum / total;
    }
  }
}
