//! The model takes different arrays, and different subscripts, to mean different cells. These tests make sure.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use kiln_codegen::Finish;
use kiln_scop::{ArrayId, Assumption};

use super::builder::{Builder, Predicate};
use super::footprint::{Layout, are_same, footprint};
use super::functions::Role;
use super::{Test, Writer, arrays};
use crate::ir::prelude::*;
use crate::provenance::Provenance;

/// More pairs than this are compared in a loop, so that the code grows with the arrays and not with their square.
const WRITTEN_OUT_PAIRS: usize = 256;

struct Array<'c> {
    id: ArrayId,
    memref: Value<'c>,
    /// See [`kiln_codegen::Program::starts`].
    starts: Vec<Value<'c>>,
    is_written: bool,
    is_touched: bool,
    provenance: Provenance<'c>,
}

impl<'c> Array<'c> {
    fn may_clash_with(&self, other: &Array<'c>) -> bool {
        (self.is_written || other.is_written) && !self.provenance.is_apart_from(&other.provenance)
    }
}

impl<'c> Writer<'_, 'c> {
    /// Truth values that all hold if no cell that the region writes has two names.
    pub(super) fn overlap_tests(&mut self) -> Vec<Test<'c>> {
        let all = self.given_arrays();
        // A scratch array that a buffer has replaced can meet no other. Its rows must still be apart, as the model has them.
        let arrays = all.iter().filter(|it| it.is_touched).collect_vec();
        let strided = || arrays.iter().filter(|it| !it.memref.ty().has_identity_layout());
        let mut tests = Vec::new();
        for array in all.iter().filter(|it| it.is_written && !it.memref.ty().has_identity_layout()) {
            let mut layout = Layout::of(&mut self.builder, array.memref);
            for ((size, _), &start) in layout.dimensions.iter_mut().zip(&array.starts) {
                *size = self.builder.subtract(*size, start);
            }
            let rows = self.offsets_of_rows(array.id).map_or(0, |it| it.ty().shape().len());
            layout.dimensions.drain(..rows);
            let own = layout.is_injective(&mut self.builder);
            tests.extend(own.into_iter().map(|it| (Assumption::RowsApart(array.id), it)));
        }
        let builder = &mut self.builder;
        // MLIR lowers an address with `nuw`, which a negative stride turns into poison. C makes no such promise.
        if self.lifted.is_raised() {
            for array in strided() {
                let own = Layout::of(builder, array.memref).runs_forward(builder);
                tests.extend(own.into_iter().map(|it| (Assumption::RunsForward(array.id), it)));
            }
        }
        let pairs = || arrays.iter().tuple_combinations().filter(|(left, right)| left.may_clash_with(right));
        if pairs().nth(WRITTEN_OUT_PAIRS).is_some() {
            let doubtful: HashSet<Key<Value>> =
                pairs().flat_map(|(left, right)| [left.memref, right.memref].map(Key)).collect();
            let rows = arrays.iter().copied().filter(|it| doubtful.contains(&Key(it.memref)));
            let rows = rows.sorted_by_key(|it| !it.is_written).collect_vec();
            let test = self.outline(Role::Test, 0, |writer, _| vec![writer.compare_in_table(&rows)]);
            tests.push((Assumption::AllApart, self.call(&test, &[])[0]));
            return tests;
        }
        let (mut known, in_place) = (HashMap::new(), self.in_place_pairs());
        let builder = &mut self.builder;
        for (left, right) in pairs() {
            let ends = [left, right].map(|it| {
                *known.entry(Key(it.memref)).or_insert_with(|| footprint(builder, it.memref, &it.starts))
            });
            let mut ways = vec![are_apart(builder, ends)];
            if in_place.iter().any(|it| it.contains(&left.id) && it.contains(&right.id)) {
                ways.push(are_same(builder, [left.memref, right.memref]));
            }
            tests.push((Assumption::Apart(left.id, right.id), builder.any(ways)));
        }
        tests
    }

    /// The arrays that may be one, in the source and in the new loops alike.
    pub(super) fn in_place_pairs(&self) -> Vec<[ArrayId; 2]> {
        let (given, new): (HashMap<_, _>, _) =
            (arrays::given(self.lifted).collect(), self.program.scop.in_place_pairs());
        let may_meet = |pair: &[ArrayId; 2]| match pair.map(|it| given.get(&it)) {
            [Some(&left), Some(&right)] => !Provenance::of(left).is_apart_from(&Provenance::of(right)),
            _ => false,
        };
        self.lifted.scop.in_place_pairs().into_iter().filter(|it| new.contains(it) && may_meet(it)).collect()
    }

    fn given_arrays(&mut self) -> Vec<Array<'c>> {
        let (program, lifted) = (self.program, self.lifted);
        let accesses = program.scop.statements.iter().flat_map(|statement| &statement.accesses);
        let writes = accesses.map(|access| (access.array, access.is_write())).into_grouping_map().max();
        let describe = |(array, memref)| {
            let starts = program.starts.iter().filter(|it| it.0 == array).flat_map(|it| &it.1);
            Some(Array {
                id: array,
                memref,
                is_written: writes
                    .get(&array)
                    .copied()
                    .or(program.written.contains(&array).then_some(true))?,
                is_touched: writes.contains_key(&array),
                starts: starts.map(|it| self.formula(it)).collect(),
                provenance: Provenance::of(memref),
            })
        };
        arrays::given(lifted).filter_map(describe).collect()
    }

    /// Whether each written array is apart from all that follow it. The written ones come first.
    fn compare_in_table(&mut self, arrays: &[&Array<'c>]) -> Value<'c> {
        let index = Type::index(self.builder.context);
        let ty = memref_type(&[Some(arrays.len() as i64), Some(3)], index);
        let table = self.builder.block().append_operation(self.on_stack(ty)).result_at(0);
        let columns = [0, 1, 2].map(|column| self.builder.index(column));
        for (row, (array, group)) in (0..).zip(arrays.iter().zip(groups(arrays))) {
            let [low, high] = footprint(&mut self.builder, array.memref, &array.starts);
            let [row, group] = [row, group as i64].map(|number| self.builder.index(number));
            for (value, column) in [low, high, group].into_iter().zip(columns) {
                self.write(value, &[table, row, column]);
            }
        }
        let read = |writer: &mut Self, row| columns.map(|column| writer.read(&[table, row, column]));
        let written = arrays.iter().filter(|it| it.is_written).count();
        let [zero, one, written, count] =
            [0, 1, written, arrays.len()].map(|it| self.builder.index(it as i64));
        let yes = self.builder.truth(true);
        self.counted([zero, written, one], &[yes], Finish::Edge, |writer, row, so_far| {
            let [low, high, group] = read(writer, row);
            let next = writer.builder.offset(row, 1);
            writer.counted([next, count, one], so_far, Finish::Anything, |writer, other, so_far| {
                let [other_low, other_high, other_group] = read(writer, other);
                let builder = &mut writer.builder;
                let is_known = builder.compare(Predicate::Eq, group, other_group);
                let is_found = are_apart(builder, [[low, high], [other_low, other_high]]);
                let is_apart = builder.any([is_known, is_found]);
                vec![builder.all([so_far[0], is_apart])]
            })
        })[0]
    }
}

/// A number for each array, which it shares only with others that are known to be apart from it. Their bytes may be
/// interleaved, so comparing the ends would not show it.
fn groups(arrays: &[&Array]) -> Vec<usize> {
    let mut groups: Vec<usize> = Vec::new();
    for array in arrays {
        let doubtful =
            groups.iter().zip(arrays).filter(|(_, it)| !it.provenance.is_apart_from(&array.provenance));
        let taken: HashSet<usize> = doubtful.map(|(&group, _)| group).collect();
        groups.extend((0..).find(|group| !taken.contains(group)));
    }
    groups
}

fn are_apart<'c>(builder: &mut Builder<'c>, [left, right]: [[Value<'c>; 2]; 2]) -> Value<'c> {
    let orders = [(left, right), (right, left)]
        .map(|([_, end], [start, _])| builder.compare(Predicate::Sle, end, start));
    builder.any(orders)
}
