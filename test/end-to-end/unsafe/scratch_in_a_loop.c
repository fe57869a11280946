// In the second round a subscript wraps, and the original loops read what the first round has left.
#include <stdio.h>
enum { N = 8000, ROW = 512 };
static double in[N * ROW], out[N * ROW];

__attribute__((noinline)) void rounds(int n, const int *firsts, const int *ends) {
  double row[ROW];
  for (int round = 0; round < 2; round++) {
    int first = firsts[round], end = ends[round];
    for (int i = 0; i < n; i++) {
      for (int j = first; j < end; j++)
        row[j] = in[i * ROW + j] + round;
      for (int j = first; j < end; j++)
        out[i * ROW + j] += row[(unsigned char)j] / 3;
    }
    printf("%a\n", out[290]);
  }
}

int main(int count, char **arguments) {
  for (int at = 0; at < N * ROW; at++)
    in[at] = at % 97;
  rounds(N - count, (int[]){0, 200}, (int[]){250, 300});
}
