// A product that is tiled by hand, with a size that is chosen at run time
//! arrays = { c = "n, n", a = "n, n", b = "n, n" }
//! values.tile = 48
//! operations = "2 * n * n * n"
//! large = { n = 900 }
//! quick = { n = 250 }
#define LESS(a, b) ((a) < (b) ? (a) : (b))

void own_tiles(int n, int tile, float *c, const float *a, const float *b) {
  for (int i0 = 0; i0 < n; i0 += tile)
    for (int j0 = 0; j0 < n; j0 += tile)
      for (int k0 = 0; k0 < n; k0 += tile)
        for (int i = i0; i < LESS(i0 + tile, n); i++)
          for (int j = j0; j < LESS(j0 + tile, n); j++)
            for (int k = k0; k < LESS(k0 + tile, n); k++)
              c[i * n + j] += a[i * n + k] * b[k * n + j];
}
