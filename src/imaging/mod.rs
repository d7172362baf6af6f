//! How a scene becomes samples, and the transforms that the host uses. Nothing here needs a device.

mod colour;
mod dct;
mod objective;
pub(crate) mod proxy;
mod psf;
mod transfer;
mod volume_psf;
pub(crate) mod wavelet;
mod weights;

pub use colour::Channels;
pub(crate) use colour::{Channel, ChannelName, Units};
pub(crate) use dct::BlockDct;
pub use objective::Objective;
pub(crate) use psf::moffat_profile;
pub use psf::{Psf, PsfNote, PsfOrigin};
pub use transfer::Transfer;
pub use volume_psf::VolumePsf;
pub(crate) use volume_psf::{half_height_width, index_in, places};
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
