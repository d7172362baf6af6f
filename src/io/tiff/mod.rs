//! TIFF, with the stacks of ImageJ and OME.
//!
//! The `tiff` crate decodes strips and tiles. Directories are read and written here, because the
//! crate writes only this machine's byte order, on which ImageJ's and other private tags depend,
//! and cannot open the bare directories of EXIF.

mod demand;
mod description;
mod directory;
pub(super) mod exif;
mod imagej;
mod new_pages;
mod ome;
mod overrides;
mod page;
mod read;
mod reader;
mod samples;
mod shaped;
mod summary;
mod tag;
mod write;

pub(super) use ome::updated as updated_ome;
pub(super) use read::{decode, history};
pub(super) use write::encode;

/// A file without its samples.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Structure {
    is_big_tiff: bool,
    pages: Vec<page::Page>,
}
