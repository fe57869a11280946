//! The passes as a pipeline names them.

use std::path::Path;
use std::sync::Once;

use kiln_driver::{Message, Options, ScriptFile, Workers, strategy_named};
use kiln_target::Target;

use crate::ir::prelude::*;
use crate::ir::{Diagnostic, DialectRegistry, Module, Operation, OptionValues, Pass, PassOption, Severity};
use crate::lift::{self, Sources};
use crate::transaction::{self, Draft};
use crate::{Decided, decide, fuse, lower};

const CPU: PassOption =
    PassOption { name: "cpu", initial: "native", description: "The processor to generate code for" };
const TRIPLE: PassOption = PassOption {
    name: "triple",
    initial: "",
    description: "The target, in place of the module's or the host's",
};
/// From linalg on tensors to affine loops.
macro_rules! bufferization {
    () => {
        "convert-elementwise-to-linalg,canonicalize,\
        one-shot-bufferize{allow-return-allocs-from-loops bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},\
        canonicalize,buffer-deallocation-pipeline,convert-bufferization-to-memref,convert-linalg-to-affine-loops,\
        canonicalize"
    };
}
const OPTIONS: &[PassOption] = &[
    PassOption {
        name: "script",
        initial: "",
        description: "A file of scripts, for the regions that it names",
    },
    PassOption { name: "strategy", initial: "locality", description: "`locality` or `sync-free`" },
    CPU,
    TRIPLE,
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

static PASSES: [Pass; 5] = [
    Pass {
        name: "kiln-schedule",
        description: "Attach a script to each region of affine loops",
        options: OPTIONS,
        pipeline: "",
        add_dialects: kiln_dialect::register,
        run: |anchor, option| match anchor.name_str() {
            "func.func" => schedule_function(anchor, option),
            _ => all_or_nothing(anchor, "kiln-schedule", option, |module| schedule(module, option)),
        },
    },
    Pass {
        name: "kiln-apply",
        description: "Check and carry out the scripts of the regions that have one",
        options: OPTIONS,
        pipeline: "",
        add_dialects: kiln_dialect::register,
        run: |anchor, option| {
            all_or_nothing(anchor, "kiln-apply", option, |module| apply(module, option, false))
        },
    },
    Pass {
        name: "kiln-optimize",
        description: "Schedule each region of affine loops, and carry out its script",
        options: OPTIONS,
        pipeline: "",
        add_dialects: kiln_dialect::register,
        run: |anchor, option| {
            all_or_nothing(anchor, "kiln-optimize", option, |module| apply(module, option, true))
        },
    },
    Pass {
        name: "kiln-lower",
        description: "Lower to the LLVM and OpenMP dialects",
        options: &[CPU, TRIPLE],
        pipeline: lower::pipeline!(),
        add_dialects: kiln_dialect::register,
        run: |anchor, option| {
            all_or_nothing(anchor, "kiln-lower", option, |module| lower_for(module, option))
        },
    },
    Pass {
        name: "kiln-pipeline",
        description: "Bufferize linalg on tensors, optimize it, and lower it to the LLVM and OpenMP dialects",
        options: OPTIONS,
        pipeline: concat!(bufferization!(), ",", lower::pipeline!()),
        add_dialects: kiln_dialect::register,
        run: |anchor, option| {
            all_or_nothing(anchor, "kiln-pipeline", option, |module| {
                module.run_passes(bufferization!())
                    && apply(module, option, true)
                    && lower_for(module, option)
            })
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

/// Does the work on a copy of the module, which takes its place if all goes well.
fn all_or_nothing(
    module: OperationRef,
    pass: &str,
    option: &OptionValues,
    work: impl FnOnce(OperationRef) -> bool,
) -> bool {
    if module.name_str() != "builtin.module" {
        let message = format!(
            "`{pass}` adds functions, and so cannot run on a `{}`; write `builtin.module({pass})`. Only `kiln-schedule` runs on a `func.func`",
            module.name_str()
        );
        return report(module, Err::<(), _>(message)).is_some();
    }
    let draft = Draft::of(module);
    let aimed = crate::target::set_triple(draft.module(), &option("triple").unwrap_or_default());
    let has_succeeded = report(module, aimed).is_some() && work(draft.module());
    if has_succeeded {
        // SAFETY: the pass manager holds on to the module alone.
        unsafe { draft.commit() };
    }
    has_succeeded
}

/// In a module of its own, since other threads may be at work on the one that it is in.
fn schedule_function(function: OperationRef, option: &OptionValues) -> bool {
    if option("script").is_some_and(|it| !it.is_empty()) {
        let message =
            "a script file is for a whole module; write `builtin.module(kiln-schedule{script=...})`";
        return report(function, Err::<(), _>(message.to_owned())).is_some();
    }
    let module = Module::new(function.location());
    let triple =
        option("triple").filter(|it| !it.is_empty()).or_else(|| crate::target::triple_around(function));
    module.body().append_operation(Operation::clone(&function));
    let aimed = crate::target::set_triple(module.as_operation(), &triple.unwrap_or_default());
    let has_succeeded = report(function, aimed).is_some() && schedule(module.as_operation(), option);
    if has_succeeded {
        // SAFETY: the pass manager holds on to the function alone.
        unsafe { transaction::replace(function, module.body().operations()[0]) };
    }
    has_succeeded
}

fn schedule(module: OperationRef, option: &OptionValues) -> bool {
    optimize(module, options(module, option, true), |it, options| it.attach(options), "scheduled")
}

fn apply(module: OperationRef, option: &OptionValues, automatic: bool) -> bool {
    optimize(module, options(module, option, automatic), |it, options| it.apply(options), "applied")
}

fn lower_for(module: OperationRef, option: &OptionValues) -> bool {
    let target = target(module, &option("cpu").unwrap_or_default());
    report(module, target).is_some_and(|target| lower(module, &target))
}

/// Nothing refers into `module`, which is of no use after a failure.
fn optimize(
    module: OperationRef,
    options: Result<Options, String>,
    finish: fn(&mut Decided, &Options),
    verb: &str,
) -> bool {
    let Some(options) = report(module, options) else { return false };
    // SAFETY: see above.
    unsafe { fuse(module, &options) };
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
