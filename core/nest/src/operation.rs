//! Operations, and what each may do: trap, raise an exception, set `errno` or depend on its thread.

use std::fmt;
use std::sync::Arc;

use crate::ValueId;

#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    pub operator: Operator,
    pub detail: Detail,
    /// What the host calls it.
    pub name: Arc<str>,
    pub hazard: Hazard,
    pub cost: Cost,
    pub fast_math: FastMath,
    /// Whether the program promises that an integer result does not overflow.
    pub never_wraps: bool,
    /// Whether LLVM would move it out of a loop in which its operands stay the same.
    pub is_movable: bool,
    /// Whether the same operation on vectors acts on each lane as it does on scalars.
    pub has_lanes: bool,
}

/// What an operation may do if it runs where the source would not run it: in an idle lane, ahead of its condition, or in
/// front of its loop. The list is Kiln's own. MLIR calls a remainder speculatable, and knows no floating-point exceptions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// It gives some value, at worst poison.
    None,
    /// It may raise a floating-point exception, unless one factor or term is a quiet NaN. It then gives one.
    Arithmetic,
    /// The same, unless every operand is a quiet NaN.
    Function,
    /// The same, unless every operand is zero. It objects to a NaN too.
    Comparison,
    /// It may trap, unless its second operand is 1.
    Division,
    /// No operands are known to make it harmless.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    Simple,
    /// As a division.
    Slow,
    /// A library's function, of which a vector needs a call for each lane.
    Call,
}

macro_rules! operators {
    ($($hazard:ident, $cost:ident: $($operator:ident $mnemonic:literal)*;)*) => {
        /// An ending `I` is for integers, `S` and `U` for signed and unsigned ones, and `F` for floats.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Operator { $($($operator,)*)* }

        impl Operator {
            pub fn named(mnemonic: &str) -> Option<Operator> {
                match mnemonic { $($($mnemonic => Some(Operator::$operator),)*)* _ => None }
            }

            fn traits(self) -> (&'static str, Hazard, Cost) {
                match self { $($(Operator::$operator => ($mnemonic, Hazard::$hazard, Cost::$cost),)*)* }
            }
        }
    };
}

operators! {
    None, Simple: Constant "constant" AddI "addi" SubI "subi" MulI "muli" And "andi" Or "ori" Xor "xori"
        ShiftLeft "shli" ShiftRightS "shrsi" ShiftRightU "shrui" MaxS "maxsi" MaxU "maxui" MinS "minsi" MinU "minui"
        CompareI "cmpi" Select "select" ExtendS "extsi" ExtendU "extui" TruncateI "trunci" IndexCastS "index_cast"
        IndexCastU "index_castui" Bitcast "bitcast" NegateF "negf" AbsF "absf" AbsI "absi" CopySign "copysign";
    None, Slow: LeadingZeros "ctlz" TrailingZeros "cttz" CountOnes "ctpop";
    None, Call: IsFinite "isfinite" IsInfinite "isinf" IsNan "isnan" IsNormal "isnormal";
    Division, Slow: DivS "divsi" DivU "divui" RemS "remsi" RemU "remui" FloorDivS "floordivsi"
        CeilDivS "ceildivsi" CeilDivU "ceildivui";
    Arithmetic, Simple: AddF "addf" SubF "subf" MulF "mulf" ExtendF "extf" TruncateF "truncf" Fma "fma"
        MulAdd "fmuladd" Floor "floor" Ceil "ceil" Trunc "trunc";
    Arithmetic, Slow: DivF "divf" Sqrt "sqrt" Rsqrt "rsqrt" Round "round" RoundEven "roundeven";
    Arithmetic, Call: RemF "remf";
    Function, Call: Acos "acos" Acosh "acosh" Asin "asin" Asinh "asinh" Atan "atan" Atan2 "atan2" Atanh "atanh"
        Cbrt "cbrt" Cos "cos" Cosh "cosh" Erf "erf" Erfc "erfc" Exp "exp" Exp2 "exp2" Expm1 "expm1" Log "log"
        Log10 "log10" Log1p "log1p" Log2 "log2" Pow "powf" Sin "sin" SinCos "sincos" Sinh "sinh" Tan "tan" Tanh "tanh";
    Comparison, Simple: CompareF "cmpf" Maximum "maximumf" Minimum "minimumf" MaxNumber "maxnumf"
        MinNumber "minnumf" FloatToS "fptosi" FloatToU "fptoui" SToFloat "sitofp" UToFloat "uitofp";
    Comparison, Call: Clamp "clampf" PowI "fpowi";
    Unknown, Call: Call "call";
    Unknown, Slow: Foreign "foreign";
}

/// What an operator alone does not say.
#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    None,
    Literal(Literal),
    Comparison(Comparison),
    Call(Call),
    /// It asks for a size of an array.
    Extent(Extent),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    /// Sign-extended.
    Integer(i64),
    Float {
        value: f64,
        bits: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub relation: Relation,
    /// For integers, whether they are read as unsigned. For floats, whether a NaN makes it true.
    pub is_unsigned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Of any two numbers.
    Always,
    Never,
}

/// A function of C's that touches no memory, but perhaps `errno`. After its own operands it takes the record in which
/// it notes a failure, and the counters that give the time of that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub callee: String,
    /// The function that the host calls in its place.
    pub symbol: String,
    /// The number of its own operands.
    pub arity: usize,
    /// Whether it must be made wherever the source makes it, with or without a use for its result.
    pub sets_errno: bool,
    /// Whether it is `sqrt`, which fails only if its number is negative.
    pub is_square_root: bool,
    /// Whether it may give each thread another answer, as `pthread_self` does.
    pub stays_on_thread: bool,
    /// Whether it repairs a result that is seldom wrong, as after a complex product that gives NaN.
    pub is_rare: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Fixed(i64),
    /// What the array was allocated with.
    Value(ValueId),
    /// That of this array in this dimension, which nothing else gives.
    Of(ValueId, usize),
}

/// A bit for each of [`FastMath::NAMES`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FastMath(pub u8);

impl FastMath {
    pub const NAMES: [&str; 7] = ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];

    pub fn those(is_set: impl Fn(&str) -> bool) -> FastMath {
        FastMath((0..).zip(FastMath::NAMES).map(|(bit, name)| u8::from(is_set(name)) << bit).sum())
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        (0..).zip(FastMath::NAMES).filter(move |it| self.0 >> it.0 & 1 == 1).map(|it| it.1)
    }

    pub fn reassociates(self) -> bool {
        self.0 & 1 == 1
    }
}

impl Operation {
    pub fn new(operator: Operator, detail: Detail) -> Operation {
        let (mnemonic, hazard, cost) = operator.traits();
        let is_square_root = matches!(&detail, Detail::Call(call) if call.is_square_root);
        let is_rare = matches!(&detail, Detail::Call(call) if call.is_rare);
        let (own_hazard, cost) = match () {
            () if is_square_root => (Hazard::Arithmetic, Cost::Slow),
            () if is_rare => (Hazard::Function, Cost::Simple),
            () => (hazard, cost),
        };
        let is_quotient =
            matches!(operator, Operator::DivS | Operator::DivU | Operator::CeilDivS | Operator::CeilDivU);
        Operation {
            operator,
            detail,
            name: mnemonic.into(),
            hazard: own_hazard,
            cost,
            fast_math: FastMath::default(),
            never_wraps: false,
            is_movable: hazard != Hazard::Unknown && !is_quotient,
            has_lanes: own_hazard != Hazard::Unknown,
        }
    }

    pub fn constant(literal: Literal) -> Operation {
        Operation::new(Operator::Constant, Detail::Literal(literal))
    }

    /// Takes note that its second operand is this constant.
    pub fn by_constant(self, number: Option<i64>) -> Operation {
        match self.hazard == Hazard::Division && !matches!(number, None | Some(0 | -1)) {
            true => Operation { hazard: Hazard::None, is_movable: true, ..self },
            false => self,
        }
    }

    pub fn call(&self) -> Option<&Call> {
        if let Detail::Call(call) = &self.detail { Some(call) } else { None }
    }

    pub fn comparison(&self) -> Option<Comparison> {
        if let Detail::Comparison(comparison) = self.detail { Some(comparison) } else { None }
    }

    pub fn sets_errno(&self) -> bool {
        self.call().is_some_and(|call| call.sets_errno)
    }

    pub fn is_square_root(&self) -> bool {
        self.call().is_some_and(|call| call.is_square_root)
    }

    pub fn is_rare(&self) -> bool {
        self.call().is_some_and(|call| call.is_rare)
    }

    /// Those of `operands` that the source has.
    pub fn own<'a, T>(&self, operands: &'a [T]) -> &'a [T] {
        &operands[..self.call().map_or(operands.len(), |call| call.arity)]
    }

    /// Whether a condition around it is likely there to keep it from raising an exception. Cheaper arithmetic is what
    /// plain vectors compute in every lane too.
    pub fn is_worth_a_condition(&self) -> bool {
        matches!(self.hazard, Hazard::Arithmetic | Hazard::Function) && self.cost > Cost::Simple
            || matches!(self.operator, Operator::FloatToS | Operator::FloatToU)
    }
}

impl Operator {
    pub fn mnemonic(self) -> &'static str {
        self.traits().0
    }
}

impl From<Operator> for Operation {
    fn from(operator: Operator) -> Operation {
        Operation::new(operator, Detail::None)
    }
}

impl Literal {
    pub fn as_integer(self) -> Option<i64> {
        if let Literal::Integer(value) = self { Some(value) } else { None }
    }
}

impl Relation {
    pub fn symbol(self) -> Option<&'static str> {
        ["==", "!=", "<", "<=", ">", ">="].get(self as usize).copied()
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Literal::Integer(value) => write!(formatter, "{value}"),
            // The shortest digits that give the value back depend on its width.
            Literal::Float { value, bits: ..=32 } => write!(formatter, "{:?}", value as f32),
            Literal::Float { value, .. } => write!(formatter, "{value:?}"),
        }
    }
}
