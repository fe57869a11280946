//! Writes out the templates of [`crate::program::operations`].

use kiln_harness::Element;

use super::Mlir;
use crate::program::write::Writer;

/// What a function of the library costs, in plain operations.
const CALL_WORK: i64 = 20;

impl Writer<'_, Mlir> {
    /// Returns the result of the last step.
    pub fn expand(&mut self, template: &str, left: &str, right: &str, element: Element) -> String {
        let ty = element.mlir_name();
        let mut text = template.replace("$a", left).replace("$b", right).replace("$T", ty);
        for (mark, operand) in [("$x", left), ("$y", right)] {
            if text.contains(mark) {
                text = text.replace(mark, &self.define(&format!("arith.mulf {operand}, %blur_{ty} : {ty}")));
                self.work += CALL_WORK * self.times();
            }
        }
        while let Some((open, close)) = text.find('{').zip(text.find('}')) {
            let number = text[open + 1..close].parse().expect("a constant is a number");
            text.replace_range(open..=close, &self.constant(number, element));
        }
        let mut results: Vec<String> = Vec::new();
        for step in text.split("; ") {
            let step = (1..)
                .zip(&results)
                .fold(step.to_owned(), |step, (at, it)| step.replace(&format!("${at}"), it));
            let (count, step) = step.strip_prefix("2 = ").map_or(("", &*step), |step| (":2", step));
            let (name, ty) =
                (self.fresh_name(), if step.contains(" : ") { String::new() } else { format!(" : {ty}") });
            self.line(&format!("{name}{count} = {step}{ty}"));
            results.push(name);
        }
        results.pop().expect("a template has a step")
    }

    /// Defines those factors of `$x` and `$y` that the function's body uses.
    pub fn define_blurs(&mut self, body: &str) {
        for element in [Element::F32, Element::F64] {
            let (ty, name) = (element.mlir_name(), format!("%blur_{}", element.mlir_name()));
            if body.contains(&name) {
                let bits = self.expand(
                    "arith.index_cast $a : index to $T; arith.andi $1, {7}",
                    "%far",
                    "",
                    Element::I32,
                );
                let small =
                    self.expand("arith.sitofp $a : i32 to $T; arith.mulf $1, {0.01}", &bits, "", element);
                let one = self.constant(1.0, element);
                self.line(&format!("{name} = arith.addf {small}, {one} : {ty}"));
            }
        }
    }
}
