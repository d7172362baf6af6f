//! Linear maps on the device: the FFT, the blur and the wavelets.

mod blur;
mod fft;
mod fft_lines;
mod fft_passes;
#[cfg(test)]
pub(crate) mod tests;
mod volume_blur;
pub(crate) mod wavelet;

pub(crate) use blur::{Blur, Response};
pub(crate) use fft::{fast_length, is_fast_length};
pub(crate) use volume_blur::{Convolution, VolumeBlur};
