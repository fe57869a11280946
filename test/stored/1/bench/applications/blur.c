// A separable blur of five taps, through a scratch image
//! arrays = { image = "height, width", scratch = "height, width", blurred = "height, width", taps = "5" }
//! operations = "20 * width * height"
//! large = { width = 3840, height = 2160 }
//! quick = { width = 1280, height = 720 }
void blur(int width, int height, const float *taps, const float *image, float *scratch, float *blurred) {
  for (int y = 0; y < height; y++)
    for (int x = 2; x < width - 2; x++) {
      float sum = 0;
      for (int d = -2; d <= 2; d++)
        sum += taps[d + 2] * image[y * width + x + d];
      scratch[y * width + x] = sum;
    }
  for (int y = 2; y < height - 2; y++)
    for (int x = 2; x < width - 2; x++) {
      float sum = 0;
      for (int d = -2; d <= 2; d++)
        sum += taps[d + 2] * scratch[(y + d) * width + x];
      blurred[y * width + x] = sum;
    }
}
