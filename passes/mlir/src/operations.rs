//! MLIR's operations and types as the nest's, and back.

use std::sync::Arc;

use itertools::Itertools;
use kiln_nest::{
    self as nest, Call, Comparison, Cost, Detail, FastMath, Foreign, Hazard, Literal, Operator, Position,
    Relation,
};

use crate::ir::{Attribute, Context, Location, Operation, Type, Value};

/// What marks a `func.call` that stands for a [`Call`]: the callee's name in C, and then its three flags.
const CALL: [&str; 4] = ["kiln.pure", "kiln.sets_errno", "kiln.square_root", "kiln.stays_on_thread"];

/// The predicates of `arith.cmpi` or of `arith.cmpf`, by their numbers.
fn predicates(operator: Operator) -> Vec<Comparison> {
    use Relation::*;
    let floats = [Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Unequal];
    let order = [Less, LessOrEqual, Greater, GreaterOrEqual];
    let [plain, unsigned] = match operator {
        Operator::CompareI => [[&[Equal, Unequal][..], &order].concat(), order.to_vec()],
        _ => [[&[Never][..], &floats, &[Always]].concat(), [&floats[..], &[Never, Always]].concat()],
    };
    let each = |relations: Vec<Relation>, is_unsigned| {
        relations.into_iter().map(move |relation| Comparison { relation, is_unsigned })
    };
    each(plain, false).chain(each(unsigned, true)).collect()
}

/// `operation` has no regions. `None` if it has effects.
pub fn lift(operation: Operation) -> Option<nest::Operation> {
    let has = |name| operation.attribute(name).is_some();
    if let Some(callee) = operation.attribute(CALL[0]).and_then(Attribute::as_string) {
        let operands = operation.operands();
        let arity = operands
            .iter()
            .position(|it| lift_type(it.ty()) == nest::Type::Pointer)
            .unwrap_or(operands.len());
        let call = Call {
            callee,
            symbol: operation.attribute("callee")?.as_symbol()?,
            arity,
            sets_errno: has(CALL[1]),
            is_square_root: has(CALL[2]),
            stays_on_thread: has(CALL[3]),
        };
        return Some(nest::Operation::new(Operator::Call, Detail::Call(call)));
    } else if !operation.is_effect_free() {
        return None;
    }
    let plain = operator(operation.name()).map_or_else(|| foreign(operation), |it| known(it, operation));
    let flags = |name| operation.attribute(name).map(|it| it.to_string()).unwrap_or_default();
    let is_among = |flags: &str, flag: &str| flags.split(['<', ',', '>']).any(|it| it.trim() == flag);
    let (fast_math, overflow) = (flags("fastmath") + &flags("fastmathFlags"), flags("overflowFlags"));
    Some(nest::Operation {
        name: operation.name().into(),
        fast_math: FastMath::those(|flag| is_among(&fast_math, flag) || is_among(&fast_math, "fast")),
        never_wraps: is_among(&overflow, "nsw") || is_among(&overflow, "nuw"),
        is_movable: operation.is_speculatable(),
        has_lanes: operation.is_elementwise(),
        ..plain
    })
}

fn operator(name: &str) -> Option<Operator> {
    use Operator::*;
    Some(match name.split_once('.')? {
        ("arith" | "math", mnemonic) => Operator::named(mnemonic)?,
        ("llvm", "intr.fmuladd") => MulAdd,
        ("index" | "complex", "constant") | ("index", "bool.constant") | ("llvm", "mlir.constant") => {
            Constant
        }
        ("index", "add") => AddI,
        ("index", "sub") => SubI,
        ("index", "mul") => MulI,
        ("index", division) => [DivS, DivU, RemS, RemU, FloorDivS, CeilDivS, CeilDivU]
            .into_iter()
            .find(|it| it.mnemonic().strip_suffix('i') == Some(division))?,
        _ => return None,
    })
}

fn known(operator: Operator, operation: Operation) -> nest::Operation {
    let detail = match operator {
        Operator::Constant => operation.attribute("value").and_then(|value| {
            let float =
                || Some(Literal::Float { value: value.as_float()?, bits: operation.result(0).ty().bits()? });
            value.as_integer().map(Literal::Integer).or_else(float).map(Detail::Literal)
        }),
        Operator::CompareI | Operator::CompareF => {
            let number = operation.attribute("predicate").and_then(Attribute::as_integer);
            number.map(|it| Detail::Comparison(predicates(operator)[it as usize]))
        }
        _ => None,
    };
    let divisor = operation.operands().get(1).and_then(|it| it.as_constant());
    nest::Operation::new(operator, detail.unwrap_or(Detail::None)).by_constant(divisor)
}

/// What the nest has no operator for is taken to be slow and dangerous, but for these.
fn foreign(operation: Operation) -> nest::Operation {
    let (dialect, name) = operation.name().split_once('.').unwrap_or_default();
    let is_harmless = match (dialect, name) {
        ("index", _)
        | ("arith", "addui_extended" | "mulsi_extended" | "mului_extended")
        | ("complex", "create" | "re" | "im" | "neg" | "conj")
        | ("vector", "broadcast" | "from_elements" | "shuffle" | "bitcast" | "shape_cast")
        | ("ub", "poison")
        | ("llvm", "mlir.undef" | "mlir.poison" | "mlir.zero")
        | ("affine", "linearize_index")
        | ("memref", "get_global" | "cast" | "subview" | "view" | "reinterpret_cast" | "collapse_shape")
        | (
            "memref",
            "expand_shape"
            | "transpose"
            | "rank"
            | "extract_strided_metadata"
            | "extract_aligned_pointer_as_index",
        ) => true,
        ("memref", "dim") => has_dimension(operation),
        ("affine", "delinearize_index") => operation.operands().len() == 1,
        _ => false,
    };
    let cost = match (dialect, name) {
        ("arith" | "index", _) | ("complex", "create" | "re" | "im" | "add" | "sub" | "neg" | "conj") => {
            Cost::Simple
        }
        ("math", _) => Cost::Call,
        _ => Cost::Slow,
    };
    nest::Operation {
        hazard: if is_harmless { Hazard::None } else { Hazard::Unknown },
        cost,
        ..Operator::Foreign.into()
    }
}

fn has_dimension(question: Operation) -> bool {
    let (ty, dimension) = (question.operand(0).ty(), question.operand(1).as_constant());
    ty.is_memref() && dimension.is_some_and(|it| (0..ty.shape().len() as i64).contains(&it))
}

/// For an operation that is not foreign.
pub fn create(operation: &nest::Operation, operands: &[Value], ty: Type, location: Location) -> Operation {
    let (context, operator) = (location.context(), operation.operator);
    let parse = |text: String| Attribute::parse(context, &text).expect("it is well formed");
    let mut attributes = Vec::new();
    match &operation.detail {
        Detail::Literal(value) => attributes.push(("value", literal(*value, ty))),
        Detail::Comparison(own) => {
            let number =
                predicates(operator).iter().position(|it| it == own).expect("MLIR has each comparison");
            attributes.push(("predicate", Attribute::integer(Type::integer(context, 64), number as i64)));
        }
        Detail::Call(call) => {
            attributes.push(("callee", parse(format!("@{}", Attribute::string(context, &call.symbol)))));
            attributes.push((CALL[0], Attribute::string(context, &call.callee)));
            let marks = CALL[1..].iter().zip([call.sets_errno, call.is_square_root, call.stays_on_thread]);
            attributes.extend(marks.filter(|it| it.1).map(|it| (*it.0, Attribute::unit(context))));
        }
        Detail::None | Detail::Extent(_) => {}
    }
    let flags = operation.fast_math.names().join(", ");
    attributes.extend((!flags.is_empty()).then(|| match operator {
        Operator::MulAdd => ("fastmathFlags", parse(format!("#llvm.fastmath<{flags}>"))),
        _ => ("fastmath", parse(format!("#arith.fastmath<{flags}>"))),
    }));
    let name = match operator {
        Operator::MulAdd => "llvm.intr.fmuladd".to_owned(),
        Operator::Call => "func.call".to_owned(),
        _ => {
            let mut names =
                ["arith", "math"].into_iter().map(|dialect| format!("{dialect}.{}", operator.mnemonic()));
            names.find(|name| context.knows(name)).expect("the operator is not foreign")
        }
    };
    Operation::create(&name, location, operands, &[ty], &attributes, &[])
}

pub fn literal(literal: Literal, ty: Type) -> Attribute {
    match literal {
        Literal::Integer(value) => Attribute::integer(ty, value),
        Literal::Float { value, .. } => Attribute::float(ty, value),
    }
}

pub fn lift_type(ty: Type) -> nest::Type {
    let context = ty.context();
    match ty.bits() {
        _ if ty.is_index() => nest::Type::Index,
        Some(bits) if ty.is_integer() && ty == Type::integer(context, bits) => nest::Type::Integer(bits),
        Some(bits) if ty == Type::f32(context) || ty == Type::f64(context) => nest::Type::Float(bits),
        bits => match ty.to_string() {
            name if name == "!llvm.ptr" => nest::Type::Pointer,
            name => nest::Type::Foreign(Arc::new(Foreign { name, bits, bytes: ty.bytes() })),
        },
    }
}

/// `None` for a foreign type.
pub fn plain_type(context: Context, ty: &nest::Type) -> Option<Type> {
    Some(match *ty {
        nest::Type::Index => Type::index(context),
        nest::Type::Integer(bits) => Type::integer(context, bits),
        nest::Type::Float(32) => Type::f32(context),
        nest::Type::Float(_) => Type::f64(context),
        nest::Type::Pointer => Type::parse(context, "!llvm.ptr")?,
        nest::Type::Foreign(_) => return None,
    })
}

pub fn position(location: Location) -> Option<Position> {
    location.position().map(|it| Position { file: it.file.into(), line: it.line, column: it.column })
}
