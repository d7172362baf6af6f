//! The main command: restoring each input in turn.

use super::args::RestoreArgs;
use super::outputs::Destination;
use super::{json, terminal};
use anyhow::{Context, Result};
use denoise_image::{AdapterKind, Comparison, Engine, Error, Image, Options, Psf, Restored, io};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

/// What became of one input.
pub struct Record<'a> {
    pub input: &'a Path,
    pub output: &'a Path,
    pub adapter: &'a str,
    pub seconds: f64,
    /// `None` if the input was skipped.
    pub result: Result<Option<Done>>,
}

pub struct Done {
    pub noisy: Image,
    pub restored: Restored,
    pub quality: Option<Quality>,
}

/// The result against the reference.
pub struct Quality {
    pub comparison: Comparison,
    /// The gain in PSNR over the input, in dB.
    pub isnr: f64,
}

struct Run<'a> {
    args: &'a RestoreArgs,
    destination: Destination<'a>,
    reference: Option<Image>,
    mask: Option<Image>,
    psf: Option<Psf>,
}

pub fn run(args: &RestoreArgs) -> Result<ExitCode> {
    let mut start = Instant::now();
    let destination = Destination::new(args.output.as_deref(), args.inputs.len())?;
    let outputs = destination.plan(&args.inputs, &[&args.reference, &args.mask, &args.blur.psf])?;
    let read = |path: &Option<PathBuf>| {
        path.as_ref().map(|path| Ok::<_, Error>(io::read(path)?.0)).transpose()
    };
    let (reference, mask) = (read(&args.reference)?, read(&args.mask)?);
    let run = Run { args, destination, reference, mask, psf: args.blur.load()? };
    run.options().check()?;

    let mut engine = open_engine(args)?;
    let adapter = engine.adapter().name.clone();
    let mut status = ExitCode::SUCCESS;
    for (input, output) in args.inputs.iter().zip(&outputs) {
        let is_skipped = args.skip_existing && output.exists();
        let result = (!is_skipped).then(|| run.restore(&mut engine, input, output)).transpose();
        if result.is_err() {
            status = ExitCode::FAILURE;
        }
        let seconds = start.elapsed().as_secs_f64();
        let record = Record { input, output, adapter: &adapter, seconds, result };
        terminal::summarise(&record, args);
        if args.json {
            json::print(&json::describe(&record))?;
        }
        start = Instant::now();
    }
    Ok(status)
}

fn open_engine(args: &RestoreArgs) -> Result<Engine> {
    let engine = args.adapter.as_deref().map_or_else(Engine::new, Engine::with_adapter)?;
    let adapter = engine.adapter();
    if adapter.kind == AdapterKind::Software && args.adapter.is_none() && !args.quiet {
        terminal::say(format_args!(
            "note: no GPU was found; using the software driver {}",
            adapter.name
        ));
    }
    Ok(engine)
}

impl Run<'_> {
    fn options(&self) -> Options<'_> {
        self.args
            .options()
            .reference(self.reference.as_ref())
            .mask(self.mask.as_ref())
            .psf(self.psf.as_ref())
    }

    fn restore(&self, engine: &mut Engine, input: &Path, output: &Path) -> Result<Done> {
        let (noisy, metadata) = io::read(input)?;
        self.destination.prepare(output, self.args.force)?;
        let options = self.options().orientation(metadata.orientation());
        let bar = terminal::Bar::new(input, self.args.quiet);
        let restored = engine
            .restore_with_progress(&noisy, &options, |progress| bar.show(progress))
            .with_context(|| format!("cannot restore {}", input.display()))?;
        let judge = |reference| -> Result<Quality> {
            let error = |image| denoise_image::mean_squared_error(reference, image);
            Ok(Quality {
                comparison: denoise_image::compare(reference, &restored.image)?,
                isnr: 10.0 * (error(&noisy)? / error(&restored.image)?).log10(),
            })
        };
        let quality = self.reference.as_ref().map(judge).transpose()?;
        io::write(output, &restored.image, &metadata)?;
        Ok(Done { noisy, restored, quality })
    }
}
