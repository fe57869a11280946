//! What a core spends its time on, and the price of each in cycles.

use std::ops::{Index, IndexMut};

/// A part of the machine, or a kind of overhead. Those up to `Memory` work side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Loads,
    Stores,
    Arithmetic,
    Issue,
    Divider,
    Latency,
    Cache,
    Memory,
    Calls,
    Loops,
    Edges,
    Packing,
    Threads,
    Setup,
    /// No time, but a factor.
    Share,
}

impl Unit {
    pub(crate) const COUNT: usize = Unit::Share as usize + 1;

    pub fn describe(self) -> &'static str {
        match self {
            Unit::Loads => "loads",
            Unit::Stores => "stores",
            Unit::Arithmetic | Unit::Issue => "arithmetic",
            Unit::Divider => "divisions",
            Unit::Latency => "a recurrence's latency",
            Unit::Cache => "traffic between caches",
            Unit::Memory => "traffic to memory",
            Unit::Calls => "library calls",
            Unit::Loops => "the overhead of loops",
            Unit::Edges => "partial blocks",
            Unit::Packing => "packing",
            Unit::Threads | Unit::Share => "starting threads",
            Unit::Setup => "tests and buffers",
        }
    }
}

macro_rules! resources {
    ($($unit:ident: $($(#[$doc:meta])* $name:ident = $cycles:literal),*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Resource { $($($(#[$doc])* $name,)*)* }

        impl Resource {
            pub const ALL: &[Resource] = &[$($(Resource::$name,)*)*];

            pub fn unit(self) -> Unit {
                match self { $($(Resource::$name => Unit::$unit,)*)* }
            }
        }

        impl Table {
            /// From processors' manuals. A fit starts here, and strays only as far as its measurements ask.
            pub const NOMINAL: Table = Table([$($($cycles,)*)*]);
        }
    };
}

resources! {
    Loads:
        Load = 0.4,
        VectorLoad = 0.6;
    Stores:
        Store = 0.7,
        VectorStore = 1.2,
        /// One lane of a vector whose cells lie apart.
        LaneStore = 1.3;
    Arithmetic:
        Operation = 0.35,
        VectorOperation = 0.4,
        Shuffle = 0.7,
        /// A shuffle that turns pieces of rows into columns.
        Transposition = 0.5,
        LaneLoad = 0.9,
        /// A vector that LLVM takes from, or puts among, others of its stride.
        Interleave = 1.5;
    Issue:
        Instruction = 0.22;
    Divider:
        Quotient = 4.0,
        VectorQuotient = 5.0,
        IntegerQuotient = 6.0;
    Latency:
        /// A nominal cycle of a recurrence.
        Latency = 0.9;
    Cache:
        /// A line that comes from that level.
        L2Line = 1.5,
        /// The same for the first line of a row, which no prefetcher expects.
        L2Row = 2.0,
        L3Line = 3.0,
        L3Row = 8.0;
    Memory:
        MemoryLine = 9.0,
        MemoryRow = 25.0;
    Calls:
        Call = 25.0;
    Loops:
        Iteration = 0.3,
        Branch = 0.7,
        /// A branch on data, in the source's loops and in Kiln's. LLVM makes more of the former into selections.
        Choice = 1.0,
        NewChoice = 5.0,
        /// One of the many, at each start of a loop whose statements have conditions of their own.
        Bound = 1.0,
        /// An access to another page, in a loop that has more than the TLB holds.
        Jump = 1.0,
        /// What an operation loses where Kiln writes a loop and leaves its vectors to LLVM.
        Rewritten = 0.05,
        /// A row, beyond those that one loop follows with ease.
        Stream = 0.5,
        LoopStart = 4.0,
        VectorLoopStart = 6.0,
        AliasCheck = 1.0,
        /// Entering a microkernel that has copies or lanes.
        BlockStart = 15.0;
    Edges:
        MaskedLoad = 1.0,
        MaskedStore = 10.0,
        MaskedLane = 4.0,
        /// The same for a narrow cell in a loop that accumulates. Full blocks count it too, but do not pay.
        NarrowLane = 2.0,
        /// One copy of a statement in a partial block.
        EdgeUnit = 3.0,
        EdgeLane = 1.5,
        EdgeOperation = 0.4;
    Packing:
        PackedVector = 2.0,
        PackedCell = 1.5;
    Threads:
        Fork = 5000.0,
        /// Setting up a dynamic schedule, and each of its tasks.
        Dispatch = 9000.0,
        Task = 700.0,
        /// A line that another core's cache has.
        Migration = 5.0;
    Setup:
        /// The tests in front of new loops.
        Test = 60.0,
        Allocation = 200.0,
        /// Of a large buffer.
        Page = 100.0;
    Share:
        /// The share by which threads slow each other.
        Contention = 0.1,
        /// The share of the time for memory that more threads do not shorten.
        Bandwidth = 0.3;
}

/// A number for each resource: its price, or how much of it is needed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Table([f64; Resource::ALL.len()]);

impl Table {
    pub const ZERO: Table = Table([0.0; Resource::ALL.len()]);
    pub const FITTED: Table = {
        let (mut table, mut at) = (Table::ZERO, 0);
        while at < table.0.len() {
            let (resource, price) = crate::fitted::PRICES[at];
            table.0[resource as usize] = price;
            at += 1;
        }
        table
    };

    pub(crate) fn add(&mut self, other: &Table, times: f64) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other * times);
    }
}

impl Index<Resource> for Table {
    type Output = f64;

    fn index(&self, resource: Resource) -> &f64 {
        &self.0[resource as usize]
    }
}

impl IndexMut<Resource> for Table {
    fn index_mut(&mut self, resource: Resource) -> &mut f64 {
        &mut self.0[resource as usize]
    }
}
