// A filter with a finite impulse response
//! arrays = { signal = "samples + length", taps = "length", filtered = "samples" }
//! operations = "2 * samples * length"
//! large = { samples = 2000000, length = 255 }
//! quick = { samples = 200000, length = 127 }
void fir(int samples, int length, const float *signal, const float *taps, float *filtered) {
  for (int i = 0; i < samples; i++) {
    const float *sample = signal + i + length;
    float sum = 0;
    for (const float *tap = taps; tap < taps + length; tap++)
      sum += *tap * *--sample;
    *filtered++ = sum;
  }
}
