//! Choosing α on the host, in f64, from a table of sums. Nothing here touches the device.

mod grid;
mod mix;
mod rule;
mod search;

pub use grid::APriori;
pub(crate) use grid::{Grid, Scales};
pub(crate) use mix::{MixPrior, MixSums, Mixed};
pub(crate) use rule::Statistics;
pub use rule::{CurvePoint, Rule};
pub(crate) use search::{Ending, Search};
