//! Times every feature through the command and through the library, at several sizes.
//!
//!     cargo bench --bench wide -- [--image PHOTO] [--sizes 256x256,2048x2048] [PARTS OF NAMES]

mod cases;
mod scene;

use anyhow::{Result, ensure};
use clap::Parser;
use denoise_image::{Engine, io};
use scene::Scene;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

/// A run that is quicker is repeated, since it may have had to fill the driver's cache of shaders.
const REPEATED_BELOW_SECONDS: f64 = 5.0;

#[derive(Parser)]
struct Args {
    /// Run only the cases whose names hold one of these
    parts: Vec<String>,
    /// A clean RGB photograph of 8 bits, which is mirrored out to each size
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/astronaut.png"))]
    image: PathBuf,
    #[arg(long, value_delimiter = ',', default_value = "256x256,2048x2048,6000x4000")]
    sizes: Vec<String>,
    /// Keep the inputs and outputs here
    #[arg(long)]
    folder: Option<PathBuf>,
    /// Passed by Cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn time(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut once = || {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64())
    };
    let first = once()?;
    if first < REPEATED_BELOW_SECONDS { Ok(first.min(once()?)) } else { Ok(first) }
}

fn main() -> Result<()> {
    let (args, temporary) = (Args::parse(), tempfile::tempdir()?);
    let (photo, mut engine) = (io::read(&args.image)?.0, Engine::new()?);
    let cores = std::thread::available_parallelism()?;
    println!("{}, {cores} cores. Seconds from file to file, and in memory", engine.adapter().name);
    let is_wanted = |name: &str| args.parts.iter().any(|part| name.contains(part));

    for size in &args.sizes {
        let sides = size.split('x').map(str::parse).collect::<Result<Vec<usize>, _>>()?;
        ensure!(sides.len() == 2, "a size looks like 640x480");
        let folder = args.folder.as_deref().unwrap_or(temporary.path()).join(size);
        let scene = Scene::new(&photo, [sides[0], sides[1]], folder)?;
        println!("\n{size:32} command  library");
        for case in cases::all().iter().filter(|c| args.parts.is_empty() || is_wanted(&c.name)) {
            let mut trial = (case.prepare)(&scene)?;
            let command = time(|| {
                let mut command = Command::new(env!("CARGO_BIN_EXE_denoise-image"));
                command.args(trial.arguments.split_whitespace()).args(["--force", "--quiet"]);
                let run = command.current_dir(&scene.folder).output()?;
                ensure!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
                Ok(())
            })?;
            let library = time(|| (trial.library)(&mut engine))?;
            println!("{:32}{command:8.3} {library:8.3}", case.name);
        }
    }
    Ok(())
}
