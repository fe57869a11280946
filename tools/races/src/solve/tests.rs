use fastrand::Rng;
use itertools::iproduct;

use super::*;

/// A term, with its value at each point of the box, found without the solver's model.
#[derive(Clone)]
struct Tabulated(Expr, Vec<i64>);

fn grow(terms: &mut Terms, random: &mut Rng, known: &[Tabulated]) -> Tabulated {
    let [Tabulated(a, xs), Tabulated(b, ys), Tabulated(c, zs)] =
        [(); 3].map(|()| random.choice(known).unwrap());
    let (a, b, c, k) = (a.clone(), b.clone(), c.clone(), random.i64(1..4));
    let table = [(-1, 3), (0, -2), (1, 4), (3, 1)];
    let (expr, value): (Expr, &dyn Fn(i64, i64, i64) -> i64) = match random.u8(0..7) {
        0 => (a * k - b + 1, &|x, y, _| x * k - y + 1),
        1 => (terms.product(a, b), &|x, y, _| x * y),
        2 => (terms.quotient(a, b), &|x, y, _| x.checked_div(y).unwrap_or(0)),
        3 => (terms.quotient(a, Expr::constant(k)), &|x, _, _| x / k),
        4 => (terms.minimum(a, b), &|x, y, _| x.min(y)),
        5 => (terms.choice(Formula::zero(c), a, b), &|x, y, z| if z == 0 { x } else { y }),
        _ => (terms.define(Definition::Lookup(table.into(), a)), &|x, _, _| {
            table.iter().find(|entry| entry.0 == x).map_or(0, |entry| entry.1)
        }),
    };
    Tabulated(expr, itertools::izip!(xs, ys, zs).map(|(&x, &y, &z)| value(x, y, z)).collect())
}

#[test]
fn agrees_with_trying_every_point() {
    let points = iproduct!(-3..=3, -3..=3).collect_vec();
    let (mut solved, mut refuted) = (0, 0);
    for seed in 0..400 {
        let (mut terms, mut random) = (Terms::default(), Rng::with_seed(seed));
        let [x, y] = [(); 2].map(|()| terms.fresh(crate::terms::Freedom::Chosen, Some(-3), Some(3)));
        let (xs, ys) = points.iter().copied().unzip();
        let mut known = vec![Tabulated(x.clone(), xs), Tabulated(y.clone(), ys)];
        for _ in 0..4 {
            known.push(grow(&mut terms, &mut random, &known));
        }
        let (target, [.., first, second]) = (random.i64(-4..8), &known[..]) else { unreachable!() };
        let goal = Formula::all([Formula::zero(second.0.clone() - target), Formula::less(&first.0, &y)]);
        let holds = |at: usize| second.1[at] == target && first.1[at] < points[at].1;
        match solve(&terms, &goal, seed % 2 == 0, &mut 1_000_000) {
            Ok(Some(mut model)) => {
                let point = (model.value(&terms, &x), model.value(&terms, &y));
                assert!(points.iter().position(|it| *it == point).is_some_and(holds), "seed {seed}");
                solved += 1;
            }
            Ok(None) => {
                assert!(!(0..points.len()).any(holds), "seed {seed}");
                refuted += 1;
            }
            Err(_) => {}
        }
    }
    assert!(solved > 50 && refuted > 50 && solved + refuted > 390, "{solved} solved, {refuted} refuted");
}
