//! The files of `-kiln-emit-scripts` and `-kiln-emit-mlir`.

use std::collections::HashMap;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use itertools::Itertools;
use kiln_clay::Source;
use kiln_llvm::ir::*;
use kiln_llvm::raise::Miss;
use kiln_protocol::{Footer, Kernel, Unit};

use crate::notices;
use crate::pass::Candidate;
use crate::settings::Settings;

/// The same however the command line spells it.
pub fn source_path(module: &Module) -> PathBuf {
    let given = PathBuf::from(module.source_file());
    let resolved = || {
        let path = std::path::absolute(&given).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    resolved().unwrap_or(given)
}

pub fn mlir(
    module: &Module,
    path: &Path,
    text: &str,
    unit: Unit,
    misses: &[Miss],
    optimizes: bool,
) -> Result<(), String> {
    if is_input(module, path) {
        return Err(format!("cannot write {}: it is also an input", path.display()));
    }
    let row = |miss: &Miss| match miss.location.map(Location::in_caller) {
        Some(it) => (it.file(), it.get_line(), it.get_column(), miss.reason.clone()),
        None => (module.source_file(), 0, 0, miss.reason.clone()),
    };
    let footer = Footer {
        name: module.source_file(),
        unit,
        optimizes,
        misses: misses.iter().map(row).unique().collect(),
    };
    let footer = serde_json::to_string(&footer).expect("it is plain data");
    write(path, &format!("{text}// {footer}\n"))
        .map_err(|why| format!("cannot write {}: {why}", path.display()))
}

/// Each source has one file, for as long as it has scripts.
pub fn scripts(
    module: &Module,
    source: &Source,
    candidates: &[&Candidate],
    kernels: &HashMap<String, Kernel>,
    settings: &Settings,
) -> Result<(), String> {
    let Some(folder) = &settings.scripts_folder else { return Ok(()) };
    let complaint = |why: io::Error| format!("cannot write to {}: {why}", folder.display());
    let resolved = fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).map_err(complaint)?;
    let relative = source.seen_from(&resolved);
    let name = Path::new(&relative).file_name().unwrap_or_default().display();
    let path = folder.join(format!("{name}.{:08x}.clay", crc32fast::hash(relative.as_bytes())));
    if is_input(module, &path) {
        notices::warn(&path.display().to_string(), "this file is not written again, since it is the script");
        return Ok(());
    }

    let mut blocks = Vec::new();
    for candidate in candidates {
        let own = candidate.survey.regions.iter().filter_map(|region| kernels.get(region.symbol()));
        for mut script in own.flat_map(|kernel| kiln_clay::parse(&kernel.script).unwrap_or_default()) {
            let Some(header) = &mut script.header else { continue };
            header.source = source.shared.contains(&candidate.name).then(|| relative.clone());
            blocks.push(script);
        }
    }
    let written = match blocks[..] {
        // The host's compilation of the same source has the scripts.
        [] if module.get_flag("openmp-device").is_some() => Ok(()),
        [] => fs::remove_file(&path)
            .or_else(|why| if why.kind() == ErrorKind::NotFound { Ok(()) } else { Err(why) }),
        _ => write(&path, &blocks.iter().join("\n")),
    };
    written.map_err(complaint)
}

fn is_input(module: &Module, path: &Path) -> bool {
    let mut inputs = [module.source_file()].into_iter().chain(option("kiln-script"));
    path.is_file()
        && inputs.any(|it| Path::new(&it).is_file() && same_file::is_same_file(it, path).unwrap_or(false))
}

/// Leaves either the whole text or the old file, also when several compilers run at once.
fn write(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(text.as_bytes())?;
    file.commit()
}
