//! The 2-D FFT with a whole row or column in each workgroup (`shared/fft_line.wgsl`). A solve in
//! the spectrum then takes three passes over memory, whatever the size.

use super::blur::Response;
use super::fft::{self, Stage};
use super::fft_passes::ComplexPlanes;
use crate::Result;
use crate::gpu::{Binding, Buffer, Gpu, Kernel, Parameter, Recording, list, named, shader};
use crate::lanes::{Batch, LaneTable, PartialSums, StripShape};
use crate::raster::QUAD;

/// Short lines share a workgroup, until it has about this many invocations.
const LEAST_GROUP_SIZE: usize = 64;
/// A workgroup's points may fill half of the 65,536 registers that a card has for it.
const MAX_FLOATS_IN_GROUP: usize = 32 << 10;
/// An estimate for a pixel: 16 bytes of memory, and up to 8 stages.
const NANOSECONDS: f32 = 3.0;
const COMPLEX_BYTES: usize = size_of::<[f32; 2]>();

/// The rows or the columns of a lane.
struct Lines {
    length: usize,
    stages: Vec<Stage>,
    /// Lines in a workgroup, and invocations for each.
    per_group: usize,
    members: usize,
    /// Workgroups for each lane.
    groups: usize,
}

impl Lines {
    /// `count` lines, whose values are `width` complex numbers. `None` if one is too long.
    fn new(gpu: &Gpu, length: usize, count: usize, width: usize) -> Option<Self> {
        let stages = Stage::all(length);
        let members = length / stages.iter().map(Stage::points).min()?;
        let per_group = (LEAST_GROUP_SIZE / members).max(1);
        let shared_floats = (per_group * length).next_multiple_of(16) * width;
        let fits = gpu.allows_group(per_group * members, shared_floats * size_of::<f32>())
            && members * fft::MAX_POINTS * 2 * width <= MAX_FLOATS_IN_GROUP;
        fits.then(|| Self { length, stages, per_group, members, groups: count.div_ceil(per_group) })
    }

    /// For each lane.
    fn invocations(&self) -> usize {
        self.groups * self.per_group * self.members
    }

    fn kernel(&self, label: &'static str, source: &'static str) -> Kernel {
        let kernel = Kernel::of_groups(label, source, self.per_group * self.members);
        let points = self.stages.iter().map(Stage::points);
        fft::link(StripShape::HARDWARE.link(kernel), &self.stages)
            .include(shader!("shared/fft_line"))
            .constant("LENGTH", self.length)
            .constant("LINES", self.per_group)
            .constant("GROUPS", self.groups)
            .constant("SHARES", list(points.clone().map(|points| self.length / points)))
            .constant("MOST_POINTS", points.max().unwrap_or(0))
            .costing(NANOSECONDS)
    }
}

/// A plan for lanes of one size, with the PSF's transform.
pub(super) struct LineFft {
    rows: Lines,
    columns: Lines,
    /// For the rows, and for the columns.
    twiddles: [Buffer; 2],
    spectrum: Buffer,
    transfer: Buffer,
}

impl LineFft {
    /// The rows and the columns, if this device should and can transform them whole.
    fn lines(gpu: &Gpu, [texels, rows]: [usize; 2]) -> Option<[Lines; 2]> {
        let is_fast =
            !gpu.is_software() && fft::is_fast_length(texels) && fft::is_fast_length(rows);
        let across = is_fast.then(|| Lines::new(gpu, texels, rows, QUAD))??;
        // Columns go in pairs, each with the one at the opposite frequency.
        Some([across, Lines::new(gpu, rows, 2 * texels + 1, 2)?])
    }

    /// The bytes of the buffer between the kernels for each lane, if it serves this size.
    pub fn spectrum_bytes(gpu: &Gpu, size: [usize; 2]) -> Option<usize> {
        Self::lines(gpu, size).map(|_| QUAD * size[0] * size[1].next_multiple_of(4) * COMPLEX_BYTES)
    }

    pub fn new(batch: &Batch, psfs: usize) -> Result<Option<Self>> {
        let (gpu, size) = (batch.gpu, batch.lanes[0].domain);
        let Some(([rows, columns], lane_bytes)) =
            Self::lines(gpu, size).zip(Self::spectrum_bytes(gpu, size))
        else {
            return Ok(None);
        };
        Ok(Some(Self {
            twiddles: [fft::twiddles(gpu, &rows.stages)?, fft::twiddles(gpu, &columns.stages)?],
            spectrum: gpu.scratch_buffer(lane_bytes * batch.lanes.len())?,
            transfer: gpu.scratch_buffer(psfs * (2 * size[0] + 1) * size[1] * COMPLEX_BYTES)?,
            rows,
            columns,
        }))
    }

    /// Room for the traces of every lane.
    pub fn traces(&self, batch: &Batch) -> Result<PartialSums<1>> {
        let starts = (0..=batch.lanes.len()).map(|lane| lane * self.columns.invocations());
        PartialSums::new(batch.gpu, starts.collect())
    }

    /// Takes `input` to `output` through `response`. Without an output, it keeps the transform
    /// of `input` as the PSF's.
    pub fn solve(
        &self,
        work: &mut Recording,
        table: &LaneTable,
        (input, output): (&ComplexPlanes, Option<&ComplexPlanes>),
        (response, own_psfs): (&Response, &Parameter),
        [frequencies, traces]: [Binding; 2],
    ) {
        let mut run = |axis: usize, kernel: Kernel, own: [Binding; 2], parameters: &[_]| {
            let shared = [(&self.twiddles[axis]).into(), frequencies, (&self.spectrum).into()];
            let invocations = [&self.rows, &self.columns][axis].invocations() * table.lanes();
            table.run_flat(invocations, work, &kernel, &[&shared[..], &own].concat(), parameters);
        };
        let rows = self.rows.kernel("fft_rows", shader!("fft_rows"));
        run(0, fft::on_texels(rows), input.each_ref().map(Binding::from), &[]);

        let columns = self.columns.kernel("fft_columns", shader!("fft_columns"));
        let columns = columns.include("alias Reals = vec2f;\n").include(shader!("shared/complex"));
        let is_psf = named("is_psf", u32::from(output.is_none()));
        let parameters = [&response.parameters[..], &[is_psf, own_psfs.clone()]].concat();
        run(1, response.link(columns), [(&self.transfer).into(), traces], &parameters);

        if let Some(output) = output {
            let rows = self.rows.kernel("fft_rows_inverse", shader!("fft_rows_inverse"));
            run(0, fft::on_texels(rows), output.each_ref().map(Binding::from), &[]);
        }
    }
}
