//! Learning α from pairs of clean and observed data.

use super::regression::{Features, PowerLaw, image_features, signal_features};
use super::{AlphaModel, Examples};
use crate::linear::{self, Matrix, System};
use crate::{Basis, Border, Channels, Engine, Error, Image, Options, Prior, Psf, Result, Rule};

/// The problem for which α is learned. [`Prior::Auto`] stands for TV.
#[derive(Debug, Clone, Default)]
#[allow(missing_docs, reason = "each is the option of the same name")]
pub struct Setup {
    pub prior: Prior,
    pub epsilon: Option<f64>,
    pub repeats: Option<u32>,
    pub psf: Option<Psf>,
    pub border: Border,
    pub channels: Channels,
    pub basis: Basis,
}

impl Setup {
    fn resolved(self) -> Self {
        // Left automatic, the channels could differ from frame to frame.
        let channels = if self.channels == Channels::Auto { Channels::Rgb } else { self.channels };
        Self { prior: linear::Options::default().prior(self.prior).named_prior(), channels, ..self }
    }

    pub(super) fn apply<'a>(&'a self, options: &Options<'a>) -> Options<'a> {
        let options = options.clone().prior(self.prior).epsilon(self.epsilon).repeats(self.repeats);
        options.psf(self.psf.as_ref()).channels(self.channels).basis(self.basis)
    }

    /// How theory has α grow with σ and with the contrast.
    fn expected_slopes(&self, is_denoising: bool) -> [f64; 2] {
        match self.prior.is_linear() {
            true => [2.0, -2.0],
            false if is_denoising => [1.0, 0.0],
            false => [1.5, -0.5],
        }
    }
}

/// Finds the best α of one pair of images after another.
#[derive(Debug)]
pub struct AlphaTrainer {
    setup: Setup,
    /// With the best α of each channel.
    examples: Vec<(Features, Vec<f64>)>,
}

impl AlphaTrainer {
    /// Starts with no pairs.
    ///
    /// # Errors
    /// If the options of `setup` do not fit each other.
    pub fn new(setup: Setup) -> Result<Self> {
        let setup = setup.resolved();
        setup.apply(&Options::default()).check()?;
        Ok(Self { setup, examples: Vec::new() })
    }

    /// Adds a pair. `options` give what belongs to the file, such as its orientation.
    ///
    /// # Errors
    /// If the two do not match, or have other colours than the pairs before.
    pub fn add(
        &mut self,
        engine: &mut Engine,
        [clean, observed]: [&Image; 2],
        options: &Options,
    ) -> Result<()> {
        let options =
            self.setup.apply(options).border(self.setup.border).reference(clean).rule(Rule::Oracle);
        let alphas: Vec<_> = engine
            .restore(observed, &options)?
            .channels
            .iter()
            .map(|channel| channel.alpha)
            .collect();
        if self.examples.first().is_some_and(|first| first.1.len() != alphas.len()) {
            return Err(Error::InvalidImage("the examples mix grey and colour".into()));
        }
        self.examples.push((image_features(observed), alphas));
        Ok(())
    }

    /// Fits α to the pairs.
    ///
    /// # Errors
    /// If no pair had any noise.
    pub fn finish(self) -> Result<AlphaModel> {
        let expected = self.setup.expected_slopes(self.setup.psf.is_none());
        let law = |channel: usize| {
            PowerLaw::fit(
                self.examples.iter().map(|(features, alphas)| (*features, alphas[channel])),
                expected,
            )
        };
        let laws = (0..self.examples.first().map_or(0, |first| first.1.len())).map(law).collect();
        AlphaModel { setup: self.setup, length: None, system: None, laws }.checked()
    }
}

impl AlphaModel {
    /// Learns from signals, which are denoised unless there is a `matrix`. Of `setup`, only the
    /// prior and its constants count.
    ///
    /// # Errors
    /// If the shapes do not fit, or no pair has any noise.
    pub fn learn(
        engine: &Engine,
        matrix: Option<Matrix>,
        [clean, observed]: [&Examples; 2],
        setup: Setup,
    ) -> Result<Self> {
        clean.check_paired(observed)?;
        let Setup { prior, epsilon, repeats, .. } = setup.resolved();
        let setup = Setup { prior, epsilon, repeats, ..Setup::default() };
        let (data, identity) = (&observed.vectors, System::identity(observed.vectors.columns()));
        let dense = matrix.map(System::dense).transpose()?;
        let system = dense.as_ref().unwrap_or(&identity);
        let options = linear::Options::default().prior(prior).epsilon(epsilon).repeats(repeats);
        let solutions =
            system.solve(engine, data, &options.reference(&clean.vectors).rule(Rule::Oracle))?;

        // An α at the end of the search says little, but is better than none.
        let has_inner = solutions.iter().any(|solution| solution.warnings.is_empty());
        let usable =
            solutions.iter().enumerate().filter(|pair| !has_inner || pair.1.warnings.is_empty());
        let examples =
            usable.map(|(row, solution)| (signal_features(system, data.row(row)), solution.alpha));
        let shows_sigma = system.estimate_sigma(data.row(0)).1;
        let expected = if shows_sigma {
            setup.expected_slopes(system.is_well_conditioned())
        } else {
            [0.0; 2]
        };
        let laws = vec![PowerLaw::fit(examples, expected)];
        Self { setup, length: Some(data.columns()), system: dense, laws }.checked()
    }

    fn checked(self) -> Result<Self> {
        if self.laws.iter().all(Option::is_none) {
            return Err(Error::InvalidImage("the observed examples show no noise".into()));
        }
        Ok(self)
    }
}
