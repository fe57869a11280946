// A two-dimensional transform of each block of 8 x 8 pixels.
void dct(int h, int w, float in[h][w], float c[8][8], float out[h][w]) {
  for (int by = 0; by < h / 8; by++)
    for (int bx = 0; bx < w / 8; bx++) {
      float t[8][8];
      for (int u = 0; u < 8; u++)
        for (int x = 0; x < 8; x++) {
          float s = 0;
          for (int y = 0; y < 8; y++)
            s += c[u][y] * in[by * 8 + y][bx * 8 + x];
          t[u][x] = s;
        }
      for (int u = 0; u < 8; u++)
        for (int v = 0; v < 8; v++) {
          float s = 0;
          for (int x = 0; x < 8; x++)
            s += t[u][x] * c[v][x];
          out[by * 8 + u][bx * 8 + v] = s;
        }
    }
}
