// Finds rows apart that a program reaches through pointers. `passes/plugins/protocol/src/rows.rs` has the
// interface.

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

enum { IS_WRITTEN = 1, IS_ROW = 2, KINDS = 4, FEW_WRITTEN = 4 };

typedef struct {
  int64_t first, last, kind;
} Span;

__attribute__((noinline)) int64_t __kiln_rows_take(int64_t bytes) {
  int saved = errno;
  void *block = malloc(bytes);
  errno = saved;
  return (int64_t)block;
}

__attribute__((noinline)) void __kiln_rows_release(int64_t block) {
  int saved = errno;
  free((void *)block);
  errno = saved;
}

static const Span *__kiln_end_of_run(const Span *at, const Span *end) {
  while (at < end && ++at < end && at[-1].first <= at->first)
    ;
  return at;
}

// Rows mostly lie in the order of their table, so merging the runs that are there takes a pass or two.
static const Span *__kiln_sorted(Span *from, Span *to, int64_t count) {
  for (Span *spare; __kiln_end_of_run(from, from + count) < from + count;
       spare = from, from = to, to = spare) {
    Span *out = to;
    for (const Span *left = from, *end = from + count; left < end;) {
      const Span *middle = __kiln_end_of_run(left, end), *right = middle,
                 *next = __kiln_end_of_run(middle, end);
      while (left < middle || right < next)
        *out++ = right == next || (left < middle && left->first <= right->first) ? *left++ : *right++;
      left = next;
    }
  }
  return from;
}

static int __kiln_meets_another(const Span *own, const Span *spans, int64_t count) {
  for (const Span *span = spans; span < spans + count; span++)
    if (span != own && (own->kind | span->kind) & IS_ROW && own->first <= span->last &&
        span->first <= own->last)
      return 1;
  return 0;
}

__attribute__((noinline)) int64_t __kiln_rows_are_apart(int64_t start, int64_t end) {
  int64_t count = (Span *)end - (Span *)start, reached[KINDS] = {INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN};
  const Span *spans = (Span *)start, *written[FEW_WRITTEN + 1];
  int found = 0;
  for (const Span *span = spans; span < spans + count && found <= FEW_WRITTEN; span++)
    if (span->kind & IS_WRITTEN)
      written[found++] = span;
  // Rows that are only read may be in any order, which would take many passes to sort.
  if (found <= FEW_WRITTEN) {
    while (found > 0 && !__kiln_meets_another(written[found - 1], spans, count))
      found--;
    return found == 0;
  }
  spans = __kiln_sorted((Span *)start, (Span *)end, count);
  for (const Span *span = spans; span < spans + count; span++) {
    for (int kind = 0; kind < KINDS; kind++)
      if ((kind | span->kind) == (IS_WRITTEN | IS_ROW) && reached[kind] >= span->first)
        return 0;
    if (span->last > reached[span->kind])
      reached[span->kind] = span->last;
  }
  return 1;
}
