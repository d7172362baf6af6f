//! The summary of the samples that a header holds.

use crate::Samples;
use crate::raster::with_samples;

/// Of the finite samples.
#[derive(Default)]
pub struct Statistics {
    /// The first sample. Sums count from it, so that an offset costs the variance no digits.
    origin: Option<f64>,
    count: f64,
    sum: f64,
    squares: f64,
    least: f64,
    most: f64,
}

impl Statistics {
    pub fn add(&mut self, samples: &Samples) {
        with_samples!(samples, values => {
            for value in values.iter().map(|&value| f64::from(value)).filter(|v| v.is_finite()) {
                if self.origin.is_none() {
                    (self.least, self.most) = (value, value);
                }
                let step = value - *self.origin.get_or_insert(value);
                (self.least, self.most) = (self.least.min(value), self.most.max(value));
                self.count += 1.0;
                self.sum += step;
                self.squares += step * step;
            }
        });
    }

    /// The least, the most, the mean and the standard deviation.
    pub fn summary(&self) -> Option<[f64; 4]> {
        let mean = self.sum / self.count;
        let variance = (self.squares / self.count - mean * mean).max(0.0);
        Some([self.least, self.most, self.origin? + mean, variance.sqrt()])
    }
}
