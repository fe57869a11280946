//! Threads for work on the model. The IR stays with the thread that was given it.

use std::collections::HashMap;
use std::hash::Hash;
use std::num::NonZero;

use itertools::Itertools;
use rayon::prelude::*;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

/// isl recurses over dimensions and pieces. Only what is used is ever mapped.
const STACK_BYTES: usize = 64 << 20;

/// How many regions may be worked on at once. Results do not depend on it.
#[derive(Clone, Copy, Debug)]
pub struct Workers(pub usize);

impl Default for Workers {
    fn default() -> Workers {
        Workers(1)
    }
}

impl Workers {
    pub fn one_per_core() -> Workers {
        Workers(std::thread::available_parallelism().map_or(1, NonZero::get))
    }

    /// Does each job once. Templates and inlined helpers repeat their nests, so many may be equal.
    pub(crate) fn finish<Job: Clone + Eq + Hash + Send + Sync, Product: Send>(
        self,
        jobs: impl IntoIterator<Item = Job>,
        work: impl Fn(&Job) -> Product + Sync,
    ) -> HashMap<Job, Product> {
        let jobs = jobs.into_iter().unique().collect_vec();
        let finish = |job: &Job| (job.clone(), work(job));
        let together =
            |pool: &ThreadPool| pool.install(|| jobs.par_iter().with_max_len(1).map(finish).collect());
        let threads = self.0.min(jobs.len());
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
        // A limit on processes may refuse the threads, and should not break a build.
        let done = (threads > 1).then(|| pool.build_scoped(ThreadBuilder::run, together).ok()).flatten();
        done.unwrap_or_else(|| jobs.iter().map(finish).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn equal_jobs_are_done_once_on_any_number_of_threads() {
        for threads in [1, 2, 7] {
            let calls = AtomicUsize::new(0);
            let square = |job: &i32| {
                calls.fetch_add(1, Ordering::Relaxed);
                job * job
            };
            let done = Workers(threads).finish([3, 1, 3, 2, 1], square);
            assert_eq!((done, calls.into_inner()), (HashMap::from([(1, 1), (2, 4), (3, 9)]), 3));
        }
    }
}
