//! An MLIR or C function, with the `//!` comments that say how to call it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;

use crate::call::{Argument, Buffer, Call, View};
use crate::prototype;
use crate::signature::{Element, Memref, Parameter, Signature};

/// A value for each run-time size, by name.
pub type Sizes = BTreeMap<String, i64>;

/// The `//!` lines of a kernel, which are TOML.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Header {
    /// The shape of each dynamic memref or pointer, such as `"n, 2 * m + 1"`.
    arrays: BTreeMap<String, String>,
    /// The C type that all members of each struct share.
    structs: BTreeMap<String, String>,
    /// The least value of an array's cells, and a value that they stay below.
    ranges: BTreeMap<String, [f64; 2]>,
    /// The scalar arguments that are not sizes.
    values: BTreeMap<String, f64>,
    /// Square matrices that a factorization must be able to pivot on.
    diagonally_dominant: Vec<String>,
    /// The arithmetic that the algorithm needs, such as `"2 * n * n * n / 3"`.
    operations: Option<String>,
    large: Sizes,
    quick: Sizes,
}

impl Header {
    fn parse(text: &str) -> Result<Self> {
        // Other lines stay as blanks, so that an error has the file's line number.
        let toml = text.lines().map(|line| line.trim_start().strip_prefix("//!").unwrap_or("")).join("\n");
        Ok(toml::from_str(&toml)?)
    }
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    pub text: String,
    pub(crate) signature: Signature,
    header: Header,
}

impl Kernel {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let header = Header::parse(text)?;
        Self::new(name, text, Signature::parse(text)?, header)
    }

    fn parse_c(name: &str, text: &str) -> Result<Self> {
        let mut header = Header::parse(text)?;
        let signature = prototype::parse(text, &header.structs, &mut header.arrays)?;
        Self::new(name, text, signature, header)
    }

    fn new(name: &str, text: &str, signature: Signature, header: Header) -> Result<Self> {
        for array in header.ranges.keys().chain(&header.diagonally_dominant) {
            let is_it = |parameter: &Parameter| parameter.name == *array && parameter.memref.is_some();
            ensure!(signature.parameters.iter().any(is_it), "there is no array `{array}`");
        }
        for (array, [least, limit]) in &header.ranges {
            ensure!(least < limit, "the range of `{array}` is empty");
        }
        Ok(Self { name: name.to_owned(), text: text.to_owned(), signature, header })
    }

    /// The C twin of an MLIR file is called as that file says.
    pub fn read(path: &Path) -> Result<Self> {
        let name = Self::name_of(path);
        let parse = || {
            let (text, mlir) = (fs::read_to_string(path)?, path.with_extension("mlir"));
            let text = text.trim_start_matches('\u{feff}');
            match (Self::is_c(path), mlir.exists()) {
                (false, _) => Self::parse(&name, text),
                (true, false) => Self::parse_c(&name, text),
                (true, true) => Ok(Self { name, text: text.to_owned(), ..Self::read(&mlir)? }),
            }
        };
        parse().with_context(|| format!("cannot read the kernel {}", path.display()))
    }

    /// The file's stem, with `-c` added for the C twin of an MLIR file.
    pub fn name_of(path: &Path) -> String {
        let is_twin = Self::is_c(path) && path.with_extension("mlir").exists();
        format!("{}{}", path.file_stem().unwrap_or_default().display(), if is_twin { "-c" } else { "" })
    }

    pub fn is_c(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "c")
    }

    pub fn function(&self) -> &str {
        &self.signature.function
    }

    /// The sizes that the benchmark times.
    pub fn large(&self) -> &Sizes {
        &self.header.large
    }

    /// Sizes at which a run takes a fraction of a second.
    pub fn quick(&self) -> &Sizes {
        &self.header.quick
    }

    pub fn operations(&self, sizes: &Sizes) -> Result<Option<i64>> {
        self.header.operations.as_ref().map(|count| evaluate(count, sizes)).transpose()
    }

    /// The `index` arguments without a fixed value, and the names in the arrays' shapes.
    pub fn size_names(&self) -> BTreeSet<&str> {
        let arguments = (self.signature.parameters.iter())
            .filter(|p| p.element == Element::Index && p.memref.is_none())
            .map(|p| p.name.as_str())
            .filter(|name| !self.header.values.contains_key(*name));
        let in_shapes = (self.header.arrays.values())
            .flat_map(|shape| shape.split([',', '+', '-', '*', '/']).map(str::trim))
            .filter(|word| word.starts_with(char::is_alphabetic));
        arguments.chain(in_shapes).collect()
    }

    /// The pairs of arrays that could share memory, in both orders.
    pub fn overlappable(&self) -> Vec<(&str, &str)> {
        let arrays = self.signature.parameters.iter().filter(|p| p.memref.is_some());
        let pairs = arrays.clone().cartesian_product(arrays);
        pairs
            .filter(|(a, b)| a.name != b.name && a.element == b.element)
            .map(|(a, b)| (&*a.name, &*b.name))
            .collect()
    }

    /// A call at these sizes. Each array has a buffer of its own, with the same random contents every time.
    pub fn call(&self, sizes: &Sizes) -> Result<Call> {
        let label = sizes.iter().map(|(name, size)| format!("{name}={size}")).join(", ");
        let mut call = Call::new(format!("{}({label})", self.name));
        for parameter in &self.signature.parameters {
            let argument = match &parameter.memref {
                None => self.scalar(parameter, sizes),
                Some(memref) => self.array(parameter, memref, sizes, &mut call.buffers),
            };
            call.arguments.push(argument.with_context(|| format!("{}: `{}`", self.name, parameter.name))?);
        }
        Ok(call)
    }

    fn scalar(&self, parameter: &Parameter, sizes: &Sizes) -> Result<Argument> {
        let bits = match self.header.values.get(&parameter.name) {
            Some(&value) => parameter.element.bits(value),
            None => {
                *sizes.get(&parameter.name).context("it is among neither the `values` nor the sizes")? as u64
            }
        };
        Ok(Argument::Scalar(bits))
    }

    fn array(
        &self,
        parameter: &Parameter,
        memref: &Memref,
        sizes: &Sizes,
        buffers: &mut Vec<Buffer>,
    ) -> Result<Argument> {
        let shape: Vec<i64> = match self.header.arrays.get(&parameter.name) {
            Some(shape) => {
                shape.split(',').map(|extent| Ok(evaluate(extent, sizes)?.max(0))).collect::<Result<_>>()?
            }
            None => {
                memref.shape.iter().copied().collect::<Option<_>>().context("`arrays` lacks its shape")?
            }
        };
        let fits = shape.len() == memref.shape.len()
            && shape
                .iter()
                .zip(&memref.shape)
                .all(|(given, typed)| typed.is_none_or(|typed| typed == *given));
        ensure!(fits, "the shape {shape:?} does not fit its type");

        let view = View::lay_out(&parameter.name, buffers.len(), memref, shape);
        let mut buffer =
            Buffer::random(&parameter.name, parameter.element, view.cells(), buffers.len() as u64);
        if let Some(&[least, limit]) = self.header.ranges.get(&parameter.name) {
            buffer.fill(least..limit, buffers.len() as u64);
        }
        if self.header.diagonally_dominant.contains(&parameter.name) {
            let side = view.shape.iter().copied().min().unwrap_or(0);
            let step: i64 = view.strides.iter().sum();
            (0..side).for_each(|i| buffer.set((view.offset + i * step) as usize, 2.0 * side as f64));
        }
        buffers.push(buffer);
        Ok(Argument::Array(view))
    }
}

/// The value of a sum of products, such as `2 * n - 1`. A product may end with a divisor.
fn evaluate(expression: &str, sizes: &Sizes) -> Result<i64> {
    let factor = |word: &str| {
        let word = word.trim();
        word.parse()
            .ok()
            .or(sizes.get(word).copied())
            .with_context(|| format!("the size `{word}` has no value"))
    };
    let terms = expression.replace('-', "+ -1 *");
    let term = |term: &str| {
        let (product, divisor) = term.split_once('/').unwrap_or((term, "1"));
        let product = product.split('*').map(factor).product::<Result<i64>>()?;
        product.checked_div(factor(divisor)?).context("a divisor is zero")
    };
    terms.split('+').map(term).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(header: &str) -> Result<usize> {
        let kernel = Kernel::parse("f", &format!("{header}\nfunc.func @f(%a: memref<?x3xi8>) {{"))?;
        Ok(kernel.call(&Sizes::from([("n".to_owned(), 5)]))?.buffers[0].bytes.len())
    }

    #[test]
    fn shapes_follow_the_sizes() {
        assert_eq!(cells(r#"//! arrays.a = "2 * n - 1, 3""#).unwrap(), 27);
        assert_eq!(cells(r#"//! arrays.a = "n - 7, 3""#).unwrap(), 0);
        assert_eq!(cells(r#"//! arrays.a = "n * n / 3 + 1, 3""#).unwrap(), 27);
    }

    #[test]
    fn cells_cover_their_range_and_stay_in_it() {
        let kernel = Kernel::parse_c("f", "//! ranges.a = [-1, 3]\nvoid f(int n, char a[n]) {}").unwrap();
        let call = kernel.call(&Sizes::from([("n".to_owned(), 99)])).unwrap();
        let values: BTreeSet<_> = call.buffers[0].bytes.iter().map(|&byte| byte as i8).collect();
        assert_eq!(values, BTreeSet::from([-1, 0, 1, 2]));
    }

    #[test]
    fn mistakes_in_the_header_are_named() {
        for (header, cause) in [
            ("", "lacks its shape"),
            (r#"//! arrays.a = "m, 3""#, "`m` has no value"),
            (r#"//! arrays.a = "n, 4""#, "does not fit"),
            ("\n//! array = 1", "line 2"),
            ("//! ranges.b = [0, 1]", "no array `b`"),
            ("//! ranges.a = [1, 1]", "is empty"),
        ] {
            let message = format!("{:#}", cells(header).unwrap_err());
            assert!(message.contains(cause), "{message}");
        }
    }
}
