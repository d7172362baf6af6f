//! Finding the small blocks of a survey in which noise can be measured.

use crate::raster::{Colour, SampleType, Survey};

/// Block sizes, best first. The later ones serve thin images, tiny ones and those full of holes.
const SIZES: [[usize; 2]; 5] = [[8, 8], [4, 4], [8, 1], [1, 8], [2, 2]];
const MIN_BLOCKS: usize = 4;

/// Clipping narrows the noise, so blocks with more than the first share of clipped pixels are
/// used only if there are too few others.
const CLIPPED_SHARES: [f64; 2] = [0.04, 1.0];

/// Blocks of one size, each in reading order.
pub(super) struct Blocks {
    pub width: usize,
    pub height: usize,
    pub colours: Vec<Vec<Colour>>,
}

struct Block {
    colours: Vec<Colour>,
    clipped_share: f64,
    is_drawn: bool,
}

/// `None` if the image shows no noise.
pub(super) fn noisy_blocks(survey: &Survey, sample_type: SampleType) -> Option<Blocks> {
    let level = if sample_type.max_value().is_some() { 1.0 } else { 0.0 };
    let extremes = survey.extremes();
    let (width, height, blocks) = SIZES.into_iter().find_map(|[width, height]| {
        let blocks: Vec<_> = varied_blocks(survey, width, height)
            .map(|colours| Block {
                clipped_share: clipped_share(&colours, extremes),
                is_drawn: is_drawn(&colours, width, level),
                colours,
            })
            .collect();
        (blocks.len() >= MIN_BLOCKS).then_some((width, height, blocks))
    })?;

    // A drawing has a few dense blocks that pass for noise; a noisy image has mostly such.
    let is_candidate = |block: &Block, limit| block.clipped_share <= limit;
    let is_noisy = |block: &Block, limit| is_candidate(block, limit) && !block.is_drawn;
    let limit = CLIPPED_SHARES.into_iter().find(|&limit| {
        let candidates = blocks.iter().filter(|block| is_candidate(block, limit)).count();
        let noisy = blocks.iter().filter(|block| is_noisy(block, limit)).count();
        noisy >= MIN_BLOCKS.max(candidates / 2).max(blocks.len() / 20)
    })?;
    let noisy = blocks.into_iter().filter(|block| is_noisy(block, limit));
    Some(Blocks { width, height, colours: noisy.map(|block| block.colours).collect() })
}

/// Every block that is whole, has no missing pixel and is not flat.
fn varied_blocks(
    survey: &Survey,
    width: usize,
    height: usize,
) -> impl Iterator<Item = Vec<Colour>> {
    survey.cells.iter().flat_map(move |cell| {
        let whole = cell.rect.pieces(width, height).filter(move |b| b.pixels() == width * height);
        whole
            .filter_map(|block| block.positions().map(|(x, y)| cell.colour(x, y)).collect())
            .filter(|colours: &Vec<Colour>| colours.iter().any(|&colour| colour != colours[0]))
    })
}

/// The image's own extremes stand for black and white, so a 12-bit plateau in a 16-bit file
/// counts too. A colour that never changes is unused, not clipped.
fn clipped_share(colours: &[Colour], [low, high]: [Colour; 2]) -> f64 {
    let is_clipped = |colour: &&Colour| {
        (0..3).any(|c| low[c] < high[c] && (colour[c] == low[c] || colour[c] == high[c]))
    };
    colours.iter().filter(is_clipped).count() as f64 / colours.len() as f64
}

/// Noise leaves many neighbours equal only if it spans just a few levels of the sample type.
fn is_drawn(colours: &[Colour], width: usize, level: f32) -> bool {
    let across = colours.chunks(width).flat_map(|row| row.iter().zip(&row[1..]));
    let down = colours.iter().zip(&colours[width..]);
    let (pairs, ties) =
        across.chain(down).fold((0, 0), |(n, t), (a, b)| (n + 1, t + u32::from(a == b)));
    let is_far = |colour: &Colour| (0..3).any(|c| (colour[c] - colours[0][c]).abs() > 6.0 * level);
    3 * ties > pairs && colours.iter().any(is_far)
}
