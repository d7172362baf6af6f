//! What `solve` tells people on stderr, and programs on stdout.

use super::Args;
use super::tables::Remark;
use crate::cli::terminal::{rounded, say};
use anyhow::Result;
use denoise_image::linear::{Matrix, Solution, Warning};
use serde_json::{Value, json};
use std::path::Path;

/// The summary has a line for this many vectors.
const LISTED: usize = 8;

pub struct Done {
    pub adapter: String,
    pub data: Matrix,
    pub reference: Option<Matrix>,
    pub solutions: Vec<Solution>,
    /// Of all solutions as one array.
    pub shape: Vec<usize>,
    pub remarks: Vec<Remark>,
}

impl Done {
    pub fn values(&self) -> Vec<f64> {
        self.solutions.iter().flat_map(|solution| &solution.x).copied().collect()
    }

    /// ‖x − reference‖
    fn error(&self, index: usize) -> Option<f64> {
        Some(distance(&self.solutions[index].x, self.reference.as_ref()?.row(index)))
    }

    fn isnr(&self, index: usize) -> Option<f64> {
        let reference = self
            .reference
            .as_ref()
            .filter(|reference| reference.columns() == self.data.columns())?;
        Some(
            20.0 * (distance(self.data.row(index), reference.row(index)) / self.error(index)?)
                .log10(),
        )
    }

    /// Each kind once, with the vectors that it concerns.
    fn warnings(&self) -> Vec<(Warning, Vec<usize>)> {
        let mut found: Vec<(Warning, Vec<usize>)> = Vec::new();
        for (index, solution) in self.solutions.iter().enumerate() {
            for &warning in &solution.warnings {
                match found.iter_mut().find(|entry| entry.0 == warning) {
                    Some(entry) => entry.1.push(index),
                    None => found.push((warning, vec![index])),
                }
            }
        }
        found
    }
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

pub fn summarise(args: &Args, output: &Path, done: Option<&Done>, seconds: f64) {
    let (input, output) = (args.input.display(), output.display());
    let Some(done) = done else {
        if !args.quiet {
            say(format_args!("{input}: skipped, since {output} exists"));
        }
        return;
    };
    let count = done.solutions.len();
    if !args.quiet {
        say(format_args!("{input} → {output} in {seconds:.2} s"));
        (0..count.min(LISTED)).for_each(|index| say(format_args!("  {}", line(done, index))));
        if count > LISTED {
            say(format_args!("  and {} more; --json lists them all", count - LISTED));
        }
    }
    done.remarks.iter().for_each(|remark| remark.say(args.quiet));
    for (warning, vectors) in done.warnings() {
        let which = if count > 1 {
            format!(" ({} of {count} vectors)", vectors.len())
        } else {
            String::new()
        };
        say(format_args!("warning: {input}{which}: {warning}"));
    }
}

fn line(done: &Done, index: usize) -> String {
    let Solution { prior, rule, alpha, pairs, sigma, residual, penalty, .. } =
        &done.solutions[index];
    let names = [json!(prior), json!(rule)];
    let how = names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ");
    let parts = [
        sigma.map(|sigma| format!("σ {}", shown(sigma))),
        Some(
            pairs.map_or_else(|| format!("α {}", shown(*alpha)), |pairs| format!("{pairs} pairs")),
        ),
        (!how.is_empty()).then(|| format!("({how})")),
        Some(format!("‖r‖ {}", shown(residual.sqrt()))),
        prior.map(|_| format!("J {}", shown(*penalty))),
        done.error(index).map(|error| format!("error {}", shown(error))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

fn shown(value: f64) -> String {
    if value == 0.0 || (1e-4..1e7).contains(&value) {
        rounded(value)
    } else {
        format!("{value:.3e}")
    }
}

/// The keys of the main command, with an entry for each vector where that has one for each channel.
pub fn describe(args: &Args, output: &Path, result: &Result<Option<Done>>, seconds: f64) -> Value {
    let (status, done) = match result {
        Ok(Some(done)) => ("ok", Some(done)),
        Ok(None) => ("skipped", None),
        Err(_) => ("failed", None),
    };
    let each = |field: fn(&Solution) -> Value| {
        done.map(|done| done.solutions.iter().map(field).collect::<Value>())
    };
    let judged = |measure: fn(&Done, usize) -> Option<f64>| {
        done.and_then(|done| {
            (0..done.solutions.len()).map(|index| measure(done, index)).collect::<Option<Value>>()
        })
    };
    let prior = |done: &Done| match done
        .solutions
        .iter()
        .all(|solution| solution.prior == done.solutions[0].prior)
    {
        true => json!(done.solutions[0].prior),
        false => json!("auto"),
    };
    let flux_ratio = |done: &Done| {
        done.solutions.iter().flat_map(|solution| &solution.x).sum::<f64>()
            / done.data.values().iter().sum::<f64>()
    };
    let warning = |(warning, vectors): (Warning, _)| json!({"code": warning.code(), "message": warning.to_string(), "vectors": vectors});
    let remarks = |is_warning: bool| {
        let remarks = done.into_iter().flat_map(|done| &done.remarks);
        remarks.filter(move |remark| remark.is_warning == is_warning).map(|remark| &remark.message)
    };
    let vectors = Vec::from_iter(0..done.map_or(0, |done| done.solutions.len()));
    let passed_over = remarks(true).map(
        |message| json!({"code": "lines-passed-over", "message": message, "vectors": vectors}),
    );
    let warnings = done.into_iter().flat_map(Done::warnings).map(warning).chain(passed_over);
    json!({
        "input": args.input.to_string_lossy(),
        "output": output.to_string_lossy(),
        "status": status,
        "error": result.as_ref().err().map(|error| format!("{error:#}")),
        "adapter": done.map(|done| &done.adapter),
        "prior": done.map(prior),
        "priors": each(|solution| json!(solution.prior)),
        "rule": done.and_then(|done| done.solutions[0].rule),
        "alpha": each(|solution| json!(solution.alpha)),
        "pairs": each(|solution| json!(solution.pairs)),
        "sigma": each(|solution| json!(solution.sigma)),
        "residual": each(|solution| json!(solution.residual)),
        "penalty": each(|solution| json!(solution.penalty)),
        "distance": judged(Done::error),
        "isnr": judged(Done::isnr),
        "flux_ratio": done.map(flux_ratio),
        "seconds": seconds,
        "warnings": warnings.collect::<Value>(),
        "notes": done.map(|_| remarks(false).collect::<Vec<_>>()),
        "curve": each(|solution| json!(solution.curve)),
    })
}
