//! Noise that neighbouring planes have in common: a pattern that is fixed on the sensor, or what
//! resampling and compression have copied from one to the next. Averaging them does not lower it.

use super::curve::mean;
use crate::imaging::BlockDct;
use crate::raster::{Rect, Survey};
use crate::{Image, Result, View};
use nalgebra::Vector2;
use std::borrow::Cow;

const SIDE: usize = 8;
const SURVEYED_PIXELS: usize = 64 << 10;
/// The scene is the same in both planes too, so only the smoothest blocks are asked.
const SMOOTHEST_SHARE: f64 = 0.15;
/// Stripes count if they add this share to the variance of their frequencies.
const LEAST_STRIPES: f64 = 0.5;

/// The share of the noise's variance that the planes of each pair have in common.
pub(crate) fn fixed_share<'a>(
    pairs: impl Iterator<Item = Result<[Cow<'a, Image>; 2]>>,
) -> Result<f64> {
    // The covariance and the variance: of the high frequencies, of stripes, and of those beside stripes.
    let mut totals = [Vector2::<f64>::zeros(); 3];
    let mut counts = 0;
    for pair in pairs {
        let [first, second] = pair?;
        let mut blocks = blocks(&first, &second);
        blocks.sort_by(|a, b| a.0.total_cmp(&b.0));
        blocks.truncate((blocks.len() as f64 * SMOOTHEST_SHARE).ceil() as usize);
        let scale = mean(blocks.iter().map(|block| block.1[0].y)).max(f64::MIN_POSITIVE);
        for (_, sums) in &blocks {
            totals.iter_mut().zip(sums).for_each(|(total, sums)| *total += sums / scale);
        }
        counts += blocks.len();
    }
    let [high, stripes, beside] = totals;
    if high.y <= 0.0 {
        return Ok(0.0);
    }
    let chance = ((counts * SIDE * SIDE / 2) as f64).sqrt().recip();
    let has_stripes = stripes.x - beside.x > LEAST_STRIPES * beside.y;
    let of_stripes = if has_stripes { (stripes.x - beside.x) / stripes.y } else { 0.0 };
    Ok((high.x / high.y - chance).max(of_stripes).clamp(0.0, 1.0))
}

/// For each block that is not flat: the energy of its low frequencies, and its part of the totals.
fn blocks(first: &View, second: &View) -> Vec<(f64, [Vector2<f64>; 3])> {
    let (survey, dct) = (Survey::of_pixels(first, SURVEYED_PIXELS), BlockDct::new(SIDE, SIDE));
    let measure = |block: Rect| {
        let transform = |image: &View| {
            let brightness = |(x, y)| Some(f64::from(image.colour(x, y)?.iter().sum::<f32>()));
            Some(dct.apply(block.positions().map(brightness).collect::<Option<Vec<_>>>()?))
        };
        let (a, b) = (transform(first)?, transform(second)?);
        let moments = |is_in: &dyn Fn(usize, usize) -> bool| {
            let bands = (1..SIDE * SIDE)
                .filter(|i| is_in((i % SIDE).min(i / SIDE), (i % SIDE).max(i / SIDE)));
            let products =
                |product: fn(f64, f64) -> f64| mean(bands.clone().map(|i| product(a[i], b[i])));
            Vector2::new(products(|a, b| a * b), products(|a, b| (a * a + b * b) / 2.0))
        };
        let low =
            moments(&|lesser, greater| lesser + greater < SIDE && (lesser > 1 || greater < 4));
        let sums = [
            moments(&|lesser, greater| lesser + greater >= SIDE && lesser > 1),
            moments(&|lesser, greater| lesser == 0 && greater >= 4),
            moments(&|lesser, greater| lesser == 1 && greater >= 4),
        ];
        (sums[0].y > 1e-12 * a[0] * a[0]).then_some((low.x + low.y, sums))
    };
    let rects = survey.cells.iter().flat_map(|cell| cell.rect.pieces(SIDE, SIDE));
    rects.filter(|rect| rect.pixels() == SIDE * SIDE).filter_map(measure).collect()
}
