//! Choosing α on the host, in f64, from a table of sums. Nothing here touches the device.

mod rule;
mod search;

pub(crate) use rule::Statistics;
pub use rule::{CurvePoint, Rule};
pub(crate) use search::{Ending, Search};
