//! The pipeline: samples → channels → noise → α → final solve → samples.

use crate::Strength;

mod batches;
mod blend;
mod blind;
mod calibration;
mod checks;
mod choose;
mod engine;
mod gaps;
mod job;
mod lights;
mod mosaic;
mod neighbours;
mod options;
mod outcome;
mod outliers;
mod prepare;
mod rounding;
mod series;
mod sides;
mod spikes;
mod stack;
#[cfg(test)]
mod tests;
mod tiles;
mod trials;
mod volume;
mod windows;
mod working;

pub use blind::FoundPsf;
pub use calibration::Calibration;
#[cfg(feature = "cli")]
pub(crate) use calibration::spread;
pub use engine::Engine;
pub use gaps::{Missing, NoData};
pub use mosaic::Cfa;
pub use options::Options;
#[cfg(feature = "cli")]
pub(crate) use options::{DEFAULT_EPSILON, DEFAULT_REPEATS};
pub use outcome::{ChannelReport, Mix, Progress, Restored, Stage, Warning};
pub use outliers::Outliers;
pub use stack::{
    Group, PlaneJob, Planes, RestoredStack, Sharing, StackCalibration, StackOptions, StackPsf,
};
