//! Running a rule: measuring what each channel's search wants, and finishing on the whole image.

use super::Stage;
use super::job::Job;
use super::trials::{Trial, Trials};
use crate::select::{Grid, Search};
use crate::{Image, Result, Rule};

/// The share by which an equation may miss on the whole image.
const EQUATION_TOLERANCE: f64 = 0.005;
const MAX_CORRECTIONS: usize = 3;

/// Normalised noise below this is lost in the rounding of f32.
const LEAST_SIGMA: f64 = 1e-6;

/// Each channel's search, or `None` if it has no noise.
type Searches = Vec<Option<Search>>;

/// Each channel's chosen α.
pub(super) fn alphas(searches: &Searches) -> Vec<f64> {
    searches.iter().map(|search| search.as_ref().map_or(0.0, |search| search.choice().0)).collect()
}

impl Job<'_> {
    /// Returns the image with whether the final solve converged.
    pub(super) fn choose_and_solve(&self, rule: Rule) -> Result<(Searches, (Image, bool))> {
        let start = |channel: usize| {
            let has_noise =
                self.input.survey.varied_pixels > 0.0 && self.noise[channel].sigma > LEAST_SIGMA;
            let scales = self.scales(channel);
            let grid = || Grid::new(rule, self.problem.prior, self.problem.psf.is_some(), scales);
            has_noise.then(|| Search::new(rule, scales.sigma, grid()))
        };
        let mut searches: Searches = (0..self.channels.len()).map(start).collect();
        let trials = Trials::new(self, rule);
        // These equations can be checked on the whole image without a twin.
        let is_checked = matches!(rule, Rule::Chi2 | Rule::Discrepancy);
        for _ in 0..if is_checked { MAX_CORRECTIONS } else { 0 } {
            self.search(&trials, &mut searches)?;
            let alphas = alphas(&searches);
            let solved = self.solve_image_if(&alphas, |sums| {
                let mut is_met = true;
                for (channel, search) in searches.iter_mut().enumerate() {
                    let whole = trials.statistics(
                        Trial { channel, alpha: alphas[channel] },
                        sums[channel],
                        1.0,
                    );
                    is_met &=
                        !search.as_mut().is_some_and(|s| s.correct(whole, EQUATION_TOLERANCE));
                }
                is_met
            })?;
            if let Some(solved) = solved {
                return Ok((searches, solved));
            }
        }
        self.search(&trials, &mut searches)?;
        let solved = self.solve_image(&alphas(&searches))?;
        Ok((searches, solved))
    }

    /// Measures in rounds, all channels together, until no search wants more.
    fn search(&self, trials: &Trials, searches: &mut Searches) -> Result<()> {
        let mut share_left = 1.0;
        loop {
            let mut wanted = Vec::new();
            for (channel, search) in searches.iter().enumerate() {
                wanted.extend(
                    search.iter().flat_map(Search::wanted).map(|alpha| Trial { channel, alpha }),
                );
            }
            if wanted.is_empty() {
                return Ok(());
            }
            // The number of rounds is unknown, so each takes half of what is left.
            let report =
                |share: f64| self.report(Stage::Search, 1.0 - share_left * (1.0 - share / 2.0));
            for (trial, statistics) in wanted.iter().zip(trials.measure(&wanted, &report)?) {
                searches[trial.channel].iter_mut().for_each(|search| search.add(statistics));
            }
            share_left /= 2.0;
        }
    }
}
