//! The command's work on arrays in memory, for bindings to other languages. Options come as the words
//! of a command line, so that their parsing, their checks and the JSON exist once.

pub use super::arrays::{Arrays, Given};

use super::args::{Args, Command, RestoreArgs};
use super::outputs::Destination;
use super::record::Record;
use super::restore::Run;
use super::{json, learn, psf, solve, terminal};
use anyhow::{Result, anyhow, bail};
use clap::{Args as _, FromArgMatches, Parser};
use denoise_image::io::{Axes, Format, Saving, Shelved, Stack};
use denoise_image::{AdapterKind, Engine, Error, Progress, SampleType, Samples, StackCalibration};
use serde_json::Value;
use std::ffi::OsString;
use std::io::Read;
use std::path::Path;
use std::time::Instant;

/// An output of this name is returned, and not written.
const RETURNED: &str = "<array>";

pub struct Call {
    /// Without the program's name. For restoring, also without the input.
    pub words: Vec<OsString>,
    pub arrays: Arrays,
}

pub struct Answer {
    /// Each with its name, shape and samples.
    pub arrays: Vec<(&'static str, (Vec<usize>, Samples))>,
    pub json: Value,
}

/// With the options that are a way out.
pub fn message(error: &anyhow::Error) -> String {
    terminal::with_options(format!("{error:#}"))
}

/// The first paragraph of clap's message names the fault, and the others are for a terminal.
fn plainly(error: clap::Error) -> anyhow::Error {
    let text = error.to_string();
    let fault = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    anyhow!(fault.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn parse(words: Vec<OsString>) -> Result<RestoreArgs> {
    let words = ["", RETURNED].into_iter().map(Into::into).chain(words);
    let matches = RestoreArgs::augment_args(clap::Command::new("")).try_get_matches_from(words);
    matches.and_then(|mut found| RestoreArgs::from_arg_matches_mut(&mut found)).map_err(plainly)
}

/// Opens the device that the words ask for.
pub fn open(words: Vec<OsString>) -> Result<Engine> {
    let args = parse(words)?;
    let engine = args.adapter.as_deref().map_or_else(Engine::new, Engine::with_adapter)?;
    if args.require_gpu && engine.adapter().kind == AdapterKind::Software {
        let name = &engine.adapter().name;
        bail!(Error::Driver(format!("--require-gpu was given, but {name} is a software driver")));
    }
    Ok(engine)
}

/// Does what the command does with an NPY file. With `whole`, the array is a part of a larger one, and
/// keeps its type as the other parts do.
pub fn restore(
    engine: &mut Engine,
    call: Call,
    input: Given<impl Read>,
    whole: Option<&StackCalibration>,
    observer: &dyn Fn(Progress),
) -> Result<Answer> {
    let (start, args) = (Instant::now(), &parse(call.words)?);
    let mut run = Run::new(args, Destination::BesideInput, call.arrays)?;
    run.whole = whole;
    let mut stack = input.into_stack(&args.files.reading())?;
    let (guard, floats) = (args.guard([]), Saving::default().depth(SampleType::F32));
    for (_, path) in args.side_outputs().filter(|output| output.1 != RETURNED) {
        let destination = Destination::file(path)?;
        destination.plan(&[RETURNED.into()], &args.companions(), None)?;
        stack.check_writable(path, &floats)?;
        destination.prepare(path, &guard)?;
    }

    let format = whole.is_none().then_some(Format::Npy);
    let outcome = run.solve(engine, &mut stack, format, observer, &|_| false)?;
    let mut arrays = Vec::new();
    let mut deliver = |name, path: &Path, stack: Stack<Shelved>| -> Result<()> {
        if path == RETURNED {
            arrays.push((name, stack.into_array()?));
            return Ok(());
        }
        guard
            .write(path, |safe| stack.write(path, &floats.clone().safeguards(safe.clone())))
            .map(drop)
    };
    if let Some(path) = &args.save_psf {
        deliver("save_psf", path, psf::used(&outcome.done)?.into())?;
    }
    if let Some(path) = &args.residual {
        deliver(
            "residual",
            path,
            Stack { planes: outcome.residuals, metadata: stack.metadata.clone() },
        )?;
    }
    deliver("result", Path::new(RETURNED), stack)?;

    let (name, adapter) = (Path::new(RETURNED), engine.adapter().name.clone());
    let (seconds, result) = (start.elapsed().as_secs_f64(), Ok(Some(outcome.done)));
    let (options, doubt) = (args.normal_form(name), None);
    let json = json::describe(&Record {
        input: name,
        output: name,
        adapter,
        options,
        doubt,
        seconds,
        result,
    });
    Ok(Answer { arrays, json })
}

/// The choices for a large array, from a sample of it, and the sample's axes.
pub fn calibrate(
    engine: &mut Engine,
    call: Call,
    sample: Given<impl Read>,
) -> Result<(StackCalibration, Axes)> {
    let args = &parse(call.words)?;
    let run = Run::new(args, Destination::BesideInput, call.arrays)?;
    let sample = sample.into_stack(&args.files.reading())?;
    Ok((engine.calibrate_stack(&sample, &run.stack_options())?, sample.metadata.axes().clone()))
}

/// Runs `solve`, `psf` or `learn`. Only the last writes a file.
pub fn subcommand(engine: &mut Engine, Call { words, arrays }: Call) -> Result<Answer> {
    let args = Args::try_parse_from([OsString::new()].into_iter().chain(words)).map_err(plainly)?;
    let (result, json) = match args.command {
        Some(Command::Solve(args)) => {
            let start = Instant::now();
            let done = solve::solve(&args, &arrays, || Ok(&*engine))?;
            let result = (done.shape.clone(), Samples::F64(done.values()));
            let seconds = start.elapsed().as_secs_f64();
            (Some(result), solve::describe(&args, Path::new(RETURNED), &Ok(Some(done)), seconds))
        }
        Some(Command::Psf(args)) => {
            let (found, description) = psf::measure(&args, &arrays, || Ok(engine))?;
            (Some(found.to_array()?), serde_json::json!({"description": description}))
        }
        Some(Command::Learn(args)) => (None, learn::learn(&args, &arrays, Some(engine))?),
        _ => bail!("only solve, psf and learn work on arrays"),
    };
    Ok(Answer { arrays: result.map(|result| ("result", result)).into_iter().collect(), json })
}
