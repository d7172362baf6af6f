//! Finding the inputs: files, folders and lists.

use crate::cli::UsageError;
use crate::cli::args::RestoreArgs;
use crate::cli::outputs::{Destination, Input, is_hidden, is_marked, resolved};
use anyhow::{Context, Result, bail, ensure};
use denoise_image::io::Format;
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

#[derive(Default)]
pub struct Inputs {
    pub files: Vec<Input>,
    /// Entries of folders that are no images, and links to folders.
    pub passed_over: usize,
    /// The output folder, and the files that the options name.
    excluded: HashSet<PathBuf>,
}

impl Inputs {
    pub fn find(args: &RestoreArgs, destination: &Destination) -> Result<Self> {
        let named = [&args.output, &args.reference, &args.mask, &args.blur.psf, &args.residual];
        let excluded = named.into_iter().flatten().map(|path| resolved(path)).collect();
        let mut inputs = Self { excluded, ..Self::default() };
        for path in &args.inputs {
            match path.is_dir() {
                true => inputs.add_folder(path, Path::new(""))?,
                false => inputs.files.push(Input::file(path)),
            }
        }
        for path in args.batch.files_from.as_deref().map(read_list).transpose()?.unwrap_or_default()
        {
            let name: PathBuf =
                path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
            match path.is_dir() {
                true => inputs.add_folder(&path, &name)?,
                false => inputs.files.push(Input { path, name }),
            }
        }
        // When a run resumes, a pattern such as *.png also names its outputs.
        if args.skip_existing && matches!(destination, Destination::BesideInput) {
            let outputs: HashSet<_> = inputs
                .files
                .iter()
                .map(|input| destination.output_for(input, args.format))
                .collect();
            inputs.files.retain(|input| !outputs.contains(&input.path));
        }
        ensure!(!inputs.files.is_empty(), "found no PNG, JPEG, TIFF, FITS or NPY file to restore");
        Ok(inputs)
    }

    fn add_folder(&mut self, folder: &Path, prefix: &Path) -> Result<()> {
        let root = resolved(folder);
        if self.excluded.contains(&root) {
            bail!(UsageError(format!(
                "{} holds the inputs, which are never replaced; give -o another folder, or omit it",
                folder.display()
            )));
        }
        let name = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        let is_wanted = |entry: &DirEntry| {
            !is_hidden(entry) && !self.excluded.contains(&root.join(name(entry.path())))
        };
        for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            let path = match entry {
                Ok(entry) if entry.file_type().is_dir() || entry.depth() == 0 => continue,
                // A link that leads nowhere is an input, so that its failure is reported.
                Ok(entry) if is_image(&entry) => entry.into_path(),
                Ok(_) => {
                    self.passed_over += 1;
                    continue;
                }
                // So is a folder that cannot be listed.
                Err(error) => error.path().unwrap_or(folder).into(),
            };
            let input = Input { name: prefix.join(name(&path)), path };
            self.files.extend((!is_marked(&input.path)).then_some(input));
        }
        Ok(())
    }
}

fn is_image(entry: &DirEntry) -> bool {
    let path = entry.path();
    Format::from_path(path).is_some()
        && (entry.file_type().is_file() || path.is_file() || !path.exists())
}

/// Names end at a line break, or at NUL as `find -print0` writes it.
fn read_list(list: &Path) -> Result<Vec<PathBuf>> {
    let text = match list == "-" {
        true => std::io::read_to_string(std::io::stdin()),
        false => std::fs::read_to_string(list),
    };
    let text = text.with_context(|| format!("cannot read the list {}", list.display()))?;
    let names = text.trim_start_matches('\u{feff}').split(['\n', '\r', '\0']);
    Ok(names.filter(|name| !name.trim().is_empty()).map(PathBuf::from).collect())
}
