//! The main command: planning the files, and seeing them through the pipeline.

mod args;
mod devices;
mod inputs;
mod log;
mod pipeline;
mod shard;
mod signals;
mod work;

pub use args::BatchArgs;
pub use shard::fingerprint;
pub use signals::Signals;

use super::UsageError;
use super::args::RestoreArgs;
use super::outputs::{Destination, Input, check_quality, is_folder_of_images, resolved};
use super::report::Report;
use super::restore::Run;
use super::sharing::Shared;
use super::terminal::say;
use anyhow::{Result, bail, ensure};
use crossbeam_channel::RecvTimeoutError;
use denoise_image::io::Format;
use denoise_image::{Engine, Rule, SampleType};
use inputs::Inputs;
use log::Log;
use pipeline::Limits;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;
use work::{File, Work};

/// The most memory for decoded files that wait, beyond one file for each device.
const QUEUED_BYTES: usize = 1 << 30;
/// Starting another job or codec thread is worth it only for so many files.
const FILES_PER_THREAD: usize = 8;
const MOST_DEFAULT_JOBS: usize = 4;
const SIGNAL_POLL: Duration = Duration::from_millis(50);

/// Returns the exit status.
pub fn run(args: &RestoreArgs) -> Result<u8> {
    let signals = Signals::catch()?;
    let is_batch = args.inputs.len() != 1
        || is_folder_of_images(&args.inputs[0])
        || args.batch.files_from.is_some();
    if args.batch.share_alpha && args.rule == Some(Rule::Oracle) {
        bail!(UsageError(
            "the oracle chooses for each image, so --share-alpha cannot apply".into()
        ));
    }
    let destination = Destination::new(args.output.as_deref(), is_batch)?;
    let Inputs { files: inputs, passed_over, .. } = Inputs::find(args, &destination)?;
    let files = plan(args, &destination, &inputs)?;
    let report = args.report.as_ref().map(|path| {
        let guard = args.guard(files.iter().map(|file| &file.input));
        Report::new(path, guard, is_batch, files.len())
    });
    let report = report.transpose()?;
    let mut run = Run::new(args, destination, Default::default())?;
    if !passed_over.is_empty() && !args.quiet {
        say(format_args!("note: passed over {passed_over}"));
    }

    let mut engines = devices::open(args)?;
    let to_solve = files.iter().filter(|file| !file.is_skipped).count();
    if args.batch.share_alpha && to_solve > 0 {
        run.shared = Some(Shared::choose(&mut engines[0], &run, &inputs)?);
    }
    drop(inputs);
    let work = Work {
        log: Log::new(args, is_batch, files.len(), to_solve).into(),
        first_adapter: engines[0].adapter().name.clone(),
        writing: Default::default(),
        run,
        files,
        is_batch,
        report,
    };
    let limits = add_jobs(args, &mut engines, to_solve)?;
    run_until_signal(&work, engines, limits, &signals)
}

/// This shard's files. The names of all shards are checked, since they share the output folder.
fn plan(args: &RestoreArgs, destination: &Destination, inputs: &[Input]) -> Result<Vec<File>> {
    let protected = args.companions();
    let outputs = destination.plan_inputs(inputs, &protected, args.format)?;
    check_quality(&args.files.saving(), &outputs)?;
    let mut written = outputs.clone();
    for (option, path) in args.side_outputs() {
        check_side_output(option, path, inputs.len(), &written)?;
        Destination::File(path).plan_inputs(inputs, &protected, None)?;
        written.push(path.into());
    }
    let is_ours = |input: &Input| args.batch.shard.is_none_or(|shard| shard.takes(&input.name));
    let file = |(input, output): (&Input, PathBuf)| {
        let is_skipped = args.skips(&output);
        File { input: input.path.clone(), output, is_skipped }
    };
    Ok(inputs.iter().zip(outputs).filter(|pair| is_ours(pair.0)).map(file).collect())
}

fn check_side_output(option: &str, path: &Path, inputs: usize, others: &[PathBuf]) -> Result<()> {
    let fault = if !Format::from_path(path).is_some_and(|format| format.holds(SampleType::F32)) {
        "holds floats, so its name must end in .tif, .fits, .npy, .zarr, .mrc or .nii"
    } else if inputs != 1 {
        "names one file, so it takes one input"
    } else if others.iter().any(|other| {
        resolved(other).starts_with(resolved(path)) || resolved(path).starts_with(resolved(other))
    }) {
        "and the other outputs need different names"
    } else {
        return Ok(());
    };
    bail!(UsageError(format!("{option} {fault}")))
}

/// Adds the engines for further jobs on each device. While one job works on the host or waits for
/// a small dispatch, the others keep the device busy.
fn add_jobs(args: &RestoreArgs, engines: &mut Vec<Engine>, files: usize) -> Result<Limits> {
    let (cores, cards) =
        (std::thread::available_parallelism().map_or(1, NonZero::get), engines.len());
    let threads = cores.min(files / FILES_PER_THREAD).max(1);
    let jobs = match args.batch.jobs {
        Some(jobs) => usize::from(jobs.get()).min(files),
        None if args.max_memory.is_some() => 1,
        None => (threads / cards).min(MOST_DEFAULT_JOBS),
    };
    for card in (1..jobs).flat_map(|_| 0..cards) {
        engines.push(engines[card].reopen()?);
    }
    Ok(Limits { threads: threads.min(2 * engines.len()), bytes: QUEUED_BYTES, files: cards })
}

/// On a signal, files that are being written are finished, and those being solved are dropped.
fn run_until_signal(
    work: &Work,
    engines: Vec<Engine>,
    limits: Limits,
    signals: &Signals,
) -> Result<u8> {
    signals.defer();
    let (running, ended) = crossbeam_channel::bounded::<()>(0);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            pipeline::run(work, work.files.len(), engines, limits);
            drop(running);
        });
        while !signals.has_come()
            && ended.recv_timeout(SIGNAL_POLL) == Err(RecvTimeoutError::Timeout)
        {}
        let _no_writer = work.writing.write();
        let mut log = work.log.lock().unwrap();
        log.close();
        let reported = work.report.as_ref().map_or(Ok(()), |report| report.close(&log.summary()));
        if signals.has_come() {
            say(format_args!("interrupted; --skip-existing resumes"));
            signals.obey();
        }
        reported.and(log.fault.take().map_or(Ok(()), Err))?;
        ensure!(log.left() == 0, "no device is left; --skip-existing resumes");
        Ok(log.has_failures().into())
    })
}
