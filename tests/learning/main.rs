//! Signals, matrices and learned models, through the library and the command.

mod command;
mod experiments;
mod folder;
#[cfg(unix)]
mod manual;
mod model_files;
mod models;
mod operators;
mod reference;
mod rules;
mod solvers;
#[allow(dead_code, reason = "the other test programs use the rest")]
#[path = "../support/mod.rs"]
mod support;
mod text;

/// The experiments of the benchmark, which the tests run on fewer draws.
#[allow(dead_code, reason = "the benchmark uses the rest")]
#[path = "../../benches/experiments"]
mod shared {
    pub mod frames;
    pub mod numbers;
    pub mod radon;
    pub mod rate;
    pub mod signals;
    pub mod subspace;
    pub mod table;
}

use denoise_image::Engine;
use std::sync::LazyLock;

static ENGINE: LazyLock<Engine> = LazyLock::new(|| Engine::new().unwrap());
