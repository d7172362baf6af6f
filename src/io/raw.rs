//! Samples as files store them: runs of bytes, in either byte order.

use super::Cause;
use crate::raster::with_samples;
use crate::{SampleType, Samples};
use std::io::Read;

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
        let types = <SampleType as clap::ValueEnum>::value_variants();
        types.iter().copied().find(|&known| Self::of(known) == self && known.bytes() == bytes)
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

pub(super) fn read(
    mut file: impl Read,
    sample_type: SampleType,
    count: usize,
    is_big_endian: bool,
) -> Result<Samples, Cause> {
    let mut samples = zeros(sample_type, count)?;
    file.read_exact(bytes_mut(&mut samples))?;
    reorder(bytes_mut(&mut samples), sample_type.bytes(), is_big_endian);
    Ok(samples)
}
