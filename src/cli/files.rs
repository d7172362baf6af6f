//! The options about files that the main command and `degrade` share.

use anyhow::{Context, Result};
use denoise_image::SampleType;
use denoise_image::io::{Plane, Saving, Stack};
use std::path::Path;

#[derive(clap::Args)]
pub struct FileArgs {
    /// The output's sample type. The numbers keep their scale [default: the input's]
    #[arg(long, help_heading = "Files", value_name = "D")]
    pub depth: Option<SampleType>,
    /// The quality of JPEG output, from 1 to 100 [default: 95]
    #[arg(long, help_heading = "Files", value_name = "Q")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: Option<u8>,
    /// Take only this page or plane of a stack, counted from 0
    #[arg(long, help_heading = "Files", value_name = "N")]
    plane: Option<usize>,
}

impl FileArgs {
    pub fn saving(&self) -> Saving {
        Saving::default().depth(self.depth).quality(self.quality)
    }

    pub fn read_input(&self, path: &Path) -> Result<Stack> {
        self.picked(Stack::read(path)?, path)
    }

    /// A mask or reference with one plane goes with whichever plane is picked.
    pub fn read_companion(&self, path: &Path) -> Result<Stack> {
        let stack = Stack::read(path)?;
        if stack.planes.len() == 1 { Ok(stack) } else { self.picked(stack, path) }
    }

    fn picked(&self, stack: Stack, path: &Path) -> Result<Stack> {
        let Some(index) = self.plane else { return Ok(stack) };
        stack.into_plane(index).with_context(|| format!("cannot use {}", path.display()))
    }
}

/// The planes as they are displayed.
pub fn upright(Stack { planes, metadata }: Stack) -> Vec<Plane> {
    planes
        .into_iter()
        .map(|plane| Plane { image: metadata.upright(plane.image), ..plane })
        .collect()
}
