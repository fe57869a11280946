// A debugger must still find the static and the local type.
double a[600 * 600];
__attribute__((noinline)) int f(int n) {
  static int calls;
  struct L {
    int x;
  } l = {n};
  calls++;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] += j;
  return calls + l.x;
}
int main(int c, char **v) {
  f(600);
  return f(599 + c) == 0;
}
