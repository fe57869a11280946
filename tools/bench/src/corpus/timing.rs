//! Loads builds of one kernel into this process, and has them take turns on the same arrays.

use std::ffi::{c_int, c_void};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::{Itertools, izip};
use libloading::Library;

use super::kernel::Kernel;

/// A shorter call is repeated within its turn.
const TURN: Duration = Duration::from_micros(400);
/// Past this much time, a build gets just its first two turns.
const PATIENCE: Duration = Duration::from_millis(12);
/// Arrays are filled with copies of so many random bytes, a multiple of each cell.
const PATTERN_BYTES: usize = 8 * 4099;

pub struct Build(Library);

/// The arrays of a call.
pub struct Call<'a> {
    kernel: &'a Kernel,
    sizes: &'a [i64],
    arrays: Vec<Array>,
}

/// It starts where `malloc` might put it.
struct Array {
    memory: Vec<u8>,
    start: usize,
    pattern: Vec<u8>,
}

/// The OpenMP runtime. It stays loaded, since its threads outlive each build.
pub struct Threads(&'static Library);

impl Threads {
    pub fn load(library: &Path) -> Result<Threads> {
        // SAFETY: it is LLVM's libomp.
        Ok(Threads(Box::leak(Box::new(unsafe { Library::new(library)? }))))
    }

    fn set(&self, count: usize) -> Result<()> {
        // SAFETY: that is the function's type.
        unsafe { self.0.get::<extern "C" fn(c_int)>(b"omp_set_num_threads")?(count as c_int) };
        Ok(())
    }
}

impl Build {
    pub fn load(path: &Path) -> Result<Build> {
        // SAFETY: it is made from a kernel's source, which has no constructors.
        Ok(Build(unsafe { Library::new(path)? }))
    }
}

impl<'a> Call<'a> {
    pub fn new(kernel: &'a Kernel, sizes: &'a [i64], build: &Build) -> Result<Call<'a>> {
        let (mut cells, mut random) =
            (vec![0_i64; kernel.template.arrays.len()], fastrand::Rng::with_seed(kernel.seed));
        // SAFETY: that is the function's type, and it writes one number for each array.
        unsafe {
            build.0.get::<extern "C" fn(*const i64, *mut i64)>(b"describe")?(
                sizes.as_ptr(),
                cells.as_mut_ptr(),
            )
        };
        let array = |(array, cells): (_, i64)| {
            let cell = |random: &mut fastrand::Rng| match kernel.element(array) {
                "double" => (0.5 + random.f64()).to_ne_bytes().to_vec(),
                "float" => (0.5 + random.f32()).to_ne_bytes().to_vec(),
                "int" => random.i32(0..4).to_ne_bytes().to_vec(),
                "int16_t" => random.i16(0..16).to_ne_bytes().to_vec(),
                _ => vec![random.u8(..)],
            };
            let (bytes, offset) = (cells as usize * cell(&mut random).len(), 16 * random.usize(..256));
            let mut memory = vec![0; bytes + 8192];
            let start = memory.as_ptr().align_offset(4096) + offset;
            memory.truncate(start + bytes);
            let pattern = std::iter::repeat_with(|| cell(&mut random))
                .flatten()
                .take(PATTERN_BYTES.min(bytes))
                .collect();
            let mut array = Array { memory, start, pattern };
            array.fill();
            array
        };
        Ok(Call { kernel, sizes, arrays: izip!(&kernel.template.arrays, cells).map(array).collect() })
    }

    /// For each build on its number of threads: the seconds of its fastest turn, and a digest of its results.
    pub fn race(
        &mut self,
        entries: &[(&Build, usize)],
        rounds: u32,
        threads: &Threads,
    ) -> Result<Vec<(f64, u64)>> {
        let (mut results, mut spent) =
            (vec![(f64::INFINITY, 0); entries.len()], vec![Duration::ZERO; entries.len()]);
        let pointers = self
            .arrays
            .iter_mut()
            .map(|it| it.memory[it.start..].as_mut_ptr().cast::<c_void>())
            .collect_vec();
        for round in 0..=rounds {
            for (&(build, count), (best, digest), spent) in izip!(entries, &mut results, &mut spent) {
                if round > 1 && *spent > PATIENCE * rounds {
                    continue;
                }
                threads.set(count)?;
                self.written().for_each(Array::fill);
                // SAFETY: that is the function's type, and the arrays have the lengths that `describe` gave.
                let run = unsafe { build.0.get::<extern "C" fn(*const i64, *const *mut c_void)>(b"run")? };
                let (calls, start) = ((TURN.as_secs_f64() / *best).max(1.0) as u32, Instant::now());
                (0..calls).for_each(|_| run(self.sizes.as_ptr(), pointers.as_ptr()));
                let time = start.elapsed();
                (*best, *spent) = (best.min(time.as_secs_f64() / f64::from(calls)), *spent + time);
                if round == 0 {
                    let mut hasher = DefaultHasher::new();
                    self.written().for_each(|it| it.memory[it.start..].hash(&mut hasher));
                    *digest = hasher.finish();
                }
            }
        }
        Ok(results)
    }

    fn written(&mut self) -> impl Iterator<Item = &mut Array> {
        izip!(&mut self.arrays, &self.kernel.template.arrays).filter(|it| it.1.is_written).map(|it| it.0)
    }
}

impl Array {
    fn fill(&mut self) {
        self.memory[self.start..]
            .chunks_mut(PATTERN_BYTES)
            .for_each(|it| it.copy_from_slice(&self.pattern[..it.len()]));
    }
}
