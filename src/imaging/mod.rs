//! How a scene becomes samples, and the transforms that the host uses. Nothing here needs a device.

mod colour;
mod dct;
pub(crate) mod proxy;
mod psf;
mod transfer;
pub(crate) mod wavelet;
mod weights;

pub use colour::Channels;
pub(crate) use colour::{Channel, Units};
pub(crate) use dct::BlockDct;
pub(crate) use psf::moffat_profile;
pub use psf::{Psf, PsfNote, PsfOrigin};
pub use transfer::Transfer;
pub(crate) use weights::{Linear, Weights, rectified, weights};

/// What lies beyond the edge of a blurred image.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Border {
    /// The scene goes on, unseen
    #[default]
    Unknown,
    /// The image repeats, as in many published experiments
    Periodic,
}
