//! The library through its public interface, on the real shaders.

mod cases;
mod inverse_reference;
mod inverse_solvers;
mod metrics;
mod noise;
mod properties;
mod reference;
mod rules;
mod scenes;
mod solver;
#[path = "../support/mod.rs"]
mod support;
