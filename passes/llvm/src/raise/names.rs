//! What the source calls things, as far as clang's names for values, or flang's debug information, tell.

use crate::ir::*;

/// clang's names for values that the source has no name for.
const MADE_UP: [&str; 17] = [
    "this",
    "call",
    "add",
    "sub",
    "mul",
    "div",
    "rem",
    "shr",
    "conv",
    "cond",
    "idx",
    "idxprom",
    "arrayidx",
    "arraydecay",
    "incdec",
    "vla",
    "spec",
];

/// The name of a variable that a loop changes. clang numbers every later variable of a name that the function has used.
pub fn variable(phi: Value) -> Option<String> {
    let function = phi.block()?.function();
    if function.module().is_fortran() {
        // A `do` loop counts its trips apart from its variable.
        let beside = phi
            .block()?
            .phis()
            .filter(|&it| [phi, it].iter().all(|&it| is_of_do_loop(it) && it.ty().integer_bits().is_some()));
        return [phi].into_iter().chain(beside).find_map(declared);
    }
    let own = stem(phi)?;
    let is_used = |name: &&str| {
        function.get_basic_block_iter().flat_map(|it| it.phis()).any(|it| stem(it).as_deref() == Some(name))
    };
    let mut shorter = (own.trim_end_matches(|letter: char| letter.is_ascii_digit()).len()..own.len())
        .map(|end| &own[..end]);
    Some(shorter.find(is_used).unwrap_or(&own).to_owned())
}

/// Whether flang has made a phi for a loop's variable or its trips. Those for other variables are LLVM's, and have names.
pub fn is_of_do_loop(phi: Value) -> bool {
    phi.name().is_empty() && phi.module().is_some_and(|it| it.is_fortran())
}

fn declared(value: Value) -> Option<String> {
    let module = value.module().filter(|it| it.is_fortran())?;
    identifier(
        &module.variable_name(value).or_else(|| value.calls("malloc").then(|| "temporary".to_owned()))?,
    )
}

/// A value that is loaded is named after where it was: `image->width` is `image_width`.
pub fn of(value: Value) -> Option<String> {
    if let Some(name) = declared(value) {
        return Some(name);
    } else if value.global_type().is_some() {
        return value.source_name().rsplit([':', '.']).find_map(identifier);
    }
    match value.opcode() {
        Some(Opcode::Load | Opcode::SExt | Opcode::ZExt | Opcode::Trunc) => of(value.operand(0)),
        Some(Opcode::GetElementPtr) => match (of(value.operand(0)), field(value)) {
            (Some(owner), Some(field)) => Some(format!("{owner}_{field}")),
            (owner, field) => owner.or(field),
        },
        _ => stem(value),
    }
}

/// The same, or else a name from the arithmetic that gives it: `n / 2` is `n_over_2`.
pub fn of_size(value: Value) -> Option<String> {
    fn spell(value: Value, depth: usize) -> Option<String> {
        let word = match value.opcode() {
            Some(Opcode::SExt | Opcode::ZExt | Opcode::Trunc) => return spell(value.operand(0), depth),
            Some(Opcode::Add) => "plus",
            Some(Opcode::Sub) => "minus",
            Some(Opcode::Mul) => "times",
            Some(Opcode::SDiv | Opcode::UDiv) => "over",
            Some(Opcode::SRem | Opcode::URem) => "mod",
            Some(Opcode::Shl) => "shl",
            Some(Opcode::AShr | Opcode::LShr) => "shr",
            _ => return value.as_integer().map(|it| it.unsigned_abs().to_string()).or_else(|| of(value)),
        };
        let side = |index: usize| spell(value.operand(index), depth.checked_sub(1)?);
        Some(format!("{}_{word}_{}", side(0)?, side(1)?))
    }
    of(value).or_else(|| identifier(&spell(value, 2)?))
}

/// Whether it is computed from the one counter that clang gives the loops of an OpenMP `collapse`.
pub fn is_collapsed(value: Value) -> bool {
    let sources =
        std::iter::successors(Some(value), |it| it.opcode().and_then(|_| it.operands().first().copied()));
    sources.take(8).any(|it| it.name().starts_with(".omp.iv"))
}

/// The pointer that an address is counted from.
pub fn root(pointer: Value) -> Value {
    let base = |part: &Value| (part.opcode() == Some(Opcode::GetElementPtr)).then(|| part.operand(0));
    std::iter::successors(Some(pointer), base).last().unwrap_or(pointer)
}

/// A field's name is repeated at each use, so any number after it is clang's.
fn field(address: Value) -> Option<String> {
    Some(stem(address)?.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_').to_owned())
}

fn stem(value: Value) -> Option<String> {
    let name = identifier(value.name().split('.').next()?)?;
    (!MADE_UP.contains(&name.trim_end_matches(|letter: char| letter.is_ascii_digit()))).then_some(name)
}

fn identifier(text: &str) -> Option<String> {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_plain.then(|| text.to_owned())
}

/// The name in backquotes, or else `anonymous`.
pub fn quoted(value: Value, anonymous: &str) -> String {
    of(value).map_or(anonymous.to_owned(), |name| format!("`{name}`"))
}
