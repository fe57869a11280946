//! What the automatic scripts of irregular loops do, and what they had better not.

use crate::{Folder, has};

fn output(command: &str, source: &str) -> String {
    let folder = Folder::with(&[("f.c", source)]);
    folder.kiln(&format!("{command} f.c -- -O3 -march=haswell -fopenmp")).succeeds().output
}

fn script(source: &str) -> String {
    output("opt --emit=script", source)
}

#[test]
fn a_search_gets_lanes_only_where_they_end_together() {
    let with = |key: &str| {
        script(&format!(
            "void f(int n, int m, float *out, const float *sorted, const float *keys, const float *cells) {{
               for (int i = 0; i < n; i++)
                 for (int j = 0; j < m; j++) {{
                   float sum = 0;
                   for (int at = 0; at < n && sorted[at] < keys[{key}]; at++)
                     sum += cells[at * m + j];
                   out[i * m + j] = sum;
                 }}
             }}"
        ))
    };
    has(&with("i"), "vectorize(S0.j");
    let apart = with("i * m + j");
    assert!(apart.contains("parallelize") && !apart.contains("vectorize"), "{apart}");
}

#[test]
fn an_inspector_is_priced_with_the_sums_that_it_repeats() {
    let with = |condition: &str| {
        output(
            "explain",
            &format!(
                "void f(int n, int m, const float *points, const float *cost, const int *group, double *gain) {{
                   for (int i = 0; i < n; i++) {{
                     float sum = 0;
                     for (int k = 0; k < m; k++)
                       sum += points[i * m + k] * points[i * m + k];
                     {condition} gain[group[i]] += cost[i] - sum;
                   }}
                 }}"
            ),
        )
    };
    has(&with(""), "vectorize");
    has(&with("if (sum >= cost[i])"), "no schedule is predicted to gain enough");
}

#[test]
fn an_array_that_each_cell_declares_is_private_in_a_time_loop_too() {
    let source = "int more(void);
        void f(int n, int m, float *cells, const int *blocked) {
          while (more())
            for (int y = 0; y < n; y++)
              for (int x = 0; x < m; x++)
                if (!blocked[y * m + x]) {
                  float weights[9];
                  for (int k = 0; k < 9; k++)
                    weights[k] = cells[(y * m + x) * 9 + k] / (k + 2);
                  for (int k = 0; k < 9; k++)
                    cells[(y * m + x) * 9 + k] += weights[8 - k];
                }
        }";
    has(&script(source), "parallelize(S0.y)");
}
