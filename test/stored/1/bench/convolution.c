void convolution(long batch, long filters, long channels, long height, long width, long rows, long columns,
                 float output[restrict batch][filters][height][width],
                 float input[restrict batch][channels][height + rows - 1][width + columns - 1],
                 float weights[restrict filters][channels][rows][columns], float bias[restrict filters]) {
  for (long n = 0; n < batch; n++)
    for (long f = 0; f < filters; f++)
      for (long y = 0; y < height; y++)
        for (long x = 0; x < width; x++) {
          output[n][f][y][x] = bias[f];
          for (long c = 0; c < channels; c++)
            for (long r = 0; r < rows; r++)
              for (long s = 0; s < columns; s++)
                output[n][f][y][x] += input[n][c][y + r][x + s] * weights[f][c][r][s];
        }
}
