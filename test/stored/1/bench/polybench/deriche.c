// Deriche's smoothing filter: along each axis, the sum of a causal and an anticausal recurrence of order two
//! values = { alpha = 0.25 }
//! ranges = { image = [0, 1] }
//! operations = "30 * w * h"
//! large = { w = 4096, h = 2160 }
//! quick = { w = 720, h = 480 }
#include <math.h>

void deriche(int w, int h, float alpha, float image[restrict w][h], float causal[restrict w][h],
             float across[restrict w][h], float smooth[restrict w][h]) {
  float pole = expf(-alpha), gain = (1 - pole) * (1 - pole) / (1 + 2 * alpha * pole - pole * pole);
  float behind = gain * pole * (alpha - 1), ahead = gain * pole * (alpha + 1),
        far_ahead = -gain * pole * pole;
  float echo = 2 * pole, far_echo = -pole * pole;

  for (int x = 0; x < w; x++) {
    float in = 0, out = 0, far_out = 0;
    for (int y = 0; y < h; y++) {
      causal[x][y] = gain * image[x][y] + behind * in + echo * out + far_echo * far_out;
      in = image[x][y], far_out = out, out = causal[x][y];
    }
  }
  for (int x = 0; x < w; x++) {
    float in = 0, far_in = 0, out = 0, far_out = 0;
    for (int y = h - 1; y >= 0; y--) {
      float anticausal = ahead * in + far_ahead * far_in + echo * out + far_echo * far_out;
      across[x][y] = causal[x][y] + anticausal;
      far_in = in, in = image[x][y], far_out = out, out = anticausal;
    }
  }

  for (int y = 0; y < h; y++) {
    float in = 0, out = 0, far_out = 0;
    for (int x = 0; x < w; x++) {
      causal[x][y] = gain * across[x][y] + behind * in + echo * out + far_echo * far_out;
      in = across[x][y], far_out = out, out = causal[x][y];
    }
  }
  for (int y = 0; y < h; y++) {
    float in = 0, far_in = 0, out = 0, far_out = 0;
    for (int x = w - 1; x >= 0; x--) {
      float anticausal = ahead * in + far_ahead * far_in + echo * out + far_echo * far_out;
      smooth[x][y] = causal[x][y] + anticausal;
      far_in = in, in = across[x][y], far_out = out, out = anticausal;
    }
  }
}
