//! A program's arrays as MLIR, and the ways to reach their cells.

use std::fmt;

use itertools::Itertools;
use kiln_harness::Element;

use super::Mlir;
use crate::program::write::{Scratch, Writer, handle_name, plus};
use crate::program::{Access, Affine, Handle, Layout, Manner, Operand, Value};

/// It prints as what follows `load`, or the stored value.
pub struct Cell {
    pub dialect: &'static str,
    pub element: Element,
    memref: String,
    subscripts: Vec<String>,
    ty: String,
    /// How it can really be stored to.
    manner: Manner,
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}[{}] : {}", self.memref, self.subscripts.join(", "), self.ty)
    }
}

impl Writer<'_, Mlir> {
    pub fn define_handles(&mut self) {
        for array in 0..self.program.arrays.len() {
            let operand = self.operand(array);
            let [own, alias, shifted] =
                [Handle::Own, Handle::Alias, Handle::Shifted].map(|it| handle_type(&operand, it));
            let is_used = |writer: &Self, handle| writer.handles.contains(&(array, handle));
            let mut source = format!("%A{array}");
            if let Some(symbol) = &operand.global {
                self.helpers.insert(format!("memref.global @{symbol} : {own} = uninitialized\n"));
                self.line(&format!("{source} = memref.get_global @{symbol} : {own}"));
                source = self.define(&format!("memref.get_global @{symbol} : {own}"));
            }
            if is_used(self, Handle::Alias) || is_used(self, Handle::Shifted) {
                self.line(&format!("%alias{array} = memref.cast {source} : {own} to {alias}"));
            }
            if is_used(self, Handle::Shifted) {
                let offsets =
                    (0..operand.shape.len()).map(|dimension| i64::from(dimension == 0)).collect_vec();
                let sizes =
                    operand.shape.iter().zip(&offsets).map(|(size, offset)| size - offset).collect_vec();
                let steps = vec![1; sizes.len()];
                self.line(&format!("%shifted{array} = memref.subview %alias{array}{offsets:?} {sizes:?} {steps:?} : {alias} to {shifted}"));
            }
        }
    }

    pub fn store(&mut self, access: &Access, value: &Value) {
        let cell = self.cell(access, true);
        let Cell { dialect, memref, subscripts, ty, .. } = &cell;
        let (value, element) = (self.value(value, cell.element), cell.element.mlir_name());
        match cell.manner {
            Manner::Plain | Manner::Copy | Manner::Computed => {
                self.line(&format!("{dialect}.store {value}, {cell}"))
            }
            Manner::Atomic | Manner::Volatile => {
                let (kind, subscripts) =
                    (if cell.element.is_float() { "addf" } else { "addi" }, subscripts.join(", "));
                self.define(&format!("memref.atomic_rmw {kind} {value}, {memref}[{subscripts}] : ({element}, {ty}) -> {element}"));
            }
            Manner::Call => {
                let (callee, indices) =
                    (format!("@{1}_store{0}", self.fresh_number(), self.name), 0..subscripts.len());
                let parameters = indices.clone().map(|it| format!(", %at{it}: index")).join("");
                let at = indices.map(|it| format!("%at{it}")).join(", ");
                self.helpers.insert(format!(
                    "func.func private {callee}(%value: {element}, %array: {ty}{parameters}) {{\n  \
                     memref.store %value, %array[{at}] : {ty}\n  return\n}}\n"
                ));
                let arguments = [&value, memref].into_iter().chain(subscripts).join(", ");
                let types = ", index".repeat(subscripts.len());
                self.line(&format!("func.call {callee}({arguments}) : ({element}, {ty}{types}) -> ()"));
            }
            Manner::Vector => {
                let (vector, add) =
                    (format!("vector<4x{element}>"), if cell.element.is_float() { "addf" } else { "addi" });
                let old = self.define(&format!("vector.load {cell}, {vector}"));
                let term = self.define(&format!("vector.broadcast {value} : {element} to {vector}"));
                let new = self.define(&format!("arith.{add} {old}, {term} : {vector}"));
                self.line(&format!("vector.store {new}, {cell}, {vector}"));
            }
        }
    }

    pub fn cell(&mut self, access: &Access, is_store: bool) -> Cell {
        let array = match self.target(access) {
            Ok(array) => array,
            Err(scratch) => {
                let (subscript, (least, greatest)) = self.affine(&access.subscripts[1], false);
                let wrapped = |length| {
                    if least >= 0 && greatest < length {
                        subscript
                    } else {
                        format!("({subscript}) mod {length}")
                    }
                };
                let (subscripts, ty) = (Vec::from_iter(scratch.length.map(wrapped)), scratch_type(&scratch));
                let Scratch { name: memref, element, .. } = scratch;
                return Cell { dialect: "affine", element, memref, subscripts, ty, manner: Manner::Plain };
            }
        };
        let (operand, handle) = (self.operand(array), self.handle(array, access));
        let has_neighbours =
            handle == Handle::Own && operand.layout != Layout::Strided && !operand.shape.is_empty();
        let manner = match access.manner {
            Manner::Plain if access.indirect.is_none() => Manner::Plain,
            Manner::Vector if !has_neighbours => Manner::Computed,
            Manner::Copy => Manner::Computed,
            manner if is_store && manner != Manner::Plain => manner,
            _ => Manner::Computed,
        };
        let lanes = if manner == Manner::Vector { 4 } else { 1 };
        let truncates = manner != Manner::Plain && !matches!(operand.layout, Layout::Flat(_));
        let placed = self.subscripts(array, access, lanes, |writer, affine| match truncates {
            true => (writer.truncated(affine), writer.affine(affine, true).1),
            false => writer.affine(affine, false),
        });
        let index = |it: &(String, i64)| match manner {
            Manner::Plain => plus(it),
            _ if truncates => self.with_constant("addi", &it.0, it.1),
            _ => self.define(&format!("affine.apply {}", self.map(&plus(it)))),
        };
        let mut subscripts = placed.iter().map(index).collect_vec();
        if let Some((value, last)) = access.indirect.as_ref().zip(subscripts.last_mut()) {
            let low_bits = self.low_bits(value, Element::I32, 3);
            *last = self.define(&format!("arith.index_cast {low_bits} : i32 to index"));
        }
        let (dialect, ty) =
            (if manner == Manner::Plain { "affine" } else { "memref" }, handle_type(&operand, handle));
        Cell {
            dialect,
            element: operand.element,
            memref: format!("%{}", handle_name(array, handle)),
            subscripts,
            ty,
            manner,
        }
    }

    /// The value of an expression whose division is C's.
    fn truncated(&mut self, affine: &Affine) -> String {
        let (sum, _) = self.affine(&Affine { division: None, ..affine.clone() }, false);
        let sum = self.define(&format!("affine.apply {}", self.map(&sum)));
        match affine.division {
            Some((division, by)) => {
                self.with_constant(if division == "mod" { "remsi" } else { "divsi" }, &sum, by)
            }
            None => sum,
        }
    }

    fn with_constant(&mut self, operation: &str, left: &str, right: i64) -> String {
        let right = self.define(&format!("arith.constant {right} : index"));
        self.define(&format!("arith.{operation} {left}, {right} : index"))
    }
}

pub fn memref_type(operand: &Operand) -> String {
    handle_type(operand, Handle::Own)
}

pub fn scratch_type(scratch: &Scratch) -> String {
    format!(
        "memref<{}{}>",
        scratch.length.iter().map(|it| format!("{it}x")).join(""),
        scratch.element.mlir_name()
    )
}

fn handle_type(operand: &Operand, handle: Handle) -> String {
    let size = |(dimension, size): (usize, &i64)| match (handle, operand.layout) {
        (Handle::Shifted, _) => format!("{}x", size - i64::from(dimension == 0)),
        (Handle::Own, Layout::Static | Layout::Flat(_)) => format!("{size}x"),
        _ => "?x".to_owned(),
    };
    let layout = match handle == Handle::Own && operand.layout != Layout::Strided {
        true => String::new(),
        false => format!(", strided<[{}], offset: ?>", vec!["?"; operand.shape.len()].join(", ")),
    };
    format!(
        "memref<{}{}{layout}>",
        operand.shape.iter().enumerate().map(size).join(""),
        operand.element.mlir_name()
    )
}
