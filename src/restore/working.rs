//! Between a file's samples and the floats that the device can work on.

use crate::imaging::Units;
use crate::{Error, Result, SampleType, Transfer, View};

/// Sums of squares of larger samples would overflow, and of smaller ones vanish.
const MAGNITUDES: std::ops::RangeInclusive<f64> = 1e-120..=1e120;

/// working = (light − offset) / unit
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(super) struct Working {
    pub units: Units,
    pub transfer: Transfer,
    white: f64,
}

impl Working {
    /// Types wider than f32 lose a large offset and an extreme scale. `keeps_zero` rules out the
    /// offset. `stored` is the type that the samples had in their file.
    pub fn of(
        image: &View,
        stored: SampleType,
        transfer: Transfer,
        keeps_zero: bool,
    ) -> Result<Self> {
        let mut working = Self { units: Units::SAME, transfer, white: stored.white() };
        if !stored.is_wide() {
            return Ok(working);
        }
        let (shape, step) = (image.shape(), (image.shape().pixels() / 10_000) | 1);
        let first = |pixel| image.pixel(pixel % shape.width, pixel / shape.width).next();
        let values = (0..shape.pixels()).step_by(step).filter_map(first);
        let mut values: Vec<_> =
            values.filter(|v| v.is_finite() && *v != 0.0).map(|v| working.forward(v)).collect();
        values.sort_by(f64::total_cmp);
        let Some(&middle) = values.get(values.len() / 2) else { return Ok(working) };
        let [low, high] = [1, 3].map(|quarter| values[quarter * values.len() / 4]);
        let size = low.abs().max(high.abs());
        if !MAGNITUDES.contains(&size) {
            let cause = format!("samples near {size:.0e} are outside the range 1e-120 to 1e120");
            return Err(Error::InvalidImage(cause));
        }
        let offset = if size > 64.0 * (high - low) && !keeps_zero { middle } else { 0.0 };
        working.units = Units { offset, unit: size.log2().round().exp2() };
        Ok(working)
    }

    /// Whether the device can read the samples as they are. It undoes a tone curve only if no
    /// pixel can be missing, since those would have to be put back on the host.
    pub fn is_direct(&self, image: &View) -> bool {
        match (image.sample_type(), self.transfer) {
            (SampleType::U8 | SampleType::U16 | SampleType::F32, Transfer::Linear) => true,
            (SampleType::U8 | SampleType::U16, _) => !image.shape().layout.has_alpha(),
            _ => false,
        }
    }

    pub fn forward(&self, sample: f64) -> f64 {
        let light = match self.transfer {
            Transfer::Linear => sample,
            transfer => self.white * transfer.light(sample / self.white),
        };
        (light - self.units.offset) / self.units.unit
    }

    pub fn back(&self, working: f64) -> f64 {
        let light = self.units.sample(working);
        match self.transfer {
            Transfer::Linear => light,
            transfer => self.white * transfer.stored(light / self.white),
        }
    }

    /// Light per stored level, at a working value.
    pub fn slope(&self, working: f64) -> f64 {
        let (stored, step) = (self.back(working) / self.white, 1e-4);
        (self.transfer.light(stored + step) - self.transfer.light(stored)) / step
    }
}
