//! The source tree, and the programs that are built from it.

use std::env;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use kiln_runner::{Toolchain, output_of};

/// The top of the source tree that this was built from.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in tools/harness")
}

pub trait ForTests {
    /// Brings `kiln` and the plugin up to date first: `cargo test` builds neither for another package's tests.
    ///
    /// # Panics
    /// If they do not build.
    fn for_tests() -> &'static Self;
}

impl ForTests for Toolchain {
    fn for_tests() -> &'static Self {
        static BUILT: LazyLock<Toolchain> = LazyLock::new(|| {
            let test = env::current_exe().expect("a test has a path");
            let folder = test.ancestors().nth(2).expect("a test is in target/PROFILE/deps");
            let profile = folder.file_name().filter(|name| *name != "debug").unwrap_or("dev".as_ref());
            let mut cargo = Command::new(env!("CARGO"));
            cargo.current_dir(repository()).args(["build", "--workspace", "--profile"]).arg(profile);
            // These describe the test's own package, and build scripts that watch them would run again.
            for (name, _) in env::vars_os() {
                let name = name.to_string_lossy();
                if ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|own| name.starts_with(own)) {
                    cargo.env_remove(&*name);
                }
            }
            output_of(&mut cargo).expect("the workspace should build");
            Toolchain::new(folder)
        });
        &BUILT
    }
}
