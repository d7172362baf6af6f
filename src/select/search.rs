//! The search over log α: a grid that grows at its ends, and refinement between its points.

use super::{CurvePoint, Rule, Statistics};
use std::collections::BTreeMap;
use std::f64::consts::SQRT_2;
use std::ops::RangeInclusive;

/// Grid point `i` lies at α = first guess × √2 ^ `i`.
const FIRST_GRID: RangeInclusive<i32> = -2..=1;
/// α stays within these multiples of σ.
const LIMITS: RangeInclusive<f64> = 1.0 / 64.0..=20.0;

/// How the search ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The rule is met, or going further would change nothing that matters.
    Found,
    /// The answer lies beyond the limits of α.
    AtLimit,
}

/// One channel's search. Feed it the statistics of each α that it wants, until it wants none.
pub(crate) struct Search {
    rule: Rule,
    sigma: f64,
    grid: BTreeMap<i32, Statistics>,
    /// Added to each score, to make the sampled curve agree with the whole image.
    correction: f64,
}

enum Verdict {
    /// The answer, as a fractional grid index.
    Between(f64),
    /// The answer lies past this end of the grid, in this direction.
    Beyond { end: i32, direction: i32 },
}

impl Search {
    pub fn new(rule: Rule, sigma: f64) -> Self {
        Self { rule, sigma, grid: BTreeMap::new(), correction: 0.0 }
    }

    pub fn wanted(&self) -> Vec<f64> {
        let indices = match self.verdict() {
            None => FIRST_GRID.collect(),
            // One point at a time: each costs more iterations than the one before.
            Some(Verdict::Beyond { end, direction }) => vec![end + direction],
            Some(Verdict::Between(_)) => vec![],
        };
        let alphas = indices.into_iter().map(|index| self.alpha_at(index.into()));
        alphas.filter(|alpha| LIMITS.contains(&(alpha / self.sigma))).collect()
    }

    pub fn add(&mut self, statistics: Statistics) {
        let index = (statistics.alpha / self.alpha_at(0.0)).log(SQRT_2).round();
        self.grid.insert(index as i32, statistics);
    }

    /// The best α so far.
    pub fn choice(&self) -> (f64, Ending) {
        match self.verdict() {
            Some(Verdict::Between(index)) => (self.alpha_at(index), Ending::Found),
            Some(Verdict::Beyond { end, .. }) => (self.alpha_at(end.into()), Ending::AtLimit),
            None => (self.alpha_at(0.0), Ending::AtLimit),
        }
    }

    /// Takes in how an equation fared on the whole image at the chosen α, and moves the choice if
    /// it missed by more than `tolerance`. Returns whether it did.
    pub fn correct(&mut self, whole_image: &Statistics, tolerance: f64) -> bool {
        let miss = self.rule.score(whole_image, self.sigma);
        let moves = miss.abs() > tolerance && self.choice().1 == Ending::Found;
        if moves {
            self.correction += miss;
        }
        moves
    }

    pub fn curve(&self) -> Vec<CurvePoint> {
        self.grid.values().map(|point| self.rule.curve_point(point, self.sigma)).collect()
    }

    fn alpha_at(&self, index: f64) -> f64 {
        self.rule.first_guess() * self.sigma * SQRT_2.powf(index)
    }

    fn score(&self, index: i32) -> f64 {
        self.rule.score(&self.grid[&index], self.sigma) + self.correction
    }

    fn verdict(&self) -> Option<Verdict> {
        let (&first, _) = self.grid.first_key_value()?;
        let (&last, statistics) = self.grid.last_key_value()?;
        let negligible = self.rule.negligible(statistics, self.sigma);
        let below = Verdict::Beyond { end: first, direction: -1 };
        let above = |to_gain: f64| match to_gain < negligible {
            // Noise alone, as in the chroma of a grey scene, is best smoothed without end.
            true => Verdict::Between(last.into()),
            false => Verdict::Beyond { end: last, direction: 1 },
        };
        Some(if self.rule.is_equation() {
            match (first..=last).rfind(|&index| self.score(index) <= 0.0) {
                None => below,
                Some(index) if index == last => above(-self.score(last)),
                Some(index) => Verdict::Between(self.root_after(index, first)),
            }
        } else {
            match (first..=last).min_by(|&a, &b| self.score(a).total_cmp(&self.score(b)))? {
                index if index == first => below,
                // Two steps, since the last two points may lie level on either side of a dip.
                index if index == last => above((self.score(last - 2) - self.score(last)) / 3.0),
                index => Verdict::Between(self.minimum_near(index)),
            }
        })
    }

    /// The slope and the second derivative of the parabola through three neighbouring scores.
    fn parabola(&self, middle: i32) -> (f64, f64) {
        let [before, at, after] = [-1, 0, 1].map(|offset| self.score(middle + offset));
        ((after - before) / 2.0, after - 2.0 * at + before)
    }

    fn minimum_near(&self, index: i32) -> f64 {
        let (slope, curvature) = self.parabola(index);
        f64::from(index) - if curvature > 0.0 { slope / curvature } else { 0.0 }
    }

    /// Bisects a parabola between `index`, where the score is not above zero, and the next point.
    fn root_after(&self, index: i32, first: i32) -> f64 {
        let middle = index.max(first + 1);
        let (slope, curvature) = self.parabola(middle);
        let mut low = f64::from(index);
        for halving in 1..=30 {
            let trial = low + 0.5_f64.powi(halving);
            let offset = trial - f64::from(middle);
            if self.score(middle) + offset * (slope + offset * curvature / 2.0) <= 0.0 {
                low = trial;
            }
        }
        low
    }
}
