//! The one description of what code is made for: the processor's features, caches and costs, and its threads.

pub mod costs;
mod machine;
mod processor;
pub mod thresholds;

pub use machine::Machine;
pub use processor::Processor;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub processor: Processor,
    pub machine: Machine,
    /// The user's changes to the machine, which hold for any processor.
    figures: String,
}

impl Target {
    pub fn new(processor: Processor) -> Target {
        Target { machine: processor.machine(), processor, figures: String::new() }
    }

    /// With other figures for the cost model, as [`Machine::with`] reads them.
    pub fn with_machine(self, changes: &str) -> Result<Target, String> {
        Ok(Target { machine: self.machine.with(changes)?, figures: changes.to_owned(), ..self })
    }

    /// Another processor, with the same figures from the user.
    pub fn changed_to(&self, processor: Processor) -> Target {
        Target::new(processor).with_machine(&self.figures).expect("they have been accepted before")
    }
}
