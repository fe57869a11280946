//! Exact linear algebra on the few small vectors that make up a statement's schedule.

use kiln_scop::{Result, Undecided};
use num_integer::Integer;

pub type Vector = Vec<i64>;

pub fn dot(left: &[i64], right: &[i64]) -> i128 {
    let products = left.iter().zip(right).map(|(&left, &right)| i128::from(left) * i128::from(right));
    products.fold(0, i128::saturating_add)
}

fn unit(width: usize, index: usize) -> Vector {
    (0..width).map(|position| i64::from(position == index)).collect()
}

/// A linear subspace, held as a basis of the vectors orthogonal to it. For the span of a statement's
/// outer rows, those are the directions in which the statement still has to be ordered.
#[derive(Clone, Debug)]
pub struct Span {
    normals: Vec<Vector>,
}

impl Span {
    pub fn empty(width: usize) -> Span {
        Span { normals: (0..width).map(|index| unit(width, index)).collect() }
    }

    pub fn normals(&self) -> &[Vector] {
        &self.normals
    }

    /// The number of independent vectors that it takes to fill the space.
    pub fn missing(&self) -> usize {
        self.normals.len()
    }

    pub fn contains(&self, vector: &[i64]) -> bool {
        self.normals.iter().all(|normal| dot(normal, vector) == 0)
    }

    pub fn add(&mut self, vector: &[i64]) -> Result<()> {
        let Some(index) = self.normals.iter().rposition(|normal| dot(normal, vector) != 0) else {
            return Ok(());
        };
        let pivot = self.normals.remove(index);
        let scale = narrow(dot(&pivot, vector))?;
        for normal in &mut self.normals {
            let excess = narrow(dot(normal, vector))?;
            let combine = |(&own, &other): (&i64, &i64)| narrow(dot(&[own, -other], &[scale, excess]));
            let combined: Vector = normal.iter().zip(&pivot).map(combine).collect::<Result<_>>()?;
            let divisor = combined.iter().fold(0, |gcd, entry| entry.gcd(&gcd)) * scale.signum();
            *normal = combined.iter().map(|entry| entry / divisor).collect();
        }
        Ok(())
    }

    pub fn with(mut self, vectors: impl IntoIterator<Item = Vector>) -> Result<Span> {
        for vector in vectors {
            self.add(&vector)?;
        }
        Ok(self)
    }
}

fn narrow(number: i128) -> Result<i64> {
    i64::try_from(number).ok().filter(|&number| number != i64::MIN).ok_or(Undecided::Overflow)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normals_are_primitive_and_orthogonal_to_the_span() {
        let span = Span::empty(3).with([vec![2, 4, 0], vec![-1, -2, 0]]).unwrap();
        assert_eq!(span.normals(), [vec![2, -1, 0], vec![0, 0, 1]]);
        assert!(span.contains(&[1, 2, 0]) && !span.contains(&[1, 0, 0]));
    }

    #[test]
    fn overflow_is_refused() {
        let large = 1 << 40;
        assert!(Span::empty(3).with([vec![large, large - 1, large + 1], vec![1, large, -large]]).is_err());
    }
}
