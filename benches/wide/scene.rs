//! Inputs of one size, in memory and as files.

use anyhow::Result;
use denoise_image::{Border, Image, Layout, Psf, SampleType, Shape, add_blur, add_noise, io};
use std::path::PathBuf;

pub const PSF: &str = "gaussian:1.6";
const SIGMA: f64 = 15.0;
const SIGMA_WITH_BLUR: f64 = 2.0;

pub struct Scene {
    /// Width and height.
    pub size: [usize; 2],
    pub folder: PathBuf,
    photo: Vec<f64>,
    photo_size: [usize; 2],
}

impl Scene {
    pub fn new(photo: &Image, size: [usize; 2], folder: PathBuf) -> Result<Self> {
        std::fs::create_dir_all(&folder)?;
        let photo_size = [photo.shape().width, photo.shape().height];
        Ok(Self { size, folder, photo: photo.values().collect(), photo_size })
    }

    /// Around the middle of the photograph. Grey is its green.
    pub fn clean(&self, layout: Layout, sample_type: SampleType) -> Result<Image> {
        let ([width, height], colours) = (self.size, layout.colours());
        let mirrored = |at: usize, axis: usize| {
            let length = self.photo_size[axis];
            let folded = (at + length.saturating_sub(self.size[axis]) / 2) % (2 * length);
            folded.min(2 * length - 1 - folded)
        };
        let values = (0..width * height * colours).map(|index| {
            let (pixel, colour) = (index / colours, if colours == 1 { 1 } else { index % 3 });
            let (x, y) = (mirrored(pixel % width, 0), mirrored(pixel / width, 1));
            self.photo[3 * (y * self.photo_size[0] + x) + colour]
        });
        Ok(Image::from_values(Shape::new(width, height, layout), sample_type, values)?)
    }

    pub fn noisy(&self, layout: Layout, sample_type: SampleType, seed: u64) -> Result<Image> {
        Ok(add_noise(&self.clean(layout, sample_type)?, SIGMA, seed)?)
    }

    pub fn blurred(&self, layout: Layout, border: Border) -> Result<Image> {
        let blurred = add_blur(&self.clean(layout, SampleType::U8)?, &PSF.parse::<Psf>()?, border);
        let noisy = add_noise(&blurred, SIGMA_WITH_BLUR, 0)?;
        Ok(Image::from_values(noisy.shape(), SampleType::U8, noisy.values())?)
    }

    /// Returns the image as the file holds it.
    pub fn save(&self, name: &str, image: &Image) -> Result<(Image, io::Metadata)> {
        let path = self.folder.join(name);
        path.parent().map(std::fs::create_dir_all).transpose()?;
        io::write(&path, image, &Default::default())?;
        Ok(io::read(path)?)
    }

    pub fn save_array(&self, name: &str, shape: &[usize], values: &[f64]) -> Result<()> {
        Ok(io::write_array(self.folder.join(name), shape, values)?)
    }
}
