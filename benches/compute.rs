//! Times the library on pixels in memory, with a warm engine. Upload and download count.

use anyhow::Result;
use clap::Parser;
use denoise_image::{Engine, Options, Prior, io};
use std::path::PathBuf;
use std::time::Instant;

/// Prints the seconds of each run as JSON.
#[derive(Parser)]
struct Args {
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/sample.png"))]
    input: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    prior: Prior,
    #[arg(long)]
    alpha: Option<f64>,
    #[arg(long, default_value_t = 3)]
    runs: usize,
    #[arg(long)]
    adapter: Option<String>,
    /// Passed by Cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let (image, _) = io::read(&args.input)?;
    let mut engine = args.adapter.as_deref().map_or_else(Engine::new, Engine::with_adapter)?;
    let options = args.alpha.into_iter().fold(Options::default().prior(args.prior), Options::alpha);
    engine.restore(&image, &options)?;
    let time = |_| {
        let start = Instant::now();
        engine.restore(&image, &options).map(|_| start.elapsed().as_secs_f64())
    };
    let seconds = (0..args.runs).map(time).collect::<Result<Vec<_>, _>>()?;
    println!("{}", serde_json::json!({"adapter": engine.adapter().name, "seconds": seconds}));
    Ok(())
}
