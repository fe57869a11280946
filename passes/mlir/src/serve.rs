//! The road for functions that the clang plugin has raised.

use std::ffi::c_void;

use itertools::Itertools;
use kiln_dialect::APPLIED;
use kiln_protocol::{Kernel, Message, Request, Response};

use crate::ir::{Block, Diagnostic, Operation, OwnedContext, Region, Severity, Value};
use crate::lift::{self, Sources};
use crate::road::{self, Options, ScriptFile, Verdict};
use crate::{Target, Workers, fault, lower};

/// The response, and an `LLVMModuleRef` or null. A fault in Kiln costs the kernels, and not the build.
///
/// # Safety
/// `llvm` must be an `LLVMContextRef`.
pub unsafe fn serve(request: &Request, llvm: *mut c_void) -> (Response, *mut c_void) {
    let attempt = || {
        let context = OwnedContext::new(crate::register);
        context.load_dialect("llvm");
        let (served, diagnostics) = context.capture(|| {
            let module = context.parse_module("raised.mlir", request.mlir.as_bytes())?;
            let response = optimize(module, request);
            let is_wanted = response.kernels.iter().any(|kernel| kernel.outcome.is_ok());
            let translated = match is_wanted {
                true => finish(module, request).then(|| unsafe { module.translate(llvm) }).flatten()?,
                false => std::ptr::null_mut(),
            };
            Some((response, translated))
        });
        let complaint =
            |diagnostics: Vec<Diagnostic>| diagnostics.into_iter().map(|it| it.message).join("; ");
        served.ok_or_else(|| format!("internal error in Kiln: {}", complaint(diagnostics)))
    };
    fault::guarded(attempt).flatten().unwrap_or_else(|text| {
        let messages = vec![Message { is_error: request.script.is_some(), text, offset: None }];
        (Response { messages, ..Response::default() }, std::ptr::null_mut())
    })
}

fn optimize(module: Operation, request: &Request) -> Response {
    let target = Target::described(&request.processor).with_machine(&request.machine);
    let (strategy, target) = match road::strategy_named(&request.strategy).and_then(|it| Ok((it, target?))) {
        Ok(both) => both,
        Err(text) => {
            let messages = vec![Message { is_error: true, text, offset: None }];
            return Response { messages, ..Response::default() };
        }
    };
    let file = request.script.clone().map(|it| ScriptFile::new(it.file, it.text));
    let options = Options { file, automatic: true, strategy, target, thresholds: request.thresholds };

    let mut kernels = drop_partial(module);
    if request.records {
        crate::isolate::record(module, &mut Sources::default());
    }
    let workers = Workers::of(module.context());
    let mut plan = road::decide_with(workers, module, Sources::default(), Some(&request.unit), &options);
    road::apply(module, &mut plan, &options);
    let messages = plan.messages.iter().map(message).collect();
    let notices = plan.notices.drain(..).map(|it| message(&road::Message::InScriptFile(it))).collect();
    if plan.has_errors() {
        return Response { kernels: Vec::new(), messages, notices };
    }
    let functions = module.blocks()[0].operations().into_iter().filter(|&it| lift::raised_from(it).is_some());
    for (function, region) in functions.zip_eq(&plan.regions) {
        let outcome = match &region.verdict {
            Verdict::LeaveAlone(why) => Err(why.clone()),
            _ => {
                let names =
                    region.script.directives.iter().map(|directive| &directive.name).dedup().join(", ");
                Ok([names].into_iter().chain(region.caveat()).join("; "))
            }
        };
        let symbol = function.symbol().unwrap_or_default();
        kernels.push(Kernel { symbol, script: region.script.to_string(), outcome });
        match function.blocks()[0].operations().into_iter().find(|it| it.attribute(APPLIED).is_some()) {
            Some(replacement) => report_instead_of_falling_back(replacement),
            None => function.erase(),
        }
    }
    kernels.retain(|kernel| request.unit.regions.contains_key(&kernel.symbol));
    Response { kernels, messages, notices }
}

/// Erases the functions that are not just one region.
fn drop_partial(module: Operation) -> Vec<Kernel> {
    let functions = lift::survey(module, &mut Sources::default());
    let partial =
        functions.into_iter().filter_map(|it| Some((it.operation, it.why_partial()?))).collect_vec();
    let erase = |(function, why): (Operation, String)| {
        let symbol = function.symbol().unwrap_or_default();
        function.erase();
        Kernel { symbol, script: String::new(), outcome: Err(why) }
    };
    partial.into_iter().map(erase).collect()
}

/// The original loops are still in the caller, which runs them if the kernel returns false.
fn report_instead_of_falling_back(replacement: Operation) {
    let location = replacement.location();
    let nothing = Block::new(&[], location);
    let poison = |result: &Value| {
        nothing.append(Operation::create("ub.poison", location, &[], &[result.ty()], &[], &[])).result(0)
    };
    let results = replacement.results().iter().map(poison).collect_vec();
    nothing.append(Operation::create("scf.yield", location, &results, &[], &[], &[]));
    let holder = Operation::create("scf.execute_region", location, &[], &[], &[], &[Region::new(&[nothing])]);
    replacement.regions()[1].take_body(holder.regions()[0]);
    holder.erase();
    let end = replacement.block().and_then(Block::terminator).expect("a function returns");
    end.set_operand(0, replacement.operand(0));
}

fn finish(module: Operation, request: &Request) -> bool {
    lower(module, &Target::described(&request.processor))
        && (!request.line_tables || module.run_passes("ensure-debug-info-scope-on-llvm-func"))
}

fn message(message: &road::Message) -> Message {
    match message {
        road::Message::InScriptFile(it) => {
            Message { is_error: !it.is_warning, text: it.to_string(), offset: Some(it.span.start) }
        }
        road::Message::InModule(it) => {
            let place = it.location.position().map_or(String::new(), |position| format!("{position}: "));
            Message { is_error: it.severity == Severity::Error, text: place + &it.message, offset: None }
        }
    }
}
