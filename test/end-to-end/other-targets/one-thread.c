// What generated code asks of an OpenMP runtime, for a target that has none here. It then starts no team.

int omp_get_level(void) { return 0; }

int omp_get_max_threads(void) { return 1; }
