//! One noise model and α for many files.

use super::outputs::Input;
use super::restore::Run;
use crate::restore::spread;
use anyhow::{Context, Result};
use denoise_image::io::{Metadata, Stored};
use denoise_image::{Calibration, Channels, Engine, Image, Layout, Options, SampleType, Transfer};

const SAMPLED_FILES: usize = 9;

/// What planes must have in common to share: the series within their files, and what their
/// numbers mean.
type Kind = (usize, Layout, SampleType, Option<Channels>, Option<Transfer>, Option<String>);

pub struct Shared(Vec<(Kind, Calibration)>);

impl Shared {
    /// `inputs` are those of all shards, done or not, so that every part of a job finds the same.
    pub fn choose(engine: &mut Engine, run: &Run, inputs: &[Input]) -> Result<Self> {
        let mut sorted: Vec<_> = inputs.iter().collect();
        sorted.sort_by_key(|input| (&input.name, &input.path));
        let count = SAMPLED_FILES.min(sorted.len());
        let mut samples: Vec<(Kind, Options, Vec<Image>)> = Vec::new();
        for input in spread(&sorted, count) {
            let output = run.destination.output_for(input, run.args.format);
            // A bad file is reported when its turn comes.
            let Ok(mut stack) = run.args.files.read_input(&input.path, &output) else { continue };
            if let Some(composite) = run.options().composite(&stack) {
                stack.planes = composite.join(&stack.planes)?;
            }
            for (number, indices) in stack.series().iter().enumerate() {
                let middle = indices[indices.len() / 2];
                let image = &*stack.planes[middle].image.load()?;
                let kind = kind(run, number, image, &stack.metadata);
                let Ok(cfa) = kind.5.as_deref().map(str::parse).transpose() else { continue };
                let options =
                    run.options().or_from(&stack.metadata).cfa(cfa).mask(run.mask(middle));
                match samples.iter_mut().find(|sample| sample.0 == kind) {
                    Some(sample) => sample.2.push(image.clone()),
                    None => samples.push((kind, options, vec![image.clone()])),
                }
            }
        }
        let calibrate = |(kind, options, images): (Kind, Options, Vec<Image>)| {
            let calibration = engine.calibrate(&of_commonest_size(&images), &options);
            Ok((kind, calibration.context("cannot choose one α for the files")?))
        };
        samples.into_iter().map(calibrate).collect::<Result<_>>().map(Self)
    }

    pub fn find(
        &self,
        run: &Run,
        series: usize,
        image: &Image,
        metadata: &Metadata,
    ) -> Option<&Calibration> {
        let kind = kind(run, series, image, metadata);
        let (_, calibration) = self.0.iter().find(|known| known.0 == kind)?;
        calibration.suits(image).then_some(calibration)
    }
}

fn kind(run: &Run, series: usize, image: &Image, metadata: &Metadata) -> Kind {
    let transfer = run.psf.as_ref().map(|_| run.args.blur.transfer(metadata));
    let channels = (run.args.channels == Channels::Auto).then(|| metadata.channels());
    (
        series,
        image.shape().layout,
        image.sample_type(),
        channels,
        transfer,
        run.args.cfa_of(metadata),
    )
}

fn of_commonest_size(images: &[Image]) -> Vec<&Image> {
    let alike = |one: &Image| -> Vec<_> {
        images.iter().filter(|other| other.shape() == one.shape()).collect()
    };
    images.iter().map(alike).max_by_key(Vec::len).unwrap_or_default()
}
