//! Restoring the planes of one file, series by series.

use super::quality::{Quality, Scores};
use super::terminal::Bar;
use anyhow::{Context, Result};
use denoise_image::io::Plane;
use denoise_image::{
    ChannelReport, Engine, Image, Options, Prior, Progress, Rule, Strength, Warning, flux,
};

/// What applies to a file's planes.
pub struct Task<'a> {
    pub options: Options<'a>,
    /// As given with `--alpha`.
    pub alphas: &'a [f64],
    /// None, or one for each plane.
    pub references: &'a [Plane],
    /// None, one for all planes, or one for each.
    pub masks: &'a [Plane],
}

/// How a file was restored.
#[derive(Default)]
pub struct Done {
    pub planes: usize,
    pub prior: Prior,
    pub rule: Option<Rule>,
    /// The solved channels of each series' first plane, with the number of the series.
    pub channels: Vec<(usize, ChannelReport)>,
    pub warnings: Vec<Warning>,
    pub flux_ratio: f64,
    pub quality: Option<Quality>,
}

impl<'a> Task<'a> {
    /// Replaces each plane by its result, so that the file is held only once. Also returns the
    /// residuals, if the options ask for them.
    pub fn run(
        &self,
        engine: &mut Engine,
        planes: &mut [Plane],
        series: &[Vec<usize>],
        bar: &Bar,
    ) -> Result<(Done, Vec<Plane>)> {
        let count = planes.len();
        let mut done = Done { planes: count, ..Done::default() };
        let (mut residuals, mut scores) = (Vec::new(), Scores::default());
        let (mut fluxes, mut finished) = ([0.0; 2], 0.0);
        for (number, (indices, options)) in
            series.iter().zip(self.options(planes, series)).enumerate()
        {
            // The holes of one plane's mask say nothing about the others.
            let middle = indices.len() / 2;
            let sampled = if self.masks.len() > 1 { &indices[middle..=middle] } else { indices };
            let images: Vec<_> = sampled.iter().map(|&index| &planes[index].image).collect();
            let calibration = (indices.len() > 1)
                .then(|| {
                    engine.calibrate(&images, &options.clone().mask(self.mask(indices[middle])))
                })
                .transpose()?;

            for &index in indices {
                let noisy = &planes[index].image;
                let reference = self.references.get(index).map(|plane| &plane.image);
                let options = options.clone().reference(reference).mask(self.mask(index));
                let options = options.calibration(calibration.as_ref().filter(|c| c.suits(noisy)));
                let show = |progress: Progress| {
                    bar.show(progress.stage, (finished + progress.fraction) / count as f64);
                };
                let restored = match engine.restore_with_progress(noisy, &options, show) {
                    result if count > 1 => result.with_context(|| format!("plane {index}"))?,
                    result => result?,
                };
                reference.map(|clean| scores.add(clean, noisy, &restored.image)).transpose()?;
                fluxes = [fluxes[0] + flux(noisy), fluxes[1] + flux(&restored.image)];
                if index == indices[0] {
                    (done.prior, done.rule) = (restored.prior, restored.rule);
                    done.channels.extend(restored.channels.into_iter().map(|c| (number, c)));
                }
                done.add_warnings(restored.warnings);
                residuals.extend(
                    restored.residual.map(|image| (index, Plane { image, series: number })),
                );
                planes[index].image = restored.image;
                finished += 1.0;
            }
        }
        (done.flux_ratio, done.quality) = (fluxes[1] / fluxes[0], scores.quality());
        residuals.sort_by_key(|pair| pair.0);
        Ok((done, residuals.into_iter().map(|pair| pair.1).collect()))
    }

    /// For each series. A list of α with one for each channel of the file is shared out.
    fn options(&self, planes: &[Plane], series: &[Vec<usize>]) -> Vec<Options<'a>> {
        let colours =
            series.iter().map(|indices| planes[indices[0]].image.shape().layout.colours());
        let is_shared_out = colours.clone().sum::<usize>() == self.alphas.len();
        let mut rest = self.alphas;
        let options = |colours| match rest.split_off(..colours).filter(|_| is_shared_out) {
            Some(own) => self.options.clone().strength(Strength::Fixed(own.to_vec())),
            None => self.options.clone(),
        };
        colours.map(options).collect()
    }

    fn mask(&self, index: usize) -> Option<&'a Image> {
        self.masks.get(index).or(self.masks.first()).map(|plane| &plane.image)
    }
}

impl Done {
    /// A file reports each kind once, with its spikes added up.
    fn add_warnings(&mut self, warnings: Vec<Warning>) {
        for warning in warnings {
            let earlier = self.warnings.iter_mut().find(|known| known.code() == warning.code());
            match (earlier, warning) {
                (Some(Warning::Spikes(total)), Warning::Spikes(more)) => *total += more,
                (Some(_), _) if self.planes > 1 => {}
                _ => self.warnings.push(warning),
            }
        }
    }
}
