// A fully connected layer with a bias and a rectifier
//! arrays.input = "batch, inputs"
//! arrays.weights = "outputs, inputs"
//! arrays.bias = "outputs"
//! arrays.output = "batch, outputs"
//! operations = "2 * batch * inputs * outputs"
//! large = { batch = 512, inputs = 2048, outputs = 1000 }
//! quick = { batch = 128, inputs = 512, outputs = 250 }
#include <stddef.h>

static float dot(const float *a, const float *b, size_t length) {
  float sum = 0;
  for (size_t i = 0; i < length; i++)
    sum += a[i] * b[i];
  return sum;
}

void dense(size_t batch, size_t inputs, size_t outputs, const float *input, const float *weights,
           const float *bias, float *output) {
  for (size_t sample = 0; sample < batch; sample++)
    for (size_t unit = 0; unit < outputs; unit++) {
      float activation = dot(input + sample * inputs, weights + unit * inputs, inputs) + bias[unit];
      output[sample * outputs + unit] = activation > 0 ? activation : 0;
    }
}
