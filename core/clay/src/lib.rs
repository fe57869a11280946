//! The Clay script language: its text, the steps that it stands for, and the check of what they leave.

mod assign;
mod data;
mod diagnostic;
pub mod limits;
mod names;
mod recorder;
mod regions;
mod run;
mod source;
mod spell;
mod step;
mod syntax;
mod verdict;

pub use assign::{Assignment, Place, assign};
pub use diagnostic::{Diagnostic, closest, with_line_feeds};
pub use names::piece_name;
pub use recorder::Recorder;
pub use run::{Auto, Options, Outcome, State, Storage, run};
pub use source::{Source, undefined_functions};
pub use step::{Position, Step, StepError};
pub use syntax::{Directive, Header, Script, Span, Value, edit, parse};
