//! Using models on images.

use super::examples::colour_samples;
use super::{Examples, Method, Model, Operator, Reconstruction, Subspace};
use crate::linear::{self, wavelet};
use crate::{
    ChannelReport, Engine, Error, Image, Layout, NoiseReport, Options, Prior, Progress, Psf,
    Restored, Result, Rule, SampleType, Shape, Strength,
};
use nalgebra::{DMatrix, Matrix3};

/// The options that a model has to know of. They must agree with the [`Options`] beside them.
#[derive(Debug, Clone, Default)]
#[allow(missing_docs, reason = "each is the option of the same name")]
pub struct Usage<'a> {
    pub prior: Prior,
    pub strength: Strength,
    pub sigma: Option<f64>,
    pub psf: Option<&'a Psf>,
    pub reference: Option<&'a Image>,
    pub depth: Option<SampleType>,
    pub reconstruction: Reconstruction,
}

/// An image that was restored with a model.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Applied {
    /// From a learned operator, it has the shape and sample type of the clean examples. A
    /// projection reports [`Prior::Cutoff`] and an α of 0.
    pub restored: Restored,
    /// For a learned operator.
    pub method: Option<Method>,
    /// How many pairs a projection used.
    pub pairs: Option<usize>,
    /// Reasons to doubt the result of a learned operator.
    pub warnings: Vec<linear::Warning>,
}

impl Model {
    /// Restores `image`, calling `observer` as the work goes on.
    ///
    /// # Errors
    /// If the image or the options do not suit the model, or as for [`Engine::restore`].
    pub fn restore(
        &self,
        engine: &mut Engine,
        image: &Image,
        options: &Options,
        usage: &Usage,
        observer: impl Fn(Progress),
    ) -> Result<Applied> {
        let strength = match &usage.strength {
            Strength::Auto => linear::Strength::Auto,
            Strength::Rule(rule) => linear::Strength::Rule(*rule),
            Strength::Fixed(alphas) => linear::Strength::Fixed(alphas.clone()),
        };
        self.check(&strength, usage.reconstruction)?;
        let for_vectors =
            linear::Options::default().prior(usage.prior).strength(strength).sigma(usage.sigma);
        let proxy;
        let options = match self {
            Self::Subspace(subspace) => {
                proxy = subspace.image_proxy(image)?;
                options
                    .clone()
                    .prior(for_vectors.named_prior())
                    .rule(Rule::Oracle)
                    .reference(&proxy)
            }
            Self::Alpha(model) => model.image_options(image, options, usage.prior, usage.psf)?,
            Self::Operator(_) if usage.psf.is_some() => {
                return Err(self.refusal("takes the place of a PSF"));
            }
            Self::Operator(operator) => return operator.restore(engine, image, for_vectors, usage),
        };
        let mut restored = engine.restore_with_progress(image, &options, observer)?;
        restored.rule = restored.rule.and(Some(Rule::Subspace));
        Ok(Applied { restored, method: None, pairs: None, warnings: Vec::new() })
    }
}

impl Subspace {
    /// The proxy of an image, as floats, for [`Options::proxy`].
    ///
    /// # Errors
    /// If the image has another shape than the examples, or as for [`Subspace::proxy`].
    pub fn image_proxy(&self, image: &Image) -> Result<Image> {
        let example = Examples::from_image(image)?;
        example.check_like(&self.shape, None)?;
        with_colours(image, self.proxy(&example.vectors)?.values())
    }
}

/// The proxy of an image for which there is no model, as floats, for [`Options::proxy`]: its coarse
/// band and the wavelet details above 2.5σ. Without `sigma`, σ comes from the finest details.
pub fn wavelet_proxy(image: &Image, sigma: Option<f64>) -> Image {
    let size = [image.shape().height, image.shape().width];
    let planes = planes(image);
    // Colours are mostly alike, so their differences are mostly noise.
    let mut mixing = DMatrix::identity(1, 1);
    if planes.len() == 3 {
        mixing = Matrix3::new(1., 1., -1., 1., 0., 2., 1., -1., -1.).resize(3, 3, 0.0);
        mixing.column_iter_mut().for_each(|mut axis| _ = axis.normalize_mut());
    }
    let mut channels =
        DMatrix::from_vec(size[0] * size[1], planes.len(), planes.concat()) * &mixing;
    for channel in channels.as_mut_slice().chunks_mut(size[0] * size[1]) {
        let sigma = sigma.unwrap_or_else(|| wavelet::estimate_sigma(channel, size));
        channel.copy_from_slice(&wavelet::proxy(channel, size, sigma));
    }
    with_colours(image, (mixing * channels.transpose()).as_slice())
        .expect("the shape is the input's")
}

impl Operator {
    fn restore(
        &self,
        engine: &Engine,
        image: &Image,
        options: linear::Options,
        usage: &Usage,
    ) -> Result<Applied> {
        let shape = match self.shapes[0][..] {
            [rows, columns] => Shape::new(columns, rows, Layout::Grey),
            [rows, columns, 3] => Shape::new(columns, rows, Layout::Rgb),
            _ => {
                let cause = "the model's clean examples are not grey or RGB pictures; use `solve`, or state their shape when learning";
                return Err(Error::InvalidOption(cause.into()));
            }
        };
        let example = Examples::from_image(image)?;
        example.check_like(&self.shapes[1], self.sample_types[1])?;
        let reference = usage.reference.map(Examples::from_image).transpose()?;
        let options = options.reference(reference.as_ref().map(|reference| &reference.vectors));
        let solution =
            self.solve(engine, &example.vectors, &options, usage.reconstruction)?.remove(0);

        let sample_type = usage.depth.or(self.sample_types[0]).unwrap_or(SampleType::F32);
        let sigma = solution.sigma.unwrap_or_default();
        let noise = NoiseReport { levels: vec![[0.0, sigma]], correlation: [0.0; 2] };
        let name = if shape.layout == Layout::Grey { "grey" } else { "rgb" };
        let restored = Restored {
            image: Image::from_values(shape, sample_type, solution.x)?,
            residual: None,
            prior: solution.prior.unwrap_or(Prior::Cutoff),
            rule: solution.rule,
            channels: vec![ChannelReport {
                name,
                sigma,
                noise,
                alpha: solution.alpha,
                curve: solution.curve,
            }],
            warnings: Vec::new(),
        };
        let method = Some(usage.reconstruction.method(&options));
        Ok(Applied { restored, method, pairs: solution.pairs, warnings: solution.warnings })
    }
}

/// One for each colour. A sample that is not finite repeats the one before it.
pub(super) fn planes(image: &Image) -> Vec<Vec<f64>> {
    let (samples, colours) = (colour_samples(image), image.shape().layout.colours());
    let plane = |colour: usize| {
        let samples = || samples[colour..].iter().step_by(colours).copied();
        let mut last = samples().find(|sample| sample.is_finite()).unwrap_or(0.0);
        let filled = |sample: f64| {
            last = if sample.is_finite() { sample } else { last };
            last
        };
        samples().map(filled).collect()
    };
    (0..colours).map(plane).collect()
}

/// A copy in floats with other colour samples, and the same alpha.
fn with_colours(image: &Image, samples: &[f64]) -> Result<Image> {
    let layout = image.shape().layout;
    let value =
        |(index, value): (usize, f64)| match (index / layout.channels(), index % layout.channels())
        {
            (pixel, channel) if channel < layout.colours() => {
                samples[pixel * layout.colours() + channel]
            }
            _ => value,
        };
    Image::from_values(image.shape(), SampleType::F64, image.values().enumerate().map(value))
}
