//! Images in memory, and places within them.

mod image;
pub(crate) mod orientation;
mod rect;
mod survey;

pub(crate) use self::image::{Colour, with_samples};
pub use self::image::{Image, Layout, SampleType, Samples, Shape};
pub use orientation::Orientation;
pub(crate) use rect::{QUAD, Rect};
pub(crate) use survey::{Cell, Survey};
