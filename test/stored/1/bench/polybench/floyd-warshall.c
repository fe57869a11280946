// The shortest distance between every two vertices
//! ranges = { distance = [1, 100000] }
//! operations = "2 * n * n * n"
//! large = { n = 2800 }
//! quick = { n = 400 }
void floyd_warshall(int n, int distance[restrict n][n]) {
  for (int via = 0; via < n; via++)
    for (int from = 0; from < n; from++)
      for (int to = 0; to < n; to++) {
        int detour = distance[from][via] + distance[via][to];
        distance[from][to] = detour < distance[from][to] ? detour : distance[from][to];
      }
}
