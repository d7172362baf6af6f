//! Quantities that depend on brightness, and the bins in which they are measured.

pub(super) const MAX_KNOTS: usize = 8;

/// Straight lines between (brightness, value) knots, and level beyond the ends.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Curve {
    /// At least one, by rising brightness.
    pub knots: Vec<(f64, f64)>,
}

impl Curve {
    pub fn constant(value: f64) -> Self {
        Self { knots: vec![(0.0, value)] }
    }

    pub fn at(&self, brightness: f64) -> f64 {
        let after = self.knots.partition_point(|knot| knot.0 <= brightness);
        let (x0, y0) = self.knots[after.saturating_sub(1)];
        let (x1, y1) = self.knots[after.min(self.knots.len() - 1)];
        if x1 > x0 { y0 + (y1 - y0) * (brightness - x0) / (x1 - x0) } else { y0 }
    }

    /// The layout of `shared/variance.wgsl`.
    pub fn segments(&self) -> impl Iterator<Item = [f32; 4]> {
        let ends = self.knots[1..].iter().copied().map(Some).chain([None]);
        self.knots.iter().zip(ends).map(|(&(x0, y0), end)| {
            let (x1, y1) = end.unwrap_or((f32::MAX.into(), y0));
            [x0, y0, if x1 > x0 { (y1 - y0) / (x1 - x0) } else { 0.0 }, x1]
                .map(|value| value as f32)
        })
    }
}

/// Cuts a list that is sorted by brightness into at most [`MAX_KNOTS`] runs of at least `least`.
///
/// The cuts lie halfway between equal counts and equal steps of brightness, so that a few bright
/// cells on a dark ground get bins of their own.
pub(super) fn bins<T>(sorted: &[T], least: usize, brightness: impl Fn(&T) -> f64) -> Vec<&[T]> {
    let (Some(first), Some(last)) = (sorted.first(), sorted.last()) else { return vec![] };
    let span = (brightness(last) - brightness(first)).max(f64::MIN_POSITIVE);
    let bin = |index: usize| {
        let by_brightness = (brightness(&sorted[index]) - brightness(first)) / span;
        ((index as f64 / sorted.len() as f64 + by_brightness) / 2.0 * MAX_KNOTS as f64) as usize
    };
    let mut bins = Vec::new();
    let mut start = 0;
    for index in 1..sorted.len() {
        if bin(index) > bin(index - 1) && index - start >= least && sorted.len() - index >= least {
            bins.push(&sorted[start..index]);
            start = index;
        }
    }
    bins.push(&sorted[start..]);
    bins
}

/// 0 if there are no values. The compiler may add them in vector lanes.
pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let add = |(sum, count): (f64, usize), value| (sum.algebraic_add(value), count + 1);
    let (sum, count) = values.into_iter().fold((0.0, 0), add);
    sum / count.max(1) as f64
}
