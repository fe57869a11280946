// One long loop with a heavy body: the humidity at which air is saturated
//! arrays = { kelvin = "n", pressure = "n", humidity = "n" }
//! ranges = { kelvin = [230, 310], pressure = [30000, 100000] }
//! large = { n = 5000000 }
//! quick = { n = 300000 }
#include <math.h>

void saturation(int n, const double *kelvin, const double *pressure, double *humidity) {
  for (int at = 0; at < n; at++) {
    double vapour = exp(53.68 - 6743.8 / kelvin[at] - 4.845 * log(kelvin[at])) * 100;
    humidity[at] = 0.622 * vapour / (pressure[at] - 0.378 * vapour);
  }
}
