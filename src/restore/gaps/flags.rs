//! Flag values, such as −9999 or 2³² − 1, which detectors and pipelines write for bad pixels.
//!
//! Measured values trail off gradually at both ends of their histogram. A flag stands alone, beyond
//! an empty stretch.

use crate::raster::{Sample, with_values};
use crate::{Layout, Shape, View};
use rayon::prelude::*;

/// The most flag values at each end. Some detectors have one for gaps and one for dead pixels.
const MOST_FLAGS: usize = 3;
/// The values after a flag that show how closely the data lie at that end.
const NEIGHBOURS: usize = 5;
const TAIL: usize = MOST_FLAGS + NEIGHBOURS;
/// An empty stretch counts if it is this many times as wide as those values are apart.
const LEAST_GAP: f64 = 16.0;

/// An image with more pixels than this is first judged by so many of its rows.
const SAMPLED_ABOVE: usize = 1 << 17;
const SAMPLED_ROWS: usize = 32;

/// The lowest distinct values in rising order, each with its count.
#[derive(Default)]
struct Tail(Vec<(f64, usize)>);

impl Tail {
    fn add(&mut self, value: f64, count: usize) {
        match self.0.iter().position(|known| known.0 >= value) {
            Some(place) if self.0[place].0 == value => self.0[place].1 += count,
            place => self.0.insert(place.unwrap_or(self.0.len()), (value, count)),
        }
        self.0.truncate(TAIL);
    }

    /// No higher value can enter.
    fn limit(&self) -> f64 {
        self.0.get(TAIL - 1).map_or(f64::MAX, |last| last.0)
    }

    /// How many of the values are flags, if the data reach up to `far_end`. Nothing real is far
    /// darker than everything else, but a hot pixel or a saturated star may be far brighter.
    fn flags(&self, far_end: f64, is_dark: bool) -> usize {
        let are_flags = |&count: &usize| {
            let (flags, rest) = self.0.split_at(count.min(self.0.len()));
            let rest: Vec<_> = rest.iter().map(|pair| pair.0).filter(|&v| v <= far_end).collect();
            let [first, _, ..] = rest[..] else { return false };
            let gap = first - flags[count - 1].0;
            let closest = rest.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::MAX, f64::min);
            let is_far = gap > (far_end - first).max(LEAST_GAP * closest);
            let is_apart = gap > LEAST_GAP * (rest[rest.len().min(NEIGHBOURS) - 1] - first);
            let all_repeat = flags.iter().all(|flag| flag.1 > 1);
            if is_dark { is_far || (all_repeat && is_apart) } else { is_far && all_repeat }
        };
        (1..=MOST_FLAGS).rev().find(are_flags).unwrap_or(0)
    }
}

pub(super) fn find(image: &View) -> Vec<f64> {
    let mut flags = below_counts(image).unwrap_or_default();
    flags.extend(standing_apart(image));
    flags.sort_by(f64::total_cmp);
    flags.dedup();
    flags
}

fn standing_apart(image: &View) -> Vec<f64> {
    let Shape { width, height, layout } = image.shape();
    if height > SAMPLED_ROWS && width * height > SAMPLED_ABOVE {
        // If the extremes do not stand out from a few rows, they will not from all.
        let rows = (0..SAMPLED_ROWS).flat_map(|step| image.row(step * height / SAMPLED_ROWS));
        let [mut low, mut high] = tails_of(&rows.collect::<Vec<_>>(), layout);
        let [lowest, highest] = image.extremes();
        low.add(lowest, 2);
        high.add(-highest, 2);
        if low.0.len() == TAIL && flags([low, high]).is_empty() {
            return Vec::new();
        }
    }
    flags(tails(image))
}

/// Photon counters write −1 between their modules and −2 for dead pixels, right below the counts.
/// Noise may reach those values too, but never in a whole row or column.
fn below_counts(image: &View) -> Option<Vec<f64>> {
    let Shape { width, height, layout } = image.shape();
    if image.sample_type().is_unsigned() || layout != Layout::Grey || width.min(height) < TAIL {
        return None;
    }
    let is_flag = |x, y| image.pixel(x, y).all(|value| value == -1.0);
    let has_bar = (0..height).any(|y| (0..width).all(|x| is_flag(x, y)))
        || (0..width).any(|x| (0..height).all(|y| is_flag(x, y)));
    let [Tail(lowest), _] = has_bar.then(|| tails(image))?;
    let values = lowest.iter().map(|pair| pair.0);
    let flags: Vec<_> = values.clone().filter(|&value| value < 0.0).collect();
    (flags.len() <= MOST_FLAGS && values.clone().all(|value| value.fract() == 0.0)).then_some(flags)
}

fn flags([low, high]: [Tail; 2]) -> Vec<f64> {
    // The other end may have flags too, so the data are first taken to end before those.
    let Some(&(brightest, _)) = high.0.get(MOST_FLAGS.min(high.0.len().saturating_sub(1) / 2))
    else {
        return Vec::new();
    };
    let bright = high.flags(-low.0[low.flags(-brightest, true)].0, false);
    let dark = low.flags(-high.0[bright].0, true);
    let dark = low.0[..dark].iter().map(|flag| flag.0);
    dark.chain(high.0[..bright].iter().map(|flag| -flag.0)).collect()
}

/// Of the visible, finite colour samples, and of their negatives.
fn tails(image: &View) -> [Tail; 2] {
    const PIXELS_PER_TASK: usize = 1 << 18;
    let layout = image.shape().layout;
    let join = |mut tails: [Tail; 2], others: [Tail; 2]| {
        for (tail, other) in tails.iter_mut().zip(others) {
            other.0.into_iter().for_each(|(value, count)| tail.add(value, count));
        }
        tails
    };
    with_values!(image, samples => {
        let parts = samples.par_chunks(PIXELS_PER_TASK * layout.channels());
        parts.map(|part| tails_of(part, layout)).reduce(Default::default, join)
    })
}

fn tails_of<T: Sample>(samples: &[T], layout: Layout) -> [Tail; 2] {
    let [mut low, mut high] = [Tail::default(), Tail::default()];
    let mut limits = [f64::MAX, f64::MIN];
    for (index, &sample) in samples.iter().enumerate() {
        let value: f64 = sample.into();
        if value > limits[0] && value < limits[1] || !value.is_finite() {
            continue;
        }
        let last = index / layout.channels() * layout.channels() + layout.channels() - 1;
        if !layout.has_alpha() || (index < last && samples[last].into() > 0.0) {
            low.add(value, 1);
            high.add(-value, 1);
            limits = [low.limit(), -high.limit()];
        }
    }
    [low, high]
}
