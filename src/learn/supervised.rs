//! Learning α from pairs of clean and observed data.

use super::Examples;
use super::proxy::planes;
use super::regression::{Features, PowerLaw};
use crate::linear::{self, Matrix, System, wavelet};
use crate::{
    Basis, Border, Channels, Engine, Error, Image, Options, Prior, Psf, Result, Rule, Strength,
};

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

    fn apply<'a>(&'a self, options: &Options<'a>) -> Options<'a> {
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

/// Predicts the best α of new data, with no search.
#[derive(Debug)]
pub struct AlphaModel {
    pub(super) setup: Setup,
    /// The length of the signals. `None` for images, which may have any size.
    pub(super) length: Option<usize>,
    /// `None` for denoising signals, and for images.
    pub(super) system: Option<System>,
    /// One for each solved channel. `None` if it never had noise.
    pub(super) laws: Vec<Option<PowerLaw>>,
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

    /// The prior for which α was learned.
    pub fn prior(&self) -> Prior {
        self.setup.prior
    }

    /// α for each solved channel of `image`.
    ///
    /// # Errors
    /// If the model was learned on signals, or on other colours.
    pub fn predict(&self, image: &Image) -> Result<Vec<f64>> {
        if self.length.is_some() {
            return Err(mismatch("on signals, and works only with `solve`"));
        }
        if self.laws.len() != image.shape().layout.colours() {
            let colours = if self.laws.len() == 1 { "grey" } else { "colour" };
            return Err(Error::InvalidImage(format!(
                "it is {}, but the model was learned on {colours} images",
                image.shape()
            )));
        }
        Ok(self.alphas(image_features(image)))
    }

    fn alphas(&self, features: Features) -> Vec<f64> {
        self.laws.iter().map(|law| law.map_or(0.0, |law| law.alpha(features))).collect()
    }

    /// `options`, completed by the model. `prior` and `psf` are those that the caller asked for.
    pub(super) fn image_options<'a>(
        &'a self,
        image: &Image,
        options: &Options<'a>,
        prior: Prior,
        psf: Option<&Psf>,
    ) -> Result<Options<'a>> {
        let alphas = self.predict(image)?;
        self.check_prior(prior, &options.clone().prior(self.prior()))?;
        let is_same = |asked: &Psf, learned: &Psf| {
            asked.size() == learned.size() && is_close(asked.taps(), learned.taps())
        };
        let options = self.setup.apply(options).strength(Strength::Fixed(alphas));
        match (psf, &self.setup.psf) {
            (None, None) => Ok(options),
            (None, Some(_)) => Ok(options.border(self.setup.border)),
            (Some(asked), Some(learned)) if is_same(asked, learned) => Ok(options),
            (Some(_), Some(_)) => Err(mismatch("with another PSF")),
            (Some(_), None) => Err(mismatch("without a PSF")),
        }
    }

    pub(super) fn solve(
        &self,
        engine: &Engine,
        asked: Option<&System>,
        data: &Matrix,
        options: &linear::Options,
    ) -> Result<Vec<linear::Solution>> {
        let length =
            self.length.ok_or_else(|| mismatch("on images, and does not work with `solve`"))?;
        super::model::check_length(data, length)?;
        self.check_prior(options.prior, &options.shared().prior(self.prior()))?;
        match (asked.and_then(System::matrix), self.system.as_ref().and_then(System::matrix)) {
            (Some(_), None) => return Err(mismatch("without a matrix")),
            (Some(asked), Some(learned))
                if asked.rows() != learned.rows()
                    || !is_close(asked.values(), learned.values()) =>
            {
                return Err(mismatch("with another matrix"));
            }
            _ => {}
        }
        let identity = System::identity(length);
        let system = self.system.as_ref().unwrap_or(&identity);
        let alphas =
            (0..data.rows()).flat_map(|row| self.alphas(signal_features(system, data.row(row))));
        let Setup { prior, epsilon, repeats, .. } = self.setup;
        let options = options.clone().prior(prior).epsilon(epsilon).repeats(repeats);
        system.solve(engine, data, &options.strength(linear::Strength::Fixed(alphas.collect())))
    }

    /// What the caller left at its default is taken from the model.
    fn check_prior(&self, prior: Prior, asked: &Options) -> Result<()> {
        if prior != Prior::Auto && prior != self.prior() {
            return Err(mismatch(&format!("for the prior {}", super::file::name(self.prior()))));
        }
        let constants = |options: &Options| {
            let problem = options.problem(None);
            (problem.epsilon, problem.repeats, problem.basis)
        };
        let default = Options::default().prior(self.prior());
        match [constants(&default), constants(&self.setup.apply(&default))]
            .contains(&constants(asked))
        {
            true => Ok(()),
            false => Err(mismatch("with another epsilon, basis or number of repeats")),
        }
    }
}

fn mismatch(how: &str) -> Error {
    Error::InvalidOption(format!("the model was learned {how}"))
}

/// Up to the digits that a text file may have lost.
fn is_close(a: &[f64], b: &[f64]) -> bool {
    let largest = b.iter().fold(0.0, |largest, value| value.abs().max(largest));
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() <= 1e-4 * largest)
}

fn signal_features(system: &System, y: &[f64]) -> Features {
    Features::new(system.estimate_sigma(y).0, y)
}

fn image_features(image: &Image) -> Features {
    let (planes, size) = (planes(image), [image.shape().height, image.shape().width]);
    let variance =
        planes.iter().map(|plane| wavelet::estimate_sigma(plane, size).powi(2)).sum::<f64>();
    Features::new((variance / planes.len() as f64).sqrt(), &planes.concat())
}
