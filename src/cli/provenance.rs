//! What an output's history says about the run that made it.

use super::record::{Done, Doubt};
use super::terminal;
use denoise_image::io::{Format, read_history};
use std::path::Path;

pub const RESTORED: &str = "restored";
const DEFAULTS: &str = "default options";
/// Leads from the options to what the run has found.
const FINDINGS: &str = "; ";

/// For the file at `path`. `options` are in their normal form. FITS also gets the α that was used.
pub fn history(deed: &str, options: &str, done: &Done, path: &Path) -> String {
    let text = format!("{deed} with {}", or_defaults(options));
    match Format::from_path(path) {
        Some(Format::Fits) => format!("{text}{FINDINGS}{}", terminal::method(done)),
        _ => text,
    }
}

/// A warning, if `output` says that it was restored with other options than these.
pub fn mismatch(output: &Path, options: &str) -> Option<Doubt> {
    let line = read_history(output).ok()?.pop()?;
    let recorded = line.split_once(": ")?.1.strip_prefix(RESTORED)?.strip_prefix(" with ")?;
    let (recorded, wanted) = (recorded.split(FINDINGS).next()?, or_defaults(options));
    // Version 0.1 recorded only its findings.
    let is_other = recorded != wanted && (recorded == DEFAULTS || recorded.starts_with("--"));
    is_other.then(|| Doubt {
        code: "other-options",
        message: format!(
            "{} was made with {recorded}, and this run has {wanted}",
            output.display()
        ),
    })
}

fn or_defaults(options: &str) -> &str {
    if options.is_empty() { DEFAULTS } else { options }
}
