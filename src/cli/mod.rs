//! Translates arguments into library calls, and their results into text and an exit status.

mod args;
mod arrays;
mod batch;
#[allow(missing_docs, reason = "it is no part of the library's interface")]
pub mod embedded;
mod files;
mod json;
mod learn;
mod learned;
mod outputs;
mod planes;
mod provenance;
mod psf;
mod quality;
mod record;
mod report;
mod restore;
mod sharing;
mod solve;
mod storing;
mod terminal;
mod tools;

use args::{Args, Command};
use clap::Parser;
use denoise_image::Error;
use std::ffi::OsString;

/// A fault in the command line that clap cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

/// Without a desktop, Mesa's device selection layer prints errors about a missing variable. The layer
/// only orders the adapters, and the library does that itself.
///
/// # Safety
/// No other thread may use the environment meanwhile.
pub unsafe fn quieten_driver() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: the caller vouches for the other threads.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

/// Runs a command line, whose first word is the program's name. Returns the exit status.
pub fn run(words: impl IntoIterator<Item = OsString>) -> u8 {
    let args = Args::parse_from(words);
    let result = match args.command {
        None => batch::run(&args.restore),
        Some(Command::Adapters) => tools::adapters().map(|()| 0),
        Some(Command::Degrade(args)) => tools::degrade(&args).map(|()| 0),
        Some(Command::Psf(args)) => psf::run(&args).map(|()| 0),
        Some(Command::Solve(args)) => solve::run(&args).map(|()| 0),
        Some(Command::Learn(args)) => learn::run(&args).map(|()| 0),
        Some(Command::Compare(args)) => tools::compare(&args).map(|()| 0),
        Some(Command::Completions { shell }) => tools::completions(shell).map(|()| 0),
        Some(Command::Man) => tools::man().map(|()| 0),
    };
    result.unwrap_or_else(|error| {
        terminal::say(format_args!("error: {}", terminal::with_options(format!("{error:#}"))));
        let is_usage = error.is::<UsageError>()
            || matches!(
                error.downcast_ref(),
                Some(Error::InvalidOption(_) | Error::UnknownAdapter { .. })
            );
        if is_usage { 2 } else { 1 }
    })
}
