//! When each instance runs.

use kiln_math::Expr;
use kiln_scop::Schedule;

use super::Sample;

pub struct Order {
    /// The instances, earliest first.
    pub sequence: Vec<u32>,
    /// By instance: its piece.
    pub pieces: Vec<u32>,
}

impl Order {
    pub fn of(sample: &Sample, schedule: &Schedule) -> Order {
        let mut order = Order { sequence: Vec::new(), pieces: vec![0; sample.instances.len()] };
        for (number, piece) in schedule.pieces.iter().enumerate() {
            for instance in sample.instances.of_statement(piece.statement) {
                if piece
                    .conditions
                    .iter()
                    .all(|it| it.holds(sample.instances.iterators(instance), &sample.sizes))
                {
                    order.pieces[instance] = number as u32;
                    order.sequence.push(instance as u32);
                }
            }
        }
        let mut timed = order.sequence.iter().map(|&instance| (0, instance)).collect::<Vec<_>>();
        order.sort(sample, schedule, &mut timed, 0);
        order.sequence = timed.into_iter().map(|it| it.1).collect();
        order
    }

    /// Takes one loop at a time, so that no instance needs its whole timestamp. Sorting is stable, which keeps the
    /// instances of one iteration in the order of their pieces.
    fn sort(&self, sample: &Sample, schedule: &Schedule, instances: &mut [(i64, u32)], depth: usize) {
        let piece = |instance: u32| &schedule.pieces[self.pieces[instance as usize] as usize];
        let time =
            |expr: &Expr, it: u32| expr.evaluate(sample.instances.iterators(it as usize), &sample.sizes);
        for child in instances.chunk_by_mut(|a, b| piece(a.1).position[depth] == piece(b.1).position[depth]) {
            if child.len() > 1 && piece(child[0].1).depth() > depth {
                child.iter_mut().for_each(|it| it.0 = time(&piece(it.1).dimensions[depth].expr, it.1));
                child.sort_by_key(|it| it.0);
                for iteration in child.chunk_by_mut(|a, b| a.0 == b.0) {
                    self.sort(sample, schedule, iteration, depth + 1);
                }
            }
        }
    }

    /// By instance: how many run before it.
    pub fn times(&self) -> Vec<u32> {
        let mut times = vec![0; self.pieces.len()];
        self.sequence.iter().zip(0..).for_each(|(&instance, time)| times[instance as usize] = time);
        times
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use itertools::Itertools;
    use kiln_scop::sketch::sketch;

    use super::*;

    #[test]
    fn the_sequence_follows_the_timestamps() {
        let scop =
            Arc::new(sketch("for i in 0..N { x[i] = 0; for j in 0..N { A[i][j] = 1; B[i][j] = 2; } }"));
        let script = "split(S0, 1); tile(S1, [i, j], [2, 3]); reverse(S1, j); iss(S1.j, {||1|-3}); vectorize(S0.i, 2);";
        let options = kiln_clay::Options { skip_check: true, ..Default::default() };
        let schedule =
            kiln_clay::run(&scop, &kiln_clay::parse(script).unwrap()[0], options).unwrap().schedule;
        let sample = Sample::of(&scop, &[5], None, 99).unwrap();
        let order = Order::of(&sample, &schedule);
        let time = |&it: &u32| {
            schedule.pieces[order.pieces[it as usize] as usize]
                .timestamp(sample.instances.iterators(it as usize), &[5])
        };
        assert_eq!(order.sequence.len(), 55);
        assert!(order.sequence.iter().map(time).tuple_windows().all(|(early, late)| early < late));
    }
}
