//! What a user should know about a PSF that came from an image.

use std::fmt;

/// What was done to a PSF's image, or is odd about it.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum PsfNote {
    /// An even background of this level, in the image's units, was subtracted.
    Background(f64),
    /// The origin was in the corner, and was moved to the centre.
    Recentred,
    /// The centroid lies so many pixels to the right of the origin and below it, as displayed.
    OffCentre([f64; 2]),
    /// The peak of a 3-D PSF lies so many voxels from its origin, along z, y and x.
    PeakOffCentre([isize; 3]),
}

impl PsfNote {
    /// A name that programs can rely on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Background(_) => "psf-background",
            Self::Recentred => "psf-recentred",
            Self::OffCentre(_) | Self::PeakOffCentre(_) => "psf-off-centre",
        }
    }
}

impl fmt::Display for PsfNote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Background(level) => {
                // Three digits, at any scale.
                let decimals = (2.0 - level.abs().log10().floor()).max(0.0) as usize;
                write!(
                    f,
                    "the PSF has an even background of {level:.decimals$}, which was subtracted; \
                     to keep it, give the PSF a margin of zeros"
                )
            }
            Self::Recentred => {
                f.write_str("the PSF has its origin in the corner, and was recentred")
            }
            Self::PeakOffCentre([z, y, x]) => write!(
                f,
                "the PSF's peak lies {z}, {y} and {x} voxels from its middle along z, y and x, which \
                 shifts the volume"
            ),
            Self::OffCentre([x, y]) => write!(
                f,
                "the PSF's centroid lies {:.1} pixels {} its origin and {:.1} {} it, which shifts \
                 the picture",
                x.abs(),
                if x < 0.0 { "left of" } else { "right of" },
                y.abs(),
                if y < 0.0 { "above" } else { "below" },
            ),
        }
    }
}
