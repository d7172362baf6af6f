//! Running a rule on many vectors at once: along a grid towards weaker α, and then closer in.

use super::measure::{Row, Task};
use super::{Strength, Warning};
use crate::select::{Grid, Search};
use crate::{CurvePoint, Prior, Result, Rule};
use std::ops::Range;

/// Grid points in one round, where solves are dear or vectors long.
const ROUND: usize = 8;
/// Values of x that one vector's round may hold.
const ROUND_VALUES: usize = 1 << 22;
/// The search goes this far past its answer, since scores from counted df are jagged.
const LOOK_BEYOND: f64 = 3.0;
/// Each closer look has this many points to a step of the grid before.
const ZOOM: f64 = 4.0;

/// What a rule came to for one vector.
#[derive(Default)]
pub(super) struct Choice {
    pub alpha: f64,
    pub curve: Vec<CurvePoint>,
    pub warning: Option<Warning>,
}

/// One vector's way along its grid. Point i lies i steps below the top.
struct Descent {
    search: Search,
    grid: Grid,
    tried: Range<usize>,
    /// It goes down at least to point `least` and at most to `most`, `round` points at a time.
    least: usize,
    most: usize,
    round: usize,
}

impl Descent {
    fn new(task: &Task, row: &Row) -> Self {
        let mut span = task.method.span(row.y, row.sigma);
        if let Some([low, high]) = task.options.alpha_range {
            // The ratio bends a little, so that both ends are points.
            let steps = ((high / low).log(span.ratio) - 1e-6).ceil().max(ROUND as f64);
            span.ratio = (high / low).powf(steps.recip());
            (span.top, span.bottom, span.floor) = (high, low, low);
        }
        let point_at = |alpha: f64| (span.top / alpha).log(span.ratio).round() as usize;
        let (usual, all) = (point_at(span.bottom) + 1, point_at(span.floor) + 1);
        let longest = task.system.unknowns().max(row.y.len());
        let (first, least, most, round) = match span.start {
            _ if task.rule.needs_whole_path() => (0, usual, usual, usual),
            None => (0, usual, all, usual.min(ROUND_VALUES / longest).max(ROUND)),
            Some(start) => (point_at(start).min(all - ROUND), 0, all, ROUND),
        };
        let grid = task.grid(span.top, span.ratio);
        Self {
            search: task.search(row, grid.clone()),
            grid,
            tried: first..first,
            least,
            most,
            round,
        }
    }

    /// The α to try next, rising. None once the answer lies well inside those that were tried.
    fn advance(&mut self) -> Vec<f64> {
        let Range { start, end } = self.tried;
        let alpha_at = |point: usize| self.grid.alpha_at(-(point as f64));
        let choice = self.search.choice().0;
        let goes_down =
            start == end || end < self.least || choice < LOOK_BEYOND * alpha_at(end - 1);
        let points = if goes_down && end < self.most {
            end..self.most.min(end + self.round)
        } else if LOOK_BEYOND * choice > alpha_at(start) {
            start.saturating_sub(self.round / 2)..start
        } else {
            return Vec::new();
        };
        self.tried = start.min(points.start)..end.max(points.end);
        points.rev().map(alpha_at).collect()
    }
}

impl Task<'_> {
    pub fn choose(&self, rows: &[&Row]) -> Result<Vec<Choice>> {
        let mut descents: Vec<_> = rows.iter().map(|row| Descent::new(self, row)).collect();
        loop {
            let wanted = rows
                .iter()
                .zip(&mut descents)
                .map(|(&row, descent)| ((row, descent.advance()), descent));
            let (wanted, waiting): (Vec<_>, Vec<_>) =
                wanted.filter(|(wanted, _)| !wanted.1.is_empty()).unzip();
            if wanted.is_empty() {
                break;
            }
            for (descent, table) in waiting.into_iter().zip(self.measure(wanted)?) {
                table.into_iter().for_each(|statistics| descent.search.add(statistics));
            }
        }
        let choice = |descent: &Descent| {
            let (alpha, ending) = descent.search.choice();
            let warning = Warning::of_search(self.rule, ending);
            Choice {
                alpha: self.snapped(alpha, &descent.grid),
                curve: descent.search.curve(),
                warning,
            }
        };
        let mut choices: Vec<_> = descents.iter().map(choice).collect();
        let mut ratio = descents.first().map_or(1.0, |descent| descent.grid.ratio);
        for _ in 0..self.closer_looks() {
            ratio = ratio.powf(ZOOM.recip());
            self.look_closer(rows, &mut choices, ratio)?;
        }
        Ok(choices)
    }

    fn closer_looks(&self) -> usize {
        match self.rule {
            rule if rule.needs_whole_path() || self.prior == Prior::Cutoff => 0,
            _ if self.prior.is_tv() && self.system.is_first_order() => 0,
            rule if rule.is_equation() => 3,
            _ => 1,
        }
    }

    fn look_closer(&self, rows: &[&Row], choices: &mut [Choice], ratio: f64) -> Result<()> {
        let points = match self.rule {
            rule if rule.is_equation() => -2..=2,
            _ if self.prior.is_linear() => -1..=1,
            _ => -3..=4,
        };
        let found: Vec<_> =
            rows.iter().zip(choices).filter(|pair| pair.1.warning.is_none()).collect();
        let around = |alpha: f64| points.clone().map(|point| alpha * ratio.powi(point)).collect();
        let tables = self
            .measure(found.iter().map(|(row, choice)| (**row, around(choice.alpha))).collect())?;
        for ((row, choice), table) in found.into_iter().zip(tables) {
            let mut search = self.search(row, self.grid(choice.alpha, ratio));
            table.into_iter().for_each(|statistics| search.add(statistics));
            let [low, high] = self.options.alpha_range.unwrap_or([0.0, f64::MAX]);
            choice.alpha = search.choice().0.clamp(low, high);
        }
        Ok(())
    }

    /// The cut-off filter changes in jumps, and balancing is defined on the grid alone.
    fn snapped(&self, alpha: f64, grid: &Grid) -> f64 {
        let point = (alpha / grid.guess).log(grid.ratio);
        match self.prior == Prior::Cutoff || self.rule == Rule::Balancing {
            true if self.rule.is_equation() => grid.alpha_at((point + 1e-6).floor()),
            true => grid.alpha_at(point.round()),
            false => alpha,
        }
    }

    fn grid(&self, guess: f64, ratio: f64) -> Grid {
        // At the top of a method's own span x has stopped changing, so a minimum there is a true one.
        let accepts_top = !self.rule.is_equation() && self.options.alpha_range.is_none();
        let negligible = if accepts_top { 1e30 } else { 0.0 };
        Grid {
            guess,
            ratio,
            limits: 0.0..=f64::MAX,
            negligible,
            first_points: 0..=0,
            guard: 1.0,
            heeds_risk: false,
        }
    }

    fn search(&self, row: &Row, grid: Grid) -> Search {
        match self.options.strength {
            Strength::Penalty(target) => Search::for_penalty(target, grid),
            _ => Search::new(self.rule, self.sigma(row), grid),
        }
    }

    /// For Tikhonov without an operator, x = y/(1 + α) and the loss has a known minimum.
    pub fn closed_form(&self, row: &Row) -> Option<Choice> {
        let applies = self.system.is_identity() && self.prior == Prior::Tikhonov && self.has_loss();
        let share = applies.then(|| row.y.dot(&row.target) / row.y.norm_squared())?;
        (0.0 < share && share <= 1.0 && self.options.alpha_range.is_none())
            .then(|| Choice { alpha: share.recip() - 1.0, ..Choice::default() })
    }

    pub fn needs_sigma(&self) -> bool {
        use Rule::*;
        matches!(self.options.strength, Strength::Auto | Strength::Rule(_))
            && matches!(self.rule, Upre | Chi2 | Discrepancy | Edf | Bic | Balancing | APriori)
    }
}
