//! Opening the engines of a run.

use crate::cli::args::RestoreArgs;
use crate::cli::terminal::say;
use anyhow::{Result, ensure};
use denoise_image::{AdapterKind, Engine};
use std::time::Duration;

/// Seconds to wait before each try. A driver takes a few to reset a card.
const REOPENING_WAITS: [u64; 5] = [0, 1, 2, 4, 8];

/// One for each adapter that is to be used.
pub fn open(args: &RestoreArgs) -> Result<Vec<Engine>> {
    let wanted = args.adapter.as_deref();
    let is_all = wanted.is_some_and(|wanted| wanted.eq_ignore_ascii_case("all"));
    let engines = match wanted {
        _ if is_all => Engine::on_every_gpu()?,
        Some(wanted) => vec![Engine::with_adapter(wanted)?],
        None => vec![Engine::new()?],
    };
    let adapter = engines[0].adapter();
    if adapter.kind == AdapterKind::Software {
        let name = &adapter.name;
        ensure!(
            !args.require_gpu,
            "--require-gpu was given, but {name} is a software driver. A GPU needs the Vulkan \
             loader and its ICD file, and in NVIDIA containers the `graphics` capability"
        );
        if (is_all || wanted.is_none()) && !args.quiet {
            say(format_args!("note: no GPU was found; using the software driver {name}"));
        }
    }
    Ok(engines)
}

pub fn reopen(lost: &Engine) -> Result<Engine> {
    say(format_args!("warning: {} was lost; opening it again", lost.adapter().name));
    let [waits @ .., last] = REOPENING_WAITS;
    let after = |seconds| {
        std::thread::sleep(Duration::from_secs(seconds));
        lost.reopen()
    };
    Ok(waits.into_iter().find_map(|seconds| after(seconds).ok()).map_or_else(|| after(last), Ok)?)
}
