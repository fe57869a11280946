// The correlation of a complex signal with a pulse
//! arrays = { signal = "n + taps, 2", pulse = "taps, 2", echo = "n, 2" }
//! operations = "8 * n * taps"
//! large = { n = 200000, taps = 512 }
//! quick = { n = 20000, taps = 128 }
#include <complex.h>

void matched_filter(int n, int taps, const float *signal, const float *pulse, float *echo) {
  const float complex *x = (const float complex *)signal, *h = (const float complex *)pulse;
  float complex *y = (float complex *)echo;
  for (int lag = 0; lag < n; lag++) {
    float complex sum = 0;
    for (int t = 0; t < taps; t++)
      sum += x[lag + t] * conjf(h[t]);
    y[lag] = sum;
  }
}
