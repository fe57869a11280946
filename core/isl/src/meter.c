// Charges isl's arithmetic to its count of operations.
//
// isl counts allocations and pivots. But a pivot is one operation however large the tableau and however long
// its numbers, so that count alone does not bound time. `build.rs` sends isl's calls of three functions here.

#include <stdint.h>

#pragma GCC visibility push(hidden)

int isl_ctx_next_operation(void *context);
void isl_sioimath_mul(void *product, uint64_t left, uint64_t right);
int mp_int_mul(void *left, void *right, void *product);
int mp_int_gcd(void *left, void *right, void *divisor);
int mp_int_count_bits(void *number);

// A tick is about the time of one product of small numbers, with the sum that follows it.
enum { TICKS_PER_OPERATION = 32, TICKS_PER_LONG_NUMBER = 8, DIGIT_BITS = 32 };

static _Thread_local struct {
  void *context;
  uint64_t ticks;
} meter;

// Arithmetic on this thread is from now on charged to `context`.
void kiln_meter_attach(void *context) {
  meter.context = context;
  meter.ticks = 0;
}

void kiln_meter_detach(void *context) {
  if (meter.context == context)
    meter.context = 0;
}

// Arithmetic cannot fail. Past the budget, the next allocation or pivot does.
static void charge(uint64_t ticks) {
  for (meter.ticks += ticks; meter.ticks >= TICKS_PER_OPERATION; meter.ticks -= TICKS_PER_OPERATION)
    isl_ctx_next_operation(meter.context);
}

static uint64_t digits(void *number) { return 1 + mp_int_count_bits(number) / DIGIT_BITS; }

void metered_isl_sioimath_mul(void *product, uint64_t left, uint64_t right) {
  charge(1);
  isl_sioimath_mul(product, left, right);
}

int metered_mp_int_mul(void *left, void *right, void *product) {
  charge(TICKS_PER_LONG_NUMBER + digits(left) * digits(right) / 2);
  return mp_int_mul(left, right, product);
}

// The binary algorithm takes a pass over the longer number for each of its bits.
int metered_mp_int_gcd(void *left, void *right, void *divisor) {
  uint64_t length = digits(left) > digits(right) ? digits(left) : digits(right);
  charge(TICKS_PER_LONG_NUMBER + DIGIT_BITS * length * (8 + length) / 8);
  return mp_int_gcd(left, right, divisor);
}
