//! Finding the small blocks of a survey in which noise can be measured.

use super::bands::SIDE;
use super::curve::mean;
use crate::imaging::{Channel, Units};
use crate::raster::{Cell, Colour, Rect, SampleType, Survey};
use rayon::prelude::*;

/// The estimator's blocks are this far apart, or closer if there would be too few.
const STEPS: [usize; 3] = [SIDE, SIDE / 2, SIDE / 4];
const WANTED_BLOCKS: usize = 48;
const LEAST_READ_BLOCKS: usize = 9;

/// Block sizes for the plain estimate, best first. The later ones serve thin images, tiny ones and those full of holes.
const SIZES: [[usize; 2]; 5] = [[8, 8], [4, 4], [8, 1], [1, 8], [2, 2]];
const MIN_BLOCKS: usize = 4;
/// In fewer, noise cannot be told from detail.
const MIN_PIXELS: usize = 256;

/// A block may miss one pixel in so many. Filling those lowers its σ by at most 3 %, whereas
/// dropping such blocks would leave too few quiet ones.
const PIXELS_PER_GAP: usize = 16;
/// Among scattered gaps, large blocks may cover less of the image than this, and miss its quiet parts.
const LEAST_COVERED: f64 = 0.1;

/// Clipping narrows the noise, so blocks with more than the first share of clipped pixels are
/// used only if there are too few others.
const CLIPPED_SHARES: [f64; 2] = [0.04, 1.0];

/// The blocks of a survey that are not flat.
#[derive(Default)]
pub(super) struct Blocks {
    pub width: usize,
    pub height: usize,
    pub all: Vec<Block>,
    /// The most clipping that a measurable block may have. `None` if the image shows no noise.
    clipping_limit: Option<f64>,
}

pub(super) struct Block {
    pub corner: [usize; 2],
    /// In reading order.
    pub colours: Vec<Colour>,
    mean: Colour,
    /// For each colour.
    clipped_shares: [f64; 3],
    is_drawn: bool,
    /// Whether a whole row or column is equal, as where a block overlaps a frame.
    has_plain_line: bool,
}

impl Block {
    /// Of one of the estimator's blocks.
    pub fn centre(&self) -> [f64; 2] {
        self.corner.map(|corner| (corner + SIDE / 2) as f64)
    }

    pub fn brightness(&self, channel: &Channel) -> f64 {
        channel.guide(self.mean)
    }

    /// The share of a channel's noise that comes from clipped samples.
    pub fn clipped_share_in(&self, channel: &Channel) -> f64 {
        let weights = channel.from_colour.map(|weight| weight * weight);
        (0..3).map(|c| weights[c] * self.clipped_shares[c]).sum::<f64>()
            / weights.iter().sum::<f64>()
    }

    fn is_clipped_beyond(&self, limit: f64) -> bool {
        self.clipped_shares.iter().any(|&share| share > limit)
    }
}

impl Blocks {
    /// Blocks of the size that the estimator reads, if there are enough.
    pub fn for_estimator(survey: &Survey, sample_type: SampleType, units: Units) -> Option<Self> {
        if survey.is_piecewise_constant() {
            return None;
        }
        let count =
            |step| survey.cells.iter().flat_map(move |cell| rects(cell, [SIDE; 2], [step; 2]));
        let step = STEPS.into_iter().find(|&step| count(step).count() >= WANTED_BLOCKS);
        let steps = [step.unwrap_or(SIDE / 4); 2];
        let mut blocks = Self::of_size(survey, sample_type, units, [SIDE; 2], steps)?;
        if 2 * blocks.all.iter().filter(|block| block.has_plain_line).count() < blocks.all.len() {
            blocks.all.retain(|block| !block.has_plain_line);
        }
        (blocks.all.len() >= LEAST_READ_BLOCKS).then_some(blocks)
    }

    /// The largest blocks for the plain estimate of which there are enough.
    pub fn find(survey: &Survey, sample_type: SampleType, units: Units) -> Self {
        if survey.is_piecewise_constant() {
            return Self::default();
        }
        let mut found = SIZES
            .into_iter()
            .filter_map(|size| Self::of_size(survey, sample_type, units, size, size));
        found
            .find(|blocks| blocks.all.len() * blocks.width * blocks.height >= MIN_PIXELS)
            .unwrap_or_default()
    }

    /// `None` if gaps leave too few such blocks to cover the survey.
    fn of_size(
        survey: &Survey,
        sample_type: SampleType,
        units: Units,
        [width, height]: [usize; 2],
        steps: [usize; 2],
    ) -> Option<Self> {
        // The step between the values that a sample can take. Floats may hold counts too.
        let is_whole = |value: f32| units.sample(value.into()).fract() == 0.0;
        let has_levels = !sample_type.is_float() || survey.colours().flatten().all(is_whole);
        let level = if has_levels { units.unit.recip() as f32 } else { 0.0 };
        let block = |(rect, colours): (Rect, Vec<Colour>)| {
            let [is_drawn, has_plain_line] = plainness(&colours, width, level);
            Block {
                corner: [rect.left, rect.top],
                mean: [0, 1, 2].map(|c| mean(colours.iter().map(|colour| colour[c].into())) as f32),
                clipped_shares: clipped_shares(&colours, survey.extremes),
                is_drawn,
                has_plain_line,
                colours,
            }
        };
        let of_cell = |cell| {
            rects(cell, [width, height], steps).filter_map(|rect| Some((rect, filled(cell, rect)?)))
        };
        let mut all: Vec<_> = survey.cells.par_iter().flat_map_iter(of_cell).map(block).collect();
        let present = survey.present_pixels;
        if present < survey.pixels()
            && ((all.len() * steps[0] * steps[1]) as f64) < LEAST_COVERED * present as f64
        {
            return None;
        }
        all.retain(|block| block.colours.iter().any(|&colour| colour != block.colours[0]));
        let clipping_limit = CLIPPED_SHARES.into_iter().find(|&limit| shows_noise(&all, limit));
        Some(Self { width, height, all, clipping_limit })
    }

    /// False for a drawing.
    pub fn shows_noise(&self) -> bool {
        self.clipping_limit.is_some()
    }

    /// The blocks in which the plain estimate can measure noise.
    pub fn measurable(&self) -> impl Iterator<Item = &Block> {
        let is_clear =
            |block: &Block| self.clipping_limit.is_some_and(|l| !block.is_clipped_beyond(l));
        self.all.iter().filter(move |block| !block.is_drawn && is_clear(block))
    }
}

/// A drawing has a few dense blocks that pass for noise; a noisy image has mostly such.
fn shows_noise(blocks: &[Block], clipping_limit: f64) -> bool {
    let candidates = blocks.iter().filter(|block| !block.is_clipped_beyond(clipping_limit));
    let noisy = candidates.clone().filter(|block| !block.is_drawn).count();
    noisy >= MIN_BLOCKS.max(candidates.count() / 2).max(blocks.len() / 20)
}

/// The blocks of this size that lie wholly in a cell, so many pixels apart.
fn rects(
    cell: &Cell,
    [width, height]: [usize; 2],
    steps: [usize; 2],
) -> impl Iterator<Item = Rect> {
    let block =
        move |Rect { left, top, .. }| Rect { left, top, right: left + width, bottom: top + height };
    let is_inside =
        |block: &Rect| block.right <= cell.rect.right && block.bottom <= cell.rect.bottom;
    cell.rect.pieces(steps[0], steps[1]).map(block).filter(is_inside)
}

/// A block's colours, if it misses few pixels. Those take the mean of their neighbours.
fn filled(cell: &Cell, block: Rect) -> Option<Vec<Colour>> {
    let mut gaps_left = block.pixels() / PIXELS_PER_GAP;
    let mut between = |x: usize, y: usize| {
        gaps_left = gaps_left.checked_sub(1)?;
        let square = Rect::pixel(x, y).grown(1, block);
        let beside = square.positions().filter(|&at| at.0 == x || at.1 == y);
        let around: Vec<_> = beside.filter_map(|(x, y)| cell.colour(x, y)).collect();
        let average = |c: usize| mean(around.iter().map(|colour| colour[c].into())) as f32;
        (!around.is_empty()).then(|| [0, 1, 2].map(average))
    };
    let mut colours = Vec::with_capacity(block.pixels());
    for y in block.rows() {
        for x in block.left..block.right {
            colours.push(cell.colour(x, y).or_else(|| between(x, y))?);
        }
    }
    Some(colours)
}

/// The image's own extremes stand for black and white, so a 12-bit plateau in a 16-bit file
/// counts too. A colour that never changes is unused, not clipped.
fn clipped_shares(colours: &[Colour], [low, high]: [Colour; 2]) -> [f64; 3] {
    let share = |c: usize| {
        let is_clipped = |colour: &&Colour| (colour[c] == low[c]) | (colour[c] == high[c]);
        colours.iter().filter(is_clipped).count() as f64 / colours.len() as f64
    };
    [0, 1, 2].map(|c| if low[c] < high[c] { share(c) } else { 0.0 })
}

/// Whether a block looks drawn, and whether it has a plain line. Noise leaves many neighbours equal,
/// or in a straight line, only if it spans just a few levels of the sample type.
fn plainness(colours: &[Colour], width: usize, level: f32) -> [bool; 2] {
    let distance =
        |colour: &Colour| (0..3).map(|c| (colour[c] - colours[0][c]).abs()).fold(0.0, f32::max);
    let range = colours.iter().map(distance).fold(0.0, f32::max);
    let height = colours.len() / width;
    let rows = (0..height).map(|y| (y * width, 1, width));
    let lines = rows.chain((0..width).map(|x| (x, width, height)));
    let (mut pairs, mut equal, mut straight, mut has_plain_line) = (0, 0, 0, false);
    for (first, step, length) in lines {
        let (mut ties, mut last_change) = (0, [f32::NAN; 3]);
        for at in (first..).step_by(step).take(length - 1) {
            let change = [0, 1, 2].map(|c| colours[at + step][c] - colours[at][c]);
            let are_level = [0, 1, 2].map(|c| (change[c] - last_change[c]).abs() <= range / 500.0);
            ties += usize::from(change.map(|change| change == 0.0) == [true; 3]);
            straight += usize::from(are_level == [true; 3]);
            last_change = change;
        }
        pairs += length - 1;
        equal += ties;
        has_plain_line |= length >= 8 && ties == length - 1;
    }
    let has_ties =
        (3 * equal > pairs || 4 * straight > pairs) && !has_scattered_black(colours, width);
    [has_plain_line || has_ties, has_plain_line].map(|is_plain| is_plain && range > 6.0 * level)
}

/// Whether pixels at the lowest value explain a block's ties, and lie about as chance would put them. So
/// they do where a photomultiplier sees few photons, whereas a drawing's black lies together.
fn has_scattered_black(colours: &[Colour], width: usize) -> bool {
    const BLACK_SHARES: std::ops::Range<f64> = 0.3..0.7;
    const MOST_CLUSTERING: f64 = 1.3;
    // A pulse may be smeared over its neighbours, so pixels are compared with those so many rows down.
    const ROWS_APART: usize = 3;
    const MOST_OTHER_TIES: f64 = 0.05;
    let black = colours.iter().map(|colour| colour[0]).fold(f32::MAX, f32::min);
    let share = mean(colours.iter().map(|colour| f64::from(colour[0] == black)));
    let ties = |is_black: bool| {
        let pairs = colours.iter().zip(&colours[ROWS_APART * width..]);
        mean(pairs.map(|(a, b)| f64::from(a == b && (a[0] == black) == is_black)))
    };
    colours.len() > 2 * ROWS_APART * width
        && BLACK_SHARES.contains(&share)
        && ties(true) < MOST_CLUSTERING * share * share
        && ties(false) < MOST_OTHER_TIES
}
