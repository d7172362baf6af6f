//! Reading tables, and telling which of their lines were passed over.

use crate::cli::arrays::Arrays;
use crate::cli::terminal::say;
use anyhow::{Context, Result, ensure};
use denoise_image::Error;
use denoise_image::linear::{Array, Matrix, Reading};
use std::path::Path;

/// A message names so many lines.
const NAMED_LINES: usize = 10;
/// The ways out that the library's messages name, each with the flag that `solve` has for it.
const FLAGS: [[&str; 2]; 2] =
    [["state that commas are decimal marks", "--decimal-comma"], ["choose a column", "--column"]];

/// What was found in the tables that were read.
pub struct Tables<'a> {
    arrays: &'a Arrays,
    names_flags: bool,
    pub has_text: bool,
    pub remarks: Vec<Remark>,
}

pub struct Remark {
    pub is_warning: bool,
    pub message: String,
}

impl<'a> Tables<'a> {
    /// Its errors name the flags of `solve`.
    pub fn with_flags(arrays: &'a Arrays) -> Self {
        Self { arrays, names_flags: true, has_text: false, remarks: Vec::new() }
    }

    /// Prints the remarks on what `read` reads.
    pub fn aloud<T>(
        arrays: &'a Arrays,
        quiet: bool,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut tables = Self { names_flags: false, ..Self::with_flags(arrays) };
        let content = read(&mut tables)?;
        tables.remarks.iter().for_each(|remark| remark.say(quiet));
        Ok(content)
    }

    pub fn read(&mut self, path: &Path, reading: &Reading) -> Result<Array> {
        let array = self.arrays.table(path, reading).map_err(|error| match error {
            Error::Read { path, cause } if self.names_flags => {
                let add = |cause: String, [way, flag]: [&str; 2]| {
                    cause.replace(way, &format!("{way} with {flag}"))
                };
                Error::Read { path, cause: FLAGS.into_iter().fold(cause, add) }
            }
            error => error,
        })?;
        self.has_text |= array.is_text;
        for (lines, is_warning, what) in [
            (&array.heading_lines, false, "taken for a title or heading"),
            (
                &array.doubtful_lines,
                true,
                "passed over for lack of a number; a value may be missing",
            ),
        ] {
            if !lines.is_empty() {
                let message = format!("{}: {} {what}", path.display(), name_lines(lines));
                self.remarks.push(Remark { is_warning, message });
            }
        }
        Ok(array)
    }

    pub fn read_matrix(&mut self, path: &Path, reading: &Reading) -> Result<Matrix> {
        let array = self.read(path, reading)?;
        let axes = array.shape.len();
        ensure!(axes <= 2, "the matrix {} has {axes} axes, not 2", path.display());
        array.into_matrix().with_context(|| format!("cannot use {}", path.display()))
    }
}

impl Remark {
    pub fn say(&self, quiet: bool) {
        if self.is_warning || !quiet {
            let kind = if self.is_warning { "warning" } else { "note" };
            say(format_args!("{kind}: {}", self.message));
        }
    }
}

/// With the verb that follows them.
fn name_lines(lines: &[u64]) -> String {
    let named = lines.iter().take(NAMED_LINES).map(u64::to_string).collect::<Vec<_>>().join(", ");
    match lines.len() {
        1 => format!("line {named} was"),
        ..=NAMED_LINES => format!("lines {named} were"),
        count => format!("lines {named} and {} more were", count - NAMED_LINES),
    }
}
