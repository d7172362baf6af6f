//! Stacks that hold a 3-D PSF for each channel.

use super::{Reading, Stack};
use crate::imaging::{index_in, places};
use crate::{Error, Result, Samples, VolumePsf};

impl Stack {
    /// Takes each series for a PSF, whatever its planes run over. Colours are averaged.
    ///
    /// # Errors
    /// As for [`VolumePsf::new`], and if a series has only one plane.
    pub fn psfs(&self) -> Result<Vec<VolumePsf>> {
        let psf = |series: Vec<usize>| {
            if series.len() == 1 {
                let axes = self.metadata.axes();
                let cause =
                    format!("the PSF has several planes, but its axes {axes} have no depth");
                return Err(Error::InvalidOption(cause));
            }
            let shape = self.planes[series[0]].image.shape();
            let colours = shape.layout.colours();
            let brightness = |pixel: &[f64]| pixel[..colours].iter().sum::<f64>() / colours as f64;
            let mut values = Vec::new();
            for &plane in &series {
                let samples: Vec<_> = self.planes[plane].image.values().collect();
                values.extend(samples.chunks(shape.layout.channels()).map(brightness));
            }
            VolumePsf::new([series.len(), shape.height, shape.width], values, self.voxel())
        };
        self.series().into_iter().map(psf).collect()
    }

    /// Undoes [`Stack::psfs`]. The smaller ones get a margin of zeros.
    ///
    /// # Errors
    /// [`Error::InvalidImage`] if there is none.
    pub fn of_psfs(psfs: &[VolumePsf]) -> Result<Self> {
        let size = [0, 1, 2].map(|axis| psfs.iter().map(|psf| psf.size()[axis]).max().unwrap_or(0));
        let mut samples = vec![0.0; psfs.len() * size.iter().product::<usize>()];
        for (channel, psf) in psfs.iter().enumerate() {
            for (at, &tap) in places(psf.size()).zip(psf.taps()) {
                let [z, y, x] = [0, 1, 2].map(|axis| at[axis] + size[axis] / 2 - psf.reach[axis]);
                samples[index_in(size, [z * psfs.len() + channel, y, x])] = tap as f32;
            }
        }
        let (shape, axes) = match psfs.len() {
            1 => (size.to_vec(), "ZYX"),
            channels => (vec![size[0], channels, size[1], size[2]], "ZCYX"),
        };
        let voxel = psfs.first().and_then(VolumePsf::voxel);
        let reading = Reading::default().axes(Some(axes.parse()?)).voxel(voxel);
        Self::from_array(&shape, Samples::F32(samples), &reading)
    }
}
