//! Lanes on the device: loading their data, measuring their solutions and storing them.

use super::atlas::Atlas;
use super::noise_tables::NoiseTables;
use super::samples::{self, SampleLayout};
use super::table::{LaneRecord, LaneTable, StripShape};
use super::{Lane, Neighbours, Pending, Region};
use crate::gpu::{Buffer, Gpu, Kernel, Plane, Readback, Recording, TEXEL_BYTES, named, shader};
use crate::noise::Probe;
use crate::{Image, Prior, Result};

/// Sums over the valid pixels of a lane's core, in normalised units. A prime marks the partner.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Sums {
    /// ‖Ax − y‖²
    pub residual: f64,
    /// J(x)
    pub penalty: f64,
    /// Pixels outside exactly flat areas.
    pub noisy_pixels: f64,
    /// ⟨y − y′, Ax − Ax′⟩
    pub covariance: f64,
    /// ‖x − x′‖²
    pub distance: f64,
    /// ‖Ax − Ax′‖²
    pub fit_distance: f64,
    /// ‖y − x′‖²
    pub error: f64,
    /// ‖y − Ax′‖²
    pub fit_error: f64,
    /// The degrees of freedom, from a solver that knows them.
    pub known_df: f64,
}

impl std::ops::AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        self.residual += other.residual;
        self.penalty += other.penalty;
        self.noisy_pixels += other.noisy_pixels;
        self.covariance += other.covariance;
        self.distance += other.distance;
        self.fit_distance += other.fit_distance;
        self.error += other.error;
        self.fit_error += other.fit_error;
        self.known_df += other.known_df;
    }
}

/// The bytes of device memory that a batch needs if its solver keeps `solver_planes` planes, and
/// its largest plane or buffer is `widening` times as large as a plane. `None` if the lanes are
/// past the device's limits.
pub(crate) fn footprint(
    gpu: &Gpu,
    lanes: &[Lane],
    solver_planes: usize,
    widening: usize,
) -> Option<usize> {
    let atlas = Atlas::pack(lanes, gpu.max_plane_side());
    let sample_bytes = SampleLayout::of(lanes).bytes;
    let plane_bytes = atlas.texels * atlas.rows * TEXEL_BYTES;
    let fits = (widening * atlas.texels).max(atlas.rows) <= gpu.max_plane_side()
        && sample_bytes <= gpu.max_buffer_bytes()
        && (widening == 1 || widening * plane_bytes <= gpu.max_buffer_bytes());
    // One more plane holds the data, and the samples have a copy while they travel.
    fits.then(|| plane_bytes * (solver_planes + 1) + 2 * sample_bytes)
}

pub(crate) struct Batch<'a> {
    pub gpu: &'a Gpu,
    pub lanes: &'a [Lane<'a>],
    pub strips: StripShape,
    /// y, once the work that `load` returned has run.
    pub data: Plane,
    /// Every lane, in order.
    pub table: LaneTable,
    pub samples: Buffer,
    pub noise_tables: Buffer,
    /// For a denoiser to merge with the data.
    pub neighbours: Option<Neighbours>,
    pub(super) atlas: Atlas,
    pub(super) records: Vec<LaneRecord>,
}

impl<'a> Batch<'a> {
    pub const UNBOUNDED: [f32; 2] = [f32::MIN, f32::MAX];

    /// Uploads the lanes' samples, and records the dispatch that turns them into data.
    pub fn load(gpu: &'a Gpu, lanes: &'a [Lane<'a>]) -> Result<(Self, Recording<'a>)> {
        let atlas = Atlas::pack(lanes, gpu.max_plane_side());
        let strips = StripShape::for_device(gpu);
        let layout = SampleLayout::of(lanes);
        let mut tables = NoiseTables::default();
        let mut records: Vec<LaneRecord> = Vec::with_capacity(lanes.len());
        for (index, lane) in lanes.iter().enumerate() {
            records.push(LaneRecord::new(lane, atlas.origins[index], layout.first_bytes[index]));
            records[index].first_probe_quad =
                lane.probe.map_or(0, |probe| tables.place(&probe.quads));
            records[index].first_band_quad =
                lane.band_noise.map_or(0, |noise| tables.place(&noise.quads));
        }
        let batch = Self {
            gpu,
            lanes,
            strips,
            data: gpu.scratch_plane([atlas.texels, atlas.rows])?,
            table: LaneTable::new(gpu, strips, records.clone())?,
            samples: gpu.scratch_buffer(layout.bytes)?,
            noise_tables: tables.upload(gpu)?,
            neighbours: None,
            atlas,
            records,
        };
        gpu.upload(&batch.samples, layout.parts())?;
        let kernel = strips.kernel("lane_load", shader!("lane_load"));
        let kernel = batch
            .link_samples(kernel)
            .include(shader!("shared/probe"))
            .include(shader!("shared/variance"))
            .constant("PROBE_SIDE", Probe::SIDE);
        let mut work = gpu.record();
        let bindings =
            [(&batch.samples).into(), (&batch.data).into(), (&batch.noise_tables).into()];
        batch.table.run(&mut work, &kernel, &bindings, &[]);
        Ok((batch, work))
    }

    /// Lets `kernel` read `samples`.
    pub fn link_samples(&self, kernel: Kernel) -> Kernel {
        samples::link(&self.lanes[0], kernel)
    }

    /// In texels and rows.
    pub fn plane_size(&self) -> [usize; 2] {
        [self.atlas.texels, self.atlas.rows]
    }

    /// A plane with room for every lane, and any contents.
    pub fn scratch_plane(&self) -> Result<Plane> {
        self.gpu.scratch_plane(self.plane_size())
    }

    /// A table of the lanes with these indices.
    pub fn subset(&self, indices: &[usize]) -> Result<LaneTable> {
        let records = indices.iter().map(|&index| self.records[index]).collect();
        LaneTable::new(self.gpu, self.strips, records)
    }

    /// Every lane, in planes whose sides have been halved this often.
    pub fn halved_table(&self, strips: StripShape, halvings: usize) -> Result<LaneTable> {
        let halve = |pair: [i32; 2]| pair.map(|length| length >> halvings);
        let halved = |&record: &LaneRecord| LaneRecord {
            origin: halve(record.origin),
            size: halve(record.size),
            ..record
        };
        LaneTable::new(self.gpu, strips, self.records.iter().map(halved).collect())
    }

    /// The wanted lanes. Each one's partner is the lane whose groups it uses.
    pub fn guided_table(
        &self,
        strips: StripShape,
        is_wanted: impl Fn(&Lane) -> bool,
    ) -> Result<LaneTable> {
        let records = self.paired(|index| self.lanes[index].guide_distance).zip(self.lanes);
        LaneTable::new(
            self.gpu,
            strips,
            records.filter(|pair| is_wanted(pair.1)).map(|pair| pair.0).collect(),
        )
    }

    /// Every lane, with the partner that `partner_distance` gives for its index.
    pub fn paired_table(&self, partner_distance: impl Fn(usize) -> usize) -> Result<LaneTable> {
        LaneTable::new(self.gpu, self.strips, self.paired(partner_distance).collect())
    }

    fn paired(&self, distance: impl Fn(usize) -> usize) -> impl Iterator<Item = LaneRecord> {
        let pair = move |(index, record): (usize, &LaneRecord)| {
            record.paired_with(self.records[index - distance(index)])
        };
        self.records.iter().enumerate().map(pair)
    }

    /// Each lane's sums, against the partner that `partner_distance` gives for its index.
    pub fn measure<'g>(
        &self,
        mut work: Recording<'g>,
        prior: Prior,
        [solution, fit]: [&Plane; 2],
        partner_distance: impl Fn(usize) -> usize,
    ) -> Result<Pending<'g, Vec<Sums>>> {
        const SUMS: usize = 8;
        let table = self.paired_table(partner_distance)?;
        let kernel = prior.link(self.strips.kernel("lane_measure", shader!("lane_measure")));
        let kernel = kernel.constant("SUMS", SUMS).constant("PENALISES_VALUES", prior.is_filter());
        let strip_sums = table.strip_sums(self.gpu)?;
        let bindings = [(&self.data).into(), solution.into(), fit.into(), (&strip_sums).into()];
        table.run(&mut work, &kernel, &bindings, &[]);
        let to_sums = |sums: [f64; SUMS]| {
            let [
                residual,
                penalty,
                noisy_pixels,
                covariance,
                distance,
                fit_distance,
                error,
                fit_error,
            ] = sums;
            Sums {
                residual,
                penalty,
                noisy_pixels,
                covariance,
                distance,
                fit_distance,
                error,
                fit_error,
                known_df: 0.0,
            }
        };
        Ok(strip_sums.read(work)?.map(move |totals| totals.into_iter().map(to_sums).collect()))
    }

    /// Submits `work` and starts to bring the solution to the host, with its colours held within
    /// `bounds`. The lanes must be one region's channels.
    pub fn store<'g>(
        &self,
        work: Recording<'g>,
        solution: &Plane,
        bounds: [f32; 2],
    ) -> Result<Download<'g>> {
        self.store_slices(work, solution, bounds, 1)
    }

    /// As [`Batch::store`], if each channel has so many slices.
    pub fn store_slices<'g>(
        &self,
        mut work: Recording<'g>,
        solution: &Plane,
        bounds: [f32; 2],
        slices: usize,
    ) -> Result<Download<'g>> {
        let kernel = self.strips.kernel("lane_store", shader!("lane_store"));
        let kernel = self.link_samples(kernel.constant("LANES", self.lanes.len() / slices));
        let strips = self.table.strips_of_first(slices);
        let bindings = [(&self.samples).into(), solution.into()];
        let parameters = [named("bounds", bounds), named("slices", slices as u32)];
        self.table.run_flat(strips, &mut work, &kernel, &bindings, &parameters);
        let place = |(lane, record): (&Lane, &LaneRecord)| {
            (lane.region, record.first_sample_word as usize * size_of::<u32>())
        };
        let regions = self.lanes[..slices].iter().zip(&self.records).map(place).collect();
        Ok(Download { samples: work.read(&self.samples)?, regions })
    }
}

/// Samples on their way to the host.
pub(crate) struct Download<'a> {
    samples: Readback<'a>,
    /// Of each slice, with its first byte.
    regions: Vec<(Region, usize)>,
}

impl Download<'_> {
    /// Waits for them, and writes the core into `output`, which is like the lanes' image.
    pub fn write_to(self, output: &mut Image) -> Result<()> {
        self.write_slices(0, std::slice::from_mut(output))
    }

    /// The same for the slices from `first` on.
    pub fn write_slices(self, first: usize, outputs: &mut [Image]) -> Result<()> {
        self.samples.take(|packed| {
            for (&(region, start), output) in self.regions[first..].iter().zip(outputs) {
                if region.core.pixels() > 0 {
                    samples::scatter(&packed[start..], region, output);
                }
            }
        })
    }
}
