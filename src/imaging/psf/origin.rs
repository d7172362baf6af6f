//! Where a PSF came from.

use std::fmt;

/// Where a PSF came from. `Display` says it in words.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case", tag = "kind", content = "size")]
#[non_exhaustive]
pub enum PsfOrigin {
    /// From the caller.
    Given,
    /// It was measured on this many stars or beads.
    Stars(usize),
    /// It was fitted to the picture's edges.
    Shake,
    /// A disc with this radius in pixels explains the picture best.
    Defocus(f64),
    /// A Gaussian with this standard deviation in pixels does.
    Softness(f64),
}

impl fmt::Display for PsfOrigin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Given => write!(f, "as given"),
            Self::Stars(count) => write!(f, "measured on {count} star(s)"),
            Self::Shake => write!(f, "a shake, estimated from the picture"),
            Self::Defocus(radius) => write!(f, "a defocus, estimated as disk:{radius:.2}"),
            Self::Softness(sigma) => write!(f, "a softness, estimated as gaussian:{sigma:.2}"),
        }
    }
}
