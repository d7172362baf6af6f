//! Removes noise and blur from images on any GPU, and chooses the strength itself.
//!
//! An [`Engine`] solves ½‖Ax − y‖² + αJ(x) for a grid of α in compute shaders, picks α by a
//! statistical [`Rule`], and returns the image with the input's shape and sample type.
//!
//! ```
//! use denoise_image::{Engine, Image, Layout, Options, Samples, Shape, add_noise, compare};
//!
//! // A bright square on a dark ground, with noise.
//! let inside = |i: usize| (16..48).contains(&(i % 64)) && (16..48).contains(&(i / 64));
//! let samples = (0..64 * 64).map(|i| if inside(i) { 180 } else { 70 }).collect();
//! let clean = Image::new(Shape::new(64, 64, Layout::Grey), Samples::U8(samples))?;
//! let noisy = add_noise(&clean, 20.0, 1)?;
//!
//! let mut engine = Engine::new()?; // Keep it for the next image.
//! let restored = engine.restore(&noisy, &Options::default())?;
//!
//! assert!((restored.channels[0].sigma - 20.0).abs() < 1.5);
//! assert!(compare(&clean, &restored.image)?.psnr > compare(&clean, &noisy)?.psnr + 10.0);
//! # Ok::<(), denoise_image::Error>(())
//! ```
//!
//! [`io`] reads and writes files. The library never prints or exits.

#![warn(missing_docs)]

// The command uses the library as any other program would.
#[cfg(feature = "cli")]
extern crate self as denoise_image;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod error;
mod gpu;
mod imaging;
pub mod io;
mod lanes;
pub mod learn;
pub mod linear;
mod metrics;
mod noise;
mod operator;
mod optics;
mod prior;
mod raster;
mod restore;
mod select;
mod solver;

pub use error::{Error, Result};
pub use gpu::{AdapterInfo, AdapterKind, KernelTime, adapters};
pub use imaging::{Border, Channels, Objective, Psf, PsfNote, PsfOrigin, Transfer, VolumePsf};
pub use metrics::{Comparison, compare, flux, mean_squared_error};
pub use noise::{Noise, NoiseReport, add_blur, add_noise, sigma_for_bsnr};
pub use prior::{Basis, Prior};
pub use raster::{Image, Layout, Orientation, Sample, SampleType, Samples, Shape, View};
pub use restore::{
    Calibration, Cfa, ChannelReport, Engine, FoundPsf, Group, Missing, Mix, NoData, Options,
    Outliers, PlaneJob, Planes, Progress, Restored, RestoredStack, Sharing, StackCalibration,
    StackOptions, StackPsf, Stage, Warning,
};
pub use select::{APriori, CurvePoint, Rule, Strength};

/// The name that the command has for a [`Prior`], a [`Rule`] or another choice.
pub fn name_of(choice: impl serde::Serialize) -> String {
    serde_json::to_value(choice)
        .ok()
        .and_then(|name| name.as_str().map(Into::into))
        .unwrap_or_default()
}

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
