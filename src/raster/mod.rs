//! Images in memory, and places within them.

mod image;
mod rect;
mod survey;

pub(crate) use self::image::{Colour, with_samples};
pub use self::image::{Image, Layout, SampleType, Samples, Shape};
pub(crate) use rect::{QUAD, Rect};
pub(crate) use survey::{Cell, Survey};
