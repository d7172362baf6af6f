//! Using models on images.

use super::{Examples, Method, Model, Operator, Reconstruction};
use crate::linear;
use crate::{
    ChannelReport, Engine, Error, Image, Layout, NoiseReport, Options, Prior, Progress, Restored,
    Result, Rule, SampleType, Shape,
};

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
        reconstruction: Reconstruction,
        observer: impl Fn(Progress),
    ) -> Result<Applied> {
        self.check(&options.strength, reconstruction)?;
        let for_vectors = linear::Options::default()
            .prior(options.prior.unwrap_or_default())
            .strength(options.strength.clone())
            .sigma(options.white_sigma());
        let proxy;
        let options = match self {
            Self::Subspace(subspace) => {
                proxy = subspace.image_proxy(image)?;
                options.clone().prior(for_vectors.named_prior()).rule(Rule::Subspace).proxy(&proxy)
            }
            Self::Alpha(model) => model.image_options(image, options)?,
            Self::Operator(_) if options.psf.is_some() || options.finds_psf => {
                return Err(self.refusal("takes the place of a PSF"));
            }
            Self::Operator(operator) => {
                return operator.restore(engine, image, options, for_vectors, reconstruction);
            }
        };
        let restored = engine.restore_with_progress(image, &options, observer)?;
        Ok(Applied { restored, method: None, pairs: None, warnings: Vec::new() })
    }
}

impl Operator {
    fn restore(
        &self,
        engine: &Engine,
        image: &Image,
        options: &Options,
        for_vectors: linear::Options,
        reconstruction: Reconstruction,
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
        let reference = options.reference.map(Examples::from_image).transpose()?;
        let for_vectors =
            for_vectors.reference(reference.as_ref().map(|reference| &reference.vectors));
        let solution =
            self.solve(engine, &example.vectors, &for_vectors, reconstruction)?.remove(0);

        let sample_type = options.depth.or(self.sample_types[0]).unwrap_or(SampleType::F32);
        let sigma = solution.sigma.unwrap_or_default();
        let noise = NoiseReport::white(sigma);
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
                mix: None,
                curve: solution.curve,
            }],
            psf: None,
            star_widths: None,
            missing: Default::default(),
            warnings: Vec::new(),
        };
        let method = Some(reconstruction.method());
        Ok(Applied { restored, method, pairs: solution.pairs, warnings: solution.warnings })
    }
}
