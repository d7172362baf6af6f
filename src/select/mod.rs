//! Choosing α on the host, in f64, from a table of sums. Nothing here touches the device.

mod grid;
mod mix;
mod rule;
mod search;

pub use grid::APriori;
pub(crate) use grid::{Grid, Growth, Scales};
pub(crate) use mix::{ESTIMATES, MixPrior, MixSums, Mixed, Weights};
pub use rule::{CurvePoint, Rule, Strength};
pub(crate) use rule::{Statistics, set_imbalances, set_nonlinear_df};
pub(crate) use search::{Ending, Search, search};
