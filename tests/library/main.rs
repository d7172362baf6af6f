//! The library through its public interface, on the real shaders.

mod cases;
mod deblurring;
mod default_prior;
mod inverse_reference;
mod inverse_solvers;
mod metrics;
mod noise;
mod properties;
mod psf;
mod reference;
mod rules;
mod rules_across_priors;
mod samples;
mod scenes;
mod solver;
#[path = "../support/mod.rs"]
mod support;
