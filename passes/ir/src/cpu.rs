//! What LLVM knows of a processor.

use crate::sys::*;
use crate::text::{pieces, string_ref};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cpu {
    pub triple: String,
    /// Empty if the choice is left to whoever compiles the module.
    pub name: String,
    /// Sorted, each as `+name` or `-name`.
    pub features: Vec<String>,
}

impl Cpu {
    /// The processor that runs this program.
    pub fn host() -> Cpu {
        Cpu::describe("", "").expect("LLVM has a name for any host")
    }

    /// A processor of the triple's architecture, by LLVM's name for it.
    pub fn named(triple: &str, name: &str) -> Option<Cpu> {
        Cpu::describe(triple, name).filter(|_| !name.is_empty())
    }

    pub fn same_architecture(own: &str, triple: &str) -> bool {
        unsafe { kilnSameArchitecture(string_ref(own), string_ref(triple)) }
    }

    fn describe(triple: &str, name: &str) -> Option<Cpu> {
        let (mut words, known) = pieces(|callback, data| unsafe {
            kilnDescribeCpu(string_ref(triple), string_ref(name), callback, data)
        });
        let (triple, name) = known.then(|| (words.remove(0), words.remove(0)))?;
        words.sort();
        Some(Cpu { triple, name, features: words })
    }
}
