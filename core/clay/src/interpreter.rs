//! Takes the directives one by one, and keeps what each of them leaves.

use std::sync::Arc;

use kiln_scop::Scop;

use crate::call::{Call, Result, Variables};
use crate::data::{self, Draft};
use crate::{Diagnostic, Directive, Options, Script, Span, State, Step, Value, When, limits, regions, spell};

pub(crate) struct Interpreter<'a> {
    /// The region as it was given.
    pub given: &'a Scop,
    pub draft: Draft<'a>,
    variables: Arc<Variables>,
    /// The directives that have run, with `auto` spelled out.
    pub script: Script,
    /// For each directive that has run, the index of the one that was written.
    pub origins: Vec<usize>,
    pub printed: Vec<String>,
    pub when: Option<When>,
    follows_thesis: bool,
    work: usize,
    analyses: usize,
}

impl<'a> Interpreter<'a> {
    /// Runs one `version` of the script.
    pub fn run(
        scop: &'a Scop,
        script: &Script,
        version: &[Directive],
        options: Options<'a>,
    ) -> Result<Interpreter<'a>> {
        let mut interpreter = Interpreter {
            given: scop,
            draft: Draft::new(scop, options),
            variables: Arc::default(),
            script: Script { header: script.header.clone(), ..regions::blank_script(scop) },
            origins: Vec::new(),
            printed: Vec::new(),
            when: None,
            analyses: 0,
            follows_thesis: follows_thesis(script),
            work: 0,
        };
        for (index, directive) in version.iter().enumerate() {
            interpreter.draft.current = index;
            interpreter.execute(directive).map_err(|error| error.in_directive(index))?;
        }
        Ok(interpreter)
    }

    fn execute(&mut self, directive: &Directive) -> Result {
        let (scop, schedule, variables) =
            (self.draft.scop.clone(), self.draft.schedule.clone(), self.variables.clone());
        let call = Call::new(&scop, &schedule, &variables, directive)?;
        let mut written = directive.clone();
        written.name = call.name().to_owned();
        let mut result = None;
        self.analyses += usize::from(call.name() == "auto" || data::DIRECTIVES.contains(&call.name()));
        if self.analyses > limits::ANALYSES {
            let limit = limits::ANALYSES;
            return Err(
                call.error(format!("the script goes beyond the limit of {limit} `auto` and data directives"))
            );
        }
        match call.name() {
            "auto" => return self.auto(&call),
            "split" if directive.name == "distribute" && self.follows_thesis => {
                return self.spell_out(&call.distribute()?, directive.reason.clone(), directive.span);
            }
            "spelling" => match call.text("name")? {
                name @ ("thesis" | "clay") => self.follows_thesis = name == "thesis",
                _ => return Err(call.error_in("name", "the spelling is either \"clay\" or \"thesis\"")),
            },
            "when" | "otherwise" if !self.draft.is_managed() => {
                return Err(call.error("OpenScop holds one schedule, and so no versions"));
            }
            "when" | "otherwise" => self.when = Some(When::read(&call)?),
            "let" => result = Some(call.evaluated()?),
            "print" => self.printed.push(call.evaluated()?.to_string()),
            "get_beta_loop" => result = Some(call.nth_loop()?),
            "get_beta_stmt" => result = Some(call.nth_piece()?),
            "get_beta_loop_by_name" => result = Some(call.loop_by_name()?),
            "get_array_id" => result = Some(call.array_number()?),
            name if data::DIRECTIVES.contains(&name) => result = self.draft.change_region(&call)?,
            _ => {
                self.draft.schedule = call.apply(&call.steps()?)?;
                self.warn_of_other_readings(&call);
            }
        }
        drop(variables);
        Arc::make_mut(&mut self.variables).extend(directive.variable.clone().zip(result));
        self.record(written)
    }

    fn auto(&mut self, call: &Call) -> Result {
        let at = call.target()?.at;
        let auto = self.draft.options.auto.ok_or_else(|| call.error("`auto` is not available here"))?;
        if !self.draft.blocks.is_empty() {
            return Err(call
                .error("`auto` cannot follow `block`")
                .with_help("use `fuse` in the place of `block`"));
        }
        let dependences = self.draft.dependences().map_err(|why| call.error(why))?;
        let steps = auto.complete(&self.draft.scop, &dependences, &self.draft.schedule, &at);
        let steps = steps.map_err(|why| call.error(format!("`auto` cannot optimize this: {why}")))?;
        if steps.is_empty() {
            self.draft.warn(call.directive.span, "`auto` found nothing to improve here");
        }
        steps.into_iter().try_for_each(|(step, reason)| {
            self.spell_out(&step, Some(reason).filter(|reason| !reason.is_empty()), call.directive.span)
        })
    }

    fn spell_out(&mut self, step: &Step, reason: Option<String>, span: Span) -> Result {
        let spelled = spell::spell(&self.draft.scop, &self.draft.schedule, &self.variables, step);
        let (mut directive, after) = spelled.map_err(|error| Diagnostic::error(span, error.to_string()))?;
        (directive.reason, directive.span, self.draft.schedule) = (reason, span, after);
        self.record(directive)
    }

    fn record(&mut self, directive: Directive) -> Result {
        let exprs = self.draft.schedule.pieces.iter().flat_map(|piece| {
            piece.dimensions.iter().map(|it| &it.expr).chain(piece.conditions.iter().map(|it| &it.expr))
        });
        let size = self.draft.schedule.pieces.len() + exprs.map(|expr| 1 + expr.size()).sum::<usize>();
        self.work += size * self.draft.blocks.largest();
        if self.work > limits::WORK || self.draft.states.len() >= limits::DIRECTIVES {
            let message = "the script is too long for a schedule of this size, beyond the limit on work";
            return Err(Diagnostic::error(directive.span, message));
        }
        self.script.directives.push(directive);
        self.draft.states.push(State {
            scop: self.draft.scop.clone(),
            schedule: self.draft.blocks.expand(&self.draft.schedule),
        });
        self.origins.push(self.draft.current);
        Ok(())
    }

    fn warn_of_other_readings(&mut self, call: &Call) {
        let message = match call.name() {
            "skew" if !call.has("depth") && !matches!(call.value("loop"), Value::Name(_)) => {
                "this is read as the thesis's skew(loop, other_depth, factor); Clay's own three-argument skew, \
                 dropped in 2015, meant something else"
            }
            "pack" if !self.draft.is_managed() => "OpenScop cannot hold a packed copy, so this has no effect",
            "unroll_noepilog" => "the iterations of the last, partial block still run, as with `unroll`",
            _ => return,
        };
        self.draft.warn(call.directive.span, message);
    }
}

/// `distribute` is Clay's `split`, unless the script holds something that only the thesis would accept.
fn follows_thesis(script: &Script) -> bool {
    script.directives.iter().any(|directive| match (directive.name.as_str(), &directive.arguments[..]) {
        ("distribute", [Value::Array(at), Value::Integer(count)]) => *count >= at.len() as i64,
        (name, _) => name == "fuse_next",
    })
}
