//! Translates arguments into library calls, and their results into text and an exit status.

mod args;
mod batch;
mod files;
mod json;
mod learn;
mod learned;
mod outputs;
mod planes;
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
use std::process::ExitCode;

/// A fault in the command line that clap cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

pub fn run() -> ExitCode {
    let args = Args::parse();
    let result = match args.command {
        None => batch::run(&args.restore),
        Some(Command::Adapters) => tools::adapters().map(|()| ExitCode::SUCCESS),
        Some(Command::Degrade(args)) => tools::degrade(&args).map(|()| ExitCode::SUCCESS),
        Some(Command::Psf(args)) => psf::run(&args).map(|()| ExitCode::SUCCESS),
        Some(Command::Solve(args)) => solve::run(&args).map(|()| ExitCode::SUCCESS),
        Some(Command::Learn(args)) => learn::run(&args).map(|()| ExitCode::SUCCESS),
        Some(Command::Compare(args)) => tools::compare(&args).map(|()| ExitCode::SUCCESS),
        Some(Command::Completions { shell }) => {
            tools::completions(shell).map(|()| ExitCode::SUCCESS)
        }
        Some(Command::Man) => tools::man().map(|()| ExitCode::SUCCESS),
    };
    result.unwrap_or_else(|error| {
        terminal::say(format_args!("error: {}", terminal::with_options(format!("{error:#}"))));
        let is_usage = error.is::<UsageError>()
            || matches!(
                error.downcast_ref(),
                Some(Error::InvalidOption(_) | Error::UnknownAdapter { .. })
            );
        ExitCode::from(if is_usage { 2 } else { 1 })
    })
}
