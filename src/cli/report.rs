//! `--report`: a page for one file, or an index with pages for a batch.

mod course;
mod exhibit;
mod exhibits;
mod methods;
mod papers;
mod picture;
mod plot;
mod recipe;
mod rules;
mod sides;
mod strengths;
mod subject;
mod ticks;
mod tone;

pub use exhibits::Exhibits;

use super::UsageError;
use super::batch::fingerprint;
use super::outputs::{Destination, Guard};
use super::record::{Done, Record};
use super::terminal::Series;
use super::terminal::words::{approach, choice};
use anyhow::{Context, Result, ensure};
use denoise_image::ChannelReport;
use serde::Serialize;
use serde_json::json;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tinytemplate::TinyTemplate;

/// A page costs more than its file, so a batch has them only for so many evenly spread files.
const SPREAD_PAGES: usize = 50;
/// And for so many more with warnings.
const DOUBTFUL_PAGES: usize = 200;

pub struct Report {
    path: PathBuf,
    /// For the index, which shows a thumbnail of every input.
    guard: Guard,
    /// The folder for a batch's pages.
    pages: Option<PathBuf>,
    /// Every so many files have a page.
    stride: usize,
    doubtful_pages: AtomicUsize,
    rows: Mutex<Vec<Row>>,
    /// Why a page could not be written.
    fault: Mutex<Option<anyhow::Error>>,
}

/// A file's line in the index.
#[derive(Serialize)]
struct Row {
    /// Failed, doubtful, restored and skipped files, each in their order.
    #[serde(skip)]
    rank: (u8, usize),
    status: &'static str,
    input: String,
    notes: Vec<String>,
    /// For each series, as is `alpha`.
    sigma: Vec<String>,
    alpha: Vec<String>,
    link: Option<String>,
    thumbnail: Option<String>,
}

impl Report {
    pub fn new(path: &Path, guard: Guard, is_batch: bool, files: usize) -> Result<Self> {
        let is_html =
            |e: &std::ffi::OsStr| ["html", "htm"].iter().any(|html| e.eq_ignore_ascii_case(html));
        let fault = "the name of a --report must end in .html";
        ensure!(path.extension().is_some_and(is_html), UsageError(fault.into()));
        let guard = guard.renewing();
        // The report may go into an output folder that is yet to be made.
        Destination::Folder(path).prepare(path, &guard)?;
        Ok(Self {
            path: path.into(),
            guard,
            pages: is_batch.then(|| path.with_extension("pages")),
            stride: files.div_ceil(SPREAD_PAGES).max(1),
            doubtful_pages: 0.into(),
            rows: Mutex::default(),
            fault: Mutex::default(),
        })
    }

    pub fn wants_page(&self, file: usize, done: &Done) -> bool {
        file.is_multiple_of(self.stride)
            || (!done.warnings.is_empty()
                && self.doubtful_pages.fetch_add(1, Relaxed) < DOUBTFUL_PAGES)
    }

    /// `shown` is for a file that was restored, with the guard of its output.
    pub fn add(&self, file: usize, record: &Record, shown: Option<(Exhibits, Guard)>) {
        let (exhibits, guard) = shown.unzip();
        let exhibits = exhibits.unwrap_or_default();
        let name =
            format!("{:08x}{:08x}.html", fingerprint(record.input), fingerprint(record.output));
        let page = self.pages.as_ref().map_or(self.path.clone(), |folder| folder.join(&name));
        let done = record.done();
        let has_page = match done.zip(guard) {
            Some((done, guard)) if exhibits.thumbnail().is_some() => {
                write_page(&page, &guard.renewing(), record, done, &exhibits)
                    .map_err(|error| *self.fault.lock().unwrap() = Some(error))
                    .is_ok()
            }
            // The run that is resumed may have left one.
            _ => matches!(record.result, Ok(None)) && page.exists(),
        };
        if has_page && self.pages.is_none() {
            return;
        }
        let (rank, status) = match record.result {
            Err(_) => (0, "failed"),
            Ok(Some(_)) if !record.warnings().is_empty() => (1, "doubtful"),
            Ok(Some(_)) => (2, "ok"),
            Ok(None) => (3, "skipped"),
        };
        let all_series = done.map(Series::all).unwrap_or_default();
        let each = |quantity: fn(&ChannelReport) -> f64, digits| {
            all_series.iter().map(|series| series.values(quantity, digits)).collect()
        };
        let warnings = record.warnings().iter().map(|warning| warning.message.clone());
        let folder = self.pages.as_deref().and_then(Path::file_name).filter(|_| has_page);
        self.rows.lock().unwrap().push(Row {
            rank: (rank, file),
            status,
            input: record.input.display().to_string(),
            notes: record.error().into_iter().chain(warnings).collect(),
            sigma: each(|channel| channel.sigma, 3),
            alpha: each(|channel| channel.alpha, 4),
            link: folder.map(|folder| format!("{}/{name}", url_part(folder.as_encoded_bytes()))),
            thumbnail: exhibits.thumbnail().map(Into::into),
        });
    }

    /// Writes the index, which also stands in for a lone file's missing page.
    pub fn close(&self, summary: &str) -> Result<()> {
        let mut rows = self.rows.lock().unwrap();
        if self.pages.is_some() || !rows.is_empty() {
            rows.sort_by_key(|row| row.rank);
            write(
                &self.path,
                &self.guard,
                "Batch report",
                include_str!("report/index.html"),
                json!({"summary": summary, "rows": *rows}),
            )?;
        }
        self.fault.lock().unwrap().take().map_or(Ok(()), Err)
    }
}

fn write_page(
    path: &Path,
    guard: &Guard,
    record: &Record,
    done: &Done,
    exhibits: &Exhibits,
) -> Result<()> {
    Destination::Folder(path).prepare(path, guard)?;
    let content = json!({
        "output": record.output.to_string_lossy(),
        "adapter": record.adapter,
        "method": approach(done),
        "choice": done.has_prior().then(|| choice(done)),
        "flux": done.flux_ratio.is_finite().then(|| format!("{:.2}", 100.0 * done.flux_ratio)),
        "quality": done.quality.as_ref().map(ToString::to_string),
        "warnings": done.warnings,
        "series": exhibits.sections(done)?,
        "unshown": exhibits.unshown(done),
        "methods": exhibits.methods(done),
        "script": include_str!("report/page.js"),
    });
    write(path, guard, &record.input.to_string_lossy(), include_str!("report/page.html"), content)
}

/// The templates escape every value that they do not mark as `unescaped`.
fn write(
    path: &Path,
    guard: &Guard,
    title: &str,
    body: &str,
    content: impl Serialize,
) -> Result<()> {
    let mut templates = TinyTemplate::new();
    templates.add_template("frame", include_str!("report/frame.html"))?;
    templates.add_template("body", body)?;
    templates.add_template("picture", include_str!("report/picture.html").trim_end())?;
    templates.add_template("stretch", include_str!("report/stretch.html"))?;
    templates.add_template("side", include_str!("report/side.html"))?;
    templates.add_template("course", include_str!("report/course.html"))?;
    let values =
        json!({"title": title, "style": include_str!("report/style.css"), "content": content});
    let html = templates.render("frame", &values).context("cannot lay out the report")?;
    guard
        .write(path, |safe| safe.write(path, |file| Ok(file.write_all(html.as_bytes())?)))
        .map(drop)
}

fn url_part(name: &[u8]) -> String {
    let encode = |&byte: &u8| match byte {
        b'.' | b'-' | b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    name.iter().map(encode).collect()
}
