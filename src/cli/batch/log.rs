//! Telling people and programs how a run goes.

use crate::cli::args::RestoreArgs;
use crate::cli::record::Record;
use crate::cli::{json, terminal};
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// Between the lines that stand in for the bar where there is no terminal.
const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Log<'a> {
    args: &'a RestoreArgs,
    /// Only for a batch that is not quiet.
    bar: Option<ProgressBar>,
    start: Instant,
    last_line: Instant,
    files: usize,
    /// Of the files, those that will not be skipped.
    to_solve: usize,
    ok: usize,
    doubtful: usize,
    skipped: usize,
    failed: usize,
    /// Why the JSON could not be written.
    pub fault: Option<anyhow::Error>,
}

impl<'a> Log<'a> {
    pub fn new(args: &'a RestoreArgs, is_batch: bool, files: usize, to_solve: usize) -> Self {
        let bar = (is_batch && !args.quiet).then(|| {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}");
            let bar = ProgressBar::new(files as u64).with_finish(ProgressFinish::AndClear);
            bar.with_style(style.expect("the template is valid"))
        });
        bar.iter().for_each(ProgressBar::tick);
        let start = Instant::now();
        let [ok, doubtful, skipped, failed] = [0; 4];
        Self {
            args,
            bar,
            start,
            last_line: start,
            files,
            to_solve,
            ok,
            doubtful,
            skipped,
            failed,
            fault: None,
        }
    }

    /// Files that have not ended.
    pub fn left(&self) -> usize {
        self.files - self.ok - self.skipped - self.failed
    }

    pub fn has_failures(&self) -> bool {
        self.failed > 0
    }

    /// Breaks if the JSON cannot be written, since the files would then go unrecorded.
    pub fn add(&mut self, record: &Record) -> ControlFlow<()> {
        if let Err(error) = self.show(record) {
            self.fault = Some(error);
        }
        if self.fault.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn show(&mut self, record: &Record) -> anyhow::Result<()> {
        match record.result {
            Ok(Some(_)) => self.ok += 1,
            Ok(None) => self.skipped += 1,
            Err(_) => self.failed += 1,
        }
        self.doubtful += usize::from(record.done().is_some() && !record.warnings().is_empty());
        let (ended, files, args) = (self.files - self.left(), self.files, self.args);
        let print = |count: &str| {
            terminal::summarise(record, count, args);
            if args.json { json::print(&json::describe(record)) } else { Ok(()) }
        };
        let Some(bar) = &self.bar else { return print("") };
        bar.set_position(ended as u64);
        bar.set_message(self.pace());
        let printed = bar.suspend(|| print(&format!("[{ended}/{files}] ")));
        if bar.is_hidden() && self.last_line.elapsed() > LINE_INTERVAL && ended < files {
            terminal::say(format_args!("progress: {ended} of {files} files, {}", self.pace()));
            self.last_line = Instant::now();
        }
        printed
    }

    /// Skipped files take no time, so they do not count.
    fn pace(&self) -> String {
        let solved = self.ok + self.failed;
        if solved == 0 {
            return String::new();
        }
        let each = self.start.elapsed().div_f64(solved as f64);
        let left = HumanDuration(each.mul_f64(self.to_solve.saturating_sub(solved) as f64));
        match each.as_secs_f64() {
            seconds @ 1.0.. => format!("{seconds:.1} s a file, {left} left"),
            seconds => format!("{:.1} files/s, {left} left", seconds.recip()),
        }
    }

    pub fn summary(&self) -> String {
        let Self { ok, doubtful, skipped, failed, .. } = self;
        let left = match self.left() {
            0 => String::new(),
            left => format!(", {left} not done"),
        };
        let seconds = self.start.elapsed().as_secs_f64();
        format!(
            "{ok} restored ({doubtful} with warnings), {skipped} skipped, {failed} failed{left}, in {seconds:.1} s"
        )
    }

    pub fn close(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
            terminal::say(format_args!("{}", self.summary()));
        }
    }
}
