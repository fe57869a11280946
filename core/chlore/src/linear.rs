//! Exact linear algebra on short rows of integers.

use num_integer::Integer;

/// A solution of `denominator * target = sum of factors[k] * rows[k]`, in lowest terms.
#[derive(Debug, PartialEq, Eq)]
pub struct Combination {
    pub factors: Vec<i64>,
    /// Always positive.
    pub denominator: i64,
}

/// The rational span of some rows. A row that depends on earlier ones is never used in a combination.
pub struct Span {
    count: usize,
    /// Echelon rows with their pivot columns. Each is followed by the factors that made it, and a spare entry.
    echelon: Vec<(usize, Vec<i128>)>,
}

impl Span {
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a [i64]>) -> Span {
        let rows: Vec<_> = rows.into_iter().collect();
        let mut span = Span { count: rows.len(), echelon: Vec::new() };
        for (index, row) in rows.iter().enumerate() {
            let Some(reduced) = span.reduce(row, index) else { continue };
            if let Some(pivot) = reduced[..row.len()].iter().position(|&entry| entry != 0) {
                span.echelon.push((pivot, reduced));
            }
        }
        span
    }

    pub fn rank(&self) -> usize {
        self.echelon.len()
    }

    /// `None` if the target lies outside the span, or needs numbers beyond 64 bits.
    pub fn combination(&self, target: &[i64]) -> Option<Combination> {
        let reduced = self.reduce(target, self.count)?;
        let (remainder, factors) = reduced.split_at(target.len());
        if remainder.iter().any(|&entry| entry != 0) {
            return None;
        }
        let denominator = factors[self.count];
        let signed = |factor: &i128| i64::try_from(-factor * denominator.signum()).ok();
        Some(Combination {
            factors: factors[..self.count].iter().map(signed).collect::<Option<_>>()?,
            denominator: denominator.abs().try_into().ok()?,
        })
    }

    fn reduce(&self, row: &[i64], index: usize) -> Option<Vec<i128>> {
        let history = (0..=self.count).map(|other| i128::from(other == index));
        let mut reduced: Vec<_> = row.iter().map(|&entry| i128::from(entry)).chain(history).collect();
        for (pivot, known) in &self.echelon {
            let (scale, factor) = (known[*pivot], reduced[*pivot]);
            if factor == 0 {
                continue;
            }
            for (entry, known) in reduced.iter_mut().zip(known) {
                *entry = entry.checked_mul(scale)?.checked_sub(known.checked_mul(factor)?)?;
            }
            let content = reduced.iter().fold(0, |gcd, entry| if gcd == 1 { 1 } else { entry.gcd(&gcd) });
            if content > 1 {
                reduced.iter_mut().for_each(|entry| *entry /= content);
            }
        }
        Some(reduced)
    }
}

/// The greatest common divisor of a row's entries; 0 if all are zero.
pub fn content(row: &[i64]) -> i64 {
    row.iter().fold(0, |gcd, entry| entry.gcd(&gcd))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn combines_independent_rows_in_lowest_terms() {
        let span = Span::of([&[1, 1, 0][..], &[2, 2, 0], &[1, -1, 0]]);
        assert_eq!(span.rank(), 2);
        let half_sum = Combination { factors: vec![1, 0, 1], denominator: 2 };
        assert_eq!(span.combination(&[1, 0, 0]), Some(half_sum));
        assert_eq!(span.combination(&[0, 0, 1]), None);
    }
}
