//! Quantiles, without sorting.

/// The value under which this share of `values` lie, if there are any. It reorders them.
pub(crate) fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let index = ((share * values.len() as f64) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

/// Of two middle values, the higher.
pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(&mut Vec::from_iter(values), 0.5)
}
