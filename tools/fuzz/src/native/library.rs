//! A batch of compiled programs, and how one of them is called.

use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::calls::Call;
use super::memory::Memory;
use super::process::{self, Effects};
use crate::case::{Build, Language};
use crate::program::Listing;

/// Every argument is an integer or a pointer, and a function ignores those that it does not have.
#[rustfmt::skip]
type Entry = unsafe extern "C" fn(
    i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64,
);

/// It stays loaded, as OpenMP's threads outlive the calls.
#[derive(Clone, Copy)]
pub struct Library(&'static libloading::Library);

impl Library {
    pub fn load(path: &Path) -> Result<Library> {
        // SAFETY: it is a batch or an OpenMP runtime, which may start in any process.
        Ok(Library(Box::leak(Box::new(unsafe { libloading::Library::new(path) }?))))
    }

    /// Where the library, or one that it needs, has the symbol.
    pub fn address(self, symbol: &str) -> Result<*mut u8> {
        // SAFETY: every symbol has an address.
        Ok(*unsafe { self.0.get::<*mut u8>(symbol.as_bytes()) }?)
    }

    pub fn set_threads(self, threads: i32) -> Result<()> {
        // SAFETY: the function is OpenMP's.
        unsafe { self.0.get::<unsafe extern "C" fn(i32)>(b"omp_set_num_threads")?(threads) };
        Ok(())
    }

    /// How often C has run its original loops.
    pub fn fallbacks(self) -> Option<i64> {
        // SAFETY: the counter is the batch's own.
        self.address("fallbacks").ok().map(|counter| unsafe { counter.cast::<i64>().read_volatile() })
    }

    pub fn call(self, listing: &Listing, build: Build, call: &Call, memory: &mut Memory) -> Result<Effects> {
        let is_mlir = build.language == Language::Mlir;
        let mut starts = (0..listing.arrays.len()).map(|array| memory.start(array)).collect_vec();
        let mut globals = Vec::new();
        for (array, start) in listing.arrays.iter().zip(&mut starts) {
            if let Some(symbol) = &array.global {
                let global = self.address(symbol)?;
                globals.push((std::mem::replace(start, global), global, array.bytes()));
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
        ensure!(words.len() <= 19, "the program has too many arrays");
        words.resize(19, 0);
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s] = words[..] else {
            unreachable!("it was resized")
        };
        let symbol = format!("{}{}", if is_mlir { "_mlir_ciface_" } else { "" }, listing.name);
        // SAFETY: a right program stays within its arrays, and a wrong one ends only the process that judges it.
        unsafe {
            let entry = *self.0.get::<Entry>(symbol.as_bytes())?;
            globals.iter().for_each(|&(own, global, bytes)| global.copy_from(own, bytes));
            let run = || entry(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s);
            let effects = process::observe(call.errno, build.is_large, run);
            globals.iter().for_each(|&(own, global, bytes)| own.copy_from(global, bytes));
            effects
        }
    }
}
