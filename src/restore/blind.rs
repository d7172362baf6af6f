//! Finding the PSF from the picture alone.
//!
//! Stars show it directly. Otherwise a shake is fitted from coarse to fine, with one lane for each
//! size of kernel, and competes with a disc, a Gaussian and no blur at all.

use super::batches::begin;
use super::gaps::Gaps;
use super::{Engine, Options, Warning};
use crate::imaging::Channel;
use crate::lanes::{Batch, Lane, Region, footprint};
use crate::operator::Blur;
use crate::optics::{Correlator, Field, Kernel, Scene, Spectrum, Stars, resized, slopes};
use crate::raster::Rect;
use crate::solver::{Operator, edges};
use crate::{Image, Layout, Psf, PsfOrigin, Result, SampleType, Shape, View};
use rayon::prelude::*;
use std::f64::consts::SQRT_2;

/// The side of the window on which the blur is measured.
const WINDOW_SIDE: usize = 256;
/// Candidates are judged on a larger one, where a kernel that has only learned the scene does not fit.
const JUDGED_SIDE: usize = 768;
/// How far each candidate for a shake reaches, in pixels and as the largest share of the window.
const REACHES: [f64; 3] = [7.0, 15.0, 28.0];
const MOST_REACH_SHARE: f64 = 0.11;
/// A candidate joins at the scale where it reaches this many pixels.
const FIRST_REACH: f64 = 1.45;
/// At half size, two steps of √2 down, the best is chosen and goes on alone.
const CHOOSING_SCALE: i32 = 2;
/// Of the window's side.
const PADDING_SHARE: f64 = 0.17;
const ROUNDS: usize = 5;
/// The price of an edge at the start. It halves within each scale, and again from coarse to fine.
/// These and the constants below were tuned on scikit-image's sample pictures and on the training
/// photographs, under simulated blur.
const FIRST_LAMBDA: f64 = 4.0;
const LAST_LAMBDA: f64 = 1.0;

/// The sizes that are tried, and the ratio between steps.
const DISC_RADII: ([f64; 2], f64) = ([1.5, 13.0], 1.07);
const GAUSSIAN_SIGMAS: ([f64; 2], f64) = ([0.6, 4.0], 1.15);

/// A candidate is judged by the logarithms of its misfit to the spectrum and of the cost of its edges.
/// Among blurs the cost has this weight, and a shake this handicap for its freedom.
const COST_WEIGHT: f64 = 3.0;
const SHAKE_HANDICAP: f64 = 0.12;
/// A blur has to fit the spectrum better than none by this much. Undoing a true one brings out
/// texture, which raises the cost, but not by more than the second.
const LEAST_GAIN: f64 = 0.1;
const MOST_EXTRA_COST: f64 = 0.22;
/// Sharp pictures have blurs with a smaller standard deviation in pixels, along every direction. A
/// shake also takes up the softness that every edge has.
const LEAST_SHAPE: f64 = 0.95;
const LEAST_SHAKE: f64 = 1.4;
/// A picture whose spectrum has a larger misfit without blur is not known to be sharp.
const MOST_SHARP_MISFIT: f64 = 0.25;

/// What an image shows of its blur.
#[derive(Debug, Clone, PartialEq)]
pub enum FoundPsf {
    /// The blur, as displayed.
    Psf(Psf),
    /// It is sharp.
    Sharp,
    /// No blur that was tried explains it, or it is too small or too plain to tell.
    Unknown,
}

impl FoundPsf {
    /// The PSF, or why there is none.
    ///
    /// # Errors
    /// The warning that a restored image would get.
    pub fn into_psf(self) -> Result<Psf, Warning> {
        match self {
            Self::Psf(psf) => Ok(psf),
            Self::Sharp => Err(Warning::NoBlur),
            Self::Unknown => Err(Warning::UnknownBlur),
        }
    }
}

impl Engine {
    /// Measures the PSF from stars or beads, or else estimates shake, defocus or softness. Of the
    /// options it takes the tone curve, the orientation, the missing pixels and the memory cap.
    ///
    /// # Errors
    /// As for [`Engine::restore`].
    pub fn find_psf(&mut self, image: &View, options: &Options) -> Result<FoundPsf> {
        options.check_with(image)?;
        let mut gaps = Gaps::find(image, options);
        gaps.mark(image, options.holes(image.shape())?);
        let blanked = gaps.blanked(image);
        let seen = blanked.as_deref().unwrap_or(image);
        let scene = Scene::new(seen, image.sample_type(), options.transfer.unwrap_or_default());
        let found = match Stars::find(&scene) {
            Some(stars) => FoundPsf::Psf(stars.psf()?),
            None => {
                let memory_cap = options.max_memory.unwrap_or(self.memory_budget());
                Search { engine: self, memory_cap }.run(&scene)?
            }
        };
        Ok(match found {
            FoundPsf::Psf(psf) => FoundPsf::Psf(psf.as_displayed(options.orientation)),
            other => other,
        })
    }
}

struct Candidate {
    psf: Psf,
    /// Both are logarithms.
    misfit: f64,
    cost: f64,
}

impl Candidate {
    fn is_shake(&self) -> bool {
        self.psf.origin() == PsfOrigin::Shake
    }

    fn is_wide(&self) -> bool {
        self.psf.extent() >= if self.is_shake() { LEAST_SHAKE } else { LEAST_SHAPE }
    }

    fn score(&self) -> f64 {
        self.misfit + COST_WEIGHT * self.cost + SHAKE_HANDICAP * f64::from(self.is_shake())
    }
}

struct Search<'a> {
    engine: &'a Engine,
    memory_cap: usize,
}

impl Search<'_> {
    fn run(&self, scene: &Scene) -> Result<FoundPsf> {
        let [window, surroundings] =
            scene.richest([WINDOW_SIDE, JUDGED_SIDE]).map(|r| scene.cut(r));
        let window = normalised(&window);
        let is_blank = !window.iter().any(|value| value.is_finite());
        let Some(spectrum) = Spectrum::of(&surroundings).filter(|_| !is_blank) else {
            return Ok(FoundPsf::Unknown);
        };
        let (radius, disc) = spectrum.best(Psf::disk, DISC_RADII.0, DISC_RADII.1)?;
        let (sigma, gaussian) =
            spectrum.best(Psf::gaussian, GAUSSIAN_SIGMAS.0, GAUSSIAN_SIGMAS.1)?;
        let shapes = [
            Psf::identity(),
            disc.with_origin(PsfOrigin::Defocus(radius)),
            gaussian.with_origin(PsfOrigin::Softness(sigma)),
        ];
        let shake = self.shake(&window, &surroundings)?;
        let mut candidates = self.judged(&window, Some(&spectrum), &shapes)?;
        candidates.extend(self.judged(&window, Some(&spectrum), &[shake.psf()?])?);
        let none = candidates.remove(0);
        let beats_none = |blur: &Candidate| {
            blur.cost - none.cost < MOST_EXTRA_COST && none.misfit - blur.misfit > LEAST_GAIN
        };
        let blurs = candidates.into_iter().filter(beats_none);
        Ok(match blurs.min_by(|a, b| a.score().total_cmp(&b.score())) {
            Some(best) if !best.is_wide() => FoundPsf::Sharp,
            Some(best) if best.is_shake() => FoundPsf::Psf(shake.without_softness().psf()?),
            Some(best) => FoundPsf::Psf(best.psf),
            None if none.misfit.exp() > MOST_SHARP_MISFIT => FoundPsf::Unknown,
            None => FoundPsf::Sharp,
        })
    }

    fn judged(
        &self,
        picture: &Field,
        spectrum: Option<&Spectrum>,
        psfs: &[Psf],
    ) -> Result<Vec<Candidate>> {
        let [scenes, fits] = self.edges(picture, psfs, LAST_LAMBDA)?;
        let candidate = |index: usize| Candidate {
            psf: psfs[index].clone(),
            misfit: spectrum.map_or(0.0, |spectrum| spectrum.misfit(&psfs[index]).ln()),
            cost: edge_cost(picture, &scenes[index], &fits[index]).ln(),
        };
        Ok((0..psfs.len()).into_par_iter().map(candidate).collect())
    }

    /// Fits the scene and each kernel in turn, at scales in steps of √2.
    fn shake(&self, window: &Field, surroundings: &Field) -> Result<Kernel> {
        let most = MOST_REACH_SHARE * window.nrows().min(window.ncols()) as f64;
        // Each kernel, and how far it may reach at full size.
        let mut kernels = REACHES.map(|reach| (Kernel::point(1), most.min(reach))).to_vec();
        let coarsest = (kernels[2].1 / FIRST_REACH).log(SQRT_2) as i32;
        let psfs = |kernels: &[(Kernel, f64)]| {
            kernels.iter().map(|k| k.0.psf()).collect::<Result<Vec<_>>>()
        };
        for scale in (0..=coarsest).rev() {
            let factor = SQRT_2.powi(-scale);
            let picture = normalised(&resized(window, factor));
            for (kernel, reach) in &mut kernels {
                let has_joined = *reach * factor / SQRT_2 >= FIRST_REACH && scale < coarsest;
                let growth = if has_joined { SQRT_2 } else { 1.0 };
                *kernel = kernel.enlarged(growth, (*reach * factor).ceil() as usize);
            }
            let correlator = Correlator::new(&picture, kernels[kernels.len() - 1].0.reach());
            for round in 0..ROUNDS {
                let within = round as f64 / (ROUNDS - 1) as f64;
                let progress = within.midpoint(1.0 - f64::from(scale) / f64::from(coarsest));
                let lambda = FIRST_LAMBDA * (LAST_LAMBDA / FIRST_LAMBDA).powf(progress);
                let [scenes, _] = self.edges(&picture, &psfs(&kernels)?, lambda)?;
                kernels.par_iter_mut().zip(&scenes).for_each(|((kernel, reach), scene)| {
                    if *reach * factor >= FIRST_REACH {
                        *kernel = correlator.fit(scene, kernel);
                    }
                });
            }
            if scale == CHOOSING_SCALE {
                let spectrum = Spectrum::of(&resized(surroundings, factor));
                let judged = self.judged(&picture, spectrum.as_ref(), &psfs(&kernels)?)?;
                let ranked = judged.iter().zip(kernels);
                let best = ranked.min_by(|a, b| a.0.score().total_cmp(&b.0.score()));
                kernels = Vec::from_iter(best.map(|best| best.1));
            }
        }
        Ok(kernels[0].0.enlarged(1.0, 2 * kernels[0].0.reach()))
    }

    /// For each of one or three PSFs: the scene of few edges, and then that scene blurred.
    fn edges(&self, picture: &Field, psfs: &[Psf], lambda: f64) -> Result<[Vec<Field>; 2]> {
        let (gpu, (width, height), count) = (&self.engine.gpu, picture.shape(), psfs.len());
        // The candidates travel as the colours of one image.
        let shape = Shape::new(width, height, if count == 1 { Layout::Grey } else { Layout::Rgb });
        let values = picture.iter().flat_map(|&value| std::iter::repeat_n(value, count));
        let image = Image::from_values(shape, SampleType::F32, values)?;
        let channels = Channel::each_colour(shape.layout, 1.0);
        let padding = (PADDING_SHARE * width.min(height) as f64) as usize;
        let domain = Operator::padded([width, height], [padding; 2], [1; 2]);
        let region = Region::new(&image, Rect::whole(shape), 0);
        let lane = |channel| Lane { domain, ..Lane::new(&image, region, channel, 0.0) };
        let lanes: Vec<_> = channels.iter().map(lane).collect();
        let planes = Blur::planes(gpu, &lanes).map(|planes| planes + edges::PLANES);
        begin(gpu, planes.and_then(|planes| footprint(gpu, &lanes, planes, 1)), self.memory_cap)?;

        let (batch, mut work) = Batch::load(gpu, &lanes)?;
        let [x, fit] = edges::solve(&batch, psfs, lambda, &mut work)?;
        let downloads = [
            batch.store(work, &x, Batch::UNBOUNDED)?,
            batch.store(gpu.record(), &fit, Batch::UNBOUNDED)?,
        ];
        let [scenes, fits] = downloads.map(|download| {
            let mut result = Image::zeros(shape, SampleType::F32);
            download.write_to(&mut result)?;
            let values: Vec<_> = result.values().collect();
            let field =
                |lane| Field::from_fn(width, height, |x, y| values[(y * width + x) * count + lane]);
            Result::Ok((0..count).map(field).collect())
        });
        Ok([scenes?, fits?])
    }
}

/// The mean of `value` over the pixels that are known.
fn mean(picture: &Field, value: impl Fn(usize, usize) -> f64) -> f64 {
    let whole = Rect::of_size(picture.nrows(), picture.ncols());
    let known = || whole.positions().filter(|&at| picture[at].is_finite());
    known().map(|(x, y)| value(x, y)).sum::<f64>() / known().count() as f64
}

fn energy([across, down]: [f64; 2]) -> f64 {
    across * across + down * down
}

/// With a mean of 0 and a mean squared slope of 1.
fn normalised(picture: &Field) -> Field {
    let centre = mean(picture, |x, y| picture[(x, y)]);
    picture.add_scalar(-centre) / mean(picture, |x, y| energy(slopes(picture, x, y))).sqrt()
}

/// What the solver minimises, for each pixel and in units of λ.
fn edge_cost(picture: &Field, scene: &Field, fit: &Field) -> f64 {
    mean(picture, |x, y| {
        let edge = energy(slopes(scene, x, y)) / edges::least_energy(LAST_LAMBDA);
        (fit[(x, y)] - picture[(x, y)]).powi(2) / LAST_LAMBDA + edge.min(1.0)
    })
}
