//! The options about files that the main command and `degrade` share.

use super::arrays::Arrays;
use anyhow::{Context, Result};
use denoise_image::SampleType;
use denoise_image::io::{AxisOrder, Plane, Reading, Saving, Shelf, Shelved, Stack, Stored};
use std::path::Path;

/// So much of a file stays in memory.
const BYTES_IN_MEMORY: usize = 64 << 20;

#[derive(clap::Args)]
pub struct FileArgs {
    /// The output's sample type. The numbers keep their scale, but u16 from an 8-bit picture keeps
    /// its white [default: the input's, or floats if that cannot hold the result]
    #[arg(long, help_heading = "Files", value_name = "D")]
    pub depth: Option<SampleType>,
    /// The quality of JPEG output, from 1 to 100 [default: 95]
    #[arg(long, help_heading = "Files", value_name = "Q")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=100))]
    pub quality: Option<u8>,
    /// Take only this page or plane of a stack, counted from 0
    #[arg(long, help_heading = "Files", value_name = "N")]
    pub plane: Option<usize>,
    /// What each axis is, outermost first: T, Z, C (separate channels), Y, X or S (colours)
    /// [default: from the file, or from the shape and the data]
    #[arg(long, help_heading = "Files", value_name = "LETTERS")]
    pub axes: Option<AxisOrder>,
    /// The spacing of the samples in µm [default: from the file]
    #[arg(long, help_heading = "Files", value_name = "Z,Y,X", value_parser = super::args::numbers::<3>)]
    pub voxel: Option<[f64; 3]>,
}

impl FileArgs {
    pub fn saving(&self) -> Saving {
        Saving::default().depth(self.depth).quality(self.quality)
    }

    pub fn reading(&self) -> Reading {
        Reading::default().axes(self.axes.clone()).voxel(self.voxel)
    }

    /// The planes of a large file wait in a scratch file near `output`, since the system's folder for
    /// temporary files often lies in memory.
    pub fn read_input(&self, path: &Path, output: &Path) -> Result<Stack<Shelved>> {
        let folder = output.ancestors().skip(1).find(|folder| folder.is_dir());
        let shelf = Shelf::in_folder(folder.unwrap_or(Path::new(".")), BYTES_IN_MEMORY);
        self.picked(Stack::read_onto(path, &self.reading(), &shelf)?, path)
    }

    /// A mask or reference with one plane goes with whichever plane is picked.
    pub fn read_companion(&self, arrays: &Arrays, path: &Path, reading: &Reading) -> Result<Stack> {
        let stack = arrays.stack(path, reading)?;
        Ok(if stack.planes.len() == 1 { stack } else { self.picked(stack, path)? }.loaded()?)
    }

    fn picked(&self, stack: Stack<Shelved>, path: &Path) -> Result<Stack<Shelved>> {
        let Some(index) = self.plane else { return Ok(stack) };
        stack.into_plane(index).with_context(|| format!("cannot use {}", path.display()))
    }
}

/// Two arrays of one shape may have their axes guessed differently. This reads the second again
/// with those of the first, if its `planes` do not match and it has that shape.
pub fn read_like(
    arrays: &Arrays,
    path: &Path,
    planes: &[Plane],
    first: &Stack<impl Stored>,
) -> Option<Vec<Plane>> {
    let axes = first
        .metadata
        .axes()
        .to_string()
        .parse()
        .ok()
        .filter(|_| planes.len() != first.planes.len())?;
    Some(
        arrays
            .stack(path, &Reading::default().axes(Some(axes)))
            .and_then(Stack::loaded)
            .ok()?
            .planes,
    )
}

/// The planes as they are displayed.
pub fn upright(Stack { planes, metadata }: Stack) -> Vec<Plane> {
    planes
        .into_iter()
        .map(|plane| Plane { image: metadata.upright(plane.image), ..plane })
        .collect()
}
