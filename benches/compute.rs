//! Times the library on pixels in memory, with a warm engine.

use anyhow::Result;
use clap::Parser;
use denoise_image::io::Stack;
use denoise_image::{
    AdapterKind, Border, Engine, Image, Options, Prior, Psf, Rule, Shape, StackOptions, StackPsf,
};
use std::path::PathBuf;
use std::time::Instant;

const WARM_UP_ROWS: usize = 64;

/// Prints JSON with the seconds of each run, upload and download included, those of each
/// kernel, the host's own CPU time, and how often a run leaves the device idle.
#[derive(Parser)]
struct Args {
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/sample.png"))]
    input: PathBuf,
    #[arg(long)]
    prior: Option<Prior>,
    #[arg(long)]
    alpha: Option<f64>,
    #[arg(long)]
    rule: Option<Rule>,
    #[arg(long)]
    psf: Option<Psf>,
    /// A stack that holds a 3-D PSF
    #[arg(long)]
    psf_stack: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    border: Border,
    #[arg(long, default_value_t = 3)]
    runs: usize,
    #[arg(long)]
    adapter: Option<String>,
    /// Use the settings for a graphics card on any adapter
    #[arg(long)]
    as_card: bool,
    /// The cap on device memory, in MiB
    #[arg(long)]
    max_memory: Option<usize>,
    /// Warm up on the top of the image, run once and skip the profile: for slow adapters
    #[arg(long)]
    once: bool,
    /// Passed by Cargo
    #[arg(long, hide = true)]
    bench: bool,
}

/// The CPU time of this thread and rayon's, without the driver's threads. Only Linux tells.
fn host_seconds() -> Option<f64> {
    let of_this_thread = || {
        let times = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
        Some(times.split(' ').next()?.parse::<f64>().ok()? * 1e-9)
    };
    rayon::broadcast(|_| of_this_thread()).into_iter().chain([of_this_thread()]).sum()
}

fn main() -> Result<()> {
    let args = Args::parse();
    let stack = Stack::read(&args.input)?;
    let (image, metadata) = (&stack.planes[0].image, &stack.metadata);
    let psfs =
        args.psf_stack.map(|path| Stack::read(path)?.psfs()).transpose()?.map(StackPsf::Measured);
    let mut engine = args.adapter.as_deref().map_or_else(Engine::new, Engine::with_adapter)?;
    if args.as_card {
        engine.tune_for(AdapterKind::Discrete);
    }
    let options = Options::default().max_memory(args.max_memory.map(|mebibytes| mebibytes << 20));
    let options = options.prior(args.prior).psf(&args.psf).border(args.border);
    let options =
        args.alpha.into_iter().fold(options.transfer(metadata.transfer()), Options::alpha);
    let options = args.rule.into_iter().fold(options, Options::rule);
    let restore = |engine: &mut Engine| match stack.planes.len() {
        1 => engine.restore(image, &options).map(drop),
        _ => engine
            .restore_stack(&mut stack.clone(), &StackOptions::from(options.clone()).psf(&psfs))
            .map(drop),
    };
    if args.once {
        let Shape { width, height, layout, .. } = image.shape();
        let rows = image.values().take(width * layout.channels() * height.min(WARM_UP_ROWS));
        let shape = Shape::new(width, height.min(WARM_UP_ROWS), layout);
        engine.restore(&Image::from_values(shape, image.sample_type(), rows)?, &options)?;
    } else {
        restore(&mut engine)?;
    }
    let (runs, waits, host) =
        (if args.once { 1 } else { args.runs }, engine.idle_waits(), host_seconds());
    let time = |_| {
        let start = Instant::now();
        restore(&mut engine).map(|()| start.elapsed().as_secs_f64())
    };
    let seconds = (0..runs).map(time).collect::<Result<Vec<_>, _>>()?;
    let idle_waits = (engine.idle_waits() - waits) / runs.max(1);
    let host = host.zip(host_seconds()).map(|(before, after)| (after - before) / runs as f64);
    let profile = (!args.once).then(|| engine.profile(restore));
    let kernels = profile.transpose()?.map(|(_, kernels)| kernels);
    let adapter = &engine.adapter().name;
    println!(
        "{}",
        serde_json::json!({"adapter": adapter, "seconds": seconds, "host_cpu_seconds": host, "idle_waits": idle_waits, "kernels": kernels})
    );
    Ok(())
}
