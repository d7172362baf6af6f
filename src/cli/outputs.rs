//! Where results go, and keeping them off files that must survive.

use super::UsageError;
use anyhow::{Context, Result, bail};
use denoise_image::io::{self, Format, IfExists, Safeguards, Saving, has_extension};
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf, is_separator};

/// What `NAME.denoised.EXT` has between its dots.
const MARK: &str = "denoised";

/// A file to read.
#[derive(Debug, Clone, PartialEq)]
pub struct Input {
    pub path: PathBuf,
    /// Its relative path, which an output folder keeps.
    pub name: PathBuf,
}

impl Input {
    pub fn file(path: &Path) -> Self {
        // A Zarr may be given as `.`, which has no name to give to an output.
        let path = if path.file_name().is_none() && path.is_dir() { &resolved(path) } else { path };
        Self { path: path.into(), name: path.file_name().unwrap_or_default().into() }
    }
}

/// Whether `path` has the name of a default output.
pub fn is_marked(path: &Path) -> bool {
    split_ending(path).0.extension().is_some_and(|mark| mark == MARK)
}

/// A Zarr is a folder too, but one image.
pub fn is_folder_of_images(path: &Path) -> bool {
    path.is_dir() && !has_zarr_name(path) && !io::is_zarr(path)
}

fn has_zarr_name(path: &Path) -> bool {
    Format::from_path(path) == Some(Format::Zarr)
}

/// The path without its extension, and that extension. `nii.gz` and `ome.zarr` count as one.
fn split_ending(path: &Path) -> (PathBuf, OsString) {
    let (stem, last) = (path.with_extension(""), path.extension().unwrap_or_default());
    let is_double = [["nii", "gz"], ["ome", "zarr"]]
        .iter()
        .any(|[inner, outer]| has_extension(&stem, &[inner]) && has_extension(path, &[outer]));
    match stem.extension().filter(|_| is_double) {
        Some(inner) => (stem.with_extension(""), [inner, last].join(".".as_ref())),
        None => (stem, last.into()),
    }
}

/// Hidden names are our partial files, and what systems leave beside images.
pub fn is_hidden(entry: &walkdir::DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// Where the outputs of a run go.
pub enum Destination<'a> {
    BesideInput,
    File(&'a Path),
    Folder(&'a Path),
}

impl<'a> Destination<'a> {
    pub fn new(output: Option<&'a Path>, is_batch: bool) -> Result<Self, UsageError> {
        let Some(path) = output else { return Ok(Self::BesideInput) };
        if !has_zarr_name(path) && (path.is_dir() || path.to_string_lossy().ends_with(is_separator))
        {
            Ok(Self::Folder(path))
        } else if !is_batch {
            Self::file(path)
        } else if path.exists() || io::is_writable(path) {
            Err(UsageError(format!("several inputs need a folder, not {}", path.display())))
        } else {
            Ok(Self::Folder(path))
        }
    }

    pub fn file(path: &'a Path) -> Result<Self, UsageError> {
        if !io::is_writable(path) {
            return Err(UsageError(format!(
                "cannot write {}: {}",
                path.display(),
                Format::UNKNOWN_NAME
            )));
        }
        // The name of a Zarr may end in a slash.
        Ok(Self::File(path.components().as_path()))
    }

    /// As [`Self::plan_inputs`], for files that keep only their names.
    pub fn plan(
        &self,
        files: &[PathBuf],
        protected: &[&Option<PathBuf>],
        format: Option<Format>,
    ) -> Result<Vec<PathBuf>, UsageError> {
        let inputs: Vec<_> = files.iter().map(|path| Input::file(path)).collect();
        self.plan_inputs(&inputs, protected, format)
    }

    /// Each input's output. None replaces an input, another output or a `protected` file.
    pub fn plan_inputs(
        &self,
        inputs: &[Input],
        protected: &[&Option<PathBuf>],
        format: Option<Format>,
    ) -> Result<Vec<PathBuf>, UsageError> {
        if let (Self::File(path), Some(format)) = (self, format)
            && Format::from_path(path) != Some(format)
        {
            return Err(UsageError(format!("{} is no name for a {format} file", path.display())));
        }
        let read: BTreeSet<_> = inputs
            .iter()
            .map(|input| &input.path)
            .chain(protected.iter().copied().flatten())
            .map(|path| resolved(path))
            .collect();
        let mut writers = HashMap::new();
        let plan_one = |input: &Input| {
            let output = self.output_for(input, format);
            let place = resolved(&output);
            let name = output.display();
            if read.contains(&place) {
                return Err(UsageError(format!("{name} is an input, and is never replaced")));
            }
            // In their order, the paths below a folder come right after it.
            let held =
                read.range::<PathBuf, _>(&place..).next().filter(|inner| inner.starts_with(&place));
            if let Some(held) = held.filter(|_| has_zarr_name(&output)) {
                return Err(UsageError(format!(
                    "{name} holds the input {}, and is never replaced",
                    held.display()
                )));
            }
            if place.ancestors().any(|folder| read.contains(folder) && folder.is_dir()) {
                return Err(UsageError(format!(
                    "{name} lies inside an input, which is never changed"
                )));
            }
            if let Some(other) = writers.insert(place, input.path.clone()) {
                let (other, input) = (other.display(), input.path.display());
                return Err(UsageError(format!(
                    "{other} and {input} would both be written to {name}"
                )));
            }
            Ok(output)
        };
        inputs.iter().map(plan_one).collect()
    }

    pub fn output_for(&self, input: &Input, format: Option<Format>) -> PathBuf {
        match self {
            Self::File(path) => path.into(),
            Self::Folder(folder) => {
                let named = named(&input.path, format);
                folder.join(input.name.with_file_name(named.file_name().unwrap_or_default()))
            }
            Self::BesideInput => {
                let (stem, ending) = split_ending(&named(&input.path, format));
                stem.with_added_extension(MARK).with_added_extension(ending)
            }
        }
    }

    /// Checks, before the work is done, that `output` may be written.
    pub fn prepare(&self, output: &Path, guard: &Guard) -> Result<()> {
        if let Self::Folder(_) = self {
            let folder = folder_of(output);
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot create the folder {}", folder.display()))?;
        }
        guard.write(output, |safeguards| safeguards.check(output)).map(drop)
    }
}

/// Applies `--force` and `--skip-existing` to outputs, and keeps them as private as their sources.
#[derive(Clone)]
pub struct Guard {
    if_exists: IfExists,
    privacy: Safeguards,
}

impl Guard {
    pub fn new(
        force: bool,
        skip_existing: bool,
        sources: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Self {
        let if_exists = match (force, skip_existing) {
            (true, _) => IfExists::Replace,
            (false, true) => IfExists::KeepUnlessEmpty,
            (false, false) => IfExists::Keep,
        };
        Self { if_exists, privacy: Safeguards::default().as_private_as(sources) }
    }

    /// For a report, which a resumed run renews.
    pub fn renewing(mut self) -> Self {
        if self.if_exists == IfExists::KeepUnlessEmpty {
            self.if_exists = IfExists::Replace;
        }
        self
    }

    /// Returns false if `--skip-existing` found `output` done, perhaps by another run just now.
    pub fn write(
        &self,
        output: &Path,
        write: impl FnOnce(&Safeguards) -> denoise_image::Result<()>,
    ) -> Result<bool> {
        match write(&self.privacy.clone().if_exists(self.if_exists)) {
            Ok(()) => Ok(true),
            Err(_) if self.if_exists == IfExists::KeepUnlessEmpty && is_done(output) => Ok(false),
            Err(_) if self.if_exists.keeps(output) && (!output.is_dir() || is_done(output)) => {
                bail!("{} exists; pass --force to replace it", output.display())
            }
            Err(error) => Err(error.into()),
        }
    }
}

pub fn check_quality(saving: &Saving, outputs: &[PathBuf]) -> Result<(), UsageError> {
    let is_jpeg = |output| Format::from_path(output) == Some(Format::Jpeg);
    if saving.has_quality() && !outputs.iter().any(is_jpeg) {
        return Err(UsageError("--quality has no effect, since no output is JPEG".into()));
    }
    Ok(())
}

/// An empty file is what a crash, a copy or a scheduler has left, and no result.
pub fn is_done(output: &Path) -> bool {
    output.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
        || (has_zarr_name(output) && io::is_zarr(output))
}

/// `input` with the extension of its output. It keeps its own, unless that names no format or would
/// turn a lossless file into JPEG.
fn named(path: &Path, format: Option<Format>) -> PathBuf {
    let is_packed = has_extension(path, &["gz", "fz"]) && !io::is_writable(path);
    let input = &if is_packed { path.with_extension("") } else { path.into() };
    let by_name = Format::from_path(input);
    let by_content = || Format::of_file(path).ok().or(by_name).unwrap_or(Format::Png);
    let format = format.or(by_name.filter(|&own| own != Format::Jpeg)).unwrap_or_else(by_content);
    if by_name == Some(format) {
        input.into()
    } else {
        split_ending(input).0.with_added_extension(format.extensions()[0])
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// One spelling for each place, whether or not a file or its folder is there yet.
pub fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match path.file_name() {
        Some(name) => resolved(folder_of(path)).join(name),
        None if path.ends_with("..") => folder_of(&resolved(folder_of(path))).into(),
        None => path.into(),
    })
}
