//! The `memref` dialect, and the loads and stores of all dialects.

use itertools::{Itertools, izip};
use kiln_ir::prelude::*;
use kiln_ir::{AffineExpr, DYNAMIC};

use super::arithmetic::combiner;
use super::{Decoder, integers};
use crate::code::{Access, Instruction, Layout, Loop, MemrefOperation, Register};
use crate::scalar::Operator::{Add, AddTerm, Multiply};
use crate::scalar::{Arithmetic, Number};
use crate::signature::{cell_bytes, lanes, name_at};

impl<'c> Decoder<'_, 'c> {
    pub(super) fn memref(&mut self, operation: OperationRef<'c>) -> Option<()> {
        let (operands, results) = (operation.all_operands(), operation.all_results());
        let (name, registers) = (operation.name_str(), self.all(&operands));
        let made = match name {
            "memref.load" => return self.load(results[0], operands[0], &registers[1..], None),
            "memref.store" => return self.store(operands[0], operands[1], &self.all(&operands[2..]), None),
            "memref.atomic_rmw" => return self.atomic(operation),
            "memref.copy"
                if operands.iter().all(|it| it.ty().is_mem_ref() && it.ty().element().is_scalar()) =>
            {
                let sizes = self.layout(operands[0]).sizes;
                return self.copy(&operands, &sizes, &[]);
            }
            "memref.prefetch" => return Some(()),
            "memref.dealloc" => {
                self.emit(Instruction::Free(registers[0]));
                return Some(());
            }
            "memref.cast" | "memref.assume_alignment" | "memref.memory_space_cast" => {
                return self.bind(results[0], registers);
            }
            "memref.extract_strided_metadata" => {
                let Layout { offset, sizes, strides } = self.layout(operands[0]);
                let nothing = Layout { offset: self.constant(0), sizes: Vec::new(), strides: Vec::new() };
                let base = self.recast(operands[0], None, results[0].ty(), nothing);
                let parts = [base, offset].into_iter().chain(sizes).chain(strides);
                return izip!(results, parts).try_for_each(|(result, part)| self.bind(result, [part]));
            }
            "memref.dim" => self.ask(MemrefOperation::Size { memref: registers[0], dimension: registers[1] }),
            "memref.extract_aligned_pointer_as_index" => self.ask(MemrefOperation::Address(registers[0])),
            "memref.get_global" => {
                let symbol = operation.attribute("name").ok()?.as_symbol();
                self.ask(MemrefOperation::Global(
                    self.signature.arrays.iter().position(|it| it.global == symbol)?,
                ))
            }
            "memref.alloc" | "memref.alloca" => {
                let ty = Some(results[0].ty()).filter(|ty| ty.has_identity_layout())?;
                let sizes = self.mixed(&shape(ty), &mut registers.into_iter())?;
                let own = name_at(operation.location(), self.source.text).filter(|_| self.region.is_none());
                let (name, on_stack) = (own.as_deref().unwrap_or("buffer").into(), name == "memref.alloca");
                self.ask(MemrefOperation::Allocate { name, sizes, cell_bytes: cell_bytes(ty), on_stack })
            }
            "memref.view" => {
                let sizes = self.mixed(&shape(results[0].ty()), &mut registers[2..].iter().copied())?;
                let unit = self.constant(1);
                let layout =
                    Layout { offset: self.constant(0), strides: self.strides_over(&sizes, unit), sizes };
                self.recast(operands[0], Some(registers[1]), results[0].ty(), layout)
            }
            _ => {
                let layout = self.changed_layout(operation)?;
                self.recast(operands[0], None, results[0].ty(), layout)
            }
        };
        self.bind(results[0], [made])
    }

    /// The loops of the dimensions that have no subscript yet.
    fn copy(&mut self, memrefs: &[Value<'c>], sizes: &[Register], subscripts: &[Register]) -> Option<()> {
        let Some(&size) = sizes.get(subscripts.len()) else {
            let [source, target] = [0, 1]
                .map(|it| self.accesses(memrefs[it].ty().element(), memrefs[it], subscripts, None)?.pop());
            let (source, access) = source.zip(target)?;
            let value = self.compute(|to| Instruction::Load { to, access: source, otherwise: to });
            self.emit(Instruction::Store { value, access });
            return Some(());
        };
        let (counter, range, mut decoded) = (self.fresh(), [self.constant(0), size, self.constant(1)], None);
        let body = self.nested(vec![counter], |decoder| {
            decoded = decoder.copy(memrefs, sizes, &[subscripts, &[counter]].concat());
            Vec::new()
        });
        self.emit(Instruction::For(Box::new(Loop {
            range,
            is_shared: false,
            initial: Vec::new(),
            body,
            results: Vec::new(),
        })));
        decoded
    }

    /// The layout that an operation gives the memory of its first operand.
    fn changed_layout(&mut self, operation: OperationRef<'c>) -> Option<Layout> {
        let (name, operands) = (operation.name_str(), operation.all_operands());
        let (old, mut dynamic) = (
            self.layout(*operands.first().filter(|it| it.ty().is_mem_ref())?),
            self.all(&operands[1..]).into_iter(),
        );
        let groups = || {
            operation
                .attribute("reassociation")
                .ok()?
                .as_array()?
                .into_iter()
                .map(|it| it.as_integers())
                .collect::<Option<Vec<_>>>()
        };
        let mut dimensions = Vec::new();
        let mut offset = old.offset;
        match name {
            "memref.reinterpret_cast" | "memref.subview" => {
                let [offsets, sizes, strides] = ["static_offsets", "static_sizes", "static_strides"]
                    .map(|it| self.mixed(&integers(operation, it)?, &mut dynamic));
                let (offsets, sizes, strides) = (offsets?, sizes?, strides?);
                if name == "memref.reinterpret_cast" {
                    return Some(Layout { offset: offsets[0], sizes, strides });
                }
                let mut kept = shape(operation.result_at(0).ty()).into_iter().peekable();
                for (first, size, step, stride, fixed) in
                    izip!(offsets, sizes, strides, old.strides, integers(operation, "static_sizes")?)
                {
                    let skipped = self.index(Multiply, first, stride);
                    offset = self.index(Add, offset, skipped);
                    // The result may lack dimensions of size 1.
                    if kept.next_if_eq(&fixed).is_some() {
                        dimensions.push((size, self.index(Multiply, step, stride)));
                    }
                }
            }
            "memref.transpose" => {
                for expr in operation.attribute("permutation").ok()?.as_affine_map()?.results {
                    let AffineExpr::Operand(from) = expr else { return None };
                    dimensions.push((old.sizes[from], old.strides[from]));
                }
            }
            "memref.collapse_shape" => {
                let fixed = operands[0].ty().shape();
                for group in groups()? {
                    let size = group
                        .iter()
                        .map(|&it| old.sizes[it as usize])
                        .reduce(|all, it| self.index(Multiply, all, it))?;
                    // The stride of a dimension with one cell means nothing.
                    let last = group.iter().rfind(|&&it| fixed[it as usize] != Some(1)).or(group.last())?;
                    dimensions.push((size, old.strides[*last as usize]));
                }
            }
            "memref.expand_shape" if !old.sizes.is_empty() => {
                let sizes = self.mixed(&integers(operation, "static_output_shape")?, &mut dynamic)?;
                for (group, stride) in izip!(groups()?, old.strides) {
                    let sizes = group.iter().map(|&it| sizes[it as usize]).collect_vec();
                    dimensions.extend(izip!(sizes.clone(), self.strides_over(&sizes, stride)));
                }
            }
            _ => return None,
        }
        let (sizes, strides): (Vec<_>, _) = dimensions.into_iter().unzip();
        (sizes.len() == operation.result_at(0).ty().shape().len()).then_some(Layout {
            offset,
            sizes,
            strides,
        })
    }

    fn ask(&mut self, operation: MemrefOperation) -> Register {
        self.compute(|to| Instruction::Memref { to, operation: Box::new(operation) })
    }

    fn layout(&mut self, value: Value<'c>) -> Layout {
        let (memref, rank) = (self.one(value), value.ty().shape().len());
        let size = |dimension| {
            let dimension = self.constant(dimension as i64);
            self.ask(MemrefOperation::Size { memref, dimension })
        };
        let sizes = (0..rank).map(size).collect();
        let strides =
            (0..rank).map(|dimension| self.ask(MemrefOperation::Stride { memref, dimension })).collect();
        Layout { offset: self.ask(MemrefOperation::Offset(memref)), sizes, strides }
    }

    fn recast(
        &mut self,
        source: Value<'c>,
        shift: Option<Register>,
        ty: Type<'c>,
        layout: Layout,
    ) -> Register {
        let (source, shift) = (self.one(source), shift.unwrap_or_else(|| self.constant(0)));
        self.ask(MemrefOperation::Recast { source, shift, cell_bytes: cell_bytes(ty), layout })
    }

    /// The strides of rows that follow one another, given the last.
    fn strides_over(&mut self, sizes: &[Register], last: Register) -> Vec<Register> {
        let mut strides = vec![last; sizes.len()];
        for dimension in (1..sizes.len()).rev() {
            strides[dimension - 1] = self.index(Multiply, strides[dimension], sizes[dimension]);
        }
        strides
    }

    pub(super) fn mixed(
        &mut self,
        numbers: &[i64],
        dynamic: &mut impl Iterator<Item = Register>,
    ) -> Option<Vec<Register>> {
        numbers
            .iter()
            .map(|&it| if it == DYNAMIC { dynamic.next() } else { Some(self.constant(it)) })
            .collect()
    }

    /// `masking` is the mask, and the value of the lanes that are off.
    pub(super) fn load(
        &mut self,
        result: Value<'c>,
        memref: Value<'c>,
        subscripts: &[Register],
        masking: Option<[Value<'c>; 2]>,
    ) -> Option<()> {
        let accesses = self.accesses(result.ty(), memref, subscripts, masking.map(|it| it[0]))?;
        let idle = masking.map(|it| self.lanes(it[1]));
        let load = |(lane, access)| {
            self.compute(|to| Instruction::Load {
                to,
                access,
                otherwise: idle.as_ref().map_or(to, |it| it[lane]),
            })
        };
        let registers = accesses.into_iter().enumerate().map(load).collect_vec();
        self.bind(result, registers)
    }

    pub(super) fn store(
        &mut self,
        value: Value<'c>,
        memref: Value<'c>,
        subscripts: &[Register],
        mask: Option<Value<'c>>,
    ) -> Option<()> {
        let accesses = self.accesses(value.ty(), memref, subscripts, mask)?;
        izip!(self.all(&[value]), accesses)
            .for_each(|(value, access)| self.emit(Instruction::Store { value, access }));
        Some(())
    }

    /// One for each lane of `ty`.
    fn accesses(
        &self,
        ty: Type<'c>,
        memref: Value<'c>,
        subscripts: &[Register],
        mask: Option<Value<'c>>,
    ) -> Option<Vec<Access>> {
        let (is_one_cell, count) = (ty == memref.ty().element(), lanes(ty) as i32);
        let access = |lane: i32| Access {
            memref: self.one(memref),
            subscripts: subscripts.into(),
            number: Number::of(ty),
            lane: (!is_one_cell).then_some(lane),
            part: if is_one_cell { lane * (cell_bytes(memref.ty()) as i32 / count) } else { 0 },
            mask: mask.map(|mask| self.lanes(mask)[lane as usize]),
        };
        (is_one_cell || ty.shape().len() == 1 && ty.element() == memref.ty().element())
            .then(|| (0..count).map(access).collect())
    }

    fn atomic(&mut self, operation: OperationRef<'c>) -> Option<()> {
        let (operands, name) = (operation.all_operands(), combiner(operation.attribute("kind").ok()?)?);
        let (ty, term) = (operands[0].ty(), self.one(operands[0]));
        let access = self
            .accesses(ty, operands[1], &self.all(&operands[2..]), None)?
            .pop()
            .filter(|_| ty.is_scalar())?;
        let old = self.define_all(&operation.all_results());
        let change = self.nested(old.clone(), |decoder| {
            vec![match name.as_str() {
                "arith.assign" => term,
                // Threads come in any order, so this matches only a sum that may be reordered.
                "arith.addf" => decoder.apply(Arithmetic::signed(AddTerm, Number::of(ty)), old[0], term),
                _ => decoder.combine(&name, ty, operation, [old[0], term]),
            }]
        });
        self.emit(Instruction::Atomic(Box::new((access, change))));
        Some(())
    }
}

fn shape(ty: Type) -> Vec<i64> {
    ty.shape().into_iter().map(|size| size.unwrap_or(DYNAMIC)).collect()
}
