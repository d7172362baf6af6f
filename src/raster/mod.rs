//! Images in memory, and places within them.

mod image;
pub(crate) mod orientation;
mod rect;
mod samples;
mod survey;

pub(crate) use self::image::Colour;
pub use self::image::{Image, Layout, Shape};
pub use orientation::Orientation;
pub(crate) use rect::{QUAD, Rect};
pub(crate) use samples::with_samples;
pub use samples::{SampleType, Samples};
pub(crate) use survey::{Cell, Survey};
