#include <float.h>

void beamforming(long N, long M, double a_r[restrict N], double a_i[restrict N], double s_r[restrict M],
                 double s_i[restrict M], double m_r[restrict N][M], double m_i[restrict N][M],
                 long *restrict t, double *restrict t_val) {
  *t = 0;
  *t_val = DBL_MIN;
  for (long i = 0; i < N; i++) {
    a_i[i] = 0;
    a_r[i] = 0;
    for (long j = 0; j < M; j++) {
      a_r[i] += s_r[j] * m_r[i][j] - s_i[j] * m_i[i][j];
      a_i[i] += s_i[j] * m_r[i][j] + s_r[j] * m_i[i][j];
    }
    double val = a_r[i] * a_r[i] + a_i[i] * a_i[i];
    *t = val >= *t_val ? i : *t;
    *t_val = val >= *t_val ? val : *t_val;
  }
}
