//! Linear maps that stand between the samples and the prior.

mod colour;
mod dct;

pub(crate) use colour::Channel;
pub use colour::Channels;
pub(crate) use dct::BlockDct;
