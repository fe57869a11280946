//! The files of `-kiln-emit-scripts` and `-kiln-emit-mlir`.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use itertools::Itertools;
use kiln_clay::Source;
use kiln_llvm::ir::*;
use kiln_llvm::raise::{Miss, in_source};
use kiln_protocol::{Footer, Unit};

use crate::census::{Surveyed, kernels};
use crate::optimize::Planned;
use crate::settings::Settings;
use crate::{backend, notices};

pub fn mlir(
    module: &Module,
    path: &Path,
    source: &Source,
    wanted: &[&Surveyed],
    misses: &[Miss],
    optimizes: bool,
) -> Result<(), String> {
    if is_input(module, path) {
        return Err(format!("cannot write {}: it is also an input", path.display()));
    }
    let row = |miss: &Miss| match in_source(miss.location) {
        Some(it) => (it.file.to_string(), it.line, it.column, miss.reason.clone()),
        None => (module.source_file(), 0, 0, miss.reason.clone()),
    };
    let (kernels, circumstances): (Vec<_>, Vec<_>) =
        kernels(wanted).into_iter().map(|it| (it.1, it.2)).unzip();
    let text = if kernels.is_empty() { String::new() } else { (backend::load()?.print)(&kernels)? };
    let unit = Unit {
        source: source.clone(),
        regions: kernels.into_iter().map(|it| it.symbol).zip(circumstances).collect(),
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
    wanted: &[&Surveyed],
    planned: &Planned,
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
    for function in wanted {
        for mut script in
            function.survey.regions.iter().filter_map(|it| Some(planned.get(&it.1.symbol)?.script.clone()))
        {
            let Some(header) = &mut script.header else { continue };
            header.source = source.shared.contains(&function.name).then(|| relative.clone());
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
