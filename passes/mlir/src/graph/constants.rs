//! Constant globals, and the packed copies that take their place.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use kiln_math::Expr;
use melior::dialect::memref;
use melior::ir::attribute::{IntegerAttribute, StringAttribute, TypeAttribute};
use melior::ir::r#type::MemRefType;

use crate::emit::Builder;
use crate::ir::prelude::*;
use crate::ir::{Operation, elements_attribute};

#[derive(Default)]
pub struct Globals<'c> {
    /// The symbols of each module that has been looked at.
    tables: HashMap<Key<OperationRef<'c>>, HashMap<String, OperationRef<'c>>>,
    /// The name of each copy, by its source, the place there of each of its cells, and its type.
    packed: HashMap<(Key<OperationRef<'c>>, Expr, Type<'c>), String>,
}

impl<'c> Globals<'c> {
    fn table(&mut self, user: OperationRef<'c>) -> Option<&mut HashMap<String, OperationRef<'c>>> {
        let module = user.ancestors().find(|it| it.name_str() == "builtin.module")?;
        let symbols = || {
            module.blocks()[0].operations().into_iter().filter_map(|it| Some((it.symbol()?, it))).collect()
        };
        Some(self.tables.entry(Key(module)).or_insert_with(symbols))
    }

    fn global(&mut self, user: OperationRef<'c>) -> Option<OperationRef<'c>> {
        let name =
            (user.name_str() == "memref.get_global").then(|| user.attribute("name").ok()?.as_symbol())??;
        self.table(user)?.get(&name).copied()
    }

    /// `None` unless it gets a constant. The bytes are those of all cells, if the module has them.
    pub fn constant(&mut self, user: OperationRef<'c>) -> Option<Option<&'c [u8]>> {
        let (global, ty) =
            (self.global(user).filter(|it| it.has_attribute("constant"))?, user.result_at(0).ty());
        let bits =
            ty.element().bits().filter(|it| matches!(it, 8 | 16 | 32 | 64) && ty.has_identity_layout());
        let size = ty.shape().into_iter().chain([bits.map(|it| i64::from(it) / 8)]).product::<Option<i64>>();
        let bytes = global.attribute("initial_value").ok().and_then(Attribute::as_bytes);
        Some(bytes.filter(|it| size == Some(it.len() as i64)))
    }

    /// A constant whose cells have the values at `place` in `source`, which counts cells from the subscripts.
    pub fn packed(
        &mut self,
        builder: &mut Builder<'c>,
        source: Value<'c>,
        place: &Expr,
        ty: MemRefType<'c>,
    ) -> Value<'c> {
        let (user, plain) = (source.defining_operation().expect("it is a constant"), Type::from(ty));
        let global = self.global(user).expect("it is a constant");
        let key = (Key(global), place.clone(), plain);
        if !self.packed.contains_key(&key) {
            let bytes = self.constant(user).flatten().expect("its contents are at hand");
            let shape = plain.shape().into_iter().flatten().collect_vec();
            let size = plain.element().bytes().expect("it is a number");
            let mut places = vec![place.constant_term()];
            for (dimension, &extent) in shape.iter().enumerate() {
                let step = place.iterator_coefficient(dimension);
                places = places
                    .into_iter()
                    .flat_map(|start| (0..extent).map(move |it| start + it * step))
                    .collect();
            }
            let cells =
                places.into_iter().flat_map(|it| &bytes[it as usize * size..][..size]).copied().collect_vec();
            let (context, table) = (builder.context, self.table(user).expect("it is in a module"));
            let stem = global.symbol().unwrap_or_default();
            let name = (0..).map(|it| format!("{stem}_packed{it}")).find(|it| !table.contains_key(it));
            let name = name.expect("there are numbers enough");
            let line =
                IntegerAttribute::new(integer_type(context, 64), kiln_target::Machine::LINE_BYTES as i64);
            let attributes = [
                ("sym_name", StringAttribute::new(context, &name).into()),
                ("sym_visibility", string_attribute(context, "private")),
                ("type", TypeAttribute::new(plain).into()),
                ("initial_value", elements_attribute(&shape, plain.element(), &cells)),
                ("alignment", line.into()),
            ];
            let copy = with_attributes(Operation::clone(&global), attributes);
            table.insert(
                name.clone(),
                global.block().expect("it is in a module").insert_operation_after(global, copy),
            );
            self.packed.insert(key.clone(), name);
        }
        builder.append(|context, at| memref::get_global(context, &self.packed[&key], ty, at)).result_at(0)
    }

    /// Erases the private constants of which only copies are left in use.
    ///
    /// # Safety
    /// No reference to one may be used again.
    pub unsafe fn erase_unused(self, module: OperationRef<'c>) {
        let sources = self.packed.keys().map(|it| it.0.0).unique_by(|&it| Key(it)).collect_vec();
        let operations = if sources.is_empty() { Vec::new() } else { module.descendants() };
        let used: HashSet<String> = operations
            .into_iter()
            .flat_map(|it| it.named_attributes())
            .filter_map(|it| it.1.as_symbol())
            .collect();
        for source in sources {
            let is_private = source
                .attribute("sym_visibility")
                .ok()
                .and_then(Attribute::as_string)
                .is_some_and(|it| it == "private");
            if is_private && source.symbol().is_some_and(|it| !used.contains(&it)) {
                drop(unsafe { source.detach() });
            }
        }
    }
}
