//! Slow f64 solvers for blurred and masked grey images, by other methods than the shaders'.

use crate::scenes::*;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex;
use std::f64::consts::PI;

/// A linear map as (row, column, weight) entries.
struct Matrix {
    rows: usize,
    entries: Vec<(usize, usize, f64)>,
}

impl Matrix {
    fn apply(&self, x: &[f64]) -> Vec<f64> {
        let mut out = vec![0.0; self.rows];
        self.entries.iter().for_each(|&(row, column, weight)| out[row] += weight * x[column]);
        out
    }

    fn subtract_adjoint(&self, z: &[f64], step: f64, x: &mut [f64]) {
        self.entries.iter().for_each(|&(row, column, weight)| x[column] -= step * weight * z[row]);
    }
}

/// The scene behind an image: as large as the PSF can see, or the image itself if it repeats.
pub struct Scene {
    y: Vec<f64>,
    frame: (usize, usize),
    margin: [usize; 2],
    width: usize,
    height: usize,
    is_periodic: bool,
    blur: Matrix,
}

impl Scene {
    /// NaN marks a missing pixel.
    pub fn new(image: &Image, psf: &Psf, border: Border) -> Self {
        let (frame, [psf_width, psf_height]) = (size(image), psf.size());
        let (y, is_periodic): (Vec<_>, _) = (image.values().collect(), border == Border::Periodic);
        let margin = if is_periodic { [0, 0] } else { [psf_width / 2, psf_height / 2] };
        let (width, height) = (frame.0 + 2 * margin[0], frame.1 + 2 * margin[1]);
        let mut entries = Vec::new();
        for row in (0..y.len()).filter(|&row| !y[row].is_nan()) {
            for (index, &tap) in psf.taps().iter().enumerate() {
                let u =
                    (row % frame.0 + margin[0] + width + psf_width / 2 - index % psf_width) % width;
                let v = (row / frame.0 + margin[1] + height + psf_height / 2 - index / psf_width)
                    % height;
                entries.push((row, v * width + u, tap));
            }
        }
        Self {
            blur: Matrix { rows: y.len(), entries },
            y,
            frame,
            margin,
            width,
            height,
            is_periodic,
        }
    }

    fn descend(&self, x: &mut [f64], step: f64) {
        let residual: Vec<_> =
            self.blur.apply(x).iter().zip(&self.y).map(|(ax, y)| ax - y).collect();
        self.blur.subtract_adjoint(&residual, step, x);
    }

    fn framed(&self, x: &[f64]) -> Image {
        draw(self.frame, Grey, F32, |u, v, _| {
            x[(v + self.margin[1]) * self.width + u + self.margin[0]]
        })
    }

    /// TV or `Smooth`, by Condat's primal-dual method.
    pub fn solve_on_gradient(&self, prior: Prior, alpha: f64, lowest: f64) -> Image {
        let (width, count) = (self.width, self.width * self.height);
        let mut entries = Vec::new();
        for i in 0..count {
            let right = i / width * width + (i + 1) % width;
            for (axis, next) in [right, (i + width) % count].into_iter().enumerate() {
                if self.is_periodic || next > i {
                    entries.extend([(2 * i + axis, next, 1.0), (2 * i + axis, i, -1.0)]);
                }
            }
        }
        let gradient = Matrix { rows: 2 * count, entries };
        let (mut x, mut p) = (vec![100.0; count], vec![0.0; 2 * count]);
        let dual_step = 0.02;
        for _ in 0..6000 {
            let before = x.clone();
            self.descend(&mut x, 1.4);
            gradient.subtract_adjoint(&p, 1.4, &mut x);
            x.iter_mut().for_each(|value| *value = value.max(lowest));
            let ahead: Vec<_> =
                x.iter().zip(before).map(|(now, before)| 2.0 * now - before).collect();
            for (pair, slope) in p.chunks_mut(2).zip(gradient.apply(&ahead).chunks(2)) {
                let moved = [0, 1].map(|axis| pair[axis] + dual_step * slope[axis]);
                let length = (moved[0] * moved[0] + moved[1] * moved[1]).sqrt();
                pair.copy_from_slice(&moved.map(|value| match prior {
                    Prior::Tv => value / (length / alpha).max(1.0),
                    Prior::TvAniso => value.clamp(-alpha, alpha),
                    _ => value / (1.0 + dual_step / alpha),
                }));
            }
        }
        self.framed(&x)
    }

    /// Any prior with a prox, by FISTA with a step of 1.
    pub fn solve_by_prox(&self, prox: impl Fn(&mut [f64])) -> Image {
        let mut x = vec![0.0; self.width * self.height];
        let mut ahead = x.clone();
        for k in 0..800 {
            self.descend(&mut ahead, 1.0);
            prox(&mut ahead);
            let momentum = f64::from(k) / f64::from(k + 4);
            for (x, ahead) in x.iter_mut().zip(&mut ahead) {
                (*x, *ahead) = (*ahead, *ahead + momentum * (*ahead - *x));
            }
        }
        self.framed(&x)
    }

    /// A periodic filter of y less its mean, and its trace. `share` takes λ and the eigenvalue of DᵀD.
    pub fn filter(&self, share: impl Fn(f64, f64) -> f64) -> (Image, f64) {
        let count = self.y.len();
        let mut impulse = vec![0.0; count];
        impulse[0] = 1.0;
        let mean = self.y.iter().sum::<f64>() / count as f64;
        let h = self.dft(self.blur.apply(&impulse).into_iter().map(Complex::from).collect());
        let y = self.dft(self.y.iter().map(|y| (y - mean).into()).collect());
        let rough = |k: usize, n: usize| 4.0 * (PI * k as f64 / n as f64).sin().powi(2);
        let s = |k: usize| {
            share(
                h[k].norm_sqr(),
                rough(k % self.width, self.width) + rough(k / self.width, self.height),
            )
        };
        let conjugates =
            (0..count).map(|k| (y[k] * h[k].conj() * s(k) / h[k].norm_sqr().max(1e-30)).conj());
        let x: Vec<_> =
            self.dft(conjugates.collect()).iter().map(|x| mean + x.re / count as f64).collect();
        (self.framed(&x), (0..count).map(s).sum())
    }

    fn dft(&self, mut values: Vec<Complex<f64>>) -> Vec<Complex<f64>> {
        for [length, lines] in [[self.width, self.height], [self.height, self.width]] {
            FftPlanner::new().plan_fft_forward(length).process(&mut values);
            values = (0..values.len()).map(|i| values[i % lines * length + i / lines]).collect();
        }
        values
    }
}

pub fn elastic_shrink(value: f64, alpha: f64, epsilon: f64) -> f64 {
    value.signum() * (value.abs() - alpha).max(0.0) / (1.0 + 2.0 * alpha * epsilon)
}

/// Applies `change` to the details of four periodic Daubechies levels of a square image.
pub fn change_wavelet_details(x: &mut [f64], change: impl Fn(f64) -> f64) {
    const LOW: [f64; 8] = [
        0.230_377_813_309,
        0.714_846_570_553,
        0.630_880_767_930,
        -0.027_983_769_417,
        -0.187_034_811_719,
        0.030_841_381_836,
        0.032_883_011_667,
        -0.010_597_401_785,
    ];
    let side = x.len().isqrt();
    let pass = |x: &mut [f64], length: usize, [along, across]: [usize; 2], is_inverse: bool| {
        for line in 0..length {
            let at = |i: usize| line * across + i * along;
            let mut out = vec![0.0; length];
            for (j, k) in (0..length / 2).flat_map(|j| (0..8).map(move |k| (j, k))) {
                let high = if k % 2 == 0 { LOW[7 - k] } else { -LOW[7 - k] };
                for (band, weight) in [(j, LOW[k]), (j + length / 2, high)] {
                    let sample = (2 * j + k) % length;
                    let (to, from) = if is_inverse { (sample, band) } else { (band, sample) };
                    out[to] += weight * x[at(from)];
                }
            }
            (0..length).for_each(|i| x[at(i)] = out[i]);
        }
    };
    let passes =
        || (0..4).flat_map(|level| [[1, side], [side, 1]].map(|axes| (side >> level, axes)));
    passes().for_each(|(length, axes)| pass(x, length, axes, false));
    for i in (0..x.len()).filter(|i| (i % side).max(i / side) >= side / 16) {
        x[i] = change(x[i]);
    }
    passes().rev().for_each(|(length, axes)| pass(x, length, axes, true));
}
