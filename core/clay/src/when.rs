//! The condition under which a version runs, as in `when("S0.i * S0.j >= 4096 and threads >= 2")`.

use itertools::Itertools;
use kiln_math::{Expr, Formula};
use kiln_scop::bounds::{PLENTY, trips};
use kiln_scop::{Scop, StatementId};

use crate::call::{Call, Result};
use crate::{Diagnostic, Directive, Value, limits};

/// It holds where all the limits of some case do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct When {
    pub cases: Vec<Vec<Limit>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limit {
    pub factors: Vec<Factor>,
    /// Whether their product is to be at least `bound`, or else below it.
    pub is_least: bool,
    pub bound: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Factor {
    /// The most iterations that one run has, of the source's loop at this depth around the statement.
    Loop(StatementId, usize),
    Parameter(usize),
    Threads,
}

impl Factor {
    /// From 0 to [`PLENTY`].
    pub fn formula(self, scop: &Scop, threads: &Formula) -> kiln_scop::Result<Formula> {
        let values = match self {
            Factor::Loop(id, depth) => {
                scop[id].domain.cases.iter().map(|it| trips(it, depth)).try_collect()?
            }
            Factor::Parameter(number) => vec![Formula::Affine(Expr::parameter(number))],
            Factor::Threads => vec![threads.clone()],
        };
        let value = Formula::max(values.into_iter().chain([Formula::constant(0)]));
        Ok(if let Factor::Loop(..) = self { value } else { Formula::min([value, Formula::constant(PLENTY)]) })
    }

    fn all(scop: &Scop) -> impl Iterator<Item = Factor> {
        let loops =
            scop.statement_ids().flat_map(|id| (0..scop[id].depth()).map(move |it| Factor::Loop(id, it)));
        [Factor::Threads].into_iter().chain(loops).chain((0..scop.parameters.len()).map(Factor::Parameter))
    }

    fn is_called(self, scop: &Scop, name: &str) -> bool {
        match (self, name.split_once('.')) {
            (Factor::Loop(id, depth), Some((owner, own))) => {
                scop[id].is_called(owner) && scop[id].iterators[depth] == own
            }
            _ => self.name(scop) == name,
        }
    }

    fn name(self, scop: &Scop) -> String {
        match self {
            Factor::Loop(id, depth) => format!("{}.{}", scop[id].name, scop[id].iterators[depth]),
            Factor::Parameter(number) => scop.parameters[number].clone(),
            Factor::Threads => "threads".to_owned(),
        }
    }
}

impl When {
    pub fn always() -> When {
        When { cases: vec![Vec::new()] }
    }

    pub fn formula(&self, scop: &Scop, threads: &Formula) -> kiln_scop::Result<Formula> {
        let holds = |Limit { factors, is_least, bound }: &Limit| {
            let factors: Vec<Formula> = factors.iter().map(|it| it.formula(scop, threads)).try_collect()?;
            let times = |all, next| Formula::min([all * next, Formula::constant(limits::PRODUCT)]);
            let product = factors.into_iter().reduce(times).expect("a product has a factor");
            Ok(match is_least {
                true => Formula::constant(*bound).at_most(product),
                false => product.at_most(Formula::constant(bound - 1)),
            })
        };
        let cases = self.cases.iter().map(|it| it.iter().map(holds).process_results(|all| Formula::all(all)));
        cases.process_results(|all| Formula::any(all))
    }

    /// The one that starts a version with this condition.
    pub fn directive(&self, scop: &Scop) -> Directive {
        let show = |it: &Limit| {
            let product = it.factors.iter().map(|it| it.name(scop)).join(" * ");
            format!("{product} {} {}", if it.is_least { ">=" } else { "<" }, it.bound)
        };
        let text = self.cases.iter().map(|case| case.iter().map(show).join(" and ")).join(" or ");
        match self.cases.iter().any(Vec::is_empty) {
            true => Directive::new("otherwise", Vec::new()),
            false => Directive::new("when", vec![Value::Text(text)]),
        }
    }

    pub(crate) fn read(call: &Call) -> Result<When> {
        if !call.has("condition") {
            return Ok(When::always());
        }
        let words = call.text("condition")?.split_whitespace().collect_vec();
        let case =
            |words: &[&str]| words.split(|it| *it == "and").map(|it| limit(call, &it.join(" "))).collect();
        let cases: Vec<Vec<Limit>> = words.split(|it| *it == "or").map(case).try_collect()?;
        let factors = cases.iter().flatten().map(|it| it.factors.len());
        match factors
            .chain(cases.iter().map(Vec::len))
            .chain([cases.len()])
            .all(|it| it <= limits::CONDITION_PARTS)
        {
            true => Ok(When { cases }),
            false => Err(error(
                call,
                format!("the condition goes beyond the limit of {} parts", limits::CONDITION_PARTS),
            )),
        }
    }
}

fn limit(call: &Call, text: &str) -> Result<Limit> {
    let relations = [(">=", true, 0), ("<=", false, 1), (">", true, 1), ("<", false, 0)];
    let split = |(symbol, is_least, beyond)| text.split_once::<&str>(symbol).map(|it| (it, is_least, beyond));
    let Some(((product, number), is_least, beyond)) = relations.into_iter().find_map(split) else {
        let help =
            "compare a product with a number, as in `S0.i * S0.j >= 4096`, and join such with `and` and `or`";
        return Err(error(call, format!("`{text}` is no comparison")).with_help(help));
    };
    let Some(bound) = number.trim().parse::<i64>().ok().filter(|it| (0..limits::PRODUCT).contains(it)) else {
        return Err(error(call, format!("`{}` is not a number from 0 to 2^36 - 1", number.trim())));
    };
    let factor = |name: &str| {
        Factor::all(call.scop).find(|it| it.is_called(call.scop, name)).ok_or_else(|| {
            let known = Factor::all(call.scop).map(|it| it.name(call.scop));
            error(call, format!("`{name}` is no loop of the source, no size, and not `threads`"))
                .or_meant(name, known.collect_vec())
        })
    };
    Ok(Limit {
        factors: product.split('*').map(str::trim).map(factor).try_collect()?,
        is_least,
        bound: bound + beyond,
    })
}

fn error(call: &Call, message: String) -> Diagnostic {
    call.error_in("condition", message)
}
