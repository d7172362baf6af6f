//! The trained denoiser. `training/denoiser.py` has the same layers.
//!
//! It is a U-Net (Ronneberger, Fischer and Brox, 2015) of gated residual blocks on a 2×2 pixel
//! shuffle. It is told the noise: the level scales its input, and the kind sets a gain and a bias for
//! each feature, as in FiLM (Perez and others, 2018).

mod layers;
#[cfg(test)]
mod tests;

use super::{Stage, sigma_per_threshold};
use crate::Result;
use crate::gpu::{Binding, Buffer, Gpu, Plane, Recording, TEXEL_BYTES, named, shader};
use crate::lanes::{Batch, Lane, LaneTable, Pictures, StripShape};
use layers::{BLOCK_SCALES, Ending, GROUP, Model, WEIGHT_QUADS, WIDTHS};

/// How often the data are halved for the network's input.
pub(super) const PYRAMID_LEVELS: usize = 4;
/// The features that are held at once, in sheets of four at half the data's size.
const SHEETS: usize = 40;
/// At half the data's size, a row of a plane has 2 to this power sheets. It grows as they shrink.
const SHEET_SHIFT: usize = 2;
/// Strips of the kernels before and after the convolutions.
const PAIRS: StripShape = StripShape { quads: 2, max_rows: 8, stages: 1 };

/// The bytes of device memory for the features of these lanes. `None` if a plane would be too wide.
pub(super) fn footprint(gpu: &Gpu, lanes: &[Lane]) -> Option<usize> {
    let [width, height] = Pictures::of(lanes, gpu.max_plane_side()).sheet(1);
    (width << SHEET_SHIFT <= gpu.max_plane_side()).then_some(SHEETS * width * height * TEXEL_BYTES)
}

pub(super) fn denoise(stage: &Stage, work: &mut Recording) -> Result<Plane> {
    let Stage { batch, data, .. } = stage;
    let pictures = Pictures::of(batch.lanes, batch.gpu.max_plane_side());
    let table = |level| pictures.channels(batch, PAIRS, level);
    let tables = (1..=PYRAMID_LEVELS).map(table).collect::<Result<Vec<_>>>()?;
    let pyramid = pyramid(stage, work, &tables)?;
    let network = Network::new(batch, &pictures)?;

    let input = network.features(0, 4 * pictures.lanes[0].len())?;
    let kernel = PAIRS.kernel("network_input", shader!("network_input"));
    let kernel = kernel.include(shader!("shared/contrast")).include(shader!("shared/features"));
    let bindings = [data, &pyramid, &input.plane].map(Binding::from);
    tables[0].run(work, &kernel, &bindings, &[named("sheets", network.sheets(0))]);

    let (noise, result) = (network.run(work, input)?, batch.scratch_plane()?);
    let kernel = PAIRS.kernel("network_output", shader!("network_output"));
    let bindings = [data, &pyramid, &noise.plane, &result].map(Binding::from);
    let sheets = [named("sheets", network.sheets(0))];
    tables[0].run(work, &kernel.include(shader!("shared/features")), &bindings, &sheets);
    Ok(result)
}

/// The first level of the pyramid in `shared/contrast.wgsl`. `tables` has the lanes at each level.
fn pyramid(stage: &Stage, work: &mut Recording, tables: &[LaneTable]) -> Result<Plane> {
    let kernel = |label, source| PAIRS.kernel(label, source).include(shader!("shared/contrast"));
    let [texels, rows] = stage.batch.plane_size();
    let plane =
        |level: usize| stage.batch.gpu.scratch_plane([(2 * texels) >> level, rows >> (level + 1)]);

    let mut levels = vec![plane(0)?];
    let start = kernel("contrast_start", shader!("contrast_start"));
    let bindings = [&stage.data, &stage.levels, &levels[0]].map(Binding::from);
    tables[0].run(work, &start, &bindings, &[sigma_per_threshold()]);
    let halve = kernel("contrast_halve", shader!("contrast_halve"));
    for (level, table) in tables.iter().enumerate().skip(1) {
        levels.push(plane(level)?);
        table.run(work, &halve, &[&levels[level - 1], &levels[level]].map(Binding::from), &[]);
    }
    let enlarge = kernel("contrast_enlarge", shader!("contrast_enlarge"));
    for (level, table) in tables.iter().enumerate().skip(1).rev() {
        let result = plane(level - 1)?;
        let bindings = [&levels[level - 1], &levels[level], &result].map(Binding::from);
        table.run(work, &enlarge, &bindings, &[]);
        levels[level - 1] = result;
    }
    Ok(levels.swap_remove(0))
}

/// See `shared/features.wgsl`.
struct Features {
    plane: Plane,
    /// 0 at half the data's size, and one more for each further halving.
    scale: usize,
    count: usize,
}

struct Network<'a> {
    gpu: &'a Gpu,
    model: &'static Model,
    pictures: &'a Pictures,
    strips: StripShape,
    /// The pictures at each scale.
    tables: Vec<LaneTable>,
    tuning: Buffer,
}

impl<'a> Network<'a> {
    fn new(batch: &'a Batch, pictures: &'a Pictures) -> Result<Self> {
        let (gpu, model) = (batch.gpu, Model::for_channels(pictures.lanes[0].len()));
        // The software driver gains by using each weight often; a GPU runs out of registers.
        let strips =
            StripShape { quads: if gpu.is_software() { 8 } else { 4 }, max_rows: 1, stages: 1 };
        let tuning = |lanes: &Vec<usize>| {
            model.tuning(&lanes.iter().map(|&lane| &batch.lanes[lane]).collect::<Vec<_>>())
        };
        let table = |scale| pictures.table(batch, strips, scale + 1);
        Ok(Self {
            gpu,
            model,
            pictures,
            strips,
            tables: (0..WIDTHS.len()).map(table).collect::<Result<_>>()?,
            tuning: gpu.buffer_with(&pictures.lanes.iter().flat_map(tuning).collect::<Vec<_>>())?,
        })
    }

    fn sheets(&self, scale: usize) -> [u32; 3] {
        let [width, height] = self.pictures.sheet(scale + 1);
        [width, height, SHEET_SHIFT + scale].map(|value| value as u32)
    }

    fn features(&self, scale: usize, count: usize) -> Result<Features> {
        let ([width, height], across) =
            (self.pictures.sheet(scale + 1), 1 << (SHEET_SHIFT + scale));
        let size = [width * across, height * (count / 4).div_ceil(across)];
        Ok(Features { plane: self.gpu.scratch_plane(size)?, scale, count })
    }

    /// The noise in σ. Features are dropped as soon as possible, so that their planes serve again.
    fn run(&self, work: &mut Recording, input: Features) -> Result<Features> {
        let mut features = self.convolve(work, Layer::plain("head", 0, WIDTHS[0]), &input)?;
        drop(input);
        let mut skipped = Vec::new();
        for (block, &scale) in BLOCK_SCALES.iter().enumerate() {
            if scale > features.scale {
                let name = format!("down.{}", features.scale);
                let coarser =
                    self.convolve(work, Layer::plain(&name, scale, WIDTHS[scale]), &features)?;
                skipped.push(std::mem::replace(&mut features, coarser));
            } else if let Some(finer) = skipped.pop_if(|_| scale < features.scale) {
                let name = format!("up.{scale}");
                features =
                    self.convolve(work, Layer::onto(&name, Ending::Enlarged, &finer), &features)?;
            }
            let [first, second] =
                ["first", "second"].map(|layer| format!("blocks.{block}.{layer}"));
            let gating = Layer {
                ending: Ending::Gated,
                first_tuning: tuning_quads(block),
                ..Layer::plain(&first, scale, WIDTHS[scale] / 2)
            };
            let gated = self.convolve(work, gating, &features)?;
            features =
                self.convolve(work, Layer::onto(&second, Ending::Added, &features), &gated)?;
        }
        self.convolve(work, Layer::plain("tail", 0, GROUP), &features)
    }

    fn convolve(&self, work: &mut Recording, layer: Layer, source: &Features) -> Result<Features> {
        let result = self.features(layer.scale, layer.features)?;
        let (width, stride, steps_per_quad) = match layer.scale.cmp(&source.scale) {
            std::cmp::Ordering::Less => (1, 1_u32, 1),
            std::cmp::Ordering::Equal => (3, 1, 3),
            std::cmp::Ordering::Greater => (1, 2, 4),
        };
        let steps = source.count / 4 * steps_per_quad;
        let kernel = self
            .strips
            .kernel("network_convolve", shader!("network_convolve"))
            .include(shader!("shared/features"))
            .constant("WIDTH", width)
            .constant("LOADS", self.strips.quads + width - 1)
            .constant("WEIGHT_QUADS", WEIGHT_QUADS)
            .constant("TUNING_QUADS", tuning_quads(BLOCK_SCALES.len()))
            // The table counts four values for each pixel.
            .costing((steps * width * GROUP) as f32 / 100.0);
        let name = format!("{} {}", self.model.name, layer.name);
        let groups = || self.model.groups(layer.name, layer.ending);
        for (group, weights) in
            (0_u32..).zip(&self.gpu.constants(name, WEIGHT_QUADS * TEXEL_BYTES, groups)?)
        {
            let planes =
                [source, layer.skipped.unwrap_or(source), &result].map(|f| (&f.plane).into());
            let bindings = [&[weights.into(), (&self.tuning).into()], &planes[..]].concat();
            let parameters = [
                named("steps", steps as u32),
                named("stride", stride),
                named("from_sheets", self.sheets(source.scale)),
                named("group", group),
                named("to_sheets", self.sheets(layer.scale)),
                named("ending", layer.ending as u32),
                named("first_tuning", layer.first_tuning as u32),
            ];
            self.tables[layer.scale.max(source.scale)].run(work, &kernel, &bindings, &parameters);
        }
        Ok(result)
    }
}

/// The quads of gains and biases that the first so many blocks have.
fn tuning_quads(blocks: usize) -> usize {
    BLOCK_SCALES[..blocks].iter().map(|&scale| 2 * WIDTHS[scale] / 4).sum()
}

/// A convolution, and the features that it makes.
struct Layer<'a> {
    name: &'a str,
    scale: usize,
    features: usize,
    ending: Ending,
    skipped: Option<&'a Features>,
    first_tuning: usize,
}

impl<'a> Layer<'a> {
    fn plain(name: &'a str, scale: usize, features: usize) -> Self {
        Self { name, scale, features, ending: Ending::Plain, skipped: None, first_tuning: 0 }
    }

    /// One that adds to `skipped`.
    fn onto(name: &'a str, ending: Ending, skipped: &'a Features) -> Self {
        Self { ending, skipped: Some(skipped), ..Self::plain(name, skipped.scale, skipped.count) }
    }
}
