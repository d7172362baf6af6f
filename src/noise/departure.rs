//! Recognising noise that is correlated, or depends on brightness.
//!
//! Noise is taken to be white and even unless the blocks clearly say otherwise, because texture
//! is easily mistaken for either kind and would then be smoothed away.

use super::NoiseModel;
use super::bands::{BANDS, Rings, Spectrum, TOP, UPPER, ring};
use super::curve::{Curve, bins};

const MIDDLE: Rings = 3..=6;

/// The most tilt that passes for white.
const WHITE_TILT: f64 = 1.5;

const BLOCKS_PER_BIN: usize = 40;
/// Fewer blocks tell nothing about correlation or brightness.
pub(super) const LEAST_BLOCKS: usize = 120;

/// Limits within which a bin counts as free of texture.
struct Calm {
    rise: f64,
    /// As a multiple of the steepness of the plainer bins.
    steepness: f64,
}

/// What is known about correlation beforehand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Correlation {
    Possible,
    /// The chroma of an image whose luma noise is correlated. Compression leaves such noise in
    /// some blocks and wipes it from others.
    Patchy,
    /// A blurred texture cannot be told from correlated noise.
    RuledOut,
}

/// The model, with σ yet to be set, or `None` if the noise is even and white. `black` is the
/// lowest brightness.
pub(super) fn from_even_white(
    mut blocks: Vec<Spectrum>,
    black: f64,
    correlation: Correlation,
) -> Option<NoiseModel> {
    let is_patchy = correlation == Correlation::Patchy;
    if blocks.len() < LEAST_BLOCKS {
        return None;
    }
    blocks.sort_by(|a, b| a.brightness.total_cmp(&b.brightness));
    let darkest = blocks[0].brightness;
    // A pixel may be much brighter than its block.
    let brightest = darkest + 2.0 * (blocks[blocks.len() - 1].brightness - darkest);
    let bins = bins(&blocks, BLOCKS_PER_BIN, |block| block.brightness);
    let bins = without_edges(bins.into_iter().map(|bin| Bin::new(bin, is_patchy)).collect());
    let white = NoiseModel::white(0.0);
    if correlation == Correlation::RuledOut || !is_correlated(&bins, is_patchy) {
        // Taking texture off can overshoot. A bin without any shows how low the noise goes, and a
        // blurred image has little to take off.
        let plain = bins
            .iter()
            .filter(|bin| bin.tilt() < WHITE_TILT || correlation == Correlation::RuledOut);
        let floor = plain.map(|bin| bin.quiet.mean(TOP)).reduce(f64::min).unwrap_or(0.0);
        let level = |bin: &Bin| bin.quiet.white_variance().max(floor.min(bin.quiet.mean(TOP)));
        let variance =
            level_curve(&bins, Calm { rise: 1.5, steepness: 3.0 }, level, Some(brightest));
        return (!is_even(&variance, &bins)).then_some(NoiseModel { variance, ..white });
    }

    let shape = pooled_spectrum(&bins);
    // Texture only adds, so the rings in which it adds least are believed.
    let level = |bin: &Bin| {
        let ratio = |rings: Rings| bin.quiet.mean(rings.clone()) / shape.mean(rings);
        ratio(3..=4).min(ratio(UPPER))
    };
    let calm = match is_patchy {
        true => Calm { rise: 4.0, steepness: 2.0 },
        false => Calm { rise: 1.5, steepness: 1.4 },
    };
    let variance = without_bumps(&level_curve(&bins, calm, level, None), black);
    Some(NoiseModel {
        variance,
        spectrum: std::array::from_fn(|band| shape.energies[band]),
        ..white
    })
}

/// The blocks of about one brightness.
struct Bin {
    blocks: usize,
    quiet: Spectrum,
    quietest: Spectrum,
    /// The blocks that rank just after the quietest.
    next: Spectrum,
}

impl Bin {
    fn new(blocks: &[Spectrum], is_patchy: bool) -> Self {
        let quiet = [0.0, if is_patchy { 0.6 } else { 0.25 }];
        let [quiet, quietest, next] = Spectrum::quietest(blocks, [quiet, [0.0, 0.1], [0.15, 0.4]]);
        Self { blocks: blocks.len(), quiet, quietest, next }
    }

    /// 1 for white noise; more for correlated noise and for texture.
    fn tilt(&self) -> f64 {
        self.quietest.mean(MIDDLE) / self.quietest.mean(TOP)
    }

    /// Like the tilt, but clear of the top rings, where rounding can outweigh correlated noise.
    fn steepness(&self) -> f64 {
        self.quiet.mean(2..=4) / self.quiet.mean(UPPER)
    }

    /// 1 for noise, which is alike in all blocks; more for texture, which is not.
    fn rise(&self) -> f64 {
        self.next.mean(MIDDLE) / self.quietest.mean(MIDDLE)
    }

    /// The rise of only what stands above a white floor.
    fn excess_rise(&self) -> f64 {
        let [quietest, next] =
            [&self.quietest, &self.next].map(|s| (s.mean(MIDDLE) - s.mean(TOP)).max(1e-30));
        next / quietest
    }
}

/// Between two plain areas, all blocks of some brightness may lie on the edge that parts them.
fn without_edges(bins: Vec<Bin>) -> Vec<Bin> {
    let slopes: Vec<_> =
        bins.iter().map(|bin| bin.quiet.mean(1..=1) / bin.quiet.mean(MIDDLE)).collect();
    let is_edge = |index: usize| {
        let has_plainer = |others: &[f64]| others.iter().any(|&other| 3.0 * other < slopes[index]);
        has_plainer(&slopes[..index]) && has_plainer(&slopes[index..])
    };
    (0..).zip(bins).filter(|&(index, _)| !is_edge(index)).map(|(_, bin)| bin).collect()
}

/// The value below which `share` of the blocks lie.
fn quantile(bins: &[Bin], share: f64, value: impl Fn(&Bin) -> f64) -> f64 {
    let mut values: Vec<_> = bins.iter().map(|bin| (value(bin), bin.blocks as f64)).collect();
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = share * values.iter().map(|pair| pair.1).sum::<f64>();
    let reached = values.iter().find(|pair| {
        left -= pair.1;
        left <= 0.0
    });
    reached.map_or(0.0, |pair| pair.0)
}

/// Correlated noise tilts the spectrum at every brightness, and does so alike in all blocks.
fn is_correlated(bins: &[Bin], is_patchy: bool) -> bool {
    // Texture under white noise leaves the upper rings level, so that case needs more proof.
    let has_white_floor =
        quantile(bins, 0.5, |bin| bin.quiet.mean(6..=7) / bin.quiet.mean(10..=14)) < 1.8;
    let most_rise = if has_white_floor { 1.25 } else { 1.6 };
    quantile(bins, 0.1, Bin::tilt) > WHITE_TILT
        && (is_patchy || quantile(bins, 0.4, Bin::excess_rise) < most_rise)
}

/// The mean shape of the spectrum in the bins with the least texture.
fn pooled_spectrum(bins: &[Bin]) -> Spectrum {
    let steepest = 1.25 * quantile(bins, 0.25, Bin::steepness);
    let calm: Vec<_> = bins.iter().filter(|bin| bin.steepness() <= steepest).collect();
    let share = |band: usize, bin: &Bin| {
        bin.blocks as f64 * bin.quiet.energies[band] / bin.quiet.mean(MIDDLE)
    };
    let energies = (0..BANDS).map(|band| calm.iter().map(|bin| share(band, bin)).sum()).collect();
    let mut pooled = Spectrum { brightness: 0.0, energies };

    // The lowest rings hold signal even in the smoothest blocks. The spectrum of noise flattens
    // towards them, so they are held to the slope of the two rings above.
    for low in [2, 1, 0] {
        let [measured, above, further] = [0, 1, 2].map(|step| pooled.mean(low + step..=low + step));
        let ceiling =
            above * (above / further).clamp(1.0, 3.0).powf(if low == 0 { 0.8 } else { 1.1 });
        for band in (0..BANDS).filter(|&band| ring(band) == low) {
            let energy = &mut pooled.energies[band];
            *energy = if low == 0 { ceiling } else { *energy * (ceiling / measured).min(1.0) };
        }
    }
    let mean = pooled.mean(0..=14);
    pooled.energies.iter_mut().for_each(|energy| *energy /= mean);
    pooled
}

/// A bin full of texture gets no more than the calm bins around it. If those follow the straight
/// line of photon noise, it goes on to `brightest`: small bright things have no calm blocks.
fn level_curve(
    bins: &[Bin],
    limits: Calm,
    level: impl Fn(&Bin) -> f64,
    brightest: Option<f64>,
) -> Curve {
    let knot = |bin: &Bin| (bin.quiet.brightness, level(bin));
    let steepest = limits.steepness * quantile(bins, 0.25, Bin::steepness);
    let is_calm = |bin: &&Bin| bin.rise() < limits.rise && bin.steepness() < steepest;
    let mut calm = Curve { knots: bins.iter().filter(is_calm).map(knot).collect() };
    if calm.knots.is_empty() {
        calm = Curve::constant(quantile(bins, 0.0, &level));
    }
    let onward = brightest.and_then(|brightest| calm.line_at(brightest));
    calm.knots.extend(onward);
    let capped = |(x, variance): (f64, f64)| (x, variance.min(calm.at(x)));
    let mut curve = Curve { knots: bins.iter().map(knot).map(capped).collect() };
    let onward = onward.and_then(|(brightest, _)| curve.line_at(brightest));
    curve.knots.extend(onward);
    curve
}

/// Variance grows no faster than the light, as with photon noise, and falls only as
/// fast as a tone curve can flatten the highlights. Anything steeper is texture that looks like noise.
fn without_bumps(curve: &Curve, black: f64) -> Curve {
    let lowest_ceiling = |&(x, _): &(f64, f64)| {
        let ceiling = |&(other_x, variance): &(f64, f64)| {
            let ratio = (x - black) / (other_x - black);
            variance * if ratio > 1.0 { ratio } else { ratio.powi(-5) }
        };
        (x, curve.knots.iter().map(ceiling).fold(f64::MAX, f64::min))
    };
    Curve { knots: curve.knots.iter().map(lowest_ceiling).collect() }
}

/// Whether the bins that hold enough blocks agree on the level.
fn is_even(curve: &Curve, bins: &[Bin]) -> bool {
    let level = |bin: &Bin| curve.at(bin.quiet.brightness);
    let median = quantile(bins, 0.5, level);
    let is_far = |bin: &Bin, ratio: f64| {
        (level(bin) / median).ln().abs() > ratio.ln() + 0.5 / (bin.blocks as f64).sqrt()
    };
    let uneven = bins.iter().filter(|bin| is_far(bin, 1.15)).count();
    uneven < 2 && !bins.iter().any(|bin| is_far(bin, 2.5))
}
