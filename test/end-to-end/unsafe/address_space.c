// The bound is read from another address space, whose addresses cannot be compared with the array's.
void fill(int __seg_gs *size, int *a) {
  for (int i = 0; i < *size; i++)
    for (int j = 0; j < 1024; j++)
      a[i * 1024 + j] += j;
}
