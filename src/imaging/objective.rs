//! The PSF of a microscope, from scalar diffraction at a perfect objective (Born and Wolf, "Principles
//! of Optics", with the defocus of Gibson and Lanni, 1992).

use super::volume_psf::{VolumePsf, checked_size, invalid};
use crate::{Error, Result};
use nalgebra::{Complex, DMatrix};
use rayon::prelude::*;
use std::f64::consts::TAU;
use std::str::FromStr;

/// The PSF ends after so many of its zeros along the axis, and at so many radii of Airy's disc. Light
/// from further away is too smooth to be told from a background, and stays in the result as one.
const AXIAL_ZEROS: f64 = 3.0;
const AIRY_RADII: f64 = 5.0;
/// Samples on the pupil's radius, in a radius of Airy's disc, and along a pixel's side.
const PUPIL_STEPS: usize = 200;
const RADIAL_STEPS: usize = 24;
const SUBSAMPLES: usize = 5;
/// A usual dye is excited at this share of the wavelength that it emits.
const EXCITATION_SHARE: f64 = 0.93;
/// The immersion's index for apertures up to these: air, water and oil.
const USUAL_IMMERSIONS: [[f64; 2]; 3] = [[0.96, 1.0], [1.27, 1.333], [f64::MAX, 1.515]];

/// What is known of a microscope's optics. A file's metadata may supply the rest.
///
/// ```
/// use denoise_image::Objective;
///
/// let psf = "widefield:1.4,520".parse::<Objective>()?.psf([0.1, 0.04, 0.04])?;
/// assert!((psf.widths()[2] * 0.04 - 0.51 * 0.52 / 1.4).abs() < 0.01);
/// # Ok::<(), denoise_image::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Objective {
    /// Whether it scans through a pinhole of one Airy unit.
    pub is_confocal: bool,
    /// The numerical aperture.
    pub aperture: Option<f64>,
    /// The emission's wavelength in nm.
    pub wavelength: Option<f64>,
    /// The excitation's, which matters only to a confocal microscope. By default it is 7 % shorter.
    pub excitation: Option<f64>,
    /// The immersion's refractive index. By default it is that of air, water or oil, by the aperture.
    pub index: Option<f64>,
}

impl Objective {
    /// With what it lacks from `other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        // Another dye is excited otherwise, and another aperture may need another immersion.
        let is_like = |own: Option<f64>, theirs| own.is_none() || own == theirs;
        let excitation = other.excitation.filter(|_| is_like(self.wavelength, other.wavelength));
        Self {
            is_confocal: self.is_confocal,
            aperture: self.aperture.or(other.aperture),
            wavelength: self.wavelength.or(other.wavelength),
            excitation: self.excitation.or(excitation),
            index: self.index.or(other.index.filter(|_| is_like(self.aperture, other.aperture))),
        }
    }

    /// For voxels with these sides along z, y and x, in µm.
    ///
    /// # Errors
    /// [`Error::InvalidOption`] if a number is missing or impossible.
    pub fn psf(&self, voxel: [f64; 3]) -> Result<VolumePsf> {
        let lacking = |what| {
            invalid(format_args!(
                "needs {what}, which the file lacks; give it as in widefield:1.4,520"
            ))
        };
        let aperture = self.aperture.ok_or_else(|| lacking("the numerical aperture"))?;
        let nanometres = self.wavelength.ok_or_else(|| lacking("the emission's wavelength"))?;
        let usual = USUAL_IMMERSIONS.iter().find(|pair| aperture <= pair[0]).map(|pair| pair[1]);
        let index = self.index.or(usual).unwrap_or(1.0);
        if !(100.0..=20_000.0).contains(&nanometres) {
            return Err(invalid(format_args!("needs a wavelength in nm, not {nanometres}")));
        }
        if !(aperture >= 0.01 && aperture < index && index < 3.0) {
            let cause =
                format!("needs an aperture between 0.01 and the immersion's index of {index}");
            return Err(invalid(format_args!("{cause}, not {aperture}")));
        }
        let lens = Lens { aperture, index, wavelength: nanometres / 1e3 };
        let axial_zero = lens.wavelength / (index - (index * index - aperture * aperture).sqrt());
        let across = AIRY_RADII * lens.airy_radius();
        let extents = [AXIAL_ZEROS * axial_zero, across, across];
        let reach = [0, 1, 2].map(|a| (extents[a] / voxel[a]).min(1e9) as usize);
        checked_size(reach)?;

        let step = lens.airy_radius() / RADIAL_STEPS as f64;
        let depths: Vec<_> = (0..=reach[0]).map(|slice| slice as f64 * voxel[0]).collect();
        // Up to the corner of the last voxel, and a pinhole further.
        let radii = ((1.5 * AIRY_RADII + 2.0) * RADIAL_STEPS as f64) as usize;
        let mut profiles = lens.intensities(step, radii, &depths);
        if self.is_confocal {
            let is_possible = |excitation: &f64| (0.3..3.0).contains(&(excitation / nanometres));
            let excitation = self.excitation.filter(is_possible);
            let wavelength = excitation.unwrap_or(EXCITATION_SHARE * nanometres) / 1e3;
            let exciting = Lens { wavelength, ..lens }.intensities(step, radii, &depths);
            profiles = through_pinhole(&profiles).component_mul(&exciting);
        }
        // A pixel that is wider than the spot needs more samples to see it.
        let samples = SUBSAMPLES
            .max(4 * (voxel[1].max(voxel[2]) / lens.airy_radius()).min(64.0) as usize)
            | 1;
        VolumePsf::from_fn(reach, Some(voxel), |at| {
            let [z, y, x] = [0, 1, 2].map(|axis| at[axis].abs_diff(reach[axis]));
            let place = |pixel: usize, part: usize, side: f64| {
                (pixel as f64 + (part as f64 + 0.5) / samples as f64 - 0.5) * side / step
            };
            let radius = |i| place(y, i / samples, voxel[1]).hypot(place(x, i % samples, voxel[2]));
            (0..samples * samples).map(|i| between(&profiles, radius(i), z)).sum()
        })
    }
}

/// Lengths are in µm.
#[derive(Clone, Copy)]
struct Lens {
    aperture: f64,
    index: f64,
    wavelength: f64,
}

impl Lens {
    fn airy_radius(self) -> f64 {
        0.61 * self.wavelength / self.aperture
    }

    /// At so many radii `step` apart, by row, and at each depth, by column.
    fn intensities(self, step: f64, radii: usize, depths: &[f64]) -> DMatrix<f64> {
        let wave = TAU / self.wavelength;
        let sine = |ring: usize| self.aperture * (ring as f64 + 0.5) / PUPIL_STEPS as f64;
        let rings = DMatrix::from_fn(radii, PUPIL_STEPS, |radius, ring| {
            sine(ring) * libm::j0(wave * sine(ring) * radius as f64 * step)
        });
        let phases = DMatrix::from_fn(PUPIL_STEPS, depths.len(), |ring, depth| {
            Complex::cis(wave * depths[depth] * (self.index.powi(2) - sine(ring).powi(2)).sqrt())
        });
        let [re, im] = [phases.map(|p| p.re), phases.map(|p| p.im)].map(|part| &rings * part);
        re.zip_map(&im, |re, im| re * re + im * im)
    }
}

/// A column of `profiles` between two of its rows.
fn between(profiles: &DMatrix<f64>, row: f64, column: usize) -> f64 {
    let at = |row: usize| profiles.get((row, column)).copied().unwrap_or(0.0);
    at(row as usize) * (1.0 - row.fract()) + at(row as usize + 1) * row.fract()
}

/// The light of a point at each radius that falls into Airy's disc around the axis.
fn through_pinhole(profiles: &DMatrix<f64>) -> DMatrix<f64> {
    const ANGLES: usize = 32;
    let passed = |index: usize| {
        let (radius, depth) = ((index % profiles.nrows()) as f64, index / profiles.nrows());
        let of_point = |i: usize| {
            let ring = (i / ANGLES) as f64 + 0.5;
            let (sin, cos) = (TAU / 2.0 * ((i % ANGLES) as f64 + 0.5) / ANGLES as f64).sin_cos();
            ring * between(profiles, (radius + ring * cos).hypot(ring * sin), depth)
        };
        (0..RADIAL_STEPS * ANGLES).map(of_point).sum()
    };
    let values = (0..profiles.len()).into_par_iter().map(passed).collect();
    DMatrix::from_vec(profiles.nrows(), profiles.ncols(), values)
}

/// Parses `widefield` or `confocal`, perhaps with `:NA`, `:NA,NM` or `:NA,NM,INDEX`.
impl FromStr for Objective {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (kind, numbers) = text.split_once(':').unwrap_or((text, ""));
        let numbers = numbers.split_terminator(',').map(|number| number.trim().parse());
        match (kind, numbers.collect::<Result<Vec<f64>, _>>()) {
            ("widefield" | "confocal", Ok(numbers)) if numbers.len() <= 3 => {
                let [aperture, wavelength, index] = [0, 1, 2].map(|i| numbers.get(i).copied());
                let is_confocal = kind == "confocal";
                Ok(Self { is_confocal, aperture, wavelength, index, excitation: None })
            }
            _ => Err(invalid(format_args!(
                "\"{text}\" is not widefield:NA,NM[,INDEX] or confocal:NA,NM[,INDEX]"
            ))),
        }
    }
}
