//! The parameters of a C function, read from its text.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use regex_lite::Regex;

use crate::signature::{Element, Memref, Parameter, Signature};

type Table = BTreeMap<String, String>;

/// Reads the first `void` function of `text` that is not `static`.
///
/// `structs` has the type that all members of each struct share. `shapes` has the shape of each pointer, and
/// gains the shape of each array that declares its own.
pub(crate) fn parse(text: &str, structs: &Table, shapes: &mut Table) -> Result<Signature> {
    let code = Regex::new(r"(?s)//[^\n]*|/\*.*?\*/")?.replace_all(text, " ");
    let function = Regex::new(r"(?m)^\s*void\s+(\w+)\s*\(([^;{]*)\)\s*\{")?;
    let found = function.captures(&code).context("there is no public function that returns `void`")?;
    let qualifier = Regex::new(r"\b(?:const|restrict|__restrict)\b")?;
    let declaration =
        Regex::new(r"^(?<type>[\w\s]+?)\s*(?<star>\*)?\s*\b(?<name>\w+)\s*(?<extents>(?:\[[^\]]+\]\s*)*)$")?;

    let parameters = found[2].split(',').map(|text| {
        let unsupported = || format!("unsupported parameter `{}`", text.trim());
        let bare = qualifier.replace_all(text, "");
        let parts = declaration.captures(bare.trim()).with_context(unsupported)?;
        let (name, extents) = (&parts["name"], &parts["extents"]);
        let element = element(&parts["type"], structs).with_context(unsupported)?;
        let is_pointer = parts.name("star").is_some();
        match (is_pointer, extents.is_empty()) {
            (false, true) if !parts["type"].starts_with("struct") => {
                // Any integer can be a size, and travels in a whole register or stack slot.
                let element = if element.is_float() { element } else { Element::Index };
                return Ok(Parameter { name: name.to_owned(), element, memref: None });
            }
            (true, true) => {}
            (false, false) if !parts["type"].starts_with("struct") => {
                let mut extents = extents.split(['[', ']']).filter(|extent| !extent.trim().is_empty());
                shapes.entry(name.to_owned()).or_insert_with(|| extents.join(","));
            }
            _ => bail!(unsupported()),
        }
        let shape = shapes.get(name).with_context(|| format!("`arrays` lacks the shape of `{name}`"))?;
        let memref = Memref { shape: vec![None; shape.split(',').count()], strides: None, offset: Some(0) };
        Ok(Parameter { name: name.to_owned(), element, memref: Some(memref) })
    });
    Ok(Signature { function: found[1].to_owned(), parameters: parameters.try_collect()? })
}

fn element(c_type: &str, structs: &Table) -> Result<Element> {
    let words = c_type.split_whitespace().filter(|word| !["signed", "unsigned"].contains(word));
    Ok(match words.collect_vec()[..] {
        ["float"] => Element::F32,
        ["double"] => Element::F64,
        ["char" | "int8_t" | "uint8_t"] => Element::I8,
        ["short" | "int16_t" | "uint16_t"] => Element::I16,
        [] | ["int" | "int32_t" | "uint32_t"] => Element::I32,
        ["long" | "size_t" | "int64_t" | "uint64_t"] | ["long", "long"] => Element::I64,
        ["struct", name] => {
            let members = structs.get(name).with_context(|| format!("`structs` lacks `{name}`"))?;
            element(members, &Table::new())?
        }
        _ => bail!("unknown type `{c_type}`"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(key: &str, value: &str) -> Table {
        Table::from([(key.to_owned(), value.to_owned())])
    }

    #[test]
    fn reads_scalars_arrays_and_pointers() {
        let text = "static void helper(int i) {}\r\n/*\nvoid old(int i) {} */\r\nvoid f(unsigned n, // size\r\n\
                    \tfloat x, const unsigned char a[restrict n][n + 1], struct pair *restrict p) {";
        let mut shapes = table("p", "n, 2");
        let signature = parse(text, &table("pair", "double"), &mut shapes).unwrap();
        let rank = |parameter: &Parameter| parameter.memref.as_ref().map(|memref| memref.shape.len());
        let found = signature.parameters.iter().map(|p| (&*p.name, p.element, rank(p))).collect_vec();
        let expected = [
            ("n", Element::Index, None),
            ("x", Element::F32, None),
            ("a", Element::I8, Some(2)),
            ("p", Element::F64, Some(2)),
        ];
        assert_eq!((&*signature.function, &*found, shapes["a"].trim()), ("f", &expected[..], "n,n + 1"));
    }

    #[test]
    fn refuses_what_it_cannot_call() {
        for (text, cause) in [
            ("double f(int n) {", "returns `void`"),
            ("void f(double **a) {", "`double **a`"),
            ("void f(double *a[3]) {", "`double *a[3]`"),
            ("void f(long double x) {", "unknown type"),
            ("void f(float *b) {", "the shape of `b`"),
            ("void f(struct pair a) {", "`struct pair a`"),
            ("void f(struct other *a) {", "`structs` lacks `other`"),
        ] {
            let error = parse(text, &table("pair", "float"), &mut table("a", "3")).unwrap_err();
            assert!(format!("{error:#}").contains(cause), "{error:#}");
        }
    }
}
