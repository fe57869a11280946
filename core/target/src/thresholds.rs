//! How much work there must be for a change to pay, from the largest part to the smallest.

/// With fewer stores than this, no schedule makes up for the test in front of a region in C.
pub const LEAST_STORES: i64 = 1 << 13;
/// The count of stores stops here. A region of constant sizes that has fewer is not scheduled.
pub const MANY_STORES: i64 = 1 << 14;
/// Below this many operations at a time, tests, set-up and the edges of tiles cost more than the new loops gain.
pub const REGION_OPERATIONS: i64 = 1 << 17;
/// Fewer instances than this are done before threads have started.
pub const THREADED_INSTANCES: f64 = 30_000.0;
/// The instances in a tile that make it worth handing to a thread.
pub const TASK_INSTANCES: f64 = 8192.0;
/// The operations that outweigh waking a thread: some microseconds.
pub const TASK_OPERATIONS: i64 = 1 << 15;
/// With fewer in all, a parallel loop loses more to the fork and to cold caches than it gains.
pub const FORK_OPERATIONS: i64 = 3 << 15;
/// The operations that hide the cost of fetching a task from the OpenMP runtime, which can be two microseconds.
pub const LONG_TASK_OPERATIONS: i64 = 1 << 20;
/// A parallel loop with fewer operations is over before a dynamic schedule has repaid its four microseconds.
pub const DEALT_OPERATIONS: i64 = 1 << 20;
/// A loop must fill this fraction of its lanes; the second if they cross rows, which is slow under a mask.
pub const SHARE_OF_LANES: [i64; 2] = [4, 2];
/// The terms of a total that are tried at a time. A power of two.
pub const TOTAL_LANES: i64 = 256;
