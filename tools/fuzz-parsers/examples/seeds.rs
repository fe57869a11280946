//! Writes the first corpus of a fuzz target: `seeds TARGET FOLDER`.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let [_, target, folder] = &env::args().collect::<Vec<_>>()[..] else {
        return Err(io::Error::other("usage: seeds TARGET FOLDER"));
    };
    let seeds = match target.as_str() {
        "script" => kiln_fuzz_parsers::script::seeds(),
        "openscop" => kiln_fuzz_parsers::openscop::seeds(),
        "attribute" => kiln_fuzz_parsers::attribute::seeds(),
        _ => return Err(io::Error::other("the targets are script, openscop and attribute")),
    };
    fs::create_dir_all(folder)?;
    seeds
        .iter()
        .enumerate()
        .try_for_each(|(number, seed)| fs::write(Path::new(folder).join(format!("seed-{number}")), seed))
}
