//! The commands that work on OpenScop files.

pub mod chlore;
pub mod clay;

use std::path::Path;

use anyhow::{Error, Result, anyhow};
use kiln_clay::Header;
use kiln_openscop::{self as openscop, Section};

use crate::files;

pub struct Text {
    name: String,
    contents: String,
}

impl Text {
    pub fn read(path: &Path) -> Result<Text> {
        let name = if path == "-" { "<stdin>".to_owned() } else { path.display().to_string() };
        let contents = String::from_utf8(files::read(path)?).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            anyhow!("{name}:{}: the text is not UTF-8", valid.split(|&byte| byte == b'\n').count())
        })?;
        Ok(Text { name, contents })
    }

    pub fn regions(&self) -> Result<Vec<Section>> {
        openscop::read(&self.contents).map_err(|error| self.locate(error))
    }

    fn locate(&self, error: openscop::Error) -> Error {
        anyhow!("{}:{error}", self.name)
    }
}

/// The format does not say which function a SCoP came from, so they all go by one name.
pub fn header(index: usize) -> Header {
    Header::new("openscop", index)
}
