//! Any learned model, and using it on vectors.

use super::{AlphaModel, Operator, Reconstruction, Subspace};
use crate::linear::{Matrix, Options, Solution, Strength, System};
use crate::{Engine, Error, Result, Rule};

/// What was learned from examples.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a program holds one or two")]
pub enum Model {
    /// From noisy samples alone, for [`Rule::Subspace`].
    Subspace(Subspace),
    /// From pairs, to predict α.
    Alpha(AlphaModel),
    /// From pairs, in place of A.
    Operator(Operator),
}

impl Model {
    /// Solves for each row of `data`. Without a `system`, A is the model's own or the identity.
    ///
    /// # Errors
    /// If the data or the options do not suit the model, or as for [`System::solve`].
    pub fn solve(
        &self,
        engine: &Engine,
        system: Option<&System>,
        data: &Matrix,
        options: &Options,
        how: Reconstruction,
    ) -> Result<Vec<Solution>> {
        self.check(&options.strength, how)?;
        match self {
            Self::Subspace(subspace) => {
                let (proxy, identity) = (subspace.proxy(data)?, System::identity(data.columns()));
                system.unwrap_or(&identity).solve(
                    engine,
                    data,
                    &options.clone().rule(Rule::Subspace).proxy(&proxy),
                )
            }
            Self::Alpha(model) => model.solve(engine, system, data, options),
            Self::Operator(_) if system.is_some() => {
                Err(self.refusal("takes the place of a matrix"))
            }
            Self::Operator(operator) => operator.solve(engine, data, options, how),
        }
    }

    /// The shape of the data that it takes, if that is fixed: a length, or rows, columns and
    /// perhaps colours.
    pub fn data_shape(&self) -> Option<&[usize]> {
        match self {
            Self::Subspace(subspace) => Some(&subspace.shape),
            Self::Alpha(model) => model.length.as_ref().map(std::slice::from_ref),
            Self::Operator(operator) => Some(operator.shapes()[1]),
        }
    }

    /// `subspace`, `alpha` or `operator`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Subspace(_) => "subspace",
            Self::Alpha(_) => "alpha",
            Self::Operator(_) => "operator",
        }
    }

    pub(super) fn check(&self, strength: &Strength, how: Reconstruction) -> Result<()> {
        let is_subspace = *strength == Strength::Rule(Rule::Subspace);
        match self {
            Self::Alpha(_) | Self::Operator(_) if is_subspace => {
                Err(self.refusal("does not serve the subspace rule"))
            }
            Self::Operator(_) => Ok(()),
            _ if how != Reconstruction::default() => {
                Err(self.refusal("has no methods or pairs to choose from"))
            }
            _ if is_subspace || *strength == Strength::Auto => Ok(()),
            Self::Subspace(_) => Err(self.refusal("serves only the subspace rule")),
            Self::Alpha(_) => Err(self.refusal("predicts α, so it takes no rule or α")),
        }
    }

    pub(super) fn refusal(&self, what: &str) -> Error {
        Error::InvalidOption(format!("the model is from `learn {}`, and {what}", self.kind()))
    }
}

pub(super) fn check_length(data: &Matrix, length: usize) -> Result<()> {
    if data.columns() == length {
        return data.check();
    }
    Err(Error::InvalidImage(format!(
        "the data have {} values, but the model was learned on {length}",
        data.columns()
    )))
}
