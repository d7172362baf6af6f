//! Storing a result as integers without losing its flux.

use super::gaps::Gaps;
use super::{Options, Warning};
use crate::io::Levels;
use crate::raster::Survey;
use crate::{Error, Image, Result, SampleType, Shape, Transfer, View};
use rayon::prelude::*;

/// Half a level matters to a background under this many levels.
const FAINT_LEVELS: f64 = 32.0;
/// The middle 80 % of a photograph's samples span at least this share of its type's range. A sky
/// or a field of beads is mostly background.
const PHOTOGRAPH_SPREAD: f64 = 1.0 / 8.0;
/// A sample counts as clipped once it passes the type's end by this share of the range.
const OVERSHOOT: f64 = 0.02;
/// The share by which rounding may change the flux of the image.
const FLUX_TOLERANCE: f64 = 0.01;
/// A bright object may outweigh a faint field, so blocks of this side are judged too. A quarter of
/// them may change by `BLOCK_TOLERANCE`. Those with under `LEAST_BLOCK_LEVELS` do not count.
const BLOCK_SIDE: usize = 32;
const BLOCK_TOLERANCE: f64 = 0.1;
const LEAST_BLOCK_LEVELS: f64 = 8.0;

/// How one image's result gets its sample type.
#[derive(Clone, Copy)]
pub(super) struct Rounding {
    pub depth: SampleType,
    /// The values that can be stored, unless they are sure to be enough.
    levels: Option<Levels>,
    /// The sample that stands for no light.
    black: f64,
    /// Whether a sample that passes the end of the range loses light that matters.
    minds_clipping: bool,
    is_depth_stated: bool,
    may_widen: bool,
}

/// What plain rounding would do.
struct Damage {
    clipped: usize,
    moves_flux: bool,
}

impl Rounding {
    /// `survey` is that of `input`.
    pub fn new(input: &View, survey: &Survey, options: &Options) -> Self {
        let depth = options.depth.unwrap_or(input.sample_type());
        let of_type = depth.range().map(|range| Levels { zero: 0.0, step: 1.0, range });
        let is_depth_stated = options.depth.is_some();
        let has_tone_curve = options.transfer == Some(Transfer::Srgb);
        let may_widen = options.may_widen && !is_depth_stated && !has_tone_curve;
        let [darkest, dark, bright] = survey.quantiles([0.0, 0.1, 0.9]);
        // Pixels without a photon pile up at the offset.
        let black = options.offset.unwrap_or(if dark == darkest { dark } else { 0.0 });
        let is_exposed = bright - dark > PHOTOGRAPH_SPREAD * input.sample_type().white()
            && !input.sample_type().is_float();
        let is_snapshot =
            depth == SampleType::U8 && (input.shape().layout.colours() > 1 || !may_widen);
        let is_photograph = !options.is_in_volume && (has_tone_curve || is_exposed || is_snapshot);
        let minds_clipping = options.psf.is_some() && !is_photograph;
        let is_faint = |levels: &Levels| {
            !is_exposed && (dark - black).abs() < FAINT_LEVELS * levels.step.abs()
        };
        let levels = of_type.or(options.stored_levels.filter(|_| !is_depth_stated));
        let levels = levels.filter(|levels| minds_clipping || is_faint(levels));
        Self { depth, levels, black, minds_clipping, is_depth_stated, may_widen }
    }

    /// Whether [`Rounding::store`] has to see the result before it is rounded.
    pub fn needs_floats(self) -> bool {
        self.levels.is_some()
    }

    /// The image with these rows, which have the shape of `input`.
    pub fn store(
        self,
        input: &View,
        gaps: &Gaps,
        row: impl Fn(usize) -> Vec<f64> + Sync,
    ) -> Result<(Image, Option<Warning>)> {
        let shape = input.shape();
        let plain = |warning| Ok((Image::from_rows(shape, self.depth, &row), warning));
        let Some(levels) = self.levels else { return plain(None) };
        let Damage { clipped, moves_flux } =
            Damage::of(shape, levels, self.black, |y| gaps.blanked_row(input, y, row(y)));
        let clipped = if self.minds_clipping { clipped } else { 0 };
        if clipped == 0 && !moves_flux {
            return plain(None);
        }
        if self.may_widen {
            let opacity = self.depth.as_float().white() / self.depth.white();
            let floats = Image::from_rows(shape, self.depth.as_float(), |y| {
                let mut row = row(y);
                let pixels = row.chunks_exact_mut(shape.layout.channels());
                pixels.flat_map(|p| &mut p[shape.layout.colours()..]).for_each(|a| *a *= opacity);
                row
            });
            return Ok((floats, Some(Warning::Floats)));
        }
        match clipped {
            0 => {
                let row = |y| dithered(row(y), y, shape, levels);
                Ok((Image::from_rows(shape, self.depth, row), Some(Warning::Dithered)))
            }
            _ if self.is_depth_stated => plain(Some(Warning::Clipped(clipped))),
            _ => Err(Error::Overflow(clipped)),
        }
    }
}

impl Damage {
    fn of(
        shape: Shape,
        levels: Levels,
        black: f64,
        row: impl Fn(usize) -> Vec<f64> + Sync,
    ) -> Self {
        let Levels { zero, step, range: [lowest, highest] } = levels;
        let limit = highest + OVERSHOOT * (highest - lowest);
        // For each block of a band: its flux in magnitudes, rounding's change to it, and the clipped.
        let band = |top: usize| {
            let mut blocks = vec![[0.0; 3]; shape.width.div_ceil(BLOCK_SIDE)];
            for y in top..shape.height.min(top + BLOCK_SIDE) {
                for (x, pixel) in row(y).chunks_exact(shape.layout.channels()).enumerate() {
                    let [flux, change, clipped] = &mut blocks[x / BLOCK_SIDE];
                    for &value in shape.layout.present(pixel).unwrap_or_default() {
                        let rounded = zero + step * ((value - zero) / step).round();
                        *flux += (value - black).abs();
                        *change += rounded.max(lowest) - value;
                        *clipped += f64::from(value > limit);
                    }
                }
            }
            blocks
        };
        let tops = (0..shape.height).into_par_iter().step_by(BLOCK_SIDE);
        let blocks: Vec<[f64; 3]> = tops.flat_map_iter(band).collect();
        let [flux, change, clipped] =
            [0, 1, 2].map(|sum| blocks.iter().map(|b| b[sum]).sum::<f64>());
        let is_moved = |&&[flux, change, _]: &&[f64; 3]| {
            flux > LEAST_BLOCK_LEVELS * step.abs() && change.abs() > BLOCK_TOLERANCE * flux
        };
        let moves_flux = change.abs() > FLUX_TOLERANCE * flux
            || 4 * blocks.iter().filter(is_moved).count() > blocks.len();
        Self { clipped: clipped as usize, moves_flux }
    }
}

/// Rounds down, and carries the rest on along the row. Whole levels stay as they are.
fn dithered(mut row: Vec<f64>, y: usize, shape: Shape, levels: Levels) -> Vec<f64> {
    // Steps of the golden ratio keep the rows from falling into columns.
    let mut rests = [(y as f64 * 0.618_033_988_75).fract(); 3];
    for pixel in row.chunks_exact_mut(shape.layout.channels()) {
        let colours = pixel[..shape.layout.colours()].iter_mut().zip(&mut rests);
        for (value, rest) in colours.filter(|pair| pair.0.is_finite()) {
            let level = (*value - levels.zero) / levels.step + *rest;
            *rest = level - level.floor();
            *value = levels.zero + levels.step * level.floor();
        }
    }
    row
}
