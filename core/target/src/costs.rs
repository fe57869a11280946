//! What a typical core takes to do things, in cycles unless it says otherwise.

pub const LOADS_PER_CYCLE: f64 = 2.0;
pub const OPERATIONS_PER_CYCLE: f64 = 2.0;
/// The operations that put one lane into a vector, or take it out.
pub const LANE_OPERATIONS: f64 = 1.5;
/// Of an addition or a multiplication.
pub const LATENCY: f64 = 4.0;
/// Of a division or a root.
pub const SLOW_LATENCY: f64 = 14.0;
/// What a division or a root keeps its unit busy for: at least, and for each lane.
pub const SLOW_CYCLES: f64 = 4.0;
pub const SLOW_CYCLES_PER_LANE: f64 = 1.25;
/// A library function, which overlaps with nothing.
pub const CALL: f64 = 60.0;
/// Adding up the lanes of a vector.
pub const REDUCE_LANES: f64 = 6.0;
/// The operations with which a vector of terms is checked, so that a total may take them at once.
pub const TOTAL_OPERATIONS: f64 = 6.0;
/// Entering a loop, and missing the branch that leaves it.
pub const LOOP_START: f64 = 20.0;
/// No unit hides the others' work completely.
pub const OVERLAP_LOSS: f64 = 0.15;
/// A division, root or call where only operations are counted.
pub const SLOW_OPERATION: usize = 16;

/// Most vectors straddle two cache lines.
pub const VECTOR_ACCESS: f64 = 1.5;
/// What it takes to fetch a vector from afar and store it in a copy, in operations.
pub const PACKED_STORE: f64 = 8.0;
/// A vector load waits this long for recent stores that it overlaps only in part.
pub const STORE_STALL: f64 = 14.0;
pub const CYCLES_PER_LINE: f64 = 2.0;
/// Jumping to another row: to load from a cache, to store there, and to reach memory.
pub const CACHED_JUMP: f64 = 1.0;
pub const STORED_JUMP: f64 = 3.0;
pub const MEMORY_JUMP: f64 = 12.0;
/// The rows that the prefetchers can follow at once. A written row counts twice.
pub const STREAMS: f64 = 10.0;
/// More rows than this push each other out of L1, if their length is a power of two.
pub const WAYS: f64 = 12.0;
pub const STREAMED_BYTES_PER_CYCLE: f64 = 6.0;

/// The share that the code of each jammed copy, and of each access to a single lane, adds to a microkernel.
pub const COPY_PRICE: f64 = 0.002;
pub const LANE_PRICE: f64 = 0.002;
/// How much slower the ragged end of a loop runs; triangles are also shorter than their bounds.
pub const RAGGED_PRICE: f64 = 16.0;
/// How much slower a partial block runs than a full one.
pub const EDGE_PRICE: f64 = 1.3;
/// The same where it is the only block, and its lanes go to memory one by one.
pub const LANE_EDGE_PRICE: f64 = 6.0;
/// Microkernels of their own pass temporaries through buffers as large as a tile.
pub const BUFFER_PRICE: f64 = 1.2;
