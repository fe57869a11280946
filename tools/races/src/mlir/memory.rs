//! Memrefs, and accesses to them.

use crate::{Access, ObjectId, Origin};
use itertools::{Itertools, izip};
use kiln_ir::prelude::*;
use kiln_math::Expr;

use super::{Walker, position};

#[derive(Clone)]
pub struct View {
    object: ObjectId,
    /// For each subscript of the object: its start, and the subscript of the view that moves it, with a stride.
    subscripts: Vec<(Expr, Option<(usize, Expr)>)>,
    pub sizes: Vec<Expr>,
}

impl<'c> Walker<'_, 'c> {
    /// Makes a value the whole of an object. `size` gives the sizes that its type leaves open.
    pub fn bind(
        &mut self,
        value: Value<'c>,
        object: ObjectId,
        size: &mut dyn FnMut(&mut Self, usize) -> Expr,
    ) -> View {
        let shape = if value.ty().is_mem_ref() { value.ty().shape() } else { Vec::new() };
        let sizes = shape
            .iter()
            .enumerate()
            .map(|(at, it)| it.map_or_else(|| size(self, at), Expr::constant))
            .collect();
        let subscripts =
            (0..shape.len()).map(|at| (Expr::default(), Some((at, Expr::constant(1))))).collect();
        let described = self.trace.object_mut(object);
        described.escapes = true;
        described.has_assumed_rows |= !shape.is_empty() && !value.ty().has_identity_layout();
        described.pitches = shape.last().map(|_| Expr::constant(1)).into_iter().collect();
        self.views.entry(Key(value)).insert_entry(View { object, subscripts, sizes }).get().clone()
    }

    pub fn bind_new(&mut self, value: Value<'c>, origin: Origin) -> View {
        let name = self.name(value);
        let object = self.trace.add_object(&name, origin);
        self.bind(value, object, &mut |walker, _| walker.trace.terms.opaque(&format!("the size of `{name}`")))
    }

    pub fn view(&mut self, value: Value<'c>) -> View {
        self.views.get(&Key(value)).cloned().unwrap_or_else(|| {
            let reason = format!("it is not known which memory `{}` is", self.name(value));
            self.bind_new(value, Origin::Unknown(reason))
        })
    }

    /// Whether the operation is one of those that make memrefs or touch their elements.
    pub fn memory(&mut self, operation: OperationRef<'c>) -> bool {
        let (operands, results) = (operation.all_operands(), operation.all_results());
        match operation.name_str() {
            "memref.alloc" | "memref.alloca" => {
                let (name, mut sizes) = (self.name(results[0]), operands.iter());
                let object = self.trace.add_object(&name, Origin::Distinct);
                self.bind(results[0], object, &mut |walker, _| {
                    walker.integer(*sizes.next().expect("it verifies"))
                });
            }
            "memref.get_global" => {
                let name = operation.attribute("name").ok().and_then(|it| it.as_symbol()).unwrap_or_default();
                let object = *self
                    .globals
                    .entry(name)
                    .or_insert_with_key(|name| self.trace.add_object(name, Origin::Global));
                self.trace.object_mut(object).born = 0;
                self.bind(results[0], object, &mut |_, _| unreachable!("a global has a static shape"));
            }
            "memref.cast" | "memref.assume_alignment" | "memref.memory_space_cast"
                if results.iter().chain(&operands).all(|it| it.ty().is_mem_ref()) =>
            {
                let view = self.view(operands[0]);
                self.views.insert(Key(results[0]), view);
            }
            "memref.subview" => self.subview(operation),
            "memref.view"
            | "memref.reinterpret_cast"
            | "memref.expand_shape"
            | "memref.collapse_shape"
            | "memref.transpose" => {
                let whole = self.view(operands[0]).object;
                self.bind_new(results[0], Origin::Within(whole));
            }
            "affine.load" | "affine.vector_load" | "memref.load" | "vector.load" => {
                return self.access(operation, 0, results[0]);
            }
            "affine.store"
            | "affine.vector_store"
            | "memref.store"
            | "vector.store"
            | "memref.atomic_rmw" => {
                return self.access(operation, 1, operands[0]);
            }
            "memref.dealloc" | "memref.prefetch" | "affine.prefetch" => {}
            _ => return false,
        }
        true
    }

    fn subview(&mut self, operation: OperationRef<'c>) {
        let (operands, result) = (operation.all_operands(), operation.result_at(0));
        let (source, mut dynamic) = (self.view(operands[0]), operands[1..].iter());
        let [offsets, sizes, strides] = ["static_offsets", "static_sizes", "static_strides"].map(|name| {
            let numbers = operation.attribute(name).ok().and_then(|it| it.as_integers()).unwrap_or_default();
            let value = |number| match number {
                i64::MIN => (None, self.integer(*dynamic.next().expect("it verifies"))),
                _ => (Some(number), self.trace.terms.checked(Expr::constant(number))),
            };
            numbers.into_iter().map(value).collect_vec()
        });
        // Dimensions of size one may be dropped. It does not matter which.
        let mut left = result.ty().shape().into_iter().enumerate().peekable();
        let kept = sizes.iter().map(|size| left.next_if(|it| it.1 == size.0).map(|it| it.0)).collect_vec();
        let terms = &mut self.trace.terms;
        let compose = |(start, moved): (Expr, Option<(usize, Expr)>)| match moved {
            None => (start, None),
            Some((at, stride)) => (
                start + terms.product(stride.clone(), offsets[at].1.clone()),
                kept[at].map(|new| (new, terms.product(stride, strides[at].1.clone()))),
            ),
        };
        let subscripts = source.subscripts.into_iter().map(compose).collect();
        let sizes = izip!(&kept, sizes).filter_map(|(at, size)| at.map(|_| size.1)).collect();
        self.views.insert(Key(result), View { object: source.object, subscripts, sizes });
    }

    /// `at` is the number of the memref among the operands. A value in front of it is written.
    fn access(&mut self, operation: OperationRef<'c>, at: usize, value: Value<'c>) -> bool {
        let operands = operation.all_operands();
        let view = self.view(operands[at]);
        let indices = match operation.name_str().starts_with("affine.") {
            true => self.apply(operation, "map", &operands[at + 1..]).0,
            false => self.all_integers(&operands[at + 1..]),
        };
        let is_contiguous =
            matches!(view.subscripts.last(), Some((_, Some((_, stride)))) if stride.as_constant() == Some(1));
        let size = match value.ty() == operands[at].ty().element() {
            true => 1,
            false if is_contiguous && let [Some(lanes)] = value.ty().shape()[..] => lanes,
            false => return false,
        };
        let subscript = |(start, moved): (Expr, Option<(usize, Expr)>)| {
            moved
                .map_or(Expr::default(), |(at, stride)| self.trace.terms.product(stride, indices[at].clone()))
                + start
        };
        let mut rows = view.subscripts.into_iter().map(subscript).collect_vec();
        let (offset, text) = (rows.pop().unwrap_or_default(), self.name(operands[at]));
        let is_atomic = operation.name_str() == "memref.atomic_rmw";
        let access = Access {
            rows,
            offset,
            size,
            writes: at > 0,
            is_atomic,
            text: text.into(),
            ..self.write(operation, view.object)
        };
        self.trace.accesses.push(access);
        true
    }

    /// Of the first cell.
    pub fn write(&self, operation: OperationRef<'c>, object: ObjectId) -> Access {
        Access {
            object,
            rows: Vec::new(),
            offset: Expr::default(),
            size: 1,
            writes: true,
            is_atomic: false,
            locks: Vec::new(),
            path: self.path.clone(),
            frames: self.frames.clone(),
            text: operation.name_str().into(),
            position: position(operation, self.file),
        }
    }
}
