//! Linear maps that stand between the samples and the prior.

mod colour;

pub use colour::Channels;
pub(crate) use colour::{Basis, Channel};
