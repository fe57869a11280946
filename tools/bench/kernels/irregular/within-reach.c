// Which pairs of points are close, giving up on a pair as soon as it is too far
//! arrays = { left = "n, features", right = "m, features", gap = "n, m" }
//! values.reach = 3
//! large = { n = 2000, m = 2000, features = 64 }
//! quick = { n = 400, m = 400, features = 32 }
void within_reach(int n, int m, int features, float reach, const float *left, const float *right,
                  float *gap) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      float sum = 0;
      for (int f = 0; f < features && sum < reach; f++) {
        float difference = left[i * features + f] - right[j * features + f];
        sum += difference * difference;
      }
      gap[i * m + j] = sum;
    }
}
