//! The plan for one image, the image as the solver sees it, and the way back from there.

use super::gaps::Gaps;
use super::lights::Sources;
use super::outliers::Replacements;
use super::rounding::Rounding;
use super::working::Working;
use super::{Engine, Options, Outliers, Restored, Warning, spikes};
use crate::optics::{Scene, Stars};
use crate::raster::{Orientation, Pixels, Rect, Survey, orientation};
use crate::solver::{DataTerm, Operator, Penalty, Plan};
use crate::{Border, Error, Image, Noise, Prior, Psf, Result, SampleType, Shape, Transfer, View};

/// Context beyond the PSF's reach, where a periodic image is solved by repeating its edges.
const WRAP_MARGIN: usize = 48;
/// Two patches.
const LEAST_PATCHED_SIDE: usize = 16;
/// A background is dark if it lies within this many typical steps between neighbours of zero.
const DARK_STEPS: f64 = 3.0;

pub(super) struct Prepared<'a> {
    pub plan: Plan<'a>,
    pub original: &'a View<'a>,
    /// What the device reads, and what the rule compares with, unless those are the originals.
    copies: Option<(Image, Option<Image>)>,
    target: Option<&'a Image>,
    pub working: Working,
    /// As stated, but in light.
    pub noise: Noise,
    /// In working units.
    pub survey: Survey,
    /// Pixels too sharp to have passed through the PSF.
    pub spikes: usize,
    pub gaps: Gaps,
    pub outliers: Replacements,
    lights: Option<TakenLights>,
    rounding: Rounding,
    /// Which pixels are to be filled in, in reading order. Empty if none.
    holes: Vec<bool>,
    margin: [usize; 2],
}

/// The stars or lamps that the device's copy lacks.
struct TakenLights {
    /// The copy as it was with them.
    whole: Image,
    sharp: Image,
    stars: Option<Stars>,
}

impl<'a> Prepared<'a> {
    /// `psf` is as stored. `fits` says whether a plan can be solved on the whole image at once.
    pub fn new(
        engine: &Engine,
        memory_cap: usize,
        original: &'a View<'a>,
        options: &'a Options,
        psf: Option<&'a Psf>,
        fits: impl Fn(&Plan) -> bool,
    ) -> Result<Self> {
        let (shape, sample_type) = (original.shape(), original.sample_type());
        let transfer = psf.and(options.transfer).unwrap_or_default();
        let gaps = Gaps::find(original, options);
        let mut holes = options.holes(shape)?;
        // What lies under a mask would pass for outliers, and make its neighbours look like them.
        let blanked = gaps.blanked(original);
        let blanked =
            Gaps::at(holes.clone()).blanked(blanked.as_deref().unwrap_or(original)).or(blanked);
        let seen = blanked.as_deref().unwrap_or(original);
        let outliers = Replacements::find(seen, options);
        let blanked = outliers.applied(seen).or(blanked);
        let seen = blanked.as_deref().unwrap_or(original);
        let working = match options.findings() {
            Some(found) => found.working,
            None => Working::of(seen, sample_type, transfer, options.is_nonnegative)?,
        };
        let survey = Survey::of(seen);
        let rounding = Rounding::new(original, &survey, options);

        let spikes = psf
            .filter(|_| options.outliers != Outliers::Keep)
            .map(|psf| spikes::find(seen, psf, survey.roughness()))
            .unwrap_or_default();
        for &pixel in &spikes {
            holes.resize(shape.pixels(), false);
            holes[pixel] = true;
        }
        let parts_lights = matches!(options.wanted_prior(), Prior::Auto | Prior::Network)
            && options.target().is_none();
        let sources = psf
            .filter(|_| parts_lights)
            .and_then(|psf| Sources::find(&Scene::new(seen, sample_type, transfer), psf));
        let has_stars = sources.as_ref().is_some_and(|sources| sources.stars.is_some());
        let penalty = penalty(original, &survey, options, has_stars);
        let (mut plan, margin) = plan(seen, options, psf, penalty, &holes, fits);

        let (depth, target) = (rounding.depth, options.target());
        let is_copied = options.is_in_volume
            || options.side_estimate.is_some()
            || !holes.is_empty()
            || blanked.is_some()
            || sources.is_some()
            || margin != [0; 2]
            || !working.is_direct(original)
            // A filter needs the mean of the light.
            || (transfer != Transfer::Linear && plan.penalty.prior.is_filter())
            || depth != sample_type
            || target.is_some_and(|target| target.sample_type() != depth)
            || (options.keeps_residual && psf.is_some())
            || (rounding.needs_floats() && !depth.is_float());
        let copy = |image: &View, holes| working_copy(image, &working, holes, margin);
        let mut copies =
            is_copied.then(|| (copy(seen, &holes), target.map(|image| copy(image, &[]))));
        let mut lights = None;
        if let (Some(Sources { stars, clipping }), Some((copy, _)), Some(psf)) =
            (sources, &mut copies, psf)
        {
            let sources = (stars.as_ref(), clipping.map(|level| working.forward(level)));
            let parted = engine.part_lights(copy, psf, sources, options.fwhm, memory_cap)?;
            lights = Some(TakenLights {
                whole: std::mem::replace(copy, parted.rest),
                sharp: parted.sharp,
                stars,
            });
            if plan.data == DataTerm::Complete {
                plan.data = DataTerm::WithGaps;
            }
        }
        let survey = match &copies {
            Some((copy, _)) => Survey::of(copy),
            None if transfer == Transfer::Linear => survey,
            None => survey.mapped(|sample| working.forward(sample.into()) as f32),
        };
        if !holes.is_empty() && survey.cells.is_empty() {
            return Err(Error::InvalidImage("the mask leaves no pixel to fill in from".into()));
        }
        let mut noise = options.noise;
        if let (Noise::White { sigma }, Transfer::Srgb) = (&mut noise, transfer) {
            let slopes: Vec<_> = survey
                .thinned
                .as_flattened()
                .iter()
                .map(|&v| working.slope(v.into()).powi(2))
                .collect();
            *sigma *= (slopes.iter().sum::<f64>() / slopes.len().max(1) as f64).sqrt();
        }
        let spikes = spikes.len();
        Ok(Self {
            plan,
            original,
            copies,
            target,
            working,
            noise,
            survey,
            spikes,
            gaps,
            outliers,
            lights,
            rounding,
            holes,
            margin,
        })
    }

    /// The image that the device reads.
    pub fn image(&self) -> &View<'_> {
        self.copies.as_ref().map_or(self.original, |copies| &copies.0)
    }

    /// The tone curve that [`Prepared::image`] still has.
    pub fn transfer(&self) -> Transfer {
        if self.copies.is_some() { Transfer::Linear } else { self.working.transfer }
    }

    /// What the rule compares with, in the type of [`Prepared::image`].
    pub fn target(&self) -> Option<&Image> {
        self.copies.as_ref().map_or(self.target, |copies| copies.1.as_ref())
    }

    /// All of a result that does not depend on how it was solved. `fit` is Ax, if that differs from x.
    pub fn restored(
        &self,
        solved: Image,
        fit: Option<Image>,
        keeps_residual: bool,
    ) -> Result<Restored> {
        let (image, rounded) = self.finish(solved)?;
        let residual = keeps_residual.then(|| match &fit {
            Some(fit) => self.residual(|y| self.fitted_row(fit, y)),
            None => self.residual(|y| image.row(y)),
        });
        let (spikes, outliers) = (self.spikes, self.outliers.len());
        let counted = [(spikes, Warning::Spikes(spikes)), (outliers, Warning::Outliers(outliers))];
        let counted = counted.into_iter().filter(|pair| pair.0 > 0).map(|pair| pair.1);
        Ok(Restored {
            image,
            residual,
            prior: self.plan.penalty.name(),
            rule: None,
            channels: Vec::new(),
            psf: None,
            star_widths: self.star_widths(),
            missing: self.gaps.report.clone(),
            warnings: rounded.into_iter().chain(counted).collect(),
        })
    }

    /// Gives a solution the input's shape and the wanted type, and puts back the missing pixels
    /// that nobody asked to fill.
    fn finish(&self, solved: Image) -> Result<(Image, Option<Warning>)> {
        let can_miss = solved.shape().layout.has_alpha() || solved.sample_type().is_float();
        let is_final = self.copies.is_none()
            && (self.plan.is_local() || !can_miss)
            && !self.rounding.needs_floats();
        let (image, warning) = match is_final {
            true => (solved, None),
            false => self.rounding.store(self.original, &self.gaps, |y| self.row(&solved, y))?,
        };
        Ok((self.gaps.keep_off(self.original, image), warning))
    }

    /// The width of the stars before and after, if there are any.
    fn star_widths(&self) -> Option<[f64; 2]> {
        let TakenLights { sharp, stars, .. } = self.lights.as_ref()?;
        let stars = stars.as_ref()?;
        Some([
            stars.fwhm(),
            stars.fwhm_in(&Scene::unclipped(sharp, Transfer::Linear), self.margin)?,
        ])
    }

    /// The samples that a row of the solution stands for, unrounded.
    fn row(&self, solved: &Image, y: usize) -> Vec<f64> {
        let mut after = solved.row(y + self.margin[1]);
        if let Some(lights) = &self.lights {
            let sharp = lights.sharp.row(y + self.margin[1]);
            after.iter_mut().zip(sharp).for_each(|(value, light)| *value += light);
        }
        self.samples_of(after, y)
    }

    /// The same for a row of Ax. It matches the input wherever a lamp hides the scene.
    fn fitted_row(&self, fit: &Image, y: usize) -> Vec<f64> {
        let mut after = fit.row(y + self.margin[1]);
        if let Some(lights) = &self.lights {
            let [whole, rest] = [&*lights.whole, self.image()].map(|i| i.row(y + self.margin[1]));
            for ((value, whole), rest) in after.iter_mut().zip(whole).zip(rest) {
                *value = match (whole.is_nan(), rest.is_nan()) {
                    (true, _) => *value,
                    (false, true) => whole,
                    (false, false) => *value + whole - rest,
                };
            }
        }
        self.samples_of(after, y)
    }

    /// Row `y` of the input, with the values of a row in working units.
    fn samples_of(&self, after: Vec<f64>, y: usize) -> Vec<f64> {
        let Shape { width, layout, .. } = self.original.shape();
        let mut row = self.outliers.in_row(self.original, y);
        let copy = self.lights.as_ref().map_or(self.image(), |lights| &lights.whole);
        let rows = [copy.row(y + self.margin[1]), after];
        let [before, after] =
            rows.each_ref().map(|row| row.chunks_exact(layout.channels()).skip(self.margin[0]));
        let opacity = self.original.alpha_factor(self.rounding.depth);
        let pixels = row.chunks_exact_mut(layout.channels()).zip(before.zip(after));
        for (x, (pixel, (before, after))) in pixels.enumerate() {
            let (colours, alpha) = pixel.split_at_mut(layout.colours());
            alpha.iter_mut().for_each(|alpha| *alpha *= opacity);
            if layout.present(before).is_some() || self.holes.get(y * width + x) == Some(&true) {
                // The working copy may have fewer digits than the sample.
                for (c, value) in
                    colours.iter_mut().enumerate().filter(|(c, _)| before[*c] != after[*c])
                {
                    *value = self.working.back(after[c]);
                }
            }
        }
        row
    }

    /// The input less the rows of `fit`, with the input's alpha.
    fn residual(&self, fit: impl Fn(usize) -> Vec<f64> + Sync) -> Image {
        let (shape, opacity) = (self.original.shape(), self.original.alpha_factor(SampleType::F32));
        Image::from_rows(shape, SampleType::F32, |y| {
            let is_colour =
                (0..shape.layout.channels()).map(|c| c < shape.layout.colours()).cycle();
            let values = self.original.row(y).into_iter().zip(fit(y)).zip(is_colour);
            values
                .map(|((y, fit), is_colour)| if is_colour { y - fit } else { y * opacity })
                .collect()
        })
    }
}

/// The penalty that was asked for, as far as it suits the image.
fn penalty(image: &View, survey: &Survey, options: &Options, has_stars: bool) -> Penalty {
    let wanted = options.penalty();
    // Clipping a deblurred image afterwards would add flux to a dark background.
    let needs_bound = || {
        let is_dark = |&median: &f32| f64::from(median) <= DARK_STEPS * survey.roughness();
        options.psf.is_some()
            && !has_stars
            && image.sample_type().is_unsigned()
            && !wanted.prior.is_linear()
            && survey.medians().iter().all(is_dark)
    };
    let is_nonnegative = match options.findings() {
        Some(found) => found.is_nonnegative,
        None => wanted.is_nonnegative || needs_bound(),
    };
    // The denoisers cannot keep to a bound. On a thin image they run only if asked for by name.
    let is_thin = image.shape().width.min(image.shape().height) < LEAST_PATCHED_SIDE;
    let is_named = matches!(wanted.name(), Prior::Dct | Prior::Network) && options.is_denoising();
    let denoiser = wanted.denoiser.filter(|_| !is_nonnegative && (is_named || !is_thin));
    Penalty { is_nonnegative, denoiser, ..wanted }
}

/// Also returns the margin in which a periodic image has to repeat, if the solver cannot wrap it.
fn plan<'a>(
    image: &View,
    options: &Options,
    psf: Option<&'a Psf>,
    penalty: Penalty,
    holes: &[bool],
    fits: impl Fn(&Plan) -> bool,
) -> (Plan<'a>, [usize; 2]) {
    let (shape, is_periodic) = (image.shape(), options.border == Border::Periodic);
    let data = match holes {
        [] if is_periodic && image.summary(Pixels::Present).pixels == shape.pixels() => {
            DataTerm::Complete
        }
        [] => DataTerm::WithGaps,
        _ => DataTerm::WithHoles,
    };
    let plan = Plan::new(data, Operator { psf, is_periodic }, penalty);
    if !is_periodic || (plan.can_repeat([shape.width, shape.height]) && fits(&plan)) {
        return (plan, [0; 2]);
    }
    let operator = Operator { psf, is_periodic: false };
    (Plan::new(data, operator, penalty), operator.reach().map(|reach| reach + WRAP_MARGIN))
}

impl Options<'_> {
    /// Which stored pixels the mask, which is drawn as displayed, has filled in. Empty without one.
    pub(super) fn holes(&self, stored: Shape) -> Result<Vec<bool>> {
        let Some(mask) = self.mask else { return Ok(Vec::new()) };
        let turn = self.orientation.unwrap_or(Orientation::NoTransforms);
        let size = [stored.width, stored.height];
        let [width, height] = orientation::displayed_size(turn, size);
        if [mask.shape().width, mask.shape().height] != [width, height] {
            let cause =
                format!("the mask is {}, but the picture is {width}×{height}", mask.shape());
            return Err(Error::InvalidImage(cause));
        }
        let is_hole = |(x, y)| {
            let [x, y] = orientation::displayed_position(turn, [x, y], size);
            mask.colour(x, y).is_none_or(|colour| colour == [0.0; 3])
        };
        Ok(Rect::whole(stored).positions().map(is_hole).collect())
    }
}

/// A floating-point copy with NaN in the holes, inside a margin where the image repeats.
pub(super) fn working_copy(
    image: &View,
    working: &Working,
    holes: &[bool],
    margin: [usize; 2],
) -> Image {
    let Shape { width, height, layout } = image.shape();
    let shape = Shape::new(width + 2 * margin[0], height + 2 * margin[1], layout);
    Image::from_rows(shape, SampleType::F32, |y| {
        let y = (y + height - margin[1] % height) % height;
        let mut row = image.row(y);
        for (x, pixel) in row.chunks_exact_mut(layout.channels()).enumerate() {
            let is_hole = holes.get(y * width + x) == Some(&true);
            for value in &mut pixel[..layout.colours()] {
                *value = if is_hole { f64::NAN } else { working.forward(*value) };
            }
        }
        row.rotate_right(margin[0] % width * layout.channels());
        let length = shape.width * layout.channels();
        if row.len() == length { row } else { row.into_iter().cycle().take(length).collect() }
    })
}
