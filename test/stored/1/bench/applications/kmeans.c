// The assignment step of k-means: the nearest centre to each point
//! arrays = { points = "count, features", centres = "clusters, features", nearest = "count" }
//! operations = "3 * count * clusters * features"
//! large = { count = 100000, clusters = 100, features = 64 }
//! quick = { count = 10000, clusters = 50, features = 32 }
#include <math.h>

static float square(float x) { return x * x; }

void kmeans(int count, int clusters, int features, const float *points, const float *centres, int *nearest) {
  for (int point = 0; point < count; point++) {
    float least = INFINITY;
    int best = -1;
    for (int cluster = 0; cluster < clusters; cluster++) {
      float distance = 0;
      for (int f = 0; f < features; f++)
        distance += square(points[point * features + f] - centres[cluster * features + f]);
      if (distance < least) {
        least = distance;
        best = cluster;
      }
    }
    nearest[point] = best;
  }
}
