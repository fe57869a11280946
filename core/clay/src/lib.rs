//! The Clay script language: its text, the steps that it stands for, and the check of what they leave.

mod assign;
mod call;
mod data;
mod diagnostic;
mod interpreter;
pub mod limits;
mod names;
mod options;
mod recorder;
mod regions;
mod run;
mod source;
mod spell;
mod step;
mod syntax;
mod verdict;
mod when;

pub use assign::{Assignment, Place, assign};
pub use data::{Bordered, State, bordered_loops, with_choices_joined};
pub use diagnostic::{Diagnostic, Span, closest, with_line_feeds};
pub use names::piece_name;
pub use options::{Auto, Options, Storage};
pub use recorder::Recorder;
pub use run::run;
pub use source::{Source, undefined_functions};
pub use step::{Position, Step, StepError};
pub use syntax::{Attribute, Directive, Header, Script, Value, edit, parse};
pub use verdict::Outcome;
pub use when::{Factor, Limit, When};
