//! What new loops take for granted. Where one of these fails at run time, the original loops run.

use crate::ArrayId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    EnoughWork,
    /// The condition of some version holds.
    HasVersion,
    NoOverflow,
    /// No loop that statements share idles for long.
    ShortGaps,
    /// The sizes are those that the script is for.
    Context,
    /// The source's integers neither wrap nor turn negative where that matters, and its loops read their sizes.
    PlainIntegers,
    /// No call in front of the loops sets `errno`, and those in them can be told apart by their times.
    PlainErrno,
    /// The buffers are in proportion to the arrays, and can be had.
    Memory,
    /// This subscript of the array stays within its extent.
    InRow(ArrayId, usize),
    RowsApart(ArrayId),
    RunsForward(ArrayId),
    /// Writing the array changes no size and no pointer of the loops.
    SizesStay(ArrayId),
    Apart(ArrayId, ArrayId),
    /// The same for more pairs than are tested one by one.
    AllApart,
    /// No check of the source's fails.
    ChecksPass,
    /// No row that is reached through a pointer, and written or read, overlaps a written one or another array.
    PointedRowsApart,
    /// Rows that know their own lengths all have the same.
    EqualRows,
    /// A thread's share of collapsed loops has whole rows.
    WholeRows,
    /// A window that slides by a variable stride moves by one cell, and an array that is used both whole and by subscripts
    /// starts at 1.
    UnitStrides,
    /// The sizes are such that this temporary is written before it is read.
    Covered(ArrayId),
}

impl Assumption {
    /// A number other than zero, by which a running program reports it.
    pub fn code(self) -> i64 {
        let (kind, first, second) = match self {
            Self::EnoughWork => (1, 0, 0),
            Self::NoOverflow => (2, 0, 0),
            Self::ShortGaps => (3, 0, 0),
            Self::Context => (4, 0, 0),
            Self::PlainIntegers => (5, 0, 0),
            Self::PlainErrno => (6, 0, 0),
            Self::Memory => (7, 0, 0),
            Self::InRow(array, subscript) => (8, array.0, subscript),
            Self::RowsApart(array) => (9, array.0, 0),
            Self::RunsForward(array) => (10, array.0, 0),
            Self::SizesStay(array) => (11, array.0, 0),
            Self::Apart(left, right) => (12, left.0, right.0),
            Self::AllApart => (13, 0, 0),
            Self::HasVersion => (14, 0, 0),
            Self::ChecksPass => (15, 0, 0),
            Self::PointedRowsApart => (16, 0, 0),
            Self::EqualRows => (17, 0, 0),
            Self::WholeRows => (18, 0, 0),
            Self::UnitStrides => (19, 0, 0),
            Self::Covered(array) => (20, array.0, 0),
        };
        kind | (first as i64) << 8 | (second as i64) << 32
    }

    /// What a user is told where the one with this code has failed. `arrays` are the names by `ArrayId`.
    pub fn failure(code: i64, arrays: &[String]) -> String {
        let (first, second) = (code >> 8 & 0xff_ffff, code >> 32);
        let [array, other] = [first, second]
            .map(|it| arrays.get(it as usize).map_or("an array".into(), |it| format!("`{it}`")));
        match code & 0xff {
            1 => "the sizes are too small".into(),
            2 => "the sizes are so large that a bound could overflow".into(),
            3 => "statements that share a loop start far apart".into(),
            4 => "the sizes are not those that the script is for".into(),
            5 => "an integer wraps or is negative, or a loop that reads a size is empty".into(),
            6 => "`errno` could not be kept as the source leaves it".into(),
            7 => "the buffers would be too large".into(),
            8 => format!("subscript {} of {array} leaves its row", second + 1),
            9 => format!("the rows of {array} overlap"),
            10 => format!("{array} has a negative stride or subscript"),
            11 => format!("{array} holds a size or a pointer of the loops"),
            12 => format!("{array} and {other} overlap"),
            13 => "two arrays overlap".into(),
            14 => "no version of the script is for these sizes and threads".into(),
            15 => "a check in the loops may fail".into(),
            16 => "rows that are reached through pointers overlap".into(),
            17 => "the rows differ in length".into(),
            18 => "a thread's share of collapsed loops starts within a row".into(),
            19 => "a stride or a lower bound is not 1".into(),
            20 => format!("at these sizes, {array} may be read before it is written"),
            _ => "other reasons".into(),
        }
    }
}
