// The ladder term of coupled-cluster theory: a contraction over two virtual orbitals
//! operations = "2 * occupied * occupied * virtuals * virtuals * virtuals * virtuals"
//! large = { occupied = 16, virtuals = 44 }
//! quick = { occupied = 8, virtuals = 24 }
void ladder(int occupied, int virtuals, const double integrals[virtuals][virtuals][virtuals][virtuals],
            const double amplitudes[virtuals][virtuals][occupied][occupied],
            double residual[occupied][occupied][virtuals][virtuals]) {
  for (int i = 0; i < occupied; i++)
    for (int j = 0; j < occupied; j++)
      for (int a = 0; a < virtuals; a++)
        for (int b = 0; b < virtuals; b++)
          for (int c = 0; c < virtuals; c++)
            for (int d = 0; d < virtuals; d++)
              residual[i][j][a][b] += integrals[a][c][b][d] * amplitudes[c][d][i][j];
}
