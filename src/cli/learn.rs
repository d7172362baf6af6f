//! The `learn` command.

mod args;
mod sources;

pub use args::Args;

use super::arrays::Arrays;
use super::batch::Signals;
use super::outputs::{Destination, Guard};
use super::tools::load_psf;
use super::{UsageError, json, terminal};
use anyhow::{Context, Result, bail, ensure};
use args::{AlphaArgs, Common, Kind, OperatorArgs, Pairs, SubspaceArgs};
use denoise_image::learn::{AlphaModel, AlphaTrainer, Model, Operator, Setup, Subspace};
use denoise_image::linear::Reading;
use denoise_image::{Channels, Engine, Options};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};
use sources::Sources;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Image pairs that are in memory at once while an operator is learned.
const PAIRS_TOGETHER: usize = 512;

struct Learned {
    model: Model,
    samples: usize,
    guard: Guard,
}

pub fn run(args: &Args) -> Result<()> {
    Signals::catch()?;
    let record = learn(args, &Arrays::default(), None)?;
    if args.common().json { json::print(&record) } else { Ok(()) }
}

/// Writes the model, and returns the JSON. Without an `engine`, one is opened if it is needed.
pub fn learn(args: &Args, arrays: &Arrays, engine: Option<&mut Engine>) -> Result<Value> {
    let (start, common) = (Instant::now(), args.common());
    let sources = Sources { arrays, quiet: common.quiet };
    let Learned { model, samples, guard } = match &args.kind {
        Kind::Subspace(args) => subspace(args, sources)?,
        Kind::Alpha(args) => alpha(args, sources, engine)?,
        Kind::Operator(args) => operator(args, sources)?,
    };
    guard.write(&common.output, |safeguards| model.save_with(&common.output, safeguards))?;

    let (output, seconds) = (common.output.display(), start.elapsed().as_secs_f64());
    let mut record = json!({
        "output": output.to_string(), "status": "ok", "kind": model.kind(), "samples": samples,
        "rank": null, "prior": null, "skipped": null, "seconds": seconds,
    });
    let found = match &model {
        Model::Subspace(subspace) => {
            record["rank"] = subspace.rank().into();
            format!("rank {} from {samples} samples", subspace.rank())
        }
        Model::Alpha(alpha) => {
            record["prior"] = json!(alpha.prior());
            format!("α for {} from {samples} pairs", record["prior"].as_str().unwrap_or_default())
        }
        Model::Operator(operator) => {
            record["skipped"] = operator.skipped().into();
            format!(
                "{samples} pairs, of which {} were skipped as nearly dependent",
                operator.skipped()
            )
        }
    };
    if !common.quiet {
        terminal::say(format_args!("{output} in {seconds:.2} s: {found}"));
    }
    Ok(record)
}

fn subspace(args: &SubspaceArgs, sources: Sources) -> Result<Learned> {
    let files =
        args.inputs.iter().map(|input| sources.files(input)).collect::<Result<Vec<_>>>()?.concat();
    let guard = prepare(&args.common, &files, None)?;
    let bar = bar(&args.common, "reading", files.len());
    let is_table =
        |file: &Path| sources.is_table(file) && args.inputs.iter().any(|input| input == file);
    let examples = sources.read(&files, is_table, || bar.inc(1))?;
    bar.set_message("learning");
    let model = Model::Subspace(Subspace::learn(&examples, args.rank, args.centre)?);
    Ok(Learned { model, samples: examples.count(), guard })
}

fn alpha(args: &AlphaArgs, sources: Sources, engine: Option<&mut Engine>) -> Result<Learned> {
    let Pairs { clean, observed } = &args.pairs;
    let files = sources.paired(&[clean, observed])?;
    let guard = prepare(
        &args.common,
        files.iter().flatten().chain(&args.matrix).chain(&args.blur.psf),
        None,
    )?;
    let AlphaArgs { prior, epsilon, repeats, basis, channels, .. } = *args;
    let mut setup = Setup {
        prior,
        epsilon,
        repeats,
        psf: load_psf(&args.blur, sources.arrays)?,
        border: args.blur.border,
        channels,
        basis,
    };
    let are_signals = sources.is_table(observed)
        && (args.matrix.is_some()
            || sources.arrays.table(observed, &Reading::default())?.shape.len() <= 2);
    args.check(are_signals)?;
    let engine = match engine {
        Some(engine) => engine,
        None => &mut args.adapter.as_deref().map_or_else(Engine::new, Engine::with_adapter)?,
    };
    if are_signals {
        let [clean, observed] = [0, 1].map(|side| sources.read(&files[side], |_| true, || ()));
        let (clean, observed) = (clean?, observed?);
        let matrix = args.matrix.as_deref().map(|path| sources.read_matrix(path)).transpose()?;
        let model = Model::Alpha(AlphaModel::learn(engine, matrix, [&clean, &observed], setup)?);
        return Ok(Learned { model, samples: clean.count(), guard });
    }
    if setup.channels == Channels::Auto {
        setup.channels = sources.read_frames(&files[1][0])?.metadata.channels();
    }
    let (mut trainer, mut count) = (AlphaTrainer::new(setup)?, 0);
    let bar = bar(&args.common, "solving", files[0].len());
    for (clean, observed) in bar.wrap_iter(files[0].iter().zip(&files[1])) {
        let (clean, frames, name) =
            (sources.read_frames(clean)?, sources.read_frames(observed)?, observed.display());
        ensure!(
            clean.planes.len() == frames.planes.len(),
            "{name} and its partner differ in their number of frames"
        );
        let options = Options::default()
            .orientation(frames.metadata.orientation())
            .transfer(args.blur.transfer(&frames.metadata));
        for (clean, frame) in clean.images().into_iter().zip(frames.images()) {
            trainer
                .add(engine, [clean, frame], &options)
                .with_context(|| format!("cannot use {name}"))?;
            count += 1;
        }
    }
    Ok(Learned { model: Model::Alpha(trainer.finish()?), samples: count, guard })
}

fn operator(args: &OperatorArgs, sources: Sources) -> Result<Learned> {
    let paths = [&args.pairs.clean, &args.pairs.observed].into_iter().chain(&args.adjoint);
    let paths: Vec<&Path> = paths.map(PathBuf::as_path).collect();
    let files = sources.paired(&paths)?;
    let guard = prepare(&args.common, files.iter().flatten(), args.add_to.as_ref())?;
    let mut operator = match args.add_to.as_ref().map(Model::load).transpose()? {
        Some(Model::Operator(operator)) => Some(operator),
        Some(other) => bail!(UsageError(format!(
            "pairs cannot be added to a model from `learn {}`",
            other.kind()
        ))),
        None => None,
    };
    let bar = bar(&args.common, "learning", files[0].len());
    for first in (0..files[0].len()).step_by(PAIRS_TOGETHER) {
        let batch = first..files[0].len().min(first + PAIRS_TOGETHER);
        let read = |side: usize| {
            let is_table = |_: &Path| sources.is_table(paths[side]);
            sources.read(&files[side][batch.clone()], is_table, || ())
        };
        let (mut clean, observed) = (read(0)?, read(1)?);
        if let Some(shape) = &args.shape {
            clean = clean.with_shape(shape)?;
        }
        let adjoints = args.adjoint.as_ref().map(|_| read(2)).transpose()?;
        // A table holds many pairs in one file.
        bar.inc_length((clean.count() - batch.len()) as u64);
        let (pairs, report) = ([&clean, &observed], |done| bar.inc(done as u64));
        let added = match &mut operator {
            Some(operator) => operator.add(pairs, adjoints.as_ref(), report),
            None => Operator::learn(pairs, adjoints.as_ref(), report)
                .map(|learned| operator = Some(learned)),
        };
        added.with_context(|| {
            format!(
                "cannot learn from {} and {}",
                files[0][first].display(),
                files[1][first].display()
            )
        })?;
    }
    let operator = operator.context("there are no samples")?;
    Ok(Learned { samples: operator.pairs(), model: Model::Operator(operator), guard })
}

/// Checks, before the work is done, that the model may be written. Of the files that it is made
/// from, it may replace only the `earlier` model.
fn prepare<'a>(
    common: &Common,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    earlier: Option<&PathBuf>,
) -> Result<Guard> {
    let protected: Vec<_> = inputs.into_iter().cloned().map(Some).collect();
    let destination = Destination::File(&common.output);
    destination.plan(&[PathBuf::new()], &protected.iter().collect::<Vec<_>>(), None)?;
    let guard = Guard::new(common.force, false, protected.iter().flatten().chain(earlier));
    destination.prepare(&common.output, &guard)?;
    Ok(guard)
}

/// Shows only on a terminal, and clears itself when dropped.
fn bar(common: &Common, message: &'static str, length: usize) -> ProgressBar {
    let bar = if common.quiet { ProgressBar::hidden() } else { ProgressBar::new(length as u64) };
    let style = ProgressStyle::with_template("{msg:9} {wide_bar} {pos}/{len} {elapsed}");
    let bar = bar.with_style(style.expect("the template is valid")).with_message(message);
    bar.tick();
    bar.with_finish(ProgressFinish::AndClear)
}
