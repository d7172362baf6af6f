//! Finding the inputs: files, folders and lists.

use crate::cli::UsageError;
use crate::cli::args::RestoreArgs;
use crate::cli::outputs::{
    Destination, Input, is_folder_of_images, is_hidden, is_marked, resolved,
};
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use denoise_image::io::is_readable;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// The note on what was passed over names so many kinds.
const NAMED_KINDS: usize = 8;

#[derive(Default)]
pub struct Inputs {
    pub files: Vec<Input>,
    pub passed_over: PassedOver,
    /// The output folder, and the files that the options name.
    excluded: HashSet<PathBuf>,
}

impl Inputs {
    pub fn find(args: &RestoreArgs, destination: &Destination) -> Result<Self> {
        let named = [
            &args.output,
            &args.reference,
            &args.mask,
            &args.blur.psf,
            &args.residual,
            &args.save_psf,
        ];
        let excluded = named.into_iter().flatten().map(|path| resolved(path)).collect();
        let mut inputs = Self { excluded, ..Self::default() };
        for path in &args.inputs {
            match is_folder_of_images(path) {
                true => inputs.add_folder(path, Path::new(""))?,
                false => inputs.files.push(Input::file(path)),
            }
        }
        for path in args.batch.files_from.as_deref().map(read_list).transpose()?.unwrap_or_default()
        {
            let name: PathBuf =
                path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
            match is_folder_of_images(&path) {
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
        let Self { files, passed_over, .. } = &inputs;
        let only =
            if passed_over.is_empty() { String::new() } else { format!(", only {passed_over}") };
        ensure!(
            !files.is_empty(),
            "found no PNG, JPEG, TIFF, FITS, NPY, Zarr, MRC or NIfTI file to restore{only}"
        );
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
        let mut entries =
            WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted);
        while let Some(entry) = entries.next() {
            let path = match entry {
                Ok(entry) if is_zarr(&entry) => {
                    if entry.file_type().is_dir() {
                        entries.skip_current_dir();
                    }
                    entry.into_path()
                }
                Ok(entry) if entry.file_type().is_dir() || entry.depth() == 0 => continue,
                // A link that leads nowhere is an input, so that its failure is reported.
                Ok(entry) if is_image(&entry) => entry.into_path(),
                Ok(entry) => {
                    self.passed_over.add(entry.path());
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

fn is_zarr(entry: &DirEntry) -> bool {
    !entry.file_type().is_file() && entry.path().is_dir() && !is_folder_of_images(entry.path())
}

fn is_image(entry: &DirEntry) -> bool {
    let path = entry.path();
    is_readable(path) && (entry.file_type().is_file() || path.is_file() || !path.exists())
}

/// How many entries of folders are no images, by their kind in the singular and the plural.
#[derive(Default)]
pub struct PassedOver(BTreeMap<[String; 2], usize>);

impl PassedOver {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn add(&mut self, path: &Path) {
        let kind = match path.extension() {
            _ if path.is_dir() => ["link to a folder", "links to folders"].map(String::from),
            _ if path.exists() && !path.is_file() => {
                ["special file", "special files"].map(String::from)
            }
            Some(extension) => {
                [(); 2].map(|()| format!(".{}", extension.to_ascii_lowercase().display()))
            }
            None => ["file without an extension", "files without an extension"].map(String::from),
        };
        *self.0.entry(kind).or_default() += 1;
    }
}

impl fmt::Display for PassedOver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut kinds: Vec<_> = self.0.iter().map(|(kind, &count)| (count, kind)).collect();
        kinds.sort_by_key(|&(count, _)| Reverse(count));
        let others: usize = kinds.iter().skip(NAMED_KINDS).map(|(count, _)| count).sum();
        let named = kinds.iter().take(NAMED_KINDS);
        let named = named.map(|(count, kind)| format!("{count} {}", kind[usize::from(*count > 1)]));
        let parts: Vec<_> = named.chain((others > 0).then(|| format!("{others} more"))).collect();
        f.write_str(&parts.join(", "))
    }
}

/// Names end at NUL if the list has one, as from `find -print0`, and else at a line break.
fn read_list(list: &Path) -> Result<Vec<PathBuf>> {
    let read = || -> Result<_> {
        let mut bytes = Vec::new();
        match list == "-" {
            true => std::io::stdin().read_to_end(&mut bytes)?,
            false => std::fs::File::open(list)?.read_to_end(&mut bytes)?,
        };
        // Its NULs would cut it into single letters, of which `/` and `.` name folders.
        let is_utf16 = matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        ensure!(!is_utf16, "it is UTF-16; save it as UTF-8");
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let ends: &[u8] = if bytes.contains(&0) { b"\0" } else { b"\r\n" };
        let names = bytes.split(|byte| ends.contains(byte));
        let names = names.filter(|name| !name.trim_ascii().is_empty());
        names.map(|name| Ok(name.to_path()?.into())).collect()
    };
    read().with_context(|| format!("cannot read the list {}", list.display()))
}
