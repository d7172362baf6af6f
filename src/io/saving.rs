//! The choices in writing a file.

use super::output::Outgoing;
use super::{
    Cause, Format, Metadata, Safeguards, Stored, fits, has_extension, jpeg, mrc, nifti, npy, png,
    tiff, zarr,
};
use crate::{Error, Result, SampleType};
use flate2::{Compression, write::GzEncoder};
use std::path::Path;

pub(crate) const DEFAULT_QUALITY: u8 = 95;

/// How to write a file. By default the samples are stored as they were in the file that the
/// metadata came from.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Saving {
    pub(super) depth: Option<SampleType>,
    quality: Option<u8>,
    pub(super) history: Option<String>,
    safeguards: Safeguards,
}

impl Saving {
    /// Stores samples of this type, on the same scale, as [`Image::converted`](crate::Image::converted) makes them.
    pub fn depth(self, depth: impl Into<Option<SampleType>>) -> Self {
        Self { depth: depth.into(), ..self }
    }

    /// Sets JPEG's quality, from 1 to 100. It is 95 by default.
    pub fn quality(self, quality: impl Into<Option<u8>>) -> Self {
        Self { quality: quality.into(), ..self }
    }

    /// Whether a quality was set. Only JPEG uses it.
    pub fn has_quality(&self) -> bool {
        self.quality.is_some()
    }

    pub(super) fn jpeg_quality(&self) -> u8 {
        self.quality.unwrap_or(DEFAULT_QUALITY)
    }

    /// Says what was done to the samples. Every format but NPY adds it to its history, as one line of
    /// ASCII after the name and version of this library. See [`read_history`](super::read_history).
    pub fn history(self, history: impl Into<String>) -> Self {
        Self { history: Some(history.into()), ..self }
    }

    /// Limits what the write may replace, and who may read the file.
    pub fn safeguards(self, safeguards: Safeguards) -> Self {
        Self { safeguards, ..self }
    }

    pub(super) fn check(
        &self,
        path: &Path,
        planes: &[&dyn Stored],
        metadata: &Metadata,
    ) -> Result<Format> {
        let check = || -> Result<Format, Cause> {
            let format = Format::from_path(path).ok_or(Format::UNKNOWN_NAME)?;
            if self.quality.is_some_and(|quality| !(1..=100).contains(&quality)) {
                return Err("the quality must be from 1 to 100".into());
            }
            // The images of one FITS file may differ, as each has its own HDU.
            if format != Format::Fits || fits::own_units(planes, metadata).is_none() {
                format.check(planes, self.depth)?;
            }
            if format == Format::Nifti
                && nifti::lengths(&metadata.axes_of(planes))
                    .iter()
                    .any(|&length| length > nifti::MAX_LENGTH)
            {
                return Err(format!(
                    "{format} cannot hold more than {} places on an axis",
                    nifti::MAX_LENGTH
                )
                .into());
            }
            Ok(format)
        };
        check().map_err(|cause| Error::Write { path: path.into(), cause: cause.to_string() })
    }

    pub(super) fn write(
        &self,
        path: &Path,
        planes: &[&dyn Stored],
        metadata: &Metadata,
    ) -> Result<()> {
        let format = self.check(path, planes, metadata)?;
        let converted: Vec<_> =
            planes.iter().map(|&plane| Outgoing::Given(plane).converted(self.depth)).collect();
        let planes = Outgoing::all(&converted);
        if format == Format::Zarr {
            return self
                .safeguards
                .write_folder(path, |folder| zarr::encode(folder, &planes, metadata, self));
        }
        self.safeguards.write(path, |file| match format {
            Format::Png => {
                png::encode(file, &*metadata.plain(&*planes[0].load()?)?, metadata, self)
            }
            Format::Jpeg => {
                jpeg::encode(file, &*metadata.plain(&*planes[0].load()?)?, metadata, self)
            }
            Format::Tiff => {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                tiff::encode(file, &planes, metadata, self, &name)
            }
            Format::Fits => fits::encode(file, &planes, metadata, self),
            Format::Npy => npy::encode(file, &planes, metadata, self),
            Format::Mrc => mrc::encode(file, &planes, metadata, self),
            Format::Nifti if has_extension(path, &["gz"]) => {
                // Higher levels are slower, and measured samples have few repeats for them to find.
                let mut packed = GzEncoder::new(file, Compression::new(2));
                nifti::encode(&mut packed, &planes, metadata, self)?;
                Ok(packed.try_finish()?)
            }
            Format::Nifti => nifti::encode(file, &planes, metadata, self),
            Format::Zarr => unreachable!("a Zarr is a folder"),
        })
    }
}
