//! One noise model and α for many files.

use super::outputs::Input;
use super::restore::Run;
use anyhow::{Context, Result};
use denoise_image::io::{Metadata, Plane};
use denoise_image::{Calibration, Channels, Engine, Image, Layout, Options, SampleType, Transfer};

const SAMPLED_FILES: usize = 9;

pub const NOT_SHARED: &str =
    "its channels or sample type differ from those of the sampled files, so it has its own α";

/// What planes must have in common to share: the series within their files, and what their
/// numbers mean.
type Kind = (usize, Layout, SampleType, Channels, Option<Transfer>);

pub struct Shared(Vec<(Kind, Calibration)>);

impl Shared {
    /// `inputs` are those of all shards, done or not, so that every part of a job finds the same.
    pub fn choose(engine: &mut Engine, run: &Run, inputs: &[Input]) -> Result<Self> {
        let mut sorted: Vec<_> = inputs.iter().collect();
        sorted.sort_by_key(|input| (&input.name, &input.path));
        let count = SAMPLED_FILES.min(sorted.len());
        let mut samples: Vec<(Kind, Options, Vec<Image>)> = Vec::new();
        for step in 0..count {
            let path = &sorted[(2 * step + 1) * sorted.len() / (2 * count)].path;
            // A bad file is reported when its turn comes.
            let Ok(mut stack) = run.args.files.read_input(path) else { continue };
            let Ok(_) = run.join(&mut stack) else { continue };
            for (number, indices) in stack.series().iter().enumerate() {
                let middle = indices[indices.len() / 2];
                let plane = &stack.planes[middle];
                let kind = kind(run, number, plane, &stack.metadata);
                let options = run.options(&stack.metadata).mask(run.mask(middle));
                match samples.iter_mut().find(|sample| sample.0 == kind) {
                    Some(sample) => sample.2.push(plane.image.clone()),
                    None => samples.push((kind, options, vec![plane.image.clone()])),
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
        plane: &Plane,
        metadata: &Metadata,
    ) -> Option<&Calibration> {
        let kind = kind(run, series, plane, metadata);
        let (_, calibration) = self.0.iter().find(|known| known.0 == kind)?;
        calibration.suits(&plane.image).then_some(calibration)
    }
}

fn kind(run: &Run, series: usize, Plane { image, .. }: &Plane, metadata: &Metadata) -> Kind {
    let transfer = run.psf.as_ref().map(|_| run.args.blur.transfer(metadata));
    (series, image.shape().layout, image.sample_type(), run.channels(metadata), transfer)
}

fn of_commonest_size(images: &[Image]) -> Vec<&Image> {
    let alike = |one: &Image| -> Vec<_> {
        images.iter().filter(|other| other.shape() == one.shape()).collect()
    };
    images.iter().map(alike).max_by_key(Vec::len).unwrap_or_default()
}
