//! The error that JPEG's blocks leave. It lies where the scene is busy, so quiet parts do not show it.

use super::bands::SIDE;
use super::curve::mean;
use nalgebra::DMatrix;

/// Steps between blocks are typically this many times as large as those within, or more.
const LEAST_CONTRAST: f64 = 1.2;
/// The error's power at middle frequencies, as a share of the squared steps' excess.
const POWER_SHARE: f64 = 0.3;

/// The error's power, or 0 if the windows show no grid. Each comes with its corner in the image.
pub(super) fn block_error<'a>(
    windows: impl Iterator<Item = ([usize; 2], &'a DMatrix<f64>)> + Clone,
) -> f64 {
    let excess = |axis: usize| {
        let mut steps: [Vec<f64>; SIDE] = Default::default();
        for (corner, values) in windows.clone() {
            let lines = if axis == 0 { values.clone() } else { values.transpose() };
            for line in lines.as_slice().chunks(lines.nrows()) {
                // The third difference passes a step, and cancels a smooth scene.
                for (at, &[a, b, c, d]) in line.array_windows().enumerate() {
                    steps[(corner[axis] + at) % SIDE].push(((d - a) + 3.0 * (b - c)).abs() / 2.0);
                }
            }
        }
        // By typical size, which a few edges of the scene cannot move.
        let mut phases = steps.map(|steps| {
            [f64::sqrt, |step: f64| step * step].map(|of| mean(steps.iter().copied().map(of)))
        });
        phases.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let [[usual, usual_power], [largest, power]] = [phases[SIDE / 2], phases[SIDE - 1]];
        if largest > LEAST_CONTRAST.sqrt() * usual { (power - usual_power).max(0.0) } else { 0.0 }
    };
    POWER_SHARE * excess(0).min(excess(1))
}
