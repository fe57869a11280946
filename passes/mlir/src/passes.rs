//! The passes as a pipeline names them.

use std::path::Path;
use std::sync::Once;

use kiln_driver::{Message, Options, ScriptFile, Workers, strategy_named};
use kiln_target::Target;

use crate::ir::prelude::*;
use crate::ir::{Diagnostic, DialectRegistry, OptionValues, Pass, PassOption, Severity};
use crate::lift::{self, Sources};
use crate::{Decided, decide, lower};

const CPU: PassOption =
    PassOption { name: "cpu", initial: "native", description: "The processor to generate code for" };
const OPTIONS: &[PassOption] = &[
    PassOption {
        name: "script",
        initial: "",
        description: "A file of scripts, for the regions that it names",
    },
    PassOption { name: "strategy", initial: "locality", description: "`locality` or `sync-free`" },
    CPU,
    PassOption {
        name: "machine",
        initial: "",
        description: "Figures for the cost model, such as `l2=2M,cores=16`",
    },
    PassOption {
        name: "thresholds",
        initial: "true",
        description: "Whether small sizes take the original loops",
    },
    PassOption {
        name: "instrument",
        initial: "false",
        description: "Whether the program reports to `kiln profile`",
    },
];

static PASSES: [Pass; 4] = [
    Pass {
        name: "kiln-schedule",
        description: "Attach a script to each region of affine loops",
        options: OPTIONS,
        pipeline: "",
        add_dialects: kiln_dialect::register,
        run: |module, option| optimize(module, options(module, option, true), Decided::attach, "scheduled"),
    },
    Pass {
        name: "kiln-apply",
        description: "Check and carry out the scripts of the regions that have one",
        options: OPTIONS,
        pipeline: "",
        add_dialects: kiln_dialect::register,
        run: |module, option| optimize(module, options(module, option, false), Decided::apply, "applied"),
    },
    Pass {
        name: "kiln-optimize",
        description: "Schedule each region of affine loops, and carry out its script",
        options: OPTIONS,
        pipeline: "",
        add_dialects: kiln_dialect::register,
        run: |module, option| optimize(module, options(module, option, true), Decided::apply, "applied"),
    },
    Pass {
        name: "kiln-lower",
        description: "Lower to the LLVM and OpenMP dialects",
        options: &[CPU],
        pipeline: lower::PIPELINE,
        add_dialects: kiln_dialect::register,
        run: |module, option| {
            let target = target(module, &option("cpu").unwrap_or_default());
            report(module, target).is_some_and(|target| lower(module, &target))
        },
    },
];

/// Adds the `clay` dialect to `registry`, and makes the passes known to this process.
pub fn register(registry: &DialectRegistry) {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| PASSES.iter().for_each(|pass| pass.register()));
    kiln_dialect::register(registry);
}

fn options(module: OperationRef, option: &OptionValues, automatic: bool) -> Result<Options, String> {
    let option = |name| option(name).unwrap_or_default();
    let script = Some(option("script")).filter(|path| !path.is_empty());
    Ok(Options {
        file: script.map(|path| ScriptFile::read(Path::new(&path))).transpose()?,
        automatic,
        workers: Workers(module.borrow_context().thread_count()),
        strategy: strategy_named(&option("strategy"))?,
        target: target(module, &option("cpu"))?.with_machine(&option("machine"))?,
        thresholds: option("thresholds").parse().map_err(|_| "`thresholds` must be `true` or `false`")?,
        instruments: option("instrument").parse().map_err(|_| "`instrument` must be `true` or `false`")?,
    })
}

fn target(module: OperationRef, cpu: &str) -> Result<Target, String> {
    let target = crate::target::named(cpu, Some(module))?;
    if let Some(warning) = crate::target::mismatch(&target, cpu) {
        Diagnostic::new(Severity::Warning, module.location(), warning).emit();
    }
    Ok(target)
}

fn report<T>(module: OperationRef, result: Result<T, String>) -> Option<T> {
    result.map_err(|message| Diagnostic::new(Severity::Error, module.location(), message).emit()).ok()
}

fn optimize<'c>(
    module: OperationRef<'c>,
    options: Result<Options, String>,
    finish: fn(&mut Decided<'c>, &Options),
    verb: &str,
) -> bool {
    let Some(options) = report(module, options) else { return false };
    let mut decided = decide(lift::survey(module, &mut Sources::default()), None, &options);
    finish(&mut decided, &options);
    let plan = &mut decided.plan;
    plan.messages.extend(plan.notices.drain(..).map(Message::InScriptFile));
    let succeeded = !plan.has_errors();
    if succeeded {
        plan.messages.extend(if options.automatic { plan.omissions() } else { plan.caveats() });
        plan.messages.extend(plan.successes(verb));
    }
    decided.plan.messages.iter().for_each(|message| decided.report(message, &options));
    succeeded
}
