//! A plugin for `clang -fplugin`, which writes what `kiln_races::c::Program` reads to the standard output.
//!
//! It is all C++, in `shim`: neither libclang nor `-ast-dump=json` tells one OpenMP clause from another.
