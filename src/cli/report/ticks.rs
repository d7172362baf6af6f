//! The axes of a chart, with round numbers that leave each other room.

use crate::cli::terminal::words::to_digits;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use std::cmp::Reverse;
use std::ops::Range;

/// The width of a digit in a chart's font, in pixels.
pub const DIGIT_WIDTH: f64 = 8.0;
const MOST_TICKS: usize = 7;

#[derive(Clone)]
pub struct Scale {
    ends: [f64; 2],
    /// Each with its place between the ends.
    ticks: Vec<(f64, String)>,
}

impl Scale {
    pub fn bare(ends: [f64; 2]) -> Self {
        Self { ends, ticks: Vec::new() }
    }

    /// No step is smaller than `least_step`. `width` is the pixels of a level axis.
    pub fn even(ends: [f64; 2], least_step: f64, width: Option<f64>) -> Self {
        Self::fullest_that_fits(ends, even_values(ends, least_step), |value| value, width)
    }

    /// Its places are the decimal logarithms of its numbers.
    pub fn logarithmic(ends: [f64; 2], width: f64) -> Self {
        let [low, high] = ends.map(|end| 10_f64.powf(end));
        let by_decade = |(leads, stride): (&[f64], usize)| -> Vec<f64> {
            let powers = (ends[0].floor() as i32..=ends[1] as i32).step_by(stride);
            let values = powers.flat_map(|power| leads.iter().map(move |l| l * 10_f64.powi(power)));
            values.filter(|value| (low..=high).contains(value)).collect()
        };
        let patterns = [(&[1.0, 2.0, 5.0][..], 1), (&[1.0, 3.0], 1)];
        let patterns = patterns.into_iter().chain((1..20).map(|stride| (&[1.0][..], stride)));
        let candidates = patterns.map(by_decade).chain(even_values([low, high], 0.0));
        Self::fullest_that_fits(ends, candidates, f64::log10, Some(width))
    }

    fn fullest_that_fits(
        ends: [f64; 2],
        candidates: impl Iterator<Item = Vec<f64>>,
        place: fn(f64) -> f64,
        width: Option<f64>,
    ) -> Self {
        let has_room = |[(left, a), (right, b)]: &[(f64, String); 2]| {
            let needed = DIGIT_WIDTH * ((a.len() + b.len()) as f64 / 2.0 + 1.5);
            width.is_none_or(|width| width * (right - left) / (ends[1] - ends[0]) >= needed)
        };
        let label = |values: Vec<f64>| -> Vec<_> {
            values.into_iter().map(|value| (place(value), to_digits(value, 12))).collect()
        };
        let candidates = candidates.filter(|values| values.len() <= MOST_TICKS).map(label);
        let fitting = candidates.filter(|ticks| ticks.array_windows().all(has_room));
        let ticks = fitting.min_by_key(|ticks| Reverse(ticks.len()));
        Self { ends, ticks: ticks.unwrap_or_default() }
    }

    pub fn label(&self, place: f64) -> String {
        self.ticks.iter().find(|tick| tick.0 == place).map(|t| t.1.clone()).unwrap_or_default()
    }

    /// In characters.
    pub fn longest_label(&self) -> usize {
        self.ticks.iter().map(|tick| tick.1.len()).max().unwrap_or(0)
    }
}

/// The multiples of ever larger round steps. They are not found by adding, which would miss zero.
fn even_values([low, high]: [f64; 2], least_step: f64) -> impl Iterator<Item = Vec<f64>> {
    let unit = 10_f64.powf((high - low).log10().floor() - 1.0).max(least_step);
    [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0].into_iter().map(move |units| {
        let step = units * unit;
        let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
        multiples.map(|multiple| multiple as f64 * step).collect()
    })
}

impl Ranged for Scale {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, place: &f64, (first, last): (i32, i32)) -> i32 {
        let [low, high] = self.ends;
        first + (f64::from(last - first) * (place - low) / (high - low)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks.iter().map(|tick| tick.0).collect()
    }

    fn range(&self) -> Range<f64> {
        self.ends[0]..self.ends[1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_round_distinct_and_fewer_if_they_are_long() {
        let labels =
            |scale: Scale| scale.ticks.into_iter().map(|t| t.1).collect::<Vec<_>>().join(" ");
        assert_eq!(labels(Scale::even([-0.32, 0.25], 0.0, None)), "-0.3 -0.2 -0.1 0 0.1 0.2");
        assert_eq!(labels(Scale::even([0.9, 3.1], 1.0, Some(260.0))), "1 2 3");
        assert_eq!(
            labels(Scale::even([1000.001, 1000.062], 0.0, Some(260.0))),
            "1000.02 1000.04 1000.06"
        );
        assert_eq!(labels(Scale::logarithmic([0.2, 1.8], 260.0)), "2 5 10 20 50");
        assert_eq!(labels(Scale::logarithmic([-5.2, -2.9], 260.0)), "0.00001 0.0001 0.001");
    }
}
