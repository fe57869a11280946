//! The `clay` attributes. A text is what follows `#clay.`.

use std::cell::RefCell;

use kiln_clay::Script;
use kiln_ir::prelude::*;
use kiln_ir::{Context, Diagnostic, new_context};

/// A context keeps every attribute that it has seen, so it is replaced from time to time.
const USES: usize = 20_000;

thread_local! {
    static CONTEXT: RefCell<Option<(Context, usize)>> = const { RefCell::new(None) };
}

pub fn check(text: &str) -> bool {
    CONTEXT.with_borrow_mut(|slot| {
        slot.take_if(|(_, uses)| *uses == USES);
        let (context, uses) = slot.get_or_insert_with(|| (new_context(kiln_dialect::register), 0));
        *uses += 1;
        let Some(attribute) = parse(context, &format!("#clay.{text}")) else { return false };
        assert_eq!(parse(context, &attribute.to_string()), Some(attribute), "for {attribute}");
        if attribute.to_string().starts_with("#clay.script") {
            agrees_with_its_file(context, attribute);
        }
        true
    })
}

fn parse<'c>(context: &'c Context, text: &str) -> Option<Attribute<'c>> {
    let module = format!("module attributes {{fuzz.it = {text}\n}} {{}}");
    let (module, diagnostics) = context.capture(|| context.parse_module("in.mlir", module.as_bytes()));
    // The converse is false of MLIR itself, which reports a stray `.` after any attribute and then goes on.
    assert!(module.is_some() || diagnostics.iter().any(Diagnostic::is_error));
    module?.as_operation().attribute("fuzz.it").ok()
}

/// An attribute and a script file are two spellings of one language.
fn agrees_with_its_file(context: &Context, attribute: Attribute) {
    let script = kiln_dialect::from_attribute(attribute).expect("what parses is a script");
    assert_eq!(kiln_dialect::to_attribute(context, &script), attribute);
    let calls = |script: &Script| script.directives.iter().map(ToString::to_string).collect::<Vec<_>>();
    let from_file =
        kiln_clay::parse(&script.to_string()).unwrap_or_else(|errors| panic!("{errors:?} in\n{script}"));
    // A file is not read past `break()`.
    let end = script
        .directives
        .iter()
        .position(|it| it.name == "break")
        .map_or(script.directives.len(), |at| at + 1);
    assert_eq!(calls(&from_file[0]), calls(&script)[..end]);
}

/// Those of the dialect's tests, and the seeds of scripts.
pub fn seeds() -> Vec<String> {
    let tests = [
        include_str!("../../../test/lit/dialect/round-trip.mlir"),
        include_str!("../../../test/lit/dialect/invalid.mlir"),
    ];
    let code: String = tests
        .iter()
        .flat_map(|test| test.split_inclusive('\n'))
        .filter(|line| !line.starts_with("//"))
        .collect();
    let written = code.split("#clay.").skip(1).filter_map(|rest| Some(rest[..=rest.rfind('>')?].to_owned()));
    let context = new_context(kiln_dialect::register);
    context.get_or_load_dialect("clay");
    let scripts =
        crate::script::seeds().into_iter().flat_map(|text| kiln_clay::parse(&text).unwrap_or_default());
    let converted =
        scripts.map(|script| kiln_dialect::to_attribute(&context, &script).to_string().replace("#clay.", ""));
    written.chain(converted).collect()
}
