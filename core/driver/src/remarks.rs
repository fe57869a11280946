//! What the user is told of a plan.

use itertools::Itertools;
use kiln_clay::Diagnostic;

use crate::{Author, Message, Plan, RegionPlan, Severity, Site, Verdict};

impl Message {
    /// The directives of an attribute go by number too, since its text may be in no file.
    pub(crate) fn about(region: &RegionPlan, diagnostic: Diagnostic) -> Message {
        if region.author == Author::File && diagnostic.span.line > 0 {
            return Message::InScriptFile(diagnostic);
        }
        let place = diagnostic.directive.map(|index| format!("in directive {} of the script: ", index + 1));
        let text = format!("{}{diagnostic}", place.unwrap_or_default());
        let own = diagnostic
            .directive
            .filter(|_| region.author == Author::Attribute)
            .and_then(|it| region.directives.get(it));
        own.unwrap_or(&region.site).message(Message::InScriptFile(diagnostic).severity(), text)
    }
}

impl RegionPlan {
    /// What a budget has cost the new loops.
    pub fn caveat(&self) -> Option<String> {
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
            Verdict::LeaveAlone(why) if region.author == Author::Scheduler => Some((&region.site, why)),
            _ => None,
        });
        let refused = self.refusals.iter().map(|refusal| (&refusal.site, &refusal.reason));
        let remark =
            |(site, why): (&Site, _)| site.message(Severity::Remark, format!("loop left alone: {why}"));
        refused.chain(chosen).map(remark).chain(self.caveats()).collect()
    }

    pub fn caveats(&self) -> Vec<Message> {
        self.regions.iter().filter_map(|it| Some(it.site.message(Severity::Remark, it.caveat()?))).collect()
    }

    /// A remark for each region that is transformed, which starts with `verb`.
    pub fn successes(&self, verb: &str) -> Vec<Message> {
        let remark = |region: &RegionPlan| {
            let names = region.script.transformations().unique();
            region.site.message(Severity::Remark, format!("{verb} {}", names.format(", ")))
        };
        self.regions.iter().filter(|it| matches!(it.verdict, Verdict::Transform(_))).map(remark).collect()
    }
}
