// A low-pass filter of order two on each channel of interleaved audio, which keeps its state for the next
// block
//! structs = { delay = "float" }
//! arrays = { input = "frames, channels", output = "frames, channels", state = "channels, 2" }
//! values = { b0 = 0.0675, b1 = 0.135, b2 = 0.0675, a1 = -1.143, a2 = 0.413 }
//! operations = "9 * channels * frames"
//! large = { channels = 64, frames = 192000 }
//! quick = { channels = 64, frames = 12000 }
struct delay {
  float near, far;
};

void biquad(unsigned channels, unsigned frames, float b0, float b1, float b2, float a1, float a2,
            const float *input, float *output, struct delay *state) {
  for (unsigned channel = 0; channel < channels; channel++) {
    float near = state[channel].near, far = state[channel].far;
    for (unsigned frame = 0; frame < frames; frame++) {
      float in = input[frame * channels + channel], out = b0 * in + near;
      near = b1 * in - a1 * out + far;
      far = b2 * in - a2 * out;
      output[frame * channels + channel] = out;
    }
    state[channel].near = near;
    state[channel].far = far;
  }
}
