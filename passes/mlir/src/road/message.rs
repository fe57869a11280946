//! What the user is told.

use itertools::Itertools;

use super::{Author, Options, Plan, Region, Verdict};
use crate::ir::{Context, Diagnostic, Location, Severity};

pub enum Message {
    InModule(Diagnostic),
    InScriptFile(kiln_clay::Diagnostic),
}

impl Message {
    pub(super) fn error(location: Location, text: impl Into<String>) -> Message {
        Message::InModule(Diagnostic::new(Severity::Error, location, text))
    }

    pub(super) fn warning(location: Location, text: impl Into<String>) -> Message {
        Message::InModule(Diagnostic::new(Severity::Warning, location, text))
    }

    pub(super) fn remark(location: Location, text: impl Into<String>) -> Message {
        Message::InModule(Diagnostic::new(Severity::Remark, location, text))
    }

    /// An attribute has no lines to point at, so its directives go by number.
    pub(super) fn about(region: &Region, diagnostic: kiln_clay::Diagnostic) -> Message {
        if region.author == Author::File && diagnostic.span.line > 0 {
            return Message::InScriptFile(diagnostic);
        }
        let place = diagnostic.directive.map(|index| format!("in directive {} of the script: ", index + 1));
        let text = format!("{}{diagnostic}", place.unwrap_or_default());
        Message::InModule(Diagnostic::new(severity(&diagnostic), region.location, text))
    }

    pub fn is_error(&self) -> bool {
        match self {
            Message::InModule(diagnostic) => diagnostic.severity == Severity::Error,
            Message::InScriptFile(diagnostic) => !diagnostic.is_warning,
        }
    }

    /// Reports through MLIR, whose tools quote the line of the script.
    pub(crate) fn emit(&self, context: Context, options: &Options) {
        match self {
            Message::InModule(diagnostic) => diagnostic.emit(),
            Message::InScriptFile(diagnostic) => {
                let name = options.file.as_ref().map_or("", |file| &file.name);
                let location = Location::in_file(context, name, diagnostic.span.line, diagnostic.span.column);
                Diagnostic::new(severity(diagnostic), location, diagnostic.to_string()).emit();
            }
        }
    }
}

fn severity(diagnostic: &kiln_clay::Diagnostic) -> Severity {
    if diagnostic.is_warning { Severity::Warning } else { Severity::Error }
}

impl Region {
    /// What a budget has cost the new loops.
    pub(crate) fn caveat(&self) -> Option<String> {
        let loose = "loose bounds: some iterations are idle, since tight bounds need more than their budget";
        self.shortfall
            .as_ref()
            .map(|why| format!("plainer script: {why}"))
            .or(self.is_loose.then(|| loose.into()))
    }
}

impl Plan {
    /// A remark for each loop that stays as it was without the user's asking, or gets less than it might.
    pub fn omissions(&self) -> Vec<Message> {
        let chosen = self.regions.iter().filter_map(|region| match &region.verdict {
            Verdict::LeaveAlone(why) if region.author == Author::Scheduler => Some((region.location, why)),
            _ => None,
        });
        let refused = self.refusals.iter().map(|refusal| (refusal.location, &refusal.reason));
        let remark = |(location, why)| Message::remark(location, format!("loop left alone: {why}"));
        refused.chain(chosen).map(remark).chain(self.caveats()).collect()
    }

    pub(crate) fn caveats(&self) -> Vec<Message> {
        self.regions.iter().filter_map(|it| Some(Message::remark(it.location, it.caveat()?))).collect()
    }

    /// A remark for each region that is transformed, which starts with `verb`.
    pub(crate) fn successes(&self, verb: &str) -> Vec<Message> {
        let remark = |region: &Region| {
            let names = region.script.directives.iter().map(|directive| &directive.name).unique();
            Message::remark(region.location, format!("{verb} {}", names.format(", ")))
        };
        self.regions
            .iter()
            .filter(|region| matches!(region.verdict, Verdict::Transform(_)))
            .map(remark)
            .collect()
    }
}
