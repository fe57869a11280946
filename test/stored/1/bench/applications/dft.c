// The Fourier transform of a complex signal at chosen frequencies, in radians for each sample
//! structs = { phasor = "double" }
//! arrays = { signal = "samples, 2", frequencies = "bins", spectrum = "bins, 2" }
//! operations = "11 * samples * bins"
//! large = { samples = 8000, bins = 2000 }
//! quick = { samples = 2000, bins = 400 }
#include <math.h>

struct phasor {
  double re, im;
};

void dft(int samples, int bins, const struct phasor *signal, const double *frequencies,
         struct phasor *spectrum) {
  for (int bin = 0; bin < bins; bin++) {
    struct phasor sum = {0, 0};
    for (int t = 0; t < samples; t++) {
      double c = cos(frequencies[bin] * t), s = sin(frequencies[bin] * t);
      sum.re += signal[t].re * c + signal[t].im * s;
      sum.im += signal[t].im * c - signal[t].re * s;
    }
    spectrum[bin] = sum;
  }
}
