//! The splits of ADMM (`shared/admm.wgsl`): their state, and the kernels that advance it.

use super::{Penalty, Plan};
use crate::Result;
use crate::gpu::{Binding, Kernel, Parameter, Plane, Recording, named, shader};
use crate::lanes::{Batch, LaneTable, PartialSums, StripShape};
use crate::operator::{Blur, wavelet};

/// The phases of `shared/admm.wgsl`.
#[derive(Clone, Copy)]
pub(super) enum Phase {
    Start,
    Iterate,
    Complete,
}

/// The smoothing that extends a frame for a filter, as a multiple of the filter's α.
pub(super) const EXTENSION_ALPHA_FACTOR: f64 = 10.0;

/// One dispatch of a split.
pub(super) struct Turn<'a, 'b> {
    pub work: &'a mut Recording<'b>,
    pub table: &'a LaneTable,
    pub sums: &'a PartialSums<4>,
    /// Which of a split's two states is read. The other is written.
    pub side: usize,
}

impl Turn<'_, '_> {
    fn run(&mut self, kernel: &Kernel, planes: &[&Plane], parameters: &[Parameter]) {
        let mut bindings: Vec<Binding> = vec![self.sums.into()];
        bindings.extend(planes.iter().map(|&plane| Binding::from(plane)));
        self.table.run(self.work, kernel, &bindings, parameters);
    }

    fn sides<'p>(&self, state: &'p [Plane; 2]) -> [&'p Plane; 2] {
        [&state[self.side], &state[1 - self.side]]
    }
}

fn kernel(strips: StripShape, label: &'static str, source: &'static str) -> Kernel {
    strips.kernel(label, source).include(shader!("shared/admm"))
}

fn pair(batch: &Batch) -> Result<[Plane; 2]> {
    Ok([batch.scratch_plane()?, batch.scratch_plane()?])
}

/// A split's two sides. The one that is read first holds zeros.
fn zero_state(batch: &Batch, work: &mut Recording) -> Result<[Plane; 2]> {
    Ok([work.zero_plane(batch.plane_size())?, batch.scratch_plane()?])
}

/// v = Ax
pub(super) struct DataSplit {
    kernel: Kernel,
    t: [Plane; 2],
}

impl DataSplit {
    pub const PLANES: usize = 2;

    pub fn new(batch: &Batch) -> Result<Self> {
        Ok(Self {
            kernel: kernel(batch.strips, "admm_data", shader!("admm_data")),
            t: pair(batch)?,
        })
    }

    /// Runs alone on every lane. It leaves its state on side 0.
    pub fn hand_over(
        &self,
        batch: &Batch,
        blur: &Blur,
        work: &mut Recording,
        phase: Phase,
    ) -> Result<()> {
        let table = &batch.table;
        let mut turn = Turn { work, table, sums: &table.strip_sums(batch.gpu)?, side: 1 };
        self.advance(&mut turn, [&batch.data, &blur.output[1], &blur.input[0]], phase);
        Ok(())
    }

    pub fn advance(&self, turn: &mut Turn, [data, fit, a]: [&Plane; 3], phase: Phase) {
        let [t_in, t_out] = turn.sides(&self.t);
        turn.run(&self.kernel, &[data, fit, t_in, t_out, a], &[named("phase", phase as u32)]);
    }
}

/// The splits that carry the prior and the bound. They start from zero.
pub(super) struct PriorSplits {
    strips: StripShape,
    epsilon: f32,
    reach: [u32; 2],
    /// z = ∇x, with t to the right and t down.
    gradient: Option<(Kernel, [[Plane; 2]; 2])>,
    /// z = Wx, with two planes to work in.
    wavelets: Option<(ValueSplit, [Plane; 2])>,
    /// z = x, with a plane for what the split before it hands over.
    pixels: Option<(ValueSplit, Plane)>,
}

struct ValueSplit {
    kernel: Kernel,
    t: [Plane; 2],
    z: Plane,
}

impl PriorSplits {
    /// Which of the gradient, wavelet and pixel splits a penalty has.
    pub fn needed(penalty: &Penalty) -> [bool; 3] {
        let (is_sparse, wavelets) = (penalty.prior.is_sparse(), penalty.uses_wavelets());
        [!is_sparse, wavelets, penalty.is_nonnegative || (is_sparse && !wavelets)]
    }

    pub fn planes(penalty: &Penalty) -> usize {
        Self::needed(penalty).into_iter().zip([4, 5, 4]).map(|(has, n)| usize::from(has) * n).sum()
    }

    pub fn new(batch: &Batch, plan: &Plan, work: &mut Recording) -> Result<Self> {
        let Plan { operator, penalty, .. } = plan;
        let [has_gradient, has_wavelets, has_pixels] = Self::needed(penalty);
        let is_extension = penalty.prior.is_filter();
        let gradient = |work: &mut Recording| {
            let kernel = penalty
                .prior
                .link(kernel(batch.strips, "admm_gradient", shader!("admm_gradient")))
                .constant("QUADS", batch.strips.quads + 2)
                .constant("FREES_PADDING", !operator.is_periodic && !is_extension)
                .constant("ALPHA_FACTOR", if is_extension { EXTENSION_ALPHA_FACTOR } else { 1.0 });
            Result::Ok((kernel, [zero_state(batch, work)?, zero_state(batch, work)?]))
        };
        let values = |work: &mut Recording, levels: u32, bounds: bool, adds: bool| {
            let kernel = kernel(batch.strips, "admm_values", shader!("admm_values"))
                .include(shader!("shared/sparse"))
                .constant("LEVELS", levels)
                .constant("SHRINKS", !adds)
                .constant("BOUNDS", bounds)
                .constant("ADDS", adds);
            Result::Ok(ValueSplit {
                kernel,
                t: zero_state(batch, work)?,
                z: batch.scratch_plane()?,
            })
        };
        let wavelets = |work: &mut Recording| {
            Result::Ok((values(work, wavelet::LEVELS, false, false)?, pair(batch)?))
        };
        let follows = has_gradient || has_wavelets;
        let pixels = |work: &mut Recording| {
            Result::Ok((values(work, 0, penalty.is_nonnegative, follows)?, batch.scratch_plane()?))
        };
        Ok(Self {
            strips: batch.strips,
            reach: operator.reach().map(|reach| reach as u32),
            epsilon: penalty.epsilon as f32,
            gradient: has_gradient.then(|| gradient(work)).transpose()?,
            wavelets: has_wavelets.then(|| wavelets(work)).transpose()?,
            pixels: has_pixels.then(|| pixels(work)).transpose()?,
        })
    }

    /// Advances each split from `x`, and leaves what they hand to the x-step in `b`.
    pub fn advance(&self, turn: &mut Turn, x: &Plane, b: &Plane) {
        let first_b = self.pixels.as_ref().map_or(b, |(_, between)| between);
        if let Some((kernel, [right, down])) = &self.gradient {
            let ([right_in, right_out], [down_in, down_out]) =
                (turn.sides(right), turn.sides(down));
            turn.run(
                kernel,
                &[x, right_in, down_in, right_out, down_out, first_b],
                &[named("reach", self.reach)],
            );
        }
        if let Some((split, [coefficients, spare])) = &self.wavelets {
            wavelet::transform(turn.work, self.strips, turn.table, [x, spare, coefficients], false);
            self.advance_values(turn, split, [coefficients, coefficients, first_b]);
            wavelet::transform(turn.work, self.strips, turn.table, [first_b, spare, first_b], true);
        }
        if let Some((split, between)) = &self.pixels {
            self.advance_values(turn, split, [x, between, b]);
        }
    }

    fn advance_values(
        &self,
        turn: &mut Turn,
        split: &ValueSplit,
        [values, b_in, b_out]: [&Plane; 3],
    ) {
        let [t_in, t_out] = turn.sides(&split.t);
        turn.run(
            &split.kernel,
            &[values, t_in, b_in, t_out, b_out, &split.z],
            &[named("epsilon", self.epsilon)],
        );
    }

    /// The pixel split's z. Unlike x, it has exact zeros and keeps to the bound.
    pub fn pixels(&self) -> Option<&Plane> {
        self.pixels.as_ref().map(|(split, _)| &split.z)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Gpu;
    use crate::operator::tests::{dot, noise_image, run};
    use crate::raster::Rect;
    use crate::solver::{DataTerm, Operator};
    use crate::{Image, Options, Prior};

    /// At α = 0, the first turn hands over Dᵀ(Dx) times the relaxation. D wraps around even
    /// where the padding is free: only the penalty is lifted there.
    #[test]
    fn the_gradient_passes_the_adjoint_test() {
        const RELAXATION: f64 = 1.7;
        let gpu = Gpu::open(None).unwrap();
        let (x, z) = (noise_image(36, 101, 1), noise_image(36, 101, 2));
        for is_periodic in [true, false] {
            let penalty = Options::default().prior(Prior::Smooth).penalty();
            let plan = Plan::new(DataTerm::WithGaps, Operator { psf: None, is_periodic }, penalty);
            let [handed] = run(&gpu, &x, |batch, work| {
                let (b, sums) =
                    (batch.scratch_plane().unwrap(), batch.table.strip_sums(&gpu).unwrap());
                let splits = PriorSplits::new(batch, &plan, work).unwrap();
                let mut turn = Turn { work, table: &batch.table, sums: &sums, side: 0 };
                splits.advance(&mut turn, &batch.data, &b);
                [b]
            });
            let gradient = |image: &Image| -> Vec<f64> {
                let at = |u, v| f64::from(image.colour(u, v).unwrap()[0]);
                let slopes =
                    |(u, v)| [at((u + 1) % 36, v) - at(u, v), at(u, (v + 1) % 101) - at(u, v)];
                Rect::whole(image.shape()).positions().flat_map(slopes).collect()
            };
            let expected: f64 = gradient(&x).iter().zip(gradient(&z)).map(|(a, b)| a * b).sum();
            assert!((dot(&handed, &z) / RELAXATION - expected).abs() < 1e-2);
        }
    }
}
