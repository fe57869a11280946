// Tomography: each pixel sums what it projects onto, between two detectors
//! arrays = { cosine = "views", sine = "views", sinogram = "views, 4 * n + 2", image = "n, n" }
//! ranges = { cosine = [-1, 1], sine = [-1, 1] }
//! operations = "8 * n * n * views"
//! large = { n = 512, views = 360 }
//! quick = { n = 128, views = 180 }
void backprojection(int n, int views, const float *cosine, const float *sine, const float *sinogram,
                    float *image) {
  int detectors = 4 * n + 2;
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) {
      float sum = 0;
      for (int view = 0; view < views; view++) {
        float at = x * cosine[view] + y * sine[view] + 2 * n;
        int left = (int)at;
        const float *row = sinogram + view * detectors;
        sum += row[left] + (at - left) * (row[left + 1] - row[left]);
      }
      image[y * n + x] = sum;
    }
}
