// A convolutional layer whose stride and padding are in a struct
//! arrays = { in = "channels, side, side", weight = "filters, channels, 3, 3", out = "filters, side, side" }
//! values = { stride = 1, padding = 1 }
//! operations = "18 * filters * channels * side * side"
//! large = { filters = 64, channels = 64, side = 56 }
//! quick = { filters = 16, channels = 16, side = 40 }
typedef struct {
  int filters, channels, side, stride, padding;
} Layer;

__attribute__((noinline)) void convolve(const Layer *layer, const float *in, const float *weight,
                                        float *out) {
  int side = layer->side, outs = (side + 2 * layer->padding - 3) / layer->stride + 1;
  for (int f = 0; f < layer->filters; f++)
    for (int y = 0; y < outs; y++)
      for (int x = 0; x < outs; x++) {
        float sum = 0;
        for (int c = 0; c < layer->channels; c++)
          for (int v = 0; v < 3; v++)
            for (int u = 0; u < 3; u++) {
              int row = y * layer->stride + v - layer->padding,
                  column = x * layer->stride + u - layer->padding;
              if (row >= 0 && row < side && column >= 0 && column < side)
                sum += weight[((f * layer->channels + c) * 3 + v) * 3 + u] *
                       in[(c * side + row) * side + column];
            }
        out[(f * outs + y) * outs + x] = sum;
      }
}

void padded_layer(int filters, int channels, int side, int stride, int padding, const float *in,
                  const float *weight, float *out) {
  convolve(&(Layer){filters, channels, side, stride, padding}, in, weight, out);
}
