//! Zarr arrays and OME-Zarr images, in versions 2 and 3 of Zarr.
//!
//! The `zarrs` crate codes the chunks. Metadata stay JSON, so that unknown keys are kept.

mod carried;
mod chunks;
mod encoding;
mod multiscale;
mod new_image;
mod node;
mod pyramid;
mod read;
mod write;

pub use node::is_zarr;
pub(super) use read::decode;
pub(super) use write::encode;

use super::raw::Storage;
use super::{Axes, Cause};
use node::Node;
use std::path::{Path, PathBuf};

/// A Zarr without its samples.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Structure {
    /// From the root to the image. A plain array has none.
    groups: Vec<Node>,
    /// The finest first.
    levels: Vec<Level>,
    /// The folder that was read, if it holds more than these groups and levels.
    source: Option<PathBuf>,
    pub storage: Storage,
    pub axes: Axes,
}

/// An array of a pyramid.
#[derive(Debug, Clone, PartialEq)]
struct Level {
    array: Node,
    /// The step along each axis, in any unit that all levels share.
    scale: Vec<f64>,
}

impl Structure {
    fn root(&mut self) -> &mut Node {
        self.groups.first_mut().unwrap_or(&mut self.levels[0].array)
    }

    /// What another format lacks.
    pub fn left_out(&self) -> impl Iterator<Item = &'static str> {
        let parts = [
            (!self.groups.is_empty() || self.levels[0].array.has_attributes(), "Zarr attributes"),
            (self.levels.len() > 1, "pyramid levels"),
            (self.source.is_some(), "labels or other members"),
        ];
        parts.into_iter().filter_map(|(is_there, name)| is_there.then_some(name))
    }

    /// Whether an output can take a stated voxel.
    pub fn has_spacing(&self) -> bool {
        !self.groups.is_empty()
    }
}

pub(super) fn history(root: &Path) -> Result<Vec<String>, Cause> {
    Ok(Node::open(root, Path::new(""))?.history())
}
