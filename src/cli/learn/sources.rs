//! Finding samples on disk, pairing them, and reading them.

use crate::cli::arrays::Arrays;
use crate::cli::outputs::{is_hidden, is_marked};
use crate::cli::solve::Tables;
use anyhow::{Context, Result, bail, ensure};
use denoise_image::io::{self, Stack};
use denoise_image::learn::Examples;
use denoise_image::linear::{Array, Matrix, Reading};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// Files that are decoded at once.
const FILES_TOGETHER: usize = 32;

#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub arrays: &'a Arrays,
    pub quiet: bool,
}

impl Sources<'_> {
    /// A file, or the images in a folder by their relative paths without extensions.
    fn listing(self, path: &Path) -> Result<BTreeMap<PathBuf, PathBuf>> {
        let metadata =
            || path.metadata().with_context(|| format!("cannot read {}", path.display()));
        if self.arrays.has(path) || !metadata()?.is_dir() {
            return Ok([(PathBuf::new(), path.into())].into());
        }
        let mut files = BTreeMap::new();
        for entry in
            WalkDir::new(path).follow_links(true).into_iter().filter_entry(|e| !is_hidden(e))
        {
            let file = entry?.into_path();
            if file.is_file()
                && io::is_writable(&file)
                && io::is_readable(&file)
                && !is_marked(&file)
            {
                let name = file.strip_prefix(path)?.with_extension("");
                if let Some(other) = files.insert(name, file.clone()) {
                    bail!("{} and {} have the same name", other.display(), file.display());
                }
            }
        }
        ensure!(!files.is_empty(), "there are no images in {}", path.display());
        Ok(files)
    }

    pub fn files(self, path: &Path) -> Result<Vec<PathBuf>> {
        Ok(self.listing(path)?.into_values().collect())
    }

    /// The files of each path, in an order that pairs them.
    pub fn paired(self, paths: &[&Path]) -> Result<Vec<Vec<PathBuf>>> {
        let listings = paths.iter().map(|path| self.listing(path)).collect::<Result<Vec<_>>>()?;
        for (path, others) in paths.iter().zip(&listings) {
            ensure!(
                path.is_dir() == paths[0].is_dir(),
                "{} and {} must both be folders, or both files",
                paths[0].display(),
                path.display()
            );
            if let Some((_, file)) =
                listings.iter().flatten().find(|(name, _)| !others.contains_key(*name))
            {
                bail!("{} has no partner of the same name in {}", file.display(), path.display());
            }
        }
        Ok(listings.into_iter().map(|listing| listing.into_values().collect()).collect())
    }

    /// Whether a path that was named on the command line holds one sample to a row.
    pub fn is_table(self, path: &Path) -> bool {
        self.arrays.has(path) || Array::is_writable(path) && !path.is_dir()
    }

    /// The samples of `files`, which are tables or else images. `report` is called for each file.
    pub fn read(
        self,
        files: &[PathBuf],
        are_tables: impl Fn(&Path) -> bool + Sync,
        report: impl Fn(),
    ) -> Result<Examples> {
        let mut all: Option<Examples> = None;
        for files in files.chunks(FILES_TOGETHER) {
            let parts: Vec<_> =
                files.par_iter().map(|file| self.read_one(file, are_tables(file))).collect();
            for (file, part) in files.iter().zip(parts) {
                match &mut all {
                    Some(all) => all
                        .append(&part?)
                        .with_context(|| format!("cannot use {}", file.display()))?,
                    None => all = Some(part?),
                }
                report();
            }
        }
        all.context("there are no samples")
    }

    pub fn read_matrix(self, file: &Path) -> Result<Matrix> {
        Tables::aloud(self.arrays, self.quiet, |tables| {
            tables.read_matrix(file, &Reading::default())
        })
    }

    fn read_one(self, file: &Path, is_table: bool) -> Result<Examples> {
        let examples = if is_table {
            from_table(Tables::aloud(self.arrays, self.quiet, |tables| {
                tables.read(file, &Reading::default())
            })?)
        } else {
            from_stack(&self.read_frames(file)?)
        };
        examples.with_context(|| format!("cannot use {}", file.display()))
    }

    /// One image, or the frames of a series.
    pub fn read_frames(self, file: &Path) -> Result<Stack> {
        let stack = self.arrays.stack(file, &io::Reading::default())?.loaded()?;
        let series = stack.series().len();
        ensure!(
            series == 1,
            "{} holds {series} channels or positions, and a model is for one",
            file.display()
        );
        Ok(stack)
    }
}

fn from_table(array: Array) -> denoise_image::Result<Examples> {
    let shape = array.shape[1..].to_vec();
    let rows = Examples::from_rows(array.into_vectors()?);
    if shape.len() > 1 { rows.with_shape(&shape) } else { Ok(rows) }
}

fn from_stack(stack: &Stack) -> denoise_image::Result<Examples> {
    let mut examples = Examples::from_image(&stack.planes[0].image)?;
    for plane in &stack.planes[1..] {
        examples.append(&Examples::from_image(&plane.image)?)?;
    }
    Ok(examples)
}
