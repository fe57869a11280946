//! The programs that are one cut simpler than a given one, the largest cuts first.

use super::{
    Access, Affine, Array, Carried, Handle, Layout, Loop, Manner, Program, Repeat, Statement, Style, Test,
    Value,
};

impl Program {
    pub fn simpler(&self) -> Vec<Program> {
        let bodies = blocks(&self.body).into_iter().map(|body| Program { body, ..self.clone() });
        let dense = |array: &Array| match array.layout {
            Layout::Static if !array.is_global && !array.has_table => vec![],
            _ => vec![Array { layout: Layout::Static, is_global: false, has_table: false, ..*array }],
        };
        let mut fewer = without_one(&self.arrays, 2);
        // The divisors stay.
        fewer.pop();
        let arrays = [fewer, with_one_changed(&self.arrays, dense)].concat();
        bodies.chain(arrays.into_iter().map(|arrays| Program { arrays, ..self.clone() })).collect()
    }
}

fn spliced<T: Clone>(list: &[T], at: usize, replacement: &[T]) -> Vec<T> {
    [&list[..at], replacement, &list[at + 1..]].concat()
}

fn without_one<T: Clone>(list: &[T], least: usize) -> Vec<Vec<T>> {
    (0..list.len()).filter(|_| list.len() > least).map(|at| spliced(list, at, &[])).collect()
}

fn with_one_changed<T: Clone>(list: &[T], simpler: impl Fn(&T) -> Vec<T>) -> Vec<Vec<T>> {
    let changes =
        list.iter().enumerate().flat_map(|(at, item)| simpler(item).into_iter().map(move |to| (at, to)));
    changes.map(|(at, to)| spliced(list, at, &[to])).collect()
}

fn array_with_one_changed<T: Clone, const N: usize>(list: &[T; N], simpler: fn(&T) -> Vec<T>) -> Vec<[T; N]> {
    with_one_changed(list, simpler).into_iter().flat_map(<[T; N]>::try_from).collect()
}

fn blocks(block: &[Statement]) -> Vec<Vec<Statement>> {
    let unwrapped = block.iter().enumerate().filter_map(|(at, statement)| match statement {
        Statement::For(Loop { body, .. })
        | Statement::Repeat(Repeat { body, .. })
        | Statement::If(_, body, _)
        | Statement::Scratch { body, .. } => Some(spliced(block, at, body)),
        Statement::Store(..) | Statement::Let(..) | Statement::Check(_) => None,
    });
    [without_one(block, 0), unwrapped.collect(), with_one_changed(block, statements)].concat()
}

/// Copies of `whole`, in each of which `set` has put one of `parts`.
fn each<T: Clone, P>(whole: &T, parts: Vec<P>, set: impl Fn(&mut T, P)) -> Vec<T> {
    let changed = |part| {
        let mut copy = whole.clone();
        set(&mut copy, part);
        copy
    };
    parts.into_iter().map(changed).collect()
}

fn statements(statement: &Statement) -> Vec<Statement> {
    match statement {
        Statement::Store(cell, value) => {
            let values = values(value).into_iter().map(|value| Statement::Store(cell.clone(), value));
            values
                .chain(accesses(cell).into_iter().map(|cell| Statement::Store(cell, value.clone())))
                .collect()
        }
        Statement::Let(element, value) => {
            values(value).into_iter().map(|v| Statement::Let(*element, v)).collect()
        }
        Statement::For(nest) => loops(nest).into_iter().map(Statement::For).collect(),
        Statement::Check(value) => values(value).into_iter().map(Statement::Check).collect(),
        Statement::Repeat(own) => {
            let changed = [
                each(own, blocks(&own.body), |own, body| own.body = body),
                each(own, exits(&own.exit), |own, exit| own.exit = exit),
                each(own, values(&own.trips), |own, trips| own.trips = trips),
                each(own, carried(&own.carried), |own, carried| own.carried = carried),
            ];
            changed.into_iter().flatten().map(Statement::Repeat).collect()
        }
        Statement::If(test, then, otherwise) => {
            let parts = (test.clone(), then.clone(), otherwise.clone());
            let tests = match test {
                Test::Affine(conditions) => {
                    without_one(conditions, 1).into_iter().map(Test::Affine).collect()
                }
                Test::Data(value) => values(value).into_iter().map(Test::Data).collect(),
            };
            let changed = [
                each(&parts, blocks(otherwise), |parts, block| parts.2 = block),
                each(&parts, blocks(then), |parts, block| parts.1 = block),
                each(&parts, tests, |parts, test| parts.0 = test),
            ];
            changed
                .into_iter()
                .flatten()
                .map(|(test, then, otherwise)| Statement::If(test, then, otherwise))
                .collect()
        }
        &Statement::Scratch { element, length, on_heap, ref initial, ref body } => {
            let scratch = |initial, body| Statement::Scratch { element, length, on_heap, initial, body };
            let bodies = blocks(body).into_iter().map(|body| scratch(initial.clone(), body));
            bodies.chain(values(initial).into_iter().map(|initial| scratch(initial, body.clone()))).collect()
        }
    }
}

fn exits(exit: &Option<Value>) -> Vec<Option<Value>> {
    exit.iter().flat_map(|it| [None].into_iter().chain(values(it).into_iter().map(Some))).collect()
}

fn carried(own: &Carried) -> Vec<Carried> {
    let nexts = each(own, values(&own.next), |own, value| own.next = value);
    [nexts, each(own, values(&own.initial), |own, value| own.initial = value)].concat()
}

fn loops(nest: &Loop) -> Vec<Loop> {
    let bounds = |bounds: &[Affine]| [without_one(bounds, 1), with_one_changed(bounds, affines)].concat();
    [
        each(nest, blocks(&nest.body), |nest, body| nest.body = body),
        each(nest, without_one(&nest.carried, 0), |nest, carried| nest.carried = carried),
        each(nest, with_one_changed(&nest.carried, carried), |nest, carried| nest.carried = carried),
        each(nest, Vec::from_iter((nest.step > 1).then_some(1)), |nest, step| nest.step = step),
        each(nest, Vec::from_iter(nest.limit.as_ref().map(|_| None)), |nest, limit| nest.limit = limit),
        each(nest, exits(&nest.exit), |nest, exit| nest.exit = exit),
        each(nest, styles(nest.style), |nest, style| nest.style = style),
        each(nest, bounds(&nest.lower), |nest, lower| nest.lower = lower),
        each(nest, bounds(&nest.upper), |nest, upper| nest.upper = upper),
    ]
    .concat()
}

fn styles(style: Style) -> Vec<Style> {
    let Style { form, counter, is_far, escapes, swaps } = Style::default();
    let plainer = [
        Style { form, ..style },
        Style { counter, ..style },
        Style { is_far, ..style },
        Style { escapes, ..style },
        Style { swaps, ..style },
    ];
    plainer.into_iter().filter(|&it| it != style).collect()
}

fn values(value: &Value) -> Vec<Value> {
    let smaller: Vec<_> = match value {
        Value::Constant(_) => return vec![],
        Value::Index(_) | Value::Variable(_) => vec![],
        Value::Load(cell) => accesses(cell).into_iter().map(Value::Load).collect(),
        Value::Combine(operator, operands) => {
            let changed = array_with_one_changed(operands, values).into_iter();
            operands.iter().cloned().chain(changed.map(|o| Value::Combine(*operator, Box::new(o)))).collect()
        }
        Value::Convert(from, is_signed, operand) => {
            let changed =
                values(operand).into_iter().map(|it| Value::Convert(*from, *is_signed, Box::new(it)));
            [(**operand).clone()].into_iter().chain(changed).collect()
        }
        Value::Clamp(test, operands) => {
            let changed = array_with_one_changed(operands, values).into_iter();
            operands.iter().cloned().chain(changed.map(|o| Value::Clamp(test.clone(), Box::new(o)))).collect()
        }
        Value::Choose(branches, operands) => {
            let changed = array_with_one_changed(operands, values).into_iter();
            operands.iter().cloned().chain(changed.map(|o| Value::Choose(*branches, Box::new(o)))).collect()
        }
    };
    [vec![Value::Constant(5)], smaller].concat()
}

fn accesses(cell: &Access) -> Vec<Access> {
    let direct =
        each(cell, Vec::from_iter(cell.indirect.as_ref().map(|_| None)), |cell, to| cell.indirect = to);
    let is_plain = (cell.handle, cell.manner) == (Handle::Own, Manner::Plain);
    let plain = (!is_plain).then(|| Access { handle: Handle::Own, manner: Manner::Plain, ..cell.clone() });
    [
        direct,
        Vec::from_iter(plain),
        each(cell, array_with_one_changed(&cell.subscripts, affines), |cell, to| cell.subscripts = to),
    ]
    .concat()
}

fn affines(affine: &Affine) -> Vec<Affine> {
    [
        each(affine, Vec::from_iter(affine.division.map(|_| None)), |affine, to| affine.division = to),
        each(affine, without_one(&affine.terms, 1), |affine, terms| affine.terms = terms),
        each(affine, Vec::from_iter((affine.constant != 0).then_some(0)), |affine, to| affine.constant = to),
    ]
    .concat()
}
