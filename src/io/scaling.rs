//! Between stored numbers and physical values, in FITS and NIfTI.

use crate::io::raw::{self, Number, Storage};
use crate::io::{Cause, Levels, Stored};
use crate::raster::with_samples;
use crate::{SampleType, Samples};

/// The share of its range by which a result may pass a scaled type's ends, and saturate.
const TOLERATED_OVERSHOOT: f64 = 0.01;

/// A physical value is `zero + scale × stored`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scaling {
    pub storage: Storage,
    pub zero: f64,
    pub scale: f64,
    /// The stored integer that stands for a missing pixel.
    pub blank: Option<f64>,
}

impl Scaling {
    /// For numbers that are stored as they are.
    pub fn plain(storage: Storage) -> Self {
        Self { storage, zero: 0.0, scale: 1.0, blank: None }
    }

    /// How FITS stores this type. Its bytes are unsigned, and wider integers signed.
    pub fn of(sample_type: SampleType) -> Self {
        let stored = match sample_type {
            SampleType::I8 => SampleType::U8,
            SampleType::U16 => SampleType::I16,
            SampleType::U32 => SampleType::I32,
            other => other,
        };
        let lowest = |of_type: SampleType| of_type.range().map_or(0.0, |[lowest, _]| lowest);
        let zero = lowest(sample_type) - lowest(stored);
        Self { storage: Storage::of(stored, true), zero, scale: 1.0, blank: None }
    }

    pub fn is_identity(self) -> bool {
        (self.zero, self.scale) == (0.0, 1.0)
    }

    /// The type that holds the physical values exactly. Only floats can mark a missing pixel.
    pub fn sample_type(self, has_blanks: bool) -> SampleType {
        let types = raw::SAMPLE_TYPES.into_iter();
        let mut standard = types.filter(|&known| Self::of(known) == Self { blank: None, ..self });
        match standard.next() {
            Some(sample_type) if !has_blanks || self.blank.is_none() => sample_type,
            _ if self.storage.bytes <= 2 && (self.zero / self.scale).abs() < 1e5 => SampleType::F32,
            _ => SampleType::F64,
        }
    }

    /// Whether reading may give samples of this type.
    pub fn is_read_as(self, sample_type: SampleType) -> bool {
        [false, true].map(|has_blanks| self.sample_type(has_blanks)).contains(&sample_type)
    }

    pub fn levels(self) -> Option<Levels> {
        let [a, b] = self.storage.levels()?.range.map(|stored| self.zero + self.scale * stored);
        Some(Levels { zero: self.zero, step: self.scale.abs(), range: [a.min(b), a.max(b)] })
    }

    /// With `no_data` as its BLANK, if it has none and can store that value.
    pub fn marking(self, no_data: Option<f64>) -> Self {
        let is_level = |stored: &f64| {
            let is_within = |Levels { range, .. }| (range[0]..=range[1]).contains(stored);
            stored.fract() == 0.0 && self.storage.levels().is_some_and(is_within)
        };
        let stored = no_data.map(|physical| (physical - self.zero) / self.scale);
        Self { blank: self.blank.or(stored.filter(is_level)), ..self }
    }

    /// The scale is often chosen to just span the data, and would then cut off deblurred stars. This
    /// spans the physical values again, if they have outgrown it.
    pub fn spanning(self, planes: &[&dyn Stored]) -> Result<Self, Cause> {
        let range = self.storage.sample_type().ok().and_then(SampleType::range);
        let Some([lowest, highest]) = range.filter(|_| self.scale != 1.0) else { return Ok(self) };
        let plain = Self::of(SampleType::F64);
        let extremes = planes.iter().map(|plane| Ok(plain.extremes(plane.load()?.samples())));
        let Some([low, high]) = widest(extremes)? else { return Ok(self) };
        let margin = TOLERATED_OVERSHOOT * (highest - lowest);
        let fits = |value: f64| {
            (lowest - margin..=highest + margin).contains(&((value - self.zero) / self.scale))
        };
        if fits(low) && fits(high) {
            return Ok(self);
        }
        // The ends stay free, since BLANK is usually one of them.
        let scale = ((high - low) / (highest - lowest - 2.0)).max(self.scale.abs());
        Ok(Self { zero: low - scale * (lowest + 1.0), scale, ..self })
    }

    pub fn names_blank(self) -> bool {
        self.blank.is_some()
    }

    pub fn has_blanks(self, stored: &Samples) -> bool {
        self.blank.is_some_and(
            |blank| with_samples!(stored, values => values.iter().any(|&v| f64::from(v) == blank)),
        )
    }

    /// Whether 64-bit integers have lost digits. Unsigned ones always do, as they lie near −2⁶³.
    pub fn may_have_rounded(self, physical: &Samples) -> bool {
        self.storage.bytes == 8
            && (self.storage.may_have_rounded(physical)
                || self.storage.may_have_rounded(&Samples::F64(vec![self.zero])))
    }

    pub fn physical(self, stored: Samples, sample_type: SampleType) -> Samples {
        if self.is_identity() && self.blank.is_none() && stored.sample_type() == sample_type {
            return stored;
        }
        let physical = |stored: f64| match self.blank {
            Some(blank) if stored == blank => f64::NAN,
            _ => self.zero + self.scale * stored,
        };
        with_samples!(stored, values => {
            Samples::from_values(sample_type, values.into_iter().map(f64::from).map(physical))
        })
    }

    /// Integers round and saturate, and only NaN and `no_data` become BLANK or NaN.
    pub fn stored(self, physical: &Samples, no_data: Option<f64>) -> Result<Samples, Cause> {
        let sample_type = self.storage.sample_type()?;
        let has_marks = self.blank.is_some() || no_data.is_some();
        if self.is_identity() && !has_marks && physical.sample_type() == sample_type {
            return Ok(physical.clone());
        }
        let [lowest, highest] = sample_type.range().unwrap_or([f64::MIN, f64::MAX]);
        let stored = |physical: f64| match (self.blank, (physical - self.zero) / self.scale) {
            (blank, exact) if exact.is_nan() || Some(physical) == no_data => {
                blank.unwrap_or(f64::NAN)
            }
            (Some(blank), exact) if exact.clamp(lowest, highest).round() == blank => {
                let is_up = blank == lowest || (exact > blank && blank < highest);
                if is_up { blank + 1.0 } else { blank - 1.0 }
            }
            (_, exact) => exact,
        };
        Ok(with_samples!(physical, values => {
            Samples::from_values(sample_type, values.iter().map(|&value| stored(value.into())))
        }))
    }

    /// The lowest and highest physical value, if any is finite.
    pub fn extremes(self, stored: &Samples) -> Option<[f64; 2]> {
        let is_rounded = self.storage.number != Number::Float;
        with_samples!(stored, values => {
            let values = values.iter().map(|&value| f64::from(value));
            let present = values.filter(|&value| value.is_finite() && Some(value) != self.blank);
            let whole = present.map(|value| if is_rounded { value.round() } else { value });
            whole.map(|value| [self.zero + self.scale * value; 2]).reduce(widen)
        })
    }

    pub fn bytes(self, stored: &Samples) -> Vec<u8> {
        self.storage.narrow(raw::bytes(stored))
    }
}

/// The extremes of all planes, from those of each.
pub fn widest(
    extremes: impl Iterator<Item = Result<Option<[f64; 2]>, Cause>>,
) -> Result<Option<[f64; 2]>, Cause> {
    Ok(extremes.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().reduce(widen))
}

fn widen(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}
