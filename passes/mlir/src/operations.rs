//! MLIR's operations and types as the nest's, and back.

use std::sync::Arc;

use itertools::Itertools;
use kiln_nest::{
    self as nest, Call, Comparison, Cost, Detail, FastMath, Foreign, Hazard, Literal, Operator, Relation,
};
use melior::dialect::llvm;
use melior::ir::attribute::FlatSymbolRefAttribute;
use melior::ir::operation::OperationBuilder;

use crate::ir::prelude::*;
use crate::ir::{Context, Operation};

/// What marks a `func.call` that stands for a [`Call`]: the callee's name in C, and then its flags.
const CALL: [&str; 5] =
    ["kiln.pure", "kiln.sets_errno", "kiln.square_root", "kiln.stays_on_thread", "kiln.rare"];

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
pub fn lift(operation: OperationRef) -> Option<nest::Operation> {
    let has = |name| operation.has_attribute(name);
    if let Some(callee) = operation.attribute(CALL[0]).ok().and_then(Attribute::as_string) {
        let operands = operation.all_operands();
        let arity = operands
            .iter()
            .position(|it| lift_type(it.ty()) == nest::Type::Pointer)
            .unwrap_or(operands.len());
        let call = Call {
            callee,
            symbol: operation.attribute("callee").ok()?.as_symbol()?,
            arity,
            sets_errno: has(CALL[1]),
            is_square_root: has(CALL[2]),
            stays_on_thread: has(CALL[3]),
            is_rare: has(CALL[4]),
        };
        return Some(nest::Operation::new(Operator::Call, Detail::Call(call)));
    } else if !operation.is_effect_free() {
        return None;
    }
    let plain = operator(operation.name_str()).map_or_else(|| foreign(operation), |it| known(it, operation));
    let flags = |name| operation.attribute(name).ok().map(|it| it.to_string()).unwrap_or_default();
    let is_among = |flags: &str, flag: &str| flags.split(['<', ',', '>']).any(|it| it.trim() == flag);
    let (fast_math, overflow) = (flags("fastmath") + &flags("fastmathFlags"), flags("overflowFlags"));
    Some(nest::Operation {
        name: operation.name_str().into(),
        fast_math: FastMath::those(|flag| is_among(&fast_math, flag) || is_among(&fast_math, "fast")),
        never_wraps: is_among(&overflow, "nsw") || is_among(&overflow, "nuw"),
        is_movable: operation.is_speculatable(),
        has_lanes: operation.is_elementwise(),
        cost: if crate::lower::is_approximated(operation) { Cost::Slow } else { plain.cost },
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

fn known(operator: Operator, operation: OperationRef) -> nest::Operation {
    let detail = match operator {
        Operator::Constant => operation.attribute("value").ok().and_then(|value| {
            let float = || {
                Some(Literal::Float { value: value.as_float()?, bits: operation.result_at(0).ty().bits()? })
            };
            value.as_integer().map(Literal::Integer).or_else(float).map(Detail::Literal)
        }),
        Operator::CompareI | Operator::CompareF => {
            let number = operation.attribute("predicate").ok().and_then(Attribute::as_integer);
            number.map(|it| Detail::Comparison(predicates(operator)[it as usize]))
        }
        _ => None,
    };
    let divisor = operation.all_operands().get(1).and_then(|it| it.as_constant());
    nest::Operation::new(operator, detail.unwrap_or(Detail::None)).by_constant(divisor)
}

/// What the nest has no operator for is taken to be slow and dangerous, but for these.
fn foreign(operation: OperationRef) -> nest::Operation {
    let (dialect, name) = operation.name_str().split_once('.').unwrap_or_default();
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
        ("affine", "delinearize_index") => operation.all_operands().len() == 1,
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

fn has_dimension(question: OperationRef) -> bool {
    let (ty, dimension) = (question.operand_at(0).ty(), question.operand_at(1).as_constant());
    ty.is_mem_ref() && dimension.is_some_and(|it| (0..ty.shape().len() as i64).contains(&it))
}

/// For an operation that is not foreign.
pub fn create<'c>(
    operation: &nest::Operation,
    operands: &[Value<'c>],
    ty: Type<'c>,
    location: Location<'c>,
) -> Operation<'c> {
    let (context, operator) = (location.borrow_context(), operation.operator);
    let parse = |text: String| parse_attribute(context, &text);
    let mut attributes = Vec::new();
    match &operation.detail {
        Detail::Literal(value) => attributes.push(("value", literal(*value, ty))),
        Detail::Comparison(own) => {
            let number =
                predicates(operator).iter().position(|it| it == own).expect("MLIR has each comparison");
            attributes.push(("predicate", integer_attribute(integer_type(context, 64), number as i64)));
        }
        Detail::Call(call) => {
            attributes.push(("callee", FlatSymbolRefAttribute::new(context, &call.symbol).into()));
            attributes.push((CALL[0], string_attribute(context, &call.callee)));
            let marks = CALL[1..].iter().zip([
                call.sets_errno,
                call.is_square_root,
                call.stays_on_thread,
                call.is_rare,
            ]);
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
            names.find(|name| context.is_registered_operation(name)).expect("the operator is not foreign")
        }
    };
    let plain = OperationBuilder::new(&name, location).add_operands(operands).add_results(&[ty]);
    with_attributes(plain.build().expect("no type is inferred"), attributes)
}

/// An operation like `model`, which has no regions, on other operands and with other result types.
pub fn recreate<'c>(model: OperationRef<'c>, operands: &[Value<'c>], results: &[Type<'c>]) -> Operation<'c> {
    let plain =
        OperationBuilder::new(model.name_str(), model.location()).add_operands(operands).add_results(results);
    plain.add_attributes(&model.attributes().collect_vec()).build().expect("no type is inferred")
}

pub fn literal(literal: Literal, ty: Type) -> Attribute {
    match literal {
        Literal::Integer(value) => integer_attribute(ty, value),
        Literal::Float { value, .. } => float_attribute(ty, value),
    }
}

pub fn lift_type(ty: Type) -> nest::Type {
    let context = ty.borrow_context();
    match ty.bits() {
        _ if ty.is_index() => nest::Type::Index,
        Some(bits) if ty.is_integer() && ty == integer_type(context, bits) => nest::Type::Integer(bits),
        Some(bits) if ty == Type::float32(context) || ty == Type::float64(context) => nest::Type::Float(bits),
        bits => match ty.to_string() {
            name if name == "!llvm.ptr" => nest::Type::Pointer,
            name => nest::Type::Foreign(Arc::new(Foreign { name, bits, bytes: ty.bytes() })),
        },
    }
}

/// `None` for a foreign type.
pub fn plain_type<'c>(context: &'c Context, ty: &nest::Type) -> Option<Type<'c>> {
    Some(match *ty {
        nest::Type::Index => Type::index(context),
        nest::Type::Integer(bits) => integer_type(context, bits),
        nest::Type::Float(32) => Type::float32(context),
        nest::Type::Float(_) => Type::float64(context),
        nest::Type::Pointer => llvm::r#type::pointer(context, 0),
        nest::Type::Foreign(_) => return None,
    })
}
