//! Takes the directives one by one, and keeps what each of them leaves.

use std::sync::Arc;

use kiln_scop::{Dependences, Schedule, Scop, with_budget};

use super::call::{Call, Result, Variables};
use super::{Options, State, Storage};
use crate::data::{self, Blocks, Reshaped, StandIn};
use crate::{Diagnostic, Directive, Script, Span, Step, Value, limits, regions, spell};

pub(crate) struct Interpreter<'a> {
    pub options: Options<'a>,
    /// The region as it was given.
    pub given: &'a Scop,
    pub scop: Arc<Scop>,
    /// Without the statements that `block` has attached to others.
    pub schedule: Schedule,
    pub variables: Arc<Variables>,
    /// The directives that have run, with `auto` spelled out.
    pub script: Script,
    pub states: Vec<State>,
    /// For each directive that has run, the index of the one that was written.
    pub origins: Vec<usize>,
    pub warnings: Vec<Diagnostic>,
    pub printed: Vec<String>,
    /// Those of `scop`, once they have been asked for.
    pub dependences: Option<Arc<Dependences>>,
    pub blocks: Blocks,
    pub stand_ins: Vec<StandIn>,
    pub reshaped: Vec<Reshaped>,
    /// The directives before this index are known to be legal.
    pub settled: usize,
    /// The index of the directive at hand.
    current: usize,
    follows_thesis: bool,
    work: usize,
    analyses: usize,
}

impl<'a> Interpreter<'a> {
    pub fn run(scop: &'a Scop, script: &Script, options: Options<'a>) -> Result<Interpreter<'a>> {
        if let Some(error) = script.verify().into_iter().next() {
            return Err(error);
        }
        let mut interpreter = Interpreter {
            options,
            given: scop,
            scop: Arc::new(scop.clone()),
            schedule: scop.original.clone(),
            variables: Arc::default(),
            script: Script { header: script.header.clone(), ..regions::blank_script(scop) },
            states: Vec::new(),
            origins: Vec::new(),
            warnings: Vec::new(),
            printed: Vec::new(),
            dependences: options.dependences.cloned().map(Arc::new),
            blocks: Blocks::default(),
            stand_ins: Vec::new(),
            reshaped: Vec::new(),
            settled: 0,
            analyses: 0,
            current: 0,
            follows_thesis: follows_thesis(script),
            work: 0,
        };
        for (index, directive) in script.directives.iter().take_while(|it| it.name != "break").enumerate() {
            interpreter.current = index;
            interpreter.execute(directive).map_err(|error| error.in_directive(index))?;
        }
        Ok(interpreter)
    }

    fn execute(&mut self, directive: &Directive) -> Result {
        let (scop, schedule, variables) = (self.scop.clone(), self.schedule.clone(), self.variables.clone());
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
            "let" => result = Some(call.evaluated()?),
            "print" => self.printed.push(call.evaluated()?.to_string()),
            "get_beta_loop" => result = Some(call.nth_loop()?),
            "get_beta_stmt" => result = Some(call.nth_piece()?),
            "get_beta_loop_by_name" => result = Some(call.loop_by_name()?),
            "get_array_id" => result = Some(call.array_number()?),
            name if data::DIRECTIVES.contains(&name) => result = self.change_region(&call)?,
            _ => {
                self.schedule = call.apply(&call.steps()?)?;
                self.warn_of_other_readings(&call);
            }
        }
        drop(variables);
        Arc::make_mut(&mut self.variables).extend(directive.variable.clone().zip(result));
        self.record(written)
    }

    fn auto(&mut self, call: &Call) -> Result {
        let at = call.target()?.at;
        let auto = self.options.auto.ok_or_else(|| call.error("`auto` is not available here"))?;
        if !self.blocks.is_empty() {
            return Err(call
                .error("`auto` cannot follow `block`")
                .with_help("use `fuse` in the place of `block`"));
        }
        let dependences = self.dependences().map_err(|why| call.error(why))?;
        let steps = auto.complete(&self.scop, &dependences, &self.schedule, &at);
        let steps = steps.map_err(|why| call.error(format!("`auto` cannot optimize this: {why}")))?;
        if steps.is_empty() {
            self.warn(call.directive.span, "`auto` found nothing to improve here");
        }
        steps.into_iter().try_for_each(|(step, reason)| {
            self.spell_out(&step, Some(reason).filter(|reason| !reason.is_empty()), call.directive.span)
        })
    }

    fn spell_out(&mut self, step: &Step, reason: Option<String>, span: Span) -> Result {
        let spelled = spell::spell(&self.scop, &self.schedule, &self.variables, step);
        let (mut directive, after) = spelled.map_err(|error| Diagnostic::error(span, error.to_string()))?;
        (directive.reason, directive.span, self.schedule) = (reason, span, after);
        self.record(directive)
    }

    fn record(&mut self, directive: Directive) -> Result {
        let exprs = self.schedule.pieces.iter().flat_map(|piece| {
            piece.dimensions.iter().map(|it| &it.expr).chain(piece.conditions.iter().map(|it| &it.expr))
        });
        let size = self.schedule.pieces.len() + exprs.map(|expr| 1 + expr.size()).sum::<usize>();
        self.work += size * self.blocks.largest();
        if self.work > limits::WORK || self.states.len() >= limits::DIRECTIVES {
            let message = "the script is too long for a schedule of this size, beyond the limit on work";
            return Err(Diagnostic::error(directive.span, message));
        }
        self.script.directives.push(directive);
        self.states.push(State { scop: self.scop.clone(), schedule: self.blocks.expand(&self.schedule) });
        self.origins.push(self.current);
        Ok(())
    }

    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.warnings.push(Diagnostic::warning(span, message).in_directive(self.current));
    }

    fn warn_of_other_readings(&mut self, call: &Call) {
        let message = match call.name() {
            "skew" if !call.has("depth") && !matches!(call.value("loop"), Value::Name(_)) => {
                "this is read as the thesis's skew(loop, other_depth, factor); Clay's own three-argument skew, \
                 dropped in 2015, meant something else"
            }
            "pack" if !self.is_managed() => "OpenScop cannot hold a packed copy, so this has no effect",
            "unroll_noepilog" => "the iterations of the last, partial block still run, as with `unroll`",
            _ => return,
        };
        self.warn(call.directive.span, message);
    }

    pub fn is_managed(&self) -> bool {
        self.options.storage == Storage::Managed
    }

    pub fn dependences(&mut self) -> kiln_scop::Result<Arc<Dependences>> {
        let is_copied = |array| self.stand_ins.iter().any(|it| it.array == array || it.original == array);
        let is_managed = self.is_managed();
        let find = |scop| Dependences::moving(scop, |array| is_managed && !is_copied(array));
        let found = match self.dependences.take() {
            Some(known) => known,
            None => Arc::new(with_budget(limits::OPERATIONS, || find(&self.scop))?),
        };
        Ok(self.dependences.insert(found).clone())
    }
}

/// `distribute` is Clay's `split`, unless the script holds something that only the thesis would accept.
fn follows_thesis(script: &Script) -> bool {
    script.directives.iter().any(|directive| match (directive.name.as_str(), &directive.arguments[..]) {
        ("distribute", [Value::Array(at), Value::Integer(count)]) => *count >= at.len() as i64,
        (name, _) => name == "fuse_next",
    })
}
