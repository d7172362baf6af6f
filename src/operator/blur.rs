//! Convolution on a lane's periodic domain, and solving with it frequency by frequency.

use super::Psf;
use super::fft::{ComplexPlanes, Fft, root};
use crate::Result;
use crate::gpu::{Binding, Buffer, Kernel, Recording, shader};
use crate::lanes::{Batch, LaneTable, StripShape, StripSums};
use crate::raster::QUAD;
use std::f64::consts::PI;

pub(crate) struct Blur {
    fft: Fft,
    /// The PSF's transform.
    transfer: ComplexPlanes,
    frequencies: Buffer,
    /// Takes a and b. Solving overwrites it.
    pub input: ComplexPlanes,
    /// x and Ax.
    pub output: ComplexPlanes,
}

impl Blur {
    /// Planes that it allocates, if the batch has one lane. They are fewer for each further lane.
    pub const PLANES: usize = 6;

    /// Every lane of the batch must have the same domain.
    pub fn new(batch: &Batch, psf: &Psf, work: &mut Recording) -> Result<Self> {
        let (gpu, size) = (batch.gpu, batch.lanes[0].domain);
        let pair = || Result::Ok([batch.new_plane()?, batch.new_plane()?]);
        let blur = Self {
            fft: Fft::new(gpu, batch.strips, size)?,
            transfer: [gpu.plane(size[0], size[1])?, gpu.plane(size[0], size[1])?],
            frequencies: gpu.buffer_with(&frequencies(size))?,
            input: pair()?,
            output: pair()?,
        };

        // The first lane lies at the origin, and so also describes the planes of the transfer.
        // New planes hold zeros, which is the PSF's imaginary part.
        let table = batch.subset(&[0])?;
        let mut planes = [&blur.transfer, &blur.output];
        planes.rotate_left(blur.fft.passes() % 2);
        let taps = gpu.buffer_with(&psf.taps.iter().map(|&tap| tap as f32).collect::<Vec<_>>())?;
        let kernel = batch.strips.kernel("psf_place", shader!("psf_place"));
        let bindings = [(&taps).into(), (&planes[0][0]).into()];
        table.dispatch_flat(
            size[0] * size[1],
            work,
            &kernel,
            &bindings,
            &psf.reach.map(|r| r as u32),
        );
        blur.fft.transform(work, &table, planes, false);
        Ok(blur)
    }

    /// `spectrum_solve.wgsl` with a source that defines `response`.
    pub fn kernel(strips: StripShape, response: &'static str) -> Kernel {
        let kernel = strips.kernel("spectrum_solve", shader!("spectrum_solve"));
        kernel
            .include(shader!("shared/complex"))
            .include(shader!("shared/spectrum"))
            .include(response)
    }

    /// Takes `input` to `output` through `kernel`, which leaves its trace in `traces`.
    pub fn solve(
        &self,
        work: &mut Recording,
        table: &LaneTable,
        kernel: &Kernel,
        arguments: &[u32],
        traces: &StripSums<1>,
    ) {
        let [from, to] = self.fft.transform(work, table, [&self.input, &self.output], false);
        let planes = [from, to, &self.transfer].into_iter().flatten().map(Binding::from);
        let mut bindings = vec![(&self.frequencies).into()];
        bindings.extend(planes.chain([traces.into()]));
        table.dispatch(work, kernel, &bindings, arguments);
        self.fft.transform(work, table, [to, from], true);
    }
}

/// The table that `spectrum_solve.wgsl` describes.
fn frequencies([texels, rows]: [usize; 2]) -> Vec<[f32; QUAD]> {
    let roughness = |k: usize, n: usize| (4.0 * (PI * k as f64 / n as f64).sin().powi(2)) as f32;
    let across = (0..texels).flat_map(|k| {
        let [re, im] = root(k, QUAD * texels);
        [[0, 1, 2, 3].map(|pixel| roughness(k + pixel * texels, QUAD * texels)), [re, im, 0.0, 0.0]]
    });
    across.chain((0..rows).map(|k| [roughness(k, rows); QUAD])).collect()
}
