//! The blur kernel that best takes the edges of a sharp scene to those of the picture.
//!
//! See Cho and Lee, "Fast motion deblurring" (2009).

use super::fourier::{Fourier, Grid};
use super::{Field, USUAL_SOFTNESS};
use crate::raster::Rect;
use crate::{Psf, PsfOrigin, Result};
use rustfft::num_complex::Complex32;

/// Weaker slopes of the scene play no part. The picture's mean squared slope is 1.
const LEAST_SQUARED_SLOPE: f64 = 0.1;
/// Penalties on the kernel's taps and on their differences, as shares of the slopes' energy.
const RIDGE: f64 = 0.02;
const SMOOTHING: f64 = 0.02;
const ITERATIONS: usize = 30;
/// Taps under this share of the highest are dropped, and then islands under this share of the sum.
const LEAST_TAP: f64 = 0.05;
const LEAST_ISLAND: f64 = 0.06;

/// A square of taps that are not negative and sum to 1, with the origin in the middle.
#[derive(Clone)]
pub(crate) struct Kernel(Field);

impl Kernel {
    pub fn point(reach: usize) -> Self {
        Self(Field::from_fn(2 * reach + 1, 2 * reach + 1, |x, y| f64::from([x, y] == [reach; 2])))
    }

    pub fn reach(&self) -> usize {
        self.0.nrows() / 2
    }

    pub fn psf(&self) -> Result<Psf> {
        Ok(Psf::from_grid([self.0.nrows(); 2], self.0.as_slice(), 1)?.with_origin(PsfOrigin::Shake))
    }

    /// No real scene has edges as sharp as those that the kernel was fitted to, so it has taken up
    /// their softness. One step of diffusion backwards gives that back.
    pub fn without_softness(&self) -> Self {
        let tap = |x: usize, y: usize| self.0.get((x, y)).copied().unwrap_or(0.0);
        let sharpened = self.0.map_with_location(|x, y, here| {
            let around = tap(x.wrapping_sub(1), y)
                + tap(x + 1, y)
                + tap(x, y.wrapping_sub(1))
                + tap(x, y + 1);
            (here + USUAL_SOFTNESS / 2.0 * (4.0 * here - around)).max(0.0)
        });
        Self(&sharpened / sharpened.sum())
    }

    /// Enlarged by `factor`, and moved by whole pixels so that its centroid is near the origin.
    pub fn enlarged(&self, factor: f64, reach: usize) -> Self {
        let side = self.0.nrows();
        let moment = |place: fn(usize, usize) -> usize| {
            self.0
                .iter()
                .enumerate()
                .map(|(i, tap)| tap * place(i, side) as f64)
                .sum::<f64>()
                .round()
        };
        let [across, down] =
            [moment(|i, side| i % side), moment(|i, side| i / side)].map(|centre| {
                Field::from_fn(2 * reach + 1, side, |new, old| {
                    (1.0 - ((new as f64 - reach as f64) / factor + centre - old as f64).abs())
                        .max(0.0)
                })
            });
        Self::normalised(across * &self.0 * down.transpose()).unwrap_or_else(|| Self::point(reach))
    }

    fn normalised(taps: Field) -> Option<Self> {
        let sum = taps.sum();
        (sum > 0.0).then(|| Self(taps / sum))
    }
}

/// A picture's slopes, ready to be compared with those of scenes.
pub(crate) struct Correlator<'a> {
    picture: &'a Field,
    fourier: Fourier,
    spectrum: Grid,
}

impl<'a> Correlator<'a> {
    /// For kernels up to this reach.
    pub fn new(picture: &'a Field, reach: usize) -> Self {
        let fourier = Fourier::new([picture.nrows(), picture.ncols()].map(|side| side + 2 * reach));
        let spectrum = fourier.spectrum(picture.shape(), |x, y| complex(slopes(picture, x, y)));
        Self { picture, fourier, spectrum }
    }

    /// Least squares among the taps that are not negative, by accelerated projected gradients.
    pub fn fit(&self, scene: &Field, start: &Kernel) -> Kernel {
        let (reach, (width, height)) = (start.reach(), scene.shape());
        let edges = self.fourier.spectrum(scene.shape(), |x, y| {
            // The blur of an edge near the frame lies partly outside it.
            let is_inner = x.min(y).min(width - 1 - x).min(height - 1 - y) >= reach / 2;
            let edge = complex(slopes(scene, x, y));
            let is_strong = f64::from(edge.norm_sqr()) > LEAST_SQUARED_SLOPE;
            let counts = is_inner && is_strong && self.picture[(x, y)].is_finite();
            if counts { edge } else { Complex32::ZERO }
        });
        let products = edges.zip_map(&self.spectrum, |edge, seen| edge.conj() * seen);
        let target = self.fourier.around_origin(products, reach);
        let mut normal = self.fourier.around_origin(edges.map(|e| e.norm_sqr().into()), 2 * reach);
        let (middle, energy) = (2 * reach, normal[(2 * reach, 2 * reach)]);
        if energy <= 0.0 {
            return start.clone();
        }
        normal[(middle, middle)] += (RIDGE + 4.0 * SMOOTHING) * energy;
        for beside in [middle - 1, middle + 1] {
            normal[(beside, middle)] -= SMOOTHING * energy;
            normal[(middle, beside)] -= SMOOTHING * energy;
        }
        Kernel::normalised(cleaned(solved(&normal, &target, &start.0))).unwrap_or(start.clone())
    }
}

/// The taps whose convolution with `normal` comes nearest to `target`.
fn solved(normal: &Field, target: &Field, start: &Field) -> Field {
    let (reach, fourier) = (start.nrows() / 2, Fourier::new([normal.nrows(); 2]));
    // The origin of `normal` goes to −reach, so that the middle of the taps comes out at the origin.
    let side = fourier.size[0];
    let response = fourier.spectrum((side, side), |x, y| {
        let [x, y] = [x, y].map(|place| (place + 3 * reach) % side);
        normal.get((x, y)).map_or(0.0, |&value| value as f32).into()
    });
    let step = f64::from(response.iter().map(|gain| gain.norm()).fold(0.0, f32::max)).recip();
    let (mut taps, mut ahead) = (start.clone(), start.clone());
    for iteration in 0..ITERATIONS {
        let spectrum = fourier.spectrum(ahead.shape(), |x, y| (ahead[(x, y)] as f32).into());
        let gradient = fourier.around_origin(spectrum.component_mul(&response), reach) - target;
        let next = (ahead - gradient * step).map(|tap| tap.max(0.0));
        ahead = &next + (&next - taps) * (iteration as f64 / (iteration + 3) as f64);
        taps = next;
    }
    taps
}

/// Without faint taps and stray islands.
fn cleaned(mut taps: Field) -> Field {
    let least = LEAST_TAP * taps.max();
    taps.apply(|tap| *tap = if *tap > least { *tap } else { 0.0 });
    let square = Rect::of_size(taps.nrows(), taps.ncols());
    let (least, mut kept) = (LEAST_ISLAND * taps.sum(), Field::zeros(taps.nrows(), taps.ncols()));
    for start in square.positions() {
        let (mut island, mut shore) = (Vec::new(), vec![start]);
        while let Some((left, top)) = shore.pop() {
            let tap = std::mem::take(&mut taps[(left, top)]);
            if tap > 0.0 {
                island.push(((left, top), tap));
                let pixel = Rect::pixel(left, top);
                shore.extend(pixel.grown(1, square).positions());
            }
        }
        if island.iter().map(|pair| pair.1).sum::<f64>() > least {
            island.into_iter().for_each(|(at, tap)| kept[at] = tap);
        }
    }
    kept
}

/// The steps to the right and down, or zeros if one is not known.
pub(crate) fn slopes(field: &Field, x: usize, y: usize) -> [f64; 2] {
    let step = |next| field.get(next).map_or(f64::NAN, |next| next - field[(x, y)]);
    Some([step((x + 1, y)), step((x, y + 1))])
        .filter(|s| (s[0] + s[1]).is_finite())
        .unwrap_or([0.0; 2])
}

fn complex([across, down]: [f64; 2]) -> Complex32 {
    Complex32::new(across as f32, down as f32)
}

/// Smaller by a factor of at most 1. A pixel is known if most of what it covers is.
pub(crate) fn resized(field: &Field, factor: f64) -> Field {
    let [across, down] = [field.nrows(), field.ncols()].map(|length| {
        Field::from_fn((factor * length as f64).round() as usize, length, |new, old| {
            (1.0 - (new as f64 + 0.5 - factor * (old as f64 + 0.5)).abs()).max(0.0)
        })
    });
    let shrunk = |of: fn(f64) -> f64| &across * field.map(of) * down.transpose();
    let sums = shrunk(|value| if value.is_finite() { value } else { 0.0 });
    let weights = shrunk(|value| value.is_finite().into());
    sums.zip_map(
        &weights,
        |sum, weight| if weight * factor * factor > 0.6 { sum / weight } else { f64::NAN },
    )
}
