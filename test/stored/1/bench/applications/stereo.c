// For each pixel, the shift at which a window of eight pixels best matches the other view
//! arrays.left = "height, width + 7"
//! arrays.right = "height, width + shifts + 7"
//! arrays.disparity = "height, width"
//! operations = "24 * width * height * shifts"
//! large = { width = 1920, height = 1080, shifts = 64 }
//! quick = { width = 320, height = 240, shifts = 32 }
#include <float.h>
#include <math.h>

enum { WINDOW = 8 };

void stereo(int width, int height, int shifts, const float *left, const float *right, int *disparity) {
  int left_pitch = width + WINDOW - 1, right_pitch = left_pitch + shifts;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      float least = FLT_MAX;
      int best = 0;
      for (int shift = 0; shift < shifts; shift++) {
        float cost = 0;
        for (int i = 0; i < WINDOW; i++)
          cost += fabsf(left[y * left_pitch + x + i] - right[y * right_pitch + x + shift + i]);
        if (cost < least) {
          least = cost;
          best = shift;
        }
      }
      disparity[y * width + x] = best;
    }
}
