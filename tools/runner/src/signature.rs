//! The parameters of an MLIR function, read from its text.

use std::str::FromStr;

use anyhow::{Context, Result, bail};
use regex_lite::Regex;

/// The type of a scalar, or of an array's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    Index,
}

impl Element {
    const ALL: [Self; 7] = [Self::F32, Self::F64, Self::I8, Self::I16, Self::I32, Self::I64, Self::Index];

    pub fn mlir_name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::Index => "index",
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::I8 => 1,
            Self::I16 => 2,
            Self::F32 | Self::I32 => 4,
            Self::F64 | Self::I64 | Self::Index => 8,
        }
    }

    /// The bits of the value nearest to `number`, in the low bytes.
    pub(crate) fn bits(self, number: f64) -> u64 {
        match self {
            Self::F32 => (number as f32).to_bits().into(),
            Self::F64 => number.to_bits(),
            _ => number as i64 as u64,
        }
    }
}

impl FromStr for Element {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL
            .into_iter()
            .find(|e| e.mlir_name() == name)
            .with_context(|| format!("unsupported type `{name}`"))
    }
}

/// `None` stands for MLIR's `?`.
pub(crate) type Extent = Option<i64>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Memref {
    pub shape: Vec<Extent>,
    /// Absent from a dense, row-major memref.
    pub strides: Option<Vec<Extent>>,
    pub offset: Extent,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Parameter {
    pub name: String,
    pub element: Element,
    pub memref: Option<Memref>,
}

#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub function: String,
    pub parameters: Vec<Parameter>,
}

impl Signature {
    /// Reads the first public function of `text`.
    pub fn parse(text: &str) -> Result<Self> {
        let function = Regex::new(r"(?m)^\s*func\.func\s+@(\w+)\s*\(([^)]*)\)\s*(->)?")?;
        let found = function.captures(text).context("there is no public `func.func`")?;
        if found.get(3).is_some() {
            bail!("`@{}` returns a value; a kernel leaves its results in memrefs", &found[1]);
        }
        let parameter = Regex::new(concat!(
            r"^(?<name>\w+)\s*:\s*(?:memref<(?<shape>(?:[\d?]+x)*))?(?<element>\w+)",
            r"(?:\s*,\s*strided<\[(?<strides>[^\]]*)\](?:\s*,\s*offset\s*:\s*(?<offset>[\d?]+))?>)?>?\s*(?:[,{]|$)",
        ))?;
        let parameters = found[2].split('%').skip(1).map(|text| {
            let parts = parameter
                .captures(text)
                .with_context(|| format!("unsupported parameter `%{}`", text.trim()))?;
            let part = |name| parts.name(name).map(|part| part.as_str());
            let memref = part("shape").map(|shape| Memref {
                shape: extents(shape, 'x'),
                strides: part("strides").map(|strides| extents(strides, ',')),
                offset: part("offset").unwrap_or("0").parse().ok(),
            });
            Ok(Parameter { name: parts["name"].to_owned(), element: parts["element"].parse()?, memref })
        });
        Ok(Self { function: found[1].to_owned(), parameters: parameters.collect::<Result<_>>()? })
    }
}

fn extents(text: &str, separator: char) -> Vec<Extent> {
    text.split_terminator(separator).map(|extent| extent.trim().parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_scalars_and_layouts() {
        let text = "func.func private @other()\r\nfunc.func @f(%n: index,\r\n\t%s: memref<f64> {llvm.noalias}, \
                    %a: memref<?x7xindex, strided<[?, -2], offset: ?>>) {";
        let signature = Signature::parse(text).unwrap();
        assert_eq!(signature.function, "f");
        let memrefs: Vec<_> = signature.parameters.into_iter().map(|p| p.memref).collect();
        let scalar = Memref { shape: vec![], strides: None, offset: Some(0) };
        let strided =
            Memref { shape: vec![None, Some(7)], strides: Some(vec![None, Some(-2)]), offset: None };
        assert_eq!(memrefs, [None, Some(scalar), Some(strided)]);
    }

    #[test]
    fn refuses_what_it_cannot_call() {
        for text in ["", "func.func @f(%v: vector<4xf32>) {", "func.func @f(%n: index) -> f64 {"] {
            assert!(Signature::parse(text).is_err(), "{text}");
        }
    }
}
