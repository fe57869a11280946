//! While LLVM optimizes, the user's functions call declarations in place of Kiln's functions. Only a declaration may be
//! handed a static array without LLVM giving up all that it knows of that array's aliasing, throughout the file.

use inkwell::attributes::AttributeLoc;
use inkwell::module::Linkage;
use itertools::Itertools;

use crate::ir::*;

/// On a function that has a stub, the name of that.
const STUB: &str = "kiln-stub";

/// What to call in place of `function`, which is kept alive until [`resolve`].
pub(super) fn stub_for(function: Function) -> Function {
    let module = function.module();
    let stub = module.add_function("kiln.stub", function.get_type(), None);
    ["nocallback", "norecurse", "nosync", "nounwind"].into_iter().for_each(|it| stub.add(it));
    function.set_linkage(Linkage::External);
    function.add_attribute(
        AttributeLoc::Function,
        module.get_context().create_string_attribute(STUB, &stub.name()),
    );
    stub
}

/// Makes the calls direct. Says whether there were any stubs.
pub fn resolve(module: &Module, analyses: Analyses) -> bool {
    let hidden = module.get_functions().filter_map(|it| Some((it, it.setting(STUB)?))).collect_vec();
    for (function, name) in &hidden {
        function.remove_string_attribute(AttributeLoc::Function, STUB);
        function.set_linkage(Linkage::Internal);
        if let Some(stub) = module.get_function(name) {
            stub.value().replace_in(stub.value().users(), function.value());
            analyses.erase(stub);
        }
    }
    !hidden.is_empty()
}
