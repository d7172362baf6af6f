//! The main command: restoring each input in turn.

use super::args::RestoreArgs;
use super::outputs::{Destination, resolved};
use super::planes::{Done, Task};
use super::{UsageError, files, json, quality, terminal};
use anyhow::{Context, Result, bail, ensure};
use denoise_image::io::{Composite, Format, Plane, Saving, Stack};
use denoise_image::{AdapterKind, Channels, Engine, Psf, SampleType};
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

struct Run<'a> {
    args: &'a RestoreArgs,
    destination: Destination<'a>,
    references: Vec<Plane>,
    masks: Vec<Plane>,
    psf: Option<Psf>,
}

pub fn run(args: &RestoreArgs) -> Result<ExitCode> {
    let mut start = Instant::now();
    let destination = Destination::new(args.output.as_deref(), args.inputs.len())?;
    let protected = [&args.reference, &args.mask, &args.blur.psf];
    let outputs = destination.plan(&args.inputs, &protected, args.format)?;
    if let Some(residual) = &args.residual {
        check_residual(residual, &outputs)?;
        Destination::File(residual).plan(&args.inputs, &protected, None)?;
    }
    let read = |path: &Option<PathBuf>| path.as_ref().map(|path| args.files.read_companion(path));
    let references =
        read(&args.reference).transpose()?.map(|stack| stack.planes).unwrap_or_default();
    let masks = read(&args.mask).transpose()?.map(files::upright).unwrap_or_default();
    let run = Run { args, destination, references, masks, psf: args.blur.load()? };
    args.options().psf(run.psf.as_ref()).mask(run.masks.first().map(|mask| &mask.image)).check()?;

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

fn check_residual(residual: &Path, outputs: &[PathBuf]) -> Result<()> {
    let fault = match outputs {
        _ if !Format::from_path(residual).is_some_and(|format| format.holds(SampleType::F32)) => {
            "holds floats, so its name must end in .tif, .fits or .npy"
        }
        [output] if resolved(output) == resolved(residual) => "and the output need different names",
        [_] => return Ok(()),
        _ => "names one file, so it takes one input",
    };
    bail!(UsageError(format!("--residual {fault}")))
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
    fn restore(&self, engine: &mut Engine, input: &Path, output: &Path) -> Result<Done> {
        let args = self.args;
        let failure = || format!("cannot restore {}", input.display());
        let mut stack = args.files.read_input(input)?;
        let saving = args.files.saving();
        stack.check_writable(output, &saving).with_context(failure)?;
        if let Some(path) = &args.residual {
            stack.check_writable(path, &Saving::default().depth(SampleType::F32))?;
            Destination::File(path).prepare(path, args.force)?;
        }
        self.destination.prepare(output, args.force)?;

        let bar = terminal::Bar::new(input, args.quiet);
        let (done, residuals) = self.solve(engine, &mut stack, &bar).with_context(failure)?;
        let method = terminal::method(&done);
        // The output comes last, since it is what marks an input as done.
        if let Some(path) = &args.residual {
            let saving = Saving::default().depth(SampleType::F32);
            let residual = Stack { planes: residuals, metadata: stack.metadata.clone() };
            residual.write(path, &saving.history(format!("residual of {method}")))?;
        }
        stack.write(output, &saving.history(format!("restored with {method}")))?;
        Ok(done)
    }

    /// Puts the results into `stack`, and returns the residuals.
    fn solve(
        &self,
        engine: &mut Engine,
        stack: &mut Stack,
        bar: &terminal::Bar,
    ) -> Result<(Done, Vec<Plane>)> {
        let Self { args, references, masks, .. } = self;
        if !references.is_empty() {
            quality::check_same_count(&stack.planes, references)
                .context("the reference does not match")?;
        }
        let (count, metadata) = (stack.planes.len(), &stack.metadata);
        ensure!(
            masks.len() <= 1 || masks.len() == count,
            "the mask has {} planes, and needs 1 or {count}",
            masks.len()
        );
        let is_auto = args.channels == Channels::Auto;
        let options = args
            .options()
            .psf(self.psf.as_ref())
            .orientation(metadata.orientation())
            .transfer(args.blur.transfer(metadata))
            .channels(if is_auto { metadata.channels() } else { args.channels });
        let task =
            Task { options, alphas: args.alpha.as_deref().unwrap_or_default(), references, masks };

        let series = stack.series();
        let composite = Composite::of(stack).filter(|_| args.channels == Channels::Rgb);
        let Some(composite) = composite else {
            return task.run(engine, &mut stack.planes, &series, bar);
        };
        ensure!(masks.len() <= 1, "with --channels rgb, the mask needs to have one plane");
        let references = if references.is_empty() { vec![] } else { composite.join(references)? };
        let mut planes = composite.join(&std::mem::take(&mut stack.planes))?;
        let series = [(0..planes.len()).collect()];
        let task = Task { references: &references, ..task };
        let (done, residuals) = task.run(engine, &mut planes, &series, bar)?;
        stack.planes = composite.split(&planes)?;
        Ok((done, composite.split(&residuals)?))
    }
}
