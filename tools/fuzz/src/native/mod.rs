//! Calls compiled programs, with and without Kiln, and compares their bits.

mod calls;
mod memory;

use std::path::Path;

use anyhow::Result;
use calls::Call;
use fastrand::Rng;
use itertools::Itertools;
use libloading::Library;
use memory::Memory;

use crate::case::{Fault, Language, Outcome};
use crate::program::Listing;

const THREADS: [i32; 3] = [1, 2, 7];

/// Every argument is an integer or a pointer, and a function ignores those that it does not have.
#[rustfmt::skip]
type Entry = unsafe extern "C" fn(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64);

/// The same programs as two shared libraries.
pub struct Pair {
    plain: &'static Library,
    optimized: &'static Library,
    language: Language,
}

impl Pair {
    /// The process must have one thread so far.
    pub fn load(plain: &Path, optimized: &Path, language: Language) -> Result<Pair> {
        // SAFETY: nothing else reads the environment, and the libraries stay, as OpenMP's threads outlive the calls.
        unsafe {
            // With more threads than idle cores, one that spins at a barrier holds up the one it waits for.
            std::env::set_var("OMP_WAIT_POLICY", "passive");
            let load = |path| anyhow::Ok(&*Box::leak(Box::new(Library::new(path)?)));
            Ok(Pair { plain: load(plain)?, optimized: load(optimized)?, language })
        }
    }

    pub fn compare(&self, listing: &Listing, seed: u64, outcome: &mut Outcome) -> Result<()> {
        let mut random = Rng::with_seed(seed);
        let initial = Memory::random(&listing.arrays, &mut random);
        for call in calls::draw(&listing.arrays, &mut random) {
            let expected = self.call(self.plain, listing, &call, initial.clone())?;
            for threads in THREADS {
                // SAFETY: the function is OpenMP's, and the counter is the batch's own.
                let fallbacks = unsafe {
                    self.optimized.get::<unsafe extern "C" fn(i32)>(b"omp_set_num_threads")?(threads);
                    self.optimized
                        .get::<*const i64>(b"fallbacks")
                        .ok()
                        .map(|counter| move || counter.read_volatile())
                };
                let before = fallbacks.as_ref().map(|count| count());
                let found = self.call(self.optimized, listing, &call, initial.clone())?;
                if let Some(difference) = found.difference_from(&expected, &listing.arrays) {
                    let details = format!("on {threads} threads, {difference}\n{call:?}");
                    outcome.fault = Some(Fault::new("the results differ", details));
                    return Ok(());
                }
                if call.sizes.iter().all(|&size| size > 1)
                    && fallbacks.is_some_and(|count| Some(count()) == before)
                {
                    outcome.note("had a native call without a fallback");
                }
            }
        }
        outcome.note("kept their bits natively on 1, 2 and 7 threads");
        Ok(())
    }

    /// Returns the memory as the call leaves it.
    fn call(&self, library: &Library, listing: &Listing, call: &Call, mut memory: Memory) -> Result<Memory> {
        let is_mlir = self.language == Language::Mlir;
        let mut starts = (0..listing.arrays.len()).map(|array| memory.start(array)).collect_vec();
        let mut globals = Vec::new();
        for (array, start) in listing.arrays.iter().zip(&mut starts) {
            if let Some(symbol) = &array.global {
                // SAFETY: the program defines the symbol as an array of this shape.
                let global = *unsafe { library.get::<*mut u8>(symbol.as_bytes()) }?;
                let bytes = array.shape.iter().product::<i64>() as usize * array.element.bytes();
                globals.push((std::mem::replace(start, global), global, bytes));
            }
        }
        if let Some((host, guest, cells)) = call.overlap {
            starts[guest] = starts[host].wrapping_add(cells as usize * listing.arrays[host].element.bytes());
        }
        let mut words = [&call.sizes[..], &call.bases[..if is_mlir { 1 } else { 3 }]].concat();
        let mut descriptors = Vec::new();
        for (array, start) in listing.arrays.iter().zip(starts).filter(|it| it.0.global.is_none()) {
            let (strides, start) = (call.strides(array, is_mlir), start as i64);
            if is_mlir {
                let descriptor = [&[start, start, 0], &array.shape[..], &strides].concat();
                words.push(descriptor.as_ptr() as i64);
                descriptors.push(descriptor);
            } else {
                words.extend([strides.first().copied().unwrap_or(0), start]);
            }
        }
        words.resize(17, 0);
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q] = words[..] else {
            unreachable!("it was resized")
        };
        let symbol = format!("{}{}", if is_mlir { "_mlir_ciface_" } else { "" }, listing.name);
        // SAFETY: a right program stays within its arrays, and a wrong one ends only the process that judges it.
        unsafe {
            globals.iter().for_each(|&(own, global, bytes)| global.copy_from(own, bytes));
            library.get::<Entry>(symbol.as_bytes())?(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q);
            globals.iter().for_each(|&(own, global, bytes)| own.copy_from(global, bytes));
        }
        Ok(memory)
    }
}
