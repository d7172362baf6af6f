//! The device's list of lanes, and their cut into strips.

use super::{Lane, PartialSums};
use crate::Result;
use crate::gpu::{Binding, Buffer, Extent, Gpu, Kernel, Parameter, Recording, shader};
use crate::raster::QUAD;
use crate::select::ESTIMATES;
use bytemuck::{Pod, Zeroable};

/// The share of a lane that one invocation works on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct StripShape {
    pub quads: usize,
    pub max_rows: usize,
    /// Iterations that a solver fuses into one pass: at most 4.
    pub stages: u32,
}

impl StripShape {
    /// Loads and stores cost the most here, so strips are large and passes are few.
    pub const SOFTWARE: Self = Self { quads: 2, max_rows: 96, stages: 4 };
    /// Neighbouring invocations touch neighbouring texels, and a strip fits in registers.
    pub const HARDWARE: Self = Self { quads: 1, max_rows: 16, stages: 2 };

    pub fn for_device(gpu: &Gpu) -> Self {
        if gpu.is_software() { Self::SOFTWARE } else { Self::HARDWARE }
    }

    /// A kernel that can use `shared/lane.wgsl`.
    pub fn kernel(self, label: &'static str, source: &'static str) -> Kernel {
        self.link(Kernel::new(label, source))
    }

    pub fn link(self, kernel: Kernel) -> Kernel {
        kernel.include(shader!("shared/lane")).constant("STRIP_QUADS", self.quads)
    }
}

/// `Lane` of `shared/lane.wgsl`, which explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct LaneRecord {
    pub centre: [f32; 3],
    pub alpha: f32,
    pub to_lane: [f32; 3],
    pub probe_draw: u32,
    pub to_colour: [f32; 3],
    pub first_probe_quad: u32,
    pub to_guide: [f32; 3],
    pub first_sample_word: u32,
    pub origin: [i32; 2],
    pub size: [i32; 2],
    pub frame: [u32; 2],
    pub corner: [u32; 2],
    pub core_start: [i32; 2],
    pub core_end: [i32; 2],
    pub partner_origin: [i32; 2],
    pub data_weight: f32,
    pub prior_weight: f32,
    pub first_strip: u32,
    pub strip_rows: i32,
    pub first_band_quad: u32,
    pub threshold: f32,
    pub weights: [f32; ESTIMATES],
    pub picture: u32,
    pub picture_channel: i32,
    pub grain: f32,
    pub is_stopped: u32,
    pub floor: f32,
    pub dark_variance: f32,
    pub variance_slope: f32,
}

impl LaneRecord {
    /// A record that is its own partner, and has no strips or place for its probe yet.
    pub fn new(lane: &Lane, origin: [usize; 2], first_sample_byte: usize) -> Self {
        let (core, area) = (lane.region.core, lane.region.with_halo);
        let within = |x: usize, y: usize| [(x - area.left).div_ceil(QUAD), y - area.top];
        let signed = |pair: [usize; 2]| pair.map(|value| value as i32);
        Self {
            centre: lane.channel.centre,
            alpha: lane.alpha as f32,
            to_lane: lane.channel.from_colour.map(|weight| weight as f32),
            probe_draw: lane.probe.map_or(0, |_| (lane.partner_distance + lane.slice) as u32),
            to_colour: lane.channel.to_colour.map(|weight| weight as f32),
            to_guide: lane.channel.to_guide.map(|weight| weight as f32),
            origin: signed(origin),
            size: signed(lane.domain),
            corner: [area.left as u32, area.top as u32],
            core_start: signed(within(core.left, core.top)),
            core_end: signed(within(core.right, core.bottom)),
            partner_origin: signed(origin),
            frame: [area.width() as u32, area.height() as u32],
            data_weight: lane.split_weights[0] as f32,
            prior_weight: lane.split_weights[1] as f32,
            first_sample_word: (first_sample_byte / size_of::<u32>()) as u32,
            grain: lane.grain as f32,
            floor: lane.photons.floor as f32,
            dark_variance: lane.photons.dark_variance as f32,
            variance_slope: lane.photons.variance_slope as f32,
            threshold: lane.threshold as f32,
            weights: lane.weights.map(|weight| weight as f32),
            ..Self::zeroed()
        }
    }

    pub fn paired_with(self, partner: Self) -> Self {
        let partner_origin = [0, 1]
            .map(|axis| partner.origin[axis] + partner.core_start[axis] - self.core_start[axis]);
        Self { partner_origin, ..self }
    }
}

/// Some of a batch's lanes, ready for dispatch. A lane's strips and the order of its sums do
/// not depend on the other lanes.
pub(crate) struct LaneTable {
    records: Buffer,
    /// The first strip of each lane, and then the number of strips.
    strip_starts: Vec<usize>,
    pixels: usize,
}

impl LaneTable {
    pub(super) fn new(gpu: &Gpu, shape: StripShape, mut records: Vec<LaneRecord>) -> Result<Self> {
        let (mut strip_starts, mut pixels) = (vec![0], 0);
        for (index, record) in records.iter_mut().enumerate() {
            let [quads, rows] = record.size.map(|length| length as usize);
            let strip_rows = rows.div_ceil(rows.div_ceil(shape.max_rows));
            record.strip_rows = strip_rows as i32;
            record.first_strip = strip_starts[index] as u32;
            let strips = quads.div_ceil(shape.quads) * rows.div_ceil(strip_rows);
            strip_starts.push(strip_starts[index] + strips);
            pixels += QUAD * quads * rows;
        }
        Ok(Self { records: gpu.buffer_with(&records)?, strip_starts, pixels })
    }

    pub fn lanes(&self) -> usize {
        self.strip_starts.len() - 1
    }

    pub fn strips(&self) -> usize {
        self.strips_of_first(self.lanes())
    }

    pub fn strips_of_first(&self, lanes: usize) -> usize {
        self.strip_starts[lanes]
    }

    /// Runs `kernel` on every strip. The table is binding 0, and `bindings` follow.
    pub fn run(
        &self,
        work: &mut Recording,
        kernel: &Kernel,
        bindings: &[Binding],
        parameters: &[Parameter],
    ) {
        self.run_flat(self.strips(), work, kernel, bindings, parameters);
    }

    /// As `run`, with any number of invocations.
    pub fn run_flat(
        &self,
        invocations: usize,
        work: &mut Recording,
        kernel: &Kernel,
        bindings: &[Binding],
        parameters: &[Parameter],
    ) {
        let bindings = [&[self.into()], bindings].concat();
        work.run(kernel, Extent { invocations, values: self.pixels }, &bindings, parameters);
    }

    /// Room for `N` sums for each strip.
    pub fn strip_sums<const N: usize>(&self, gpu: &Gpu) -> Result<PartialSums<N>> {
        PartialSums::new(gpu, self.strip_starts.clone())
    }
}

impl<'a> From<&'a LaneTable> for Binding<'a> {
    fn from(table: &'a LaneTable) -> Self {
        Self::Buffer(&table.records)
    }
}
