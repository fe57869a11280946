/* Directives outside the text of every parallel loop and region. */

int total;

void deferred() {
#pragma omp task // unknown
  total++;
  total++;
}

void shared_out() {
#pragma omp sections // unknown
  {
#pragma omp section
    total = 1;
#pragma omp section
    total = 2;
  }
}

void beside_a_loop(int n, int *a) {
#pragma omp single nowait // unknown
  total = 1;
#pragma omp master // unknown
  total = 2;
#pragma omp for // race-free
  for (int i = 0; i < n; i++)
    a[i] = i;
}

void never_called() {
#pragma omp critical // unknown
  total++;
}

static void add(int term) {
#pragma omp atomic
  total += term;
}

void sum(int n) {
  add(0);
#pragma omp target
#pragma omp parallel for // race-free
  for (int i = 0; i < n; i++)
    add(i);
#pragma omp target nowait // unknown
  total = 0;
}

struct Member {
  int value = [] {
#pragma omp parallel // unknown
    total++;
    return 0;
  }();
};
