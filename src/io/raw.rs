//! Samples as files store them: runs of bytes, in either byte order.

use super::{Cause, Levels};
use crate::raster::with_samples;
use crate::{SampleType, Samples};
use half::f16;
use std::io::{Read, Write};

/// Samples are converted for writing in runs of this size, so that no second copy is held.
pub(super) const RUN_BYTES: usize = 1 << 18;

pub(super) const TOO_LARGE: &str = "its 64-bit integers are too large to be kept exactly";

pub(super) const SAMPLE_TYPES: [SampleType; 8] = {
    use SampleType::{F32, F64, I8, I16, I32, U8, U16, U32};
    [U8, I8, U16, I16, U32, I32, F32, F64]
};

/// What the bits of a sample mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Number {
    Unsigned,
    Signed,
    Float,
}

impl Number {
    pub fn of(sample_type: SampleType) -> Self {
        match sample_type {
            _ if sample_type.is_float() => Self::Float,
            _ if sample_type.is_unsigned() => Self::Unsigned,
            _ => Self::Signed,
        }
    }

    pub fn with_bytes(self, bytes: usize) -> Option<SampleType> {
        SAMPLE_TYPES.into_iter().find(|&known| Self::of(known) == self && known.bytes() == bytes)
    }
}

/// The memory is claimed only as it is written to.
pub(super) fn zeros(sample_type: SampleType, count: usize) -> Result<Samples, Cause> {
    let mut samples = Samples::from_values(sample_type, []);
    with_samples!(&mut samples, values => {
        *values = bytemuck::try_zeroed_vec(count)
            .map_err(|()| format!("there is not enough memory for its {count} samples"))?;
    });
    Ok(samples)
}

pub(super) fn count(samples: &Samples) -> usize {
    with_samples!(samples, values => values.len())
}

pub(super) fn bytes(samples: &Samples) -> &[u8] {
    with_samples!(samples, values => bytemuck::cast_slice(values))
}

pub(super) fn bytes_mut(samples: &mut Samples) -> &mut [u8] {
    with_samples!(samples, values => bytemuck::cast_slice_mut(values))
}

/// Between this machine's byte order and a file's, either way.
pub(super) fn reorder(bytes: &mut [u8], sample_bytes: usize, is_big_endian: bool) {
    fn reverse<const N: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<N>().0.iter_mut().for_each(|sample| sample.reverse());
    }
    match sample_bytes {
        _ if is_big_endian == cfg!(target_endian = "big") => {}
        2 => reverse::<2>(bytes),
        4 => reverse::<4>(bytes),
        8 => reverse::<8>(bytes),
        _ => {}
    }
}

/// How a file stores one sample. Images have no half floats or 64-bit integers, so those widen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Storage {
    pub number: Number,
    pub bytes: usize,
    pub is_big_endian: bool,
}

impl Storage {
    pub fn of(sample_type: SampleType, is_big_endian: bool) -> Self {
        Self { number: Number::of(sample_type), bytes: sample_type.bytes(), is_big_endian }
    }

    /// The type that images use for it.
    pub fn sample_type(self) -> Result<SampleType, Cause> {
        match (self.number, self.bytes) {
            (Number::Float, 2) => Ok(SampleType::F32),
            (_, 8) => Ok(SampleType::F64),
            (number, bytes) => Ok(number
                .with_bytes(bytes)
                .ok_or_else(|| format!("{}-byte numbers are not supported", self.bytes))?),
        }
    }

    /// For writing back samples that were read from it, unless their type has changed or was
    /// asked for.
    pub fn kept_for(self, sample_type: SampleType, depth: Option<SampleType>) -> Self {
        let is_kept = depth.is_none() && self.sample_type().is_ok_and(|own| own == sample_type);
        if is_kept { self } else { Self::of(sample_type, self.is_big_endian) }
    }

    /// `None` for floats.
    pub fn levels(self) -> Option<Levels> {
        let count = 256_f64.powi(self.bytes as i32);
        let lowest = if self.number == Number::Signed { -count / 2.0 } else { 0.0 };
        let range = [lowest, lowest + count - 1.0];
        (self.number != Number::Float).then_some(Levels { zero: 0.0, step: 1.0, range })
    }

    /// Whether widening may have rounded one of these samples.
    pub fn may_have_rounded(self, samples: &Samples) -> bool {
        let limit = 2_f64.powi(f64::MANTISSA_DIGITS as i32);
        matches!(samples, Samples::F64(values)
            if self.number != Number::Float && values.iter().any(|value| value.abs() >= limit))
    }

    pub fn read(self, mut file: impl Read, count: usize) -> Result<Samples, Cause> {
        let mut samples = zeros(self.sample_type()?, count)?;
        let stored = &mut bytes_mut(&mut samples)[..count * self.bytes];
        file.read_exact(stored)?;
        reorder(stored, self.bytes, self.is_big_endian);
        self.widen(&mut samples);
        Ok(samples)
    }

    /// As [`Self::read`], but fails where widening may have rounded.
    pub fn read_exactly(self, file: impl Read, count: usize) -> Result<Samples, Cause> {
        self.exact(self.read(file, count)?)
    }

    pub fn exact(self, samples: Samples) -> Result<Samples, Cause> {
        if self.may_have_rounded(&samples) { Err(TOO_LARGE.into()) } else { Ok(samples) }
    }

    /// `samples` have [`Self::sample_type`].
    pub fn write(self, file: &mut impl Write, samples: &Samples) -> std::io::Result<()> {
        bytes(samples).chunks(RUN_BYTES).try_for_each(|run| file.write_all(&self.narrow(run)))
    }

    /// In place, from stored numbers in this machine's byte order at the start of `samples`.
    pub fn widen(self, samples: &mut Samples) {
        match (samples, self.number) {
            (Samples::F32(values), _) if self.bytes == 2 => {
                for index in (0..values.len()).rev() {
                    values[index] = f16::from_bits(bytemuck::cast_slice(values)[index]).to_f32();
                }
            }
            (Samples::F64(values), Number::Signed) => {
                values.iter_mut().for_each(|value| *value = value.to_bits() as i64 as f64);
            }
            (Samples::F64(values), Number::Unsigned) => {
                values.iter_mut().for_each(|value| *value = value.to_bits() as f64);
            }
            _ => {}
        }
    }

    /// The file's bytes for the bytes of samples of [`Self::sample_type`].
    pub fn narrow(self, samples: &[u8]) -> Vec<u8> {
        let wide = || samples.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes).round());
        let half = |&bytes: &[u8; 4]| match f32::from_ne_bytes(bytes) {
            value if value.is_finite() => f16::from_f32(value).clamp(f16::MIN, f16::MAX),
            value => f16::from_f32(value),
        };
        let mut bytes: Vec<u8> = match (self.number, self.bytes) {
            (Number::Float, 2) => {
                samples.as_chunks().0.iter().flat_map(|bytes| half(bytes).to_ne_bytes()).collect()
            }
            (Number::Signed, 8) => wide().flat_map(|value| (value as i64).to_ne_bytes()).collect(),
            (Number::Unsigned, 8) => {
                wide().flat_map(|value| (value as u64).to_ne_bytes()).collect()
            }
            _ => samples.to_vec(),
        };
        reorder(&mut bytes, self.bytes, self.is_big_endian);
        bytes
    }
}
