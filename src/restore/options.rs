//! What a caller can ask for, with the defaults and the checks.

use crate::error::check_not_negative;
use crate::{Channels, Error, Image, Noise, Prior, Result, Rule};

const DEFAULT_MAX_MEMORY: usize = 512 << 20;
/// Enough for the largest window of the search with its twins.
const MIN_MAX_MEMORY: usize = 8 << 20;

/// Where α comes from.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Strength {
    /// The best rule for the problem, which is [`Rule::Upre`].
    #[default]
    Auto,
    /// A search with this rule.
    Rule(Rule),
    /// No search. In sample units: one α for all solved channels, or one for each.
    Fixed(Vec<f64>),
}

/// How to restore an image. The default estimates the noise and chooses the strength.
///
/// ```
/// use denoise_image::{Options, Prior, Rule};
///
/// let options = Options::default().prior(Prior::TvAniso).rule(Rule::Chi2).sigma(12.0);
/// assert!(options.check().is_ok());
/// assert!(options.sigma(-1.0).check().is_err());
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Options<'a> {
    pub(super) prior: Prior,
    pub(super) strength: Strength,
    pub(super) noise: Noise,
    pub(super) channels: Channels,
    pub(super) reference: Option<&'a Image>,
    max_memory: Option<usize>,
}

impl<'a> Options<'a> {
    /// Sets the penalty.
    pub fn prior(self, prior: Prior) -> Self {
        Self { prior, ..self }
    }

    /// Sets where α comes from.
    pub fn strength(self, strength: Strength) -> Self {
        Self { strength, ..self }
    }

    /// Short for [`Strength::Rule`].
    pub fn rule(self, rule: Rule) -> Self {
        self.strength(Strength::Rule(rule))
    }

    /// Short for [`Strength::Fixed`] with one α.
    pub fn alpha(self, alpha: f64) -> Self {
        self.strength(Strength::Fixed(vec![alpha]))
    }

    /// States what is known about the noise.
    pub fn noise(self, noise: Noise) -> Self {
        Self { noise, ..self }
    }

    /// Short for [`Noise::White`], or for [`Noise::Estimated`] if given `None`.
    pub fn sigma(self, sigma: impl Into<Option<f64>>) -> Self {
        self.noise(sigma.into().map_or(Noise::Estimated, |sigma| Noise::White { sigma }))
    }

    /// Sets how colour is solved.
    pub fn channels(self, channels: Channels) -> Self {
        Self { channels, ..self }
    }

    /// Gives the clean image, for [`Rule::Oracle`]. It needs the input's shape and sample type.
    pub fn reference(self, reference: impl Into<Option<&'a Image>>) -> Self {
        Self { reference: reference.into(), ..self }
    }

    /// Caps the device memory in bytes: 512 MiB by default, and at least 8 MiB. An image that
    /// needs more is solved in overlapping tiles.
    pub fn max_memory(self, bytes: impl Into<Option<usize>>) -> Self {
        Self { max_memory: bytes.into(), ..self }
    }

    /// Checks the numbers, which needs no image and no engine. Restoring does this too.
    ///
    /// # Errors
    /// [`Error::InvalidOption`], naming the first fault.
    pub fn check(&self) -> Result<()> {
        let alphas = if let Strength::Fixed(alphas) = &self.strength { &alphas[..] } else { &[] };
        let alphas = alphas.iter().map(|&alpha| ("alpha", alpha));
        let noise = match self.noise {
            Noise::Estimated => vec![],
            Noise::White { sigma } => vec![("sigma", sigma)],
            Noise::Camera { gain, read_noise } => vec![("gain", gain), ("read noise", read_noise)],
        };
        for (name, value) in alphas.chain(noise) {
            check_not_negative(name, value)?;
        }
        if self.memory_cap() < MIN_MAX_MEMORY {
            let cause = format!("the memory cap must be at least {}M", MIN_MAX_MEMORY >> 20);
            return Err(Error::InvalidOption(cause));
        }
        Ok(())
    }

    pub(super) fn memory_cap(&self) -> usize {
        self.max_memory.unwrap_or(DEFAULT_MAX_MEMORY)
    }
}
