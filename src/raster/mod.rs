//! Images in memory, and places within them.

mod conversion;
mod image;
pub(crate) mod orientation;
mod quantile;
mod rect;
mod samples;
mod shape;
mod summary;
mod survey;

pub(crate) use self::image::Colour;
pub use self::image::{Image, View};
pub use orientation::Orientation;
pub(crate) use quantile::{median, quantile};
pub(crate) use rect::{QUAD, Rect};
pub use samples::{Sample, SampleType, Samples};
pub(crate) use samples::{with_samples, with_values};
pub use shape::{Layout, Shape};
pub(crate) use summary::Pixels;
pub(crate) use survey::{Cell, Survey};
