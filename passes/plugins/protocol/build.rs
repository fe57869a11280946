//! Writes the digest by which two plugins know that they lay out Rust's types alike.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut digest = DefaultHasher::new();
    (Command::new(env::var("RUSTC")?).arg("-V").output()?.stdout, env::var("PROFILE")?).hash(&mut digest);
    env::var("CARGO_ENCODED_RUSTFLAGS")?.hash(&mut digest);
    for pattern in
        ["../../../core/*/src/**/*.rs", "../../*/src/**/*.rs", "../*/src/*.rs", "../../../Cargo.lock"]
    {
        for path in glob::glob(pattern)? {
            let path = path?;
            println!("cargo::rerun-if-changed={}", path.display());
            fs::read(path)?.hash(&mut digest);
        }
    }
    Ok(fs::write(env::var("OUT_DIR")? + "/digest", digest.finish().to_string())?)
}
