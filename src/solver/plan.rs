//! What is minimised, ½‖Ax − y‖² + αJ(x), and by which method. Each lane brings its own y and α.

use super::admm::Admm;
use super::denoisers::Denoiser;
use super::primal_dual::PrimalDual;
use super::{Solved, shrinkage};
use crate::gpu::{Gpu, Recording};
use crate::lanes::{Batch, Lane, footprint};
use crate::operator::{fast_length, is_fast_length, wavelet};
use crate::raster::QUAD;
use crate::{Basis, Prior, Psf, Result};

/// A filter rings where the padding passes from one edge's values to the opposite edge's. This many
/// more pixels keep that place away from the frame.
const FILTER_PADDING: usize = 32;

/// TV's halo in pixels, by normalised α. It is about the number of iterations, each of which
/// reaches one pixel further, so no seam shows.
const LEAST_TV_REACH: f64 = 32.0;
const TV_REACH_PER_ALPHA: f64 = 48.0;
const MOST_TV_REACH: f64 = 256.0;

/// The squared error, over the pixels that have samples.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DataTerm {
    /// Every pixel of the frame is known to have one.
    Complete,
    /// Some may be missing, and x is of no interest there.
    WithGaps,
    /// Some are missing, and x is wanted there.
    WithHoles,
}

/// A, and the domain on which it acts.
#[derive(Clone, Copy, Default)]
pub(crate) struct Operator<'a> {
    pub psf: Option<&'a Psf>,
    /// Whether each lane is a whole image that repeats. Otherwise the scene goes on, unseen.
    pub is_periodic: bool,
}

/// J, with its constants and its bound.
#[derive(Clone, Copy)]
pub(crate) struct Penalty {
    /// Never `Auto`, `Network` or `Dct`, which are TV with a `denoiser`.
    pub prior: Prior,
    /// Takes the place of TV in denoising, and otherwise follows it.
    pub denoiser: Option<Denoiser>,
    pub basis: Basis,
    /// 0 unless the prior is the elastic net.
    pub epsilon: f64,
    /// How often iterated Tikhonov is applied.
    pub repeats: u32,
    pub is_nonnegative: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    /// Denoising without a penalty. α sets the threshold.
    Denoiser(Denoiser),
    /// Denoising with TV.
    PrimalDual,
    /// Denoising by one prox in an orthonormal basis.
    Shrinkage,
    /// Everything else.
    Admm,
}

/// What a solve has to get right.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    Solution,
    /// Only the fit and the penalty, which settle sooner than x does.
    Statistics,
}

#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub data: DataTerm,
    pub operator: Operator<'a>,
    pub penalty: Penalty,
    pub method: Method,
    pub goal: Goal,
}

impl Operator<'_> {
    /// The texels and rows, multiples of `steps`, that hold a frame and its padding in pixels.
    pub fn padded(frame: [usize; 2], padding: [usize; 2], steps: [usize; 2]) -> [usize; 2] {
        let least = [(frame[0] + padding[0]).div_ceil(QUAD), frame[1] + padding[1]];
        [0, 1].map(|axis| fast_length(least[axis], steps[axis]))
    }

    /// How far the PSF reaches, across and down.
    pub fn reach(&self) -> [usize; 2] {
        self.psf.map_or([0; 2], |psf| psf.reach)
    }
}

impl Penalty {
    /// The prior as the user knows it.
    pub fn name(&self) -> Prior {
        self.denoiser.map_or(self.prior, Denoiser::prior)
    }

    pub fn uses_wavelets(&self) -> bool {
        self.prior.is_sparse() && self.basis == Basis::Wavelet
    }

    /// A lane's texels and rows are multiples of this.
    fn size_steps(&self) -> [usize; 2] {
        match self.denoiser {
            Some(_) => Denoiser::domain([1; 2]),
            None if self.uses_wavelets() => [wavelet::SIZE_STEP; 2],
            None => [1; 2],
        }
    }
}

impl<'a> Plan<'a> {
    pub fn new(data: DataTerm, operator: Operator<'a>, penalty: Penalty) -> Self {
        let Penalty { prior, denoiser, is_nonnegative, .. } = penalty;
        let method = match () {
            () if operator.psf.is_some() || data == DataTerm::WithHoles => Method::Admm,
            () if prior.is_tv() && !is_nonnegative && !operator.is_periodic => {
                denoiser.map_or(Method::PrimalDual, Method::Denoiser)
            }
            () if prior.is_sparse() && !(is_nonnegative && penalty.uses_wavelets()) => {
                Method::Shrinkage
            }
            () => Method::Admm,
        };
        Self { data, operator, penalty, method, goal: Goal::Solution }
    }

    /// The plan on which α is searched for. A denoiser that follows TV plays no part in that, and only a
    /// window that `is_whole` can repeat.
    pub fn for_search(&self, goal: Goal, is_whole: bool) -> Self {
        let denoiser = self.penalty.denoiser.filter(|_| self.method != Method::Admm);
        let operator =
            Operator { is_periodic: self.operator.is_periodic && is_whole, ..self.operator };
        Self { goal, ..Self::new(self.data, operator, Penalty { denoiser, ..self.penalty }) }
    }

    pub fn is_denoising(&self) -> bool {
        self.operator.psf.is_none() && self.data != DataTerm::WithHoles
    }

    /// Whether it works on the frame alone, without padding or transforms of the whole. Missing
    /// pixels then come back as they were, and α = 0 gives the data.
    pub fn is_local(&self) -> bool {
        matches!(self.method, Method::Denoiser(_) | Method::PrimalDual)
    }

    /// Whether every pixel of the domain has a sample.
    pub(super) fn has_all_data(&self) -> bool {
        self.operator.is_periodic && self.data == DataTerm::Complete
    }

    /// Whether the last step is a filter, whose trace is then known.
    pub(super) fn ends_in_filter(&self) -> bool {
        let Penalty { prior, is_nonnegative, .. } = self.penalty;
        prior.is_filter() || (prior.is_linear() && self.has_all_data() && !is_nonnegative)
    }

    /// Whether the solver gives df, for even white noise, so that no probe is needed.
    pub fn knows_df(&self) -> bool {
        // A wavelet that crosses the frame's border cannot be counted for its pixels alone.
        let is_countable = self.method == Method::Shrinkage
            && !self.penalty.is_nonnegative
            && (self.operator.is_periodic || !self.penalty.uses_wavelets());
        is_countable || (self.ends_in_filter() && self.data != DataTerm::WithHoles)
    }

    /// The context that a tile needs so that no seam shows, in pixels, at this normalised α.
    pub fn halo(&self, alpha: f64) -> usize {
        let of_penalty = match self.method {
            Method::Denoiser(_) => Denoiser::REACH,
            _ => (LEAST_TV_REACH + TV_REACH_PER_ALPHA * alpha).min(MOST_TV_REACH) as usize,
        };
        // An inverse filter reaches several times as far as its PSF.
        of_penalty + 4 * self.operator.reach().into_iter().fold(0, usize::max)
    }

    /// Tiles start at multiples of this many pixels, so that halving gives each the same grid.
    pub fn tile_step(&self) -> usize {
        self.penalty.denoiser.map_or(QUAD, |_| Denoiser::SIZE_STEP)
    }

    /// The bytes of device memory that these lanes need. `None` if they are past its limits.
    pub fn footprint(&self, gpu: &Gpu, lanes: &[Lane]) -> Option<usize> {
        let planes = match self.method {
            Method::Denoiser(_) | Method::PrimalDual => PrimalDual::PLANES,
            Method::Shrinkage => shrinkage::PLANES,
            Method::Admm => Admm::planes(gpu, &self.penalty, lanes)?,
        };
        match self.penalty.denoiser {
            Some(denoiser) => denoiser.footprint(gpu, lanes, planes),
            None => footprint(gpu, lanes, planes, 1),
        }
    }

    /// Whether an image of this size can be solved as periodic just as it is.
    pub fn can_repeat(&self, [width, height]: [usize; 2]) -> bool {
        let is_fast = |length: usize, axis: usize| {
            is_fast_length(length) && length.is_multiple_of(self.penalty.size_steps()[axis])
        };
        (self.penalty.denoiser.is_none() || !self.is_denoising())
            && width.is_multiple_of(QUAD)
            && is_fast(width / QUAD, 0)
            && is_fast(height, 1)
    }

    /// The texels and rows on which frames up to this size are solved, if all lanes need the same.
    pub fn domain(&self, frame: [usize; 2]) -> Option<[usize; 2]> {
        let Self { operator, penalty, .. } = self;
        if self.is_local() || operator.is_periodic {
            return None;
        }
        let has_tails =
            penalty.uses_wavelets() || (penalty.prior.is_filter() && operator.psf.is_some());
        let padding =
            operator.reach().map(|reach| 2 * reach + FILTER_PADDING * usize::from(has_tails));
        Some(Operator::padded(frame, padding, penalty.size_steps()))
    }

    /// `pending` is work that has to run first, and `report` is told the share done.
    pub fn solve(
        &'a self,
        batch: &'a Batch<'a>,
        pending: Recording<'a>,
        report: impl Fn(f64),
    ) -> Result<Solved> {
        match self.method {
            Method::Denoiser(denoiser) => denoiser.denoise(batch, pending, self.goal, report),
            Method::PrimalDual => PrimalDual::solve(batch, self.penalty.prior, pending, report),
            Method::Shrinkage => shrinkage::solve(batch, &self.penalty, pending),
            Method::Admm => Admm::solve(batch, self, pending, report),
        }
    }
}
