//! Convolution on a lane's periodic domain, and solving with it frequency by frequency.

use super::fft::{self, root};
use super::fft_lines::LineFft;
use super::fft_passes::{ComplexPlanes, PassFft};
use crate::Psf;
use crate::Result;
use crate::gpu::{Binding, Buffer, Gpu, Kernel, Parameter, Recording, named, shader};
use crate::lanes::{Batch, Lane, LaneTable, PartialSums, StripShape};
use crate::raster::QUAD;
use std::f64::consts::PI;

/// What a solve does at each frequency.
pub(crate) struct Response {
    /// WGSL that defines `solve`, as `shared/solve.wgsl` does.
    pub sources: Vec<&'static str>,
    pub parameters: Vec<Parameter>,
}

impl Response {
    /// `source` defines `response`: see `shared/solve.wgsl`.
    pub fn with_gains(source: &'static str, parameters: Vec<Parameter>) -> Self {
        Self { sources: vec![shader!("shared/solve"), source], parameters }
    }

    pub(super) fn link(&self, kernel: Kernel) -> Kernel {
        self.sources.iter().copied().fold(kernel.include(shader!("shared/solved")), Kernel::include)
    }
}

enum Transform {
    Lines(LineFft),
    Passes { fft: PassFft, transfer: ComplexPlanes, solve: Kernel },
}

pub(crate) struct Blur {
    transform: Transform,
    frequencies: Buffer,
    /// Whether each lane has its own PSF.
    own_psfs: Parameter,
    /// Takes a and b. Solving may overwrite it.
    pub input: ComplexPlanes,
    /// x and Ax.
    pub output: ComplexPlanes,
    /// After a solve of every lane: the trace of the map from a to Ax.
    pub traces: PartialSums<1>,
}

impl Blur {
    /// Its memory in planes of the batch, at most. `None` if the lanes are past the device's limits.
    pub fn planes(gpu: &Gpu, lanes: &[Lane]) -> Option<usize> {
        // Besides input and output, passes keep a complex transfer. Lines keep half of one, and a spectrum.
        match LineFft::spectrum_bytes(gpu, lanes[0].domain) {
            Some(bytes) => (bytes * lanes.len() <= gpu.max_buffer_bytes()).then_some(7),
            None => Some(6),
        }
    }

    /// Every lane of the batch must have the same domain. `psfs` has one for all lanes, or one for
    /// each; solves then need the batch's whole table. b starts as zero. `first` is the response of
    /// the first solve, whose kernel also serves to transform the PSF.
    pub fn new(
        batch: &Batch,
        psfs: &[Psf],
        first: &Response,
        work: &mut Recording,
    ) -> Result<Self> {
        let (gpu, size) = (batch.gpu, batch.lanes[0].domain);
        let frequencies = gpu.buffer_with(&frequencies(size))?;
        let input = [batch.scratch_plane()?, work.zero_plane(batch.plane_size())?];
        let output = [batch.scratch_plane()?, batch.scratch_plane()?];

        // The first lane lies at the origin, and so also describes planes with room for one lane.
        let table = batch.subset(&Vec::from_iter(0..psfs.len()))?;
        let own_psfs = named("own_psfs", u32::from(psfs.len() > 1));
        let (transform, traces) = if let Some(fft) = LineFft::new(batch, psfs.len())? {
            let traces = fft.traces(batch)?;
            place(psfs, size, work, &table, &output)?;
            let bindings = [(&frequencies).into(), (&traces).into()];
            fft.solve(work, &table, (&output, None), (first, &own_psfs), bindings);
            (Transform::Lines(fft), traces)
        } else {
            let fft = PassFft::new(gpu, size)?;
            let room = if psfs.len() > 1 { batch.plane_size() } else { size };
            let transfer = [gpu.scratch_plane(room)?, gpu.scratch_plane(room)?];
            let mut planes = [&transfer, &output];
            planes.rotate_left(fft.passes() % 2);
            place(psfs, size, work, &table, planes[0])?;
            fft.transform(work, &table, planes, false);
            let solve =
                fft::on_texels(batch.strips.kernel("spectrum_solve", shader!("spectrum_solve")));
            (Transform::Passes { fft, transfer, solve }, batch.table.strip_sums(gpu)?)
        };
        Ok(Self { transform, frequencies, own_psfs, input, output, traces })
    }

    /// Takes `input` to `output` through `response`.
    pub fn solve(&self, work: &mut Recording, table: &LaneTable, response: &Response) {
        let [frequencies, traces] = [(&self.frequencies).into(), (&self.traces).into()];
        match &self.transform {
            Transform::Lines(fft) => {
                fft.solve(
                    work,
                    table,
                    (&self.input, Some(&self.output)),
                    (response, &self.own_psfs),
                    [frequencies, traces],
                );
            }
            Transform::Passes { fft, transfer, solve } => {
                let [from, to] = fft.transform(work, table, [&self.input, &self.output], false);
                let planes = [from, to, transfer].into_iter().flatten().map(Binding::from);
                let bindings: Vec<_> =
                    [frequencies].into_iter().chain(planes).chain([traces]).collect();
                let parameters =
                    [&response.parameters[..], std::slice::from_ref(&self.own_psfs)].concat();
                table.run(work, &response.link(solve.clone()), &bindings, &parameters);
                fft.transform(work, table, [to, from], true);
            }
        }
    }
}

/// Lays each PSF out in its lane of `planes`. One that is larger than the domain wraps around it.
fn place(
    psfs: &[Psf],
    [texels, rows]: [usize; 2],
    work: &mut Recording,
    table: &LaneTable,
    planes: &ComplexPlanes,
) -> Result<()> {
    let kernel = StripShape::for_device(work.gpu()).kernel("psf_place", shader!("psf_place"));
    for (lane, psf) in (0_u32..).zip(psfs) {
        let [psf_width, psf_height] = psf.size();
        let [width, height] = [psf_width.min(QUAD * texels), psf_height.min(rows)];
        let mut folded = vec![0.0; width * height];
        for (index, tap) in psf.taps.iter().enumerate() {
            folded[index / psf_width % height * width + index % psf_width % width] += tap;
        }
        let folded: Vec<_> = folded.iter().map(|&tap| tap as f32).collect();
        let taps = work.gpu().buffer_with(&folded)?;
        let bindings = [(&taps).into(), (&planes[0]).into(), (&planes[1]).into()];
        let parameters = [
            named("size", [width as u32, height as u32]),
            named("centre", psf.reach.map(|reach| reach as u32)),
            named("lane", lane),
        ];
        table.run_flat(texels * rows, work, &kernel, &bindings, &parameters);
    }
    Ok(())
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
