//! What has been done to a stack so far.

use super::{RestoredStack, StackOptions};
use crate::io::{Plane, Shelved, Stack, Stored};
use crate::restore::{Progress, Restored, Warning};
use crate::{Result, SampleType, flux};
use std::cell::Cell;

pub(super) struct Tally<'a> {
    options: &'a StackOptions<'a>,
    pub result: RestoredStack,
    /// Whether 8-bit samples become 16-bit ones with the same white.
    stretches: bool,
    /// How many planes are done, and how many there are to do.
    pub progress: [usize; 2],
    /// The share that the observer was last told.
    shown: Cell<f64>,
    residuals: Vec<Option<Shelved>>,
    /// Of the inputs, and of the results.
    fluxes: [f64; 2],
}

impl<'a> Tally<'a> {
    /// `count` planes of the stack are to be restored.
    pub fn new(stack: &Stack<Shelved>, options: &'a StackOptions, count: usize) -> Self {
        Self {
            options,
            result: RestoredStack { depth: options.options.depth, ..Default::default() },
            stretches: options.stretches(stack),
            progress: [0, count],
            shown: Cell::new(0.0),
            residuals: vec![None; stack.planes.len()],
            fluxes: [0.0; 2],
        }
    }

    /// Shows the work on so many planes, from the next one on.
    pub fn show(&self, now: Progress, planes: usize) {
        let [done, count] = self.progress.map(|planes| planes as f64);
        self.shown
            .update(|shown| shown.max((done + now.fraction * planes as f64) / count).min(1.0));
        if let Some(observer) = self.options.observer {
            observer(Progress { fraction: self.shown.get(), ..now });
        }
    }

    /// Whether further results must not be rounded.
    pub fn wants_floats(&self) -> bool {
        self.stretches || self.result.warnings.contains(&Warning::Floats)
    }

    /// Replaces a plane by its result.
    pub fn add(
        &mut self,
        plane: &mut Shelved,
        (index, input_flux): (usize, f64),
        restored: Restored,
    ) -> Result<()> {
        self.fluxes[0] += input_flux;
        self.fluxes[1] += flux(&restored.image);
        restored.warnings.into_iter().for_each(|warning| warning.join(&mut self.result.warnings));
        self.result.missing.add(restored.missing);
        self.residuals[index] =
            restored.residual.map(|rest| plane.shelf().put(rest)).transpose()?;
        self.progress[0] += 1;
        plane.replace(match self.stretches {
            true => restored.image.mapped(SampleType::U16, |v| 257.0 * v, |a| 65535.0 * a),
            false => restored.image,
        })
    }

    pub fn finish(self, stack: &mut Stack<Shelved>) -> Result<RestoredStack> {
        let Self { options, mut result, stretches, residuals, fluxes, progress, .. } = self;
        result.warnings.extend(stretches.then_some(Warning::Stretched));
        if result.warnings.contains(&Warning::Floats) {
            // Masks come last.
            let planes = &mut stack.planes[..progress[1]];
            let floats = planes.iter().map(|plane| plane.image.sample_type().as_float());
            let depth = floats.max_by_key(|float| float.bytes()).unwrap_or(SampleType::F32);
            for Plane { image, .. } in planes.iter_mut().filter(|p| p.image.sample_type() != depth)
            {
                let converted = image.load()?.converted(depth)?;
                image.replace(converted)?;
            }
            result.depth = Some(depth);
        }
        if options.options.keeps_residual {
            // A mask page goes into the residual's file as it is.
            let plane = |(residual, plane): (Option<Shelved>, &Plane<Shelved>)| Plane {
                image: residual.unwrap_or_else(|| plane.image.clone()),
                series: plane.series,
            };
            result.residuals = residuals.into_iter().zip(&stack.planes).map(plane).collect();
        }
        Ok(RestoredStack { flux_ratio: fluxes[1] / fluxes[0], ..result })
    }
}
