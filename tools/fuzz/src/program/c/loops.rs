//! The ways to write a loop in C.

use itertools::Itertools;
use kiln_harness::Element;

use super::C;
use crate::program::write::{Bounds, Writer};
use crate::program::{Counter, Form, Loop, Repeat, Style, Value};

impl Counter {
    fn is_signed(self) -> bool {
        matches!(self, Counter::Int | Counter::Long)
    }

    /// Its type, and the argument that a far loop starts from.
    fn spellings(self) -> (&'static str, &'static str) {
        match self {
            Counter::Int => ("int", "near"),
            Counter::Long => ("long", "far"),
            Counter::Unsigned => ("unsigned", "wrap"),
            Counter::Size => ("size_t", "(size_t)(int32_t)wrap"),
            Counter::Byte => ("uint8_t", "wrap"),
        }
    }
}

/// The nearest style in which the counter stays between the bounds. An unsigned bound may wrap, but only so that
/// the loop does not run.
fn safe(nest: &Loop, bounds: &Bounds) -> Style {
    let Style { mut form, mut counter, mut is_far, escapes, swaps } = nest.style;
    let is_natural = bounds.range.0 >= 0 && bounds.upper.iter().all(|(_, range)| range.0 >= 0);
    let can_be_unsigned =
        is_natural && (counter != Counter::Byte || bounds.are_modest()) && nest.limit.is_none();
    if !counter.is_signed() && !can_be_unsigned {
        counter = Counter::Int;
    }
    let fits = match form {
        Form::Inclusive => counter.is_signed(),
        Form::Down => counter.is_signed() || nest.step == 1,
        Form::UntilEqual => nest.step == 1,
        Form::Stepped | Form::Tiled => counter.is_signed() && !is_far && nest.step == 1,
        _ => form != Form::Parallel,
    };
    if !fits || nest.limit.is_some() {
        form = Form::Up;
    }
    let starts_early = nest.step == 1 && bounds.lower.iter().all(|(_, range)| range.1 <= 2);
    is_far &= bounds.are_modest() && nest.limit.is_none() && (counter.is_signed() || starts_early);
    Style { form, counter, is_far, escapes, swaps }
}

impl Writer<'_, C> {
    fn leave_if(&mut self, exit: Option<&Value>) {
        if let Some(exit) = exit.map(|it| self.value(it, self.program.arrays[0].element)) {
            self.line(&format!("if ({exit} < 0) break;"));
        }
    }

    pub(super) fn repeat(&mut self, own: &Repeat) {
        let (trips, element) = (self.value(&own.trips, Element::I32), own.carried.element);
        let initial = self.value(&own.carried.initial, element);
        let (carried, counter) = (self.define(element, &initial), format!("v{}", self.fresh_number()));
        self.line(&format!("for (int {counter} = 0; {counter} < ({trips} & 7); {counter}++) {{"));
        self.repeated("}", [(counter, Element::I32), (carried.clone(), element)], |w| {
            w.statements(&own.body);
            let next = w.value(&own.carried.next, element);
            w.line(&format!("{carried} = {next};"));
            w.leave_if(own.exit.as_ref());
        });
        self.variables.push((carried, element));
    }

    pub(super) fn nest(&mut self, nest: &Loop) {
        let mut bounds = self.bounds(nest, true);
        let style = safe(nest, &bounds);
        if let Some(cell) = &nest.limit {
            bounds.upper.push((self.value(&Value::Load(cell.clone()), Element::I32), (0, 0)));
        }
        let mut carried = Vec::new();
        for it in &nest.carried {
            let initial = self.value(&it.initial, it.element);
            carried.push((self.define(it.element, &initial), it.element));
        }
        let last = style.escapes.then(|| self.define(Element::I32, "0"));
        let (counter, (ty, base)) = (format!("i{}", self.iterators.len()), style.counter.spellings());
        let iterator = match (style.is_far, style.counter.is_signed()) {
            (true, true) => format!("({counter} - {base})"),
            (true, false) => format!("(int)({ty})({counter} - {base})"),
            (false, true) => counter.clone(),
            (false, false) => format!("(int){counter}"),
        };
        let (opening, closing) = header(&counter, style, &bounds, nest.step);
        self.line(&format!("{{ {ty} {opening} {{"));
        self.iterators.push((iterator.clone(), bounds.range));
        let escape = last.as_ref().map_or(String::new(), |last| format!(" {last} = {iterator};"));
        self.region(&format!("{closing}{escape} }}"), |w| {
            w.variables.extend(carried.clone());
            let leave = |w: &mut Self, is_first: bool| {
                w.leave_if(nest.exit.as_ref().filter(|_| is_first == nest.carried.is_empty()))
            };
            leave(w, true);
            w.statements(&nest.body);
            let mut next = Vec::new();
            for it in &nest.carried {
                let value = w.value(&it.next, it.element);
                next.push(w.define(it.element, &value));
            }
            carried.iter().zip(next).for_each(|((name, _), next)| w.line(&format!("{name} = {next};")));
            leave(w, false);
            if style.swaps && w.iterators.len() == 1 && w.has_twins() {
                w.line("{ void *old = A0; A0 = (void *)A1, A1 = old; }");
            }
        });
        self.iterators.pop();
        self.variables.extend(carried.into_iter().chain(last.map(|name| (name, Element::I32))));
    }
}

/// What stands between the counter's type and the body, and what closes the body.
fn header(i: &str, style: Style, bounds: &Bounds, step: i64) -> (String, String) {
    let (ty, base) = style.counter.spellings();
    let extreme = |name: &str, all: &[(String, _)]| {
        all.iter()
            .map(|it| it.0.clone())
            .reduce(|left, right| format!("{name}({left}, {right})"))
            .unwrap_or_default()
    };
    let (first, end) = (extreme("MAX", &bounds.lower), extreme("MIN", &bounds.upper));
    let moved =
        |bound: &str| if style.is_far { format!("({ty})({base} + ({bound}))") } else { format!("({bound})") };
    let (low, high) = (moved(&first), moved(&end));
    let opening = match style.form {
        // Several bounds are several tests here, and a `MIN` in the other forms.
        Form::Inclusive => {
            let tests = bounds.upper.iter().map(|it| format!("{i} <= {} - 1", moved(&it.0))).join(" && ");
            format!("{i}; for ({i} = {low}; {tests}; {i} += {step})")
        }
        Form::Down if style.counter.is_signed() => {
            format!("{i}; for ({i} = {high} - 1; {i} >= {low}; {i} -= {step})")
        }
        Form::Down => format!("{i}; for ({i} = {high}; {i}-- > {low};)"),
        Form::Countdown => format!(
            "{i} = {low}; for (int left = ({end}) - ({first}); left > 0; left -= {step}, {i} += {step})"
        ),
        Form::UntilEqual => format!("{i} = {low}; if (({first}) < ({end})) for (; {i} != {high}; {i}++)"),
        Form::DoWhile => {
            return (
                format!("{i} = {low}; if ({i} < {high}) do"),
                format!("}} while (({i} += {step}) < {high});"),
            );
        }
        Form::Stepped => format!("{i}; for ({i} = {low}; {i} < {high}; {i} += 1 + m % 3)"),
        Form::Tiled => format!(
            "{i} = {low}, tile = 1 + m % 5; for ({ty} {i}_0 = {low}; {i}_0 < {high}; {i}_0 += tile) \
             for ({i} = {i}_0; {i} < MIN({i}_0 + tile, {high}); {i}++)"
        ),
        Form::Up | Form::Parallel => format!("{i}; for ({i} = {low}; {i} < {high}; {i} += {step})"),
    };
    (opening, "}".to_owned())
}
