// The prices of American puts, each by backward induction on a binomial tree
//! arrays = { spots = "count", strikes = "count", prices = "count" }
//! ranges = { spots = [80, 120], strikes = [90, 110] }
//! values = { up = 1.01, probability = 0.5, discount = 0.9998 }
//! operations = "6 * count * 256 * 256 / 2"
//! large = { count = 20000 }
//! quick = { count = 1000 }
enum { STEPS = 256 };

void options(int count, float up, float probability, float discount, const float *spots, const float *strikes,
             float *prices) {
  for (int option = 0; option < count; option++) {
    float value[STEPS + 1], stock[STEPS + 1], price = spots[option] / 12;
    for (int node = 0; node <= STEPS; node++) {
      stock[node] = price;
      value[node] = strikes[option] > price ? strikes[option] - price : 1e-3f;
      price *= up * up;
    }
    for (int step = STEPS; step > 0; step--)
      for (int node = 0; node < step; node++) {
        stock[node] *= up;
        float held = discount * (probability * value[node + 1] + (1 - probability) * value[node]);
        float exercised = strikes[option] - stock[node];
        value[node] = held > exercised ? held : exercised;
      }
    prices[option] = value[0];
  }
}
