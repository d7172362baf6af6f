//! Encoding bands of rows on all cores. A restart marker resets the decoder as the start of a scan
//! does, so the bands' scans join into one: see ITU T.81, E.1.4.

use super::{END_OF_IMAGE, Segment, split};
use crate::io::Cause;
use crate::{Image, Layout, Shape};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use rayon::prelude::*;

const BLOCK_SIDE: usize = 8;
/// The most blocks in a band. That is a megapixel, and a restart interval has 16 bits.
const BAND_BLOCKS: usize = 1 << 14;
const RESTART_INTERVAL: u8 = 0xdd;
const FIRST_RESTART: u8 = 0xd0;

/// The segments before the scan, and the rest of the file in pieces.
pub fn encode(image: &Image, quality: u8) -> Result<(Vec<Segment>, Vec<Vec<u8>>), Cause> {
    let Shape { width, height, layout } = image.shape();
    let across = width.div_ceil(BLOCK_SIDE);
    let (down, row_bytes) = (BAND_BLOCKS / across, width * layout.channels());
    let band = |samples: &[u8]| -> Result<_, Cause> {
        let grey: Vec<u8>;
        let rows = samples.len() / row_bytes;
        let (samples, colours) = match layout {
            Layout::Grey => (samples, ColorType::Luma),
            Layout::GreyAlpha => {
                grey = samples.iter().step_by(2).copied().collect();
                (&grey[..], ColorType::Luma)
            }
            Layout::Rgb => (samples, ColorType::Rgb),
            Layout::Rgba => (samples, ColorType::Rgba),
        };
        let mut bytes = Vec::new();
        let mut encoder = Encoder::new(&mut bytes, quality);
        encoder.set_sampling_factor(SamplingFactor::R_4_4_4);
        encoder.encode(samples, width.try_into()?, rows.try_into()?, colours)?;
        let (coding, scan) = split(&bytes).ok_or("the JPEG encoder failed")?;
        Ok((coding, scan.strip_suffix(&END_OF_IMAGE).unwrap_or(scan).to_vec()))
    };
    let bands = image.bytes().par_chunks(down * BLOCK_SIDE * row_bytes).map(band);
    let (mut codings, mut scans): (Vec<_>, Vec<_>) =
        bands.collect::<Result<Vec<_>, _>>()?.into_iter().unzip();

    for (restarts, scan) in scans.iter_mut().skip(1).enumerate() {
        let header_bytes = 2 + usize::from(u16::from_be_bytes([scan[2], scan[3]]));
        scan.splice(..header_bytes, [0xff, FIRST_RESTART + (restarts % 8) as u8]);
    }
    let mut coding = codings.swap_remove(0);
    for frame in coding.iter_mut().filter(|segment| segment.is_frame()) {
        frame.data[1..3].copy_from_slice(&u16::try_from(height)?.to_be_bytes());
    }
    if scans.len() > 1 {
        let data = u16::try_from(across * down)?.to_be_bytes().into();
        coding.push(Segment { marker: RESTART_INTERVAL, data });
    }
    scans.push(END_OF_IMAGE.into());
    Ok((coding, scans))
}
