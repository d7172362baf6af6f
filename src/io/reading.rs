//! The choices in reading a file, and cutting its samples into the planes that its axes call for.

use super::AxisKind::{C, Q, S, X, Y, Z};
use super::array::recut;
use super::limits::Tally;
use super::{Axes, AxesSource, AxisOrder, Cause, Shelved, Stack, Stored, guess};
use crate::{Error, Result};

/// How to read a file or an array. By default its metadata decide, or else its shape and data.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Reading {
    pub(super) axes: Option<AxisOrder>,
    voxel: Option<[f64; 3]>,
}

impl Reading {
    /// States what each axis of the array is.
    pub fn axes(self, axes: impl Into<Option<AxisOrder>>) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// States the spacing along Z, Y and X, in µm.
    pub fn voxel(self, voxel: impl Into<Option<[f64; 3]>>) -> Self {
        Self { voxel: voxel.into(), ..self }
    }

    /// Checks the choices that do not depend on a file. Reading does this too.
    ///
    /// # Errors
    /// [`Error::InvalidOption`] if a side of the voxel is not above zero.
    pub fn check(&self) -> Result<()> {
        match self.voxel.iter().flatten().find(|side| !(side.is_normal() && **side > 0.0)) {
            Some(side) => {
                Err(Error::InvalidOption(format!("a voxel's sides must be above 0, not {side}")))
            }
            None => Ok(()),
        }
    }

    pub(super) fn apply(&self, mut stack: Stack<Shelved>) -> Result<Stack<Shelved>, Cause> {
        match &self.axes {
            Some(order) => stack = with_stated_axes(stack, order)?,
            None if stack.metadata.has_doubtful_layout => stack = with_checked_layout(stack)?,
            None => {}
        }
        if let Some([z, y, x]) = self.voxel {
            let metadata = &mut stack.metadata;
            let side = |kind| [(Z, z), (Y, y), (X, x)].into_iter().find(|side| side.0 == kind);
            metadata.axes = metadata.axes.clone().spaced(|kind| Some(side(kind)?.1));
            (metadata.pixels_per_metre, metadata.is_voxel_stated) =
                (Some([1e6 / x, 1e6 / y]), true);
        }
        Ok(stack)
    }
}

fn with_stated_axes(mut stack: Stack<Shelved>, order: &AxisOrder) -> Result<Stack<Shelved>, Cause> {
    let (old, mut order) = (&stack.metadata.axes, order.clone());
    // Most programs show a planar page with its samples last, so YXC fits it as well as CYX.
    let is_planar = stack.metadata.bands.as_ref().is_some_and(|bands| bands.is_planar);
    if let [.., Y, X, C | S] = order.0[..]
        && is_planar
        && old.len() >= 3
        && old[old.len() - 3].length < old[old.len() - 1].length
    {
        let first = order.0.len() - 3;
        order.0[first..].rotate_right(1);
    }
    let axes = order.rename(old)?;
    if stack.metadata.bands.is_some() {
        return stack.with_axes(axes);
    }
    if axes.to_string() != old.to_string() {
        let cause = format!("its images differ in size or type, so its axes stay {old}");
        return Err(format!("the axes {order} cannot be applied: {cause}").into());
    }
    stack.metadata.axes = axes;
    Ok(stack)
}

/// Parts the samples of a pixel into channels, unless they look like colours and alpha.
fn with_checked_layout(mut stack: Stack<Shelved>) -> Result<Stack<Shelved>, Cause> {
    let mut axes = Axes { source: AxesSource::Guessed, ..stack.metadata.axes.clone() };
    stack = stack.with_axes(axes.clone())?;
    if !guess::confirms_layout(&*stack.planes[axes.plane_count() / 2].image.load()?) {
        let kind = if axes.find(C).is_some() { Q } else { C };
        axes.list.iter_mut().filter(|axis| axis.kind == S).for_each(|axis| axis.kind = kind);
    }
    stack.with_axes(axes)
}

impl Stack<Shelved> {
    /// The same array under other axes. Its pages must be alike.
    pub(super) fn with_axes(self, axes: Axes) -> Result<Self, Cause> {
        let Self { planes, mut metadata } = self;
        let mut images: Vec<_> = planes.into_iter().map(|plane| plane.image).collect();
        let masks = images.split_off(images.len() - metadata.masks.len());
        let old: Vec<&dyn Stored> = images.iter().map(|image| image as _).collect();
        let is_described = metadata.axes.describe(&old);
        if !is_described || !metadata.axes.splits_like(&axes) {
            let (shape, count) = (axes.plane_shape(), axes.plane_count());
            Tally::default().add([shape.width, shape.height], count)?;
            let shelf = old[old.len() - 1].shelf();
            let new = match &metadata.bands {
                Some(bands) if !is_described => {
                    let pages = old.chunks(bands.layouts.len()).map(|page| bands.join(page));
                    axes.read_planes(&shelf, recut(pages))?
                }
                _ => axes.read_planes(&shelf, recut(metadata.axes.blocks(&old)))?,
            };
            for covered in &mut metadata.masks {
                *covered = covered.start * count / old.len()..covered.end * count / old.len();
            }
            (metadata.first_mask, metadata.is_regrouped) = (count, true);
            metadata.mosaics.clear();
            images = new;
        }
        let keys: Vec<_> = (0..images.len()).map(|plane| Some(axes.series_key(plane))).collect();
        let planes = images.into_iter().zip(keys).chain(masks.into_iter().map(|mask| (mask, None)));
        metadata.axes = axes;
        Ok(Self::new(planes, metadata))
    }
}
