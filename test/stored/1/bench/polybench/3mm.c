// G = (A B) (C D)
//! operations = "2 * ni * nj * nk + 2 * nj * nl * nm + 2 * ni * nl * nj"
//! large = { ni = 800, nj = 900, nk = 1000, nl = 1100, nm = 1200 }
//! quick = { ni = 200, nj = 220, nk = 240, nl = 260, nm = 280 }
void three_products(int ni, int nj, int nk, int nl, int nm, double A[restrict ni][nk],
                    double B[restrict nk][nj], double C[restrict nj][nm], double D[restrict nm][nl],
                    double AB[restrict ni][nj], double CD[restrict nj][nl], double G[restrict ni][nl]) {
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nj; j++) {
      AB[i][j] = 0;
      for (int k = 0; k < nk; k++)
        AB[i][j] += A[i][k] * B[k][j];
    }
  for (int j = 0; j < nj; j++)
    for (int l = 0; l < nl; l++) {
      CD[j][l] = 0;
      for (int m = 0; m < nm; m++)
        CD[j][l] += C[j][m] * D[m][l];
    }
  for (int i = 0; i < ni; i++)
    for (int l = 0; l < nl; l++) {
      G[i][l] = 0;
      for (int j = 0; j < nj; j++)
        G[i][l] += AB[i][j] * CD[j][l];
    }
}
