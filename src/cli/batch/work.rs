//! The pipeline's stages for the files of the main command.

use super::devices;
use super::log::Log;
use super::pipeline::Stages;
use crate::cli::outputs::Guard;
use crate::cli::planes::Outcome;
use crate::cli::provenance;
use crate::cli::record::{Done, Record};
use crate::cli::report::Report;
use crate::cli::restore::Run;
use crate::cli::storing::failure;
use crate::cli::terminal::Bar;
use anyhow::{Context, Result};
use denoise_image::io::{Format, Shelved, Stack, Stored};
use denoise_image::{Engine, Progress};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Mutex, RwLock};
use std::time::{Duration, Instant};

pub struct File {
    pub input: PathBuf,
    pub output: PathBuf,
    /// It was done when the run began.
    pub is_skipped: bool,
}

pub struct Work<'a> {
    pub run: Run<'a>,
    pub files: Vec<File>,
    pub is_batch: bool,
    /// For the records of files that no device has solved.
    pub first_adapter: String,
    pub log: Mutex<Log<'a>>,
    pub report: Option<Report>,
    /// Shared by the writers. Whoever takes it alone knows that no file is half written.
    pub writing: RwLock<()>,
}

pub struct Loaded {
    stack: Stack<Shelved>,
    guard: Guard,
}

pub struct Solved {
    stack: Stack<Shelved>,
    guard: Guard,
    outcome: Outcome,
    adapter: String,
}

impl Work<'_> {
    /// Asked before each stage, since another run may have done the file meanwhile.
    fn skips(&self, file: usize) -> bool {
        self.files[file].is_skipped || self.run.args.skips(&self.files[file].output)
    }
}

/// `None` stands for a file that is skipped.
impl Stages for Work<'_> {
    type Device = Engine;
    type Loaded = Option<Loaded>;
    type Solved = Option<Solved>;

    fn bytes(&self, file: usize, loaded: Option<&Option<Loaded>>) -> usize {
        let Some(loaded) = loaded else {
            let File { input, is_skipped, .. } = &self.files[file];
            return if *is_skipped { 0 } else { input.metadata().map_or(0, |m| m.len() as usize) };
        };
        let images = loaded.iter().flat_map(|loaded| loaded.stack.images());
        images.filter(|image| image.in_memory().is_some()).map(Stored::byte_count).sum()
    }

    fn read(&self, file: usize) -> Result<Option<Loaded>> {
        if self.skips(file) {
            return Ok(None);
        }
        let File { input, output, .. } = &self.files[file];
        let guard = self.run.args.guard([input]);
        Ok(Some(Loaded { stack: self.run.read(input, output, &guard)?, guard }))
    }

    fn solve(
        &self,
        engine: &mut Engine,
        file: usize,
        loaded: Option<Loaded>,
    ) -> Result<Option<Solved>> {
        let Some(Loaded { mut stack, guard }) = loaded.filter(|_| !self.skips(file)) else {
            return Ok(None);
        };
        let File { input, output, .. } = &self.files[file];
        let bar = Bar::new(input, self.run.args.quiet || self.is_batch);
        let wants_page = |done: &Done| self.report.iter().any(|r| r.wants_page(file, done));
        let show = |now: Progress| bar.show(now.stage, now.fraction);
        let outcome =
            self.run.solve(engine, &mut stack, Format::from_path(output), &show, &wants_page);
        let outcome = outcome.with_context(|| failure(input))?;
        Ok(Some(Solved { stack, guard, outcome, adapter: engine.adapter().name.clone() }))
    }

    fn reopen(&self, lost: &Engine) -> Result<Engine> {
        devices::reopen(lost)
    }

    fn finish(
        &self,
        file: usize,
        solved: Result<Option<Solved>>,
        spent: Duration,
    ) -> ControlFlow<()> {
        let _writing = self.writing.read();
        let (File { input, output, .. }, start) = (&self.files[file], Instant::now());
        let (mut adapter, mut shown) = (self.first_adapter.clone(), None);
        let write = |Solved { stack, guard, outcome, adapter: solver }| {
            let Outcome { done, residuals, exhibits, .. } = outcome;
            adapter = solver;
            let is_written = self.run.write(&stack, residuals, &done, output, &guard)?;
            shown = is_written.then_some((exhibits, guard));
            Ok(is_written.then_some(done))
        };
        let result = solved.and_then(|solved| solved.map_or(Ok(None), write));
        let seconds = (spent + start.elapsed()).as_secs_f64();
        let options = self.run.args.normal_form(output);
        let doubt =
            matches!(result, Ok(None)).then(|| provenance::mismatch(output, &options)).flatten();
        let record = Record { input, output, adapter, options, doubt, seconds, result };
        if let Some(report) = &self.report {
            report.add(file, &record, shown);
        }
        self.log.lock().unwrap().add(&record)
    }
}
