// The strength of the edges in an 8-bit image
//! arrays = { image = "height, width", edges = "height, width" }
//! operations = "19 * width * height"
//! large = { width = 3840, height = 2160 }
//! quick = { width = 1280, height = 720 }
#include <math.h>
#include <stdint.h>

static int weighted(const uint8_t *middle, int step) { return middle[-step] + 2 * middle[0] + middle[step]; }

void sobel(int width, int height, const uint8_t *image, uint8_t *edges) {
  for (int y = 1; y < height - 1; y++)
    for (int x = 1; x < width - 1; x++) {
      const uint8_t *pixel = &image[y * width + x];
      int across = weighted(pixel + 1, width) - weighted(pixel - 1, width);
      int down = weighted(pixel + width, 1) - weighted(pixel - width, 1);
      float strength = sqrtf(across * across + down * down);
      edges[y * width + x] = strength > 255 ? 255 : (uint8_t)strength;
    }
}
