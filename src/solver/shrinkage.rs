//! Denoising with ℓ1 or the elastic net. Their bases are orthonormal, so nothing iterates.
//!
//! See Donoho and Johnstone, "Ideal spatial adaptation by wavelet shrinkage" (1994), and Zou and
//! Hastie, "Regularization and variable selection via the elastic net" (2005).

use super::{Penalty, Solved, Tally, denoisers};
use crate::Result;
use crate::gpu::{Recording, named, shader};
use crate::lanes::Batch;
use crate::operator::wavelet;

pub(super) const PLANES: usize = 3;

pub(super) fn solve(batch: &Batch, penalty: &Penalty, mut work: Recording) -> Result<Solved> {
    let Batch { gpu, strips, table, .. } = batch;
    let (x, sums) = (batch.scratch_plane()?, table.strip_sums(gpu)?);
    let (mut values, mut spare) = (batch.data.clone(), None);
    if penalty.uses_wavelets() {
        values = denoisers::filled(batch, &mut work, &batch.data, true)?;
        let spare = spare.insert(batch.scratch_plane()?);
        wavelet::transform(&mut work, *strips, table, [&values, spare, &values], false);
    }
    let kernel = strips
        .kernel("values_shrink", shader!("values_shrink"))
        .include(shader!("shared/sparse"))
        .constant("LEVELS", if penalty.uses_wavelets() { wavelet::LEVELS } else { 0 })
        .constant("BOUNDS", penalty.is_nonnegative);
    let bindings = [(&sums).into(), (&values).into(), (&x).into()];
    table.run(&mut work, &kernel, &bindings, &[named("epsilon", penalty.epsilon as f32)]);
    if let Some(spare) = &spare {
        wavelet::transform(&mut work, *strips, table, [&x, spare, &x], true);
    }
    let tally = |[sum, df]: [f64; 2]| Tally { penalty: Some(sum), df };
    let tallies = sums.read(work)?.wait()?.into_iter().map(tally).collect();
    Ok(Solved { tallies, ..Solved::denoised(x) })
}
