//! The library through its public interface, on the real shaders.

mod blind;
mod cases;
mod deblurring;
mod default_prior;
mod engine;
mod gaps;
mod inverse_reference;
mod inverse_solvers;
mod layers;
mod lights;
mod metrics;
mod mosaics;
mod movies;
mod network;
mod noise;
mod outliers;
mod properties;
mod psf;
mod reference;
mod rounding;
mod rules;
mod rules_across_priors;
mod samples;
mod scenes;
mod solver;
mod stacks;
mod streaming;
#[path = "../support/mod.rs"]
mod support;
mod volumes;
