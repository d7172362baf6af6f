//! Slow f64 TV for grey images, by another method than the shaders': accelerated projection on
//! the dual.

use crate::scenes::*;

type Field = Vec<[f64; 2]>;

fn gradient(x: &[f64], width: usize) -> Field {
    let at = |i: usize| {
        let right = if (i + 1).is_multiple_of(width) { 0.0 } else { x[i + 1] - x[i] };
        [right, x.get(i + width).map_or(0.0, |below| below - x[i])]
    };
    (0..x.len()).map(at).collect()
}

/// y − α∇ᵀp
fn primal(y: &[f64], p: &Field, width: usize, alpha: f64) -> Vec<f64> {
    let at = |i: usize| {
        let left = if i.is_multiple_of(width) { 0.0 } else { p[i - 1][0] };
        let above = i.checked_sub(width).map_or(0.0, |above| p[above][1]);
        y[i] + alpha * (p[i][0] - left + p[i][1] - above)
    };
    (0..y.len()).map(at).collect()
}

pub fn total_variation(image: &Image, prior: Prior) -> f64 {
    let norm = |[a, b]: [f64; 2]| if prior == Prior::Tv { a.hypot(b) } else { a.abs() + b.abs() };
    gradient(&image.values().collect::<Vec<_>>(), image.shape().width).into_iter().map(norm).sum()
}

pub fn denoise(image: &Image, prior: Prior, alpha: f64) -> Image {
    let (y, width): (Vec<_>, _) = (image.values().collect(), image.shape().width);
    let project = |[a, b]: [f64; 2]| match prior {
        Prior::Tv => [a, b].map(|value| value / (a * a + b * b).sqrt().max(1.0)),
        _ => [a, b].map(|value| value.clamp(-1.0, 1.0)),
    };
    let mut p: Field = vec![[0.0; 2]; y.len()];
    let mut ahead = p.clone();
    for k in 0..2000 {
        let slope = gradient(&primal(&y, &ahead, width, alpha), width);
        let momentum = f64::from(k) / f64::from(k + 3);
        for i in 0..y.len() {
            let next = project([0, 1].map(|axis| ahead[i][axis] + slope[i][axis] / (8.0 * alpha)));
            ahead[i] = [0, 1].map(|axis| next[axis] + momentum * (next[axis] - p[i][axis]));
            p[i] = next;
        }
    }
    Image::from_values(image.shape(), F32, primal(&y, &p, width, alpha)).unwrap()
}

/// The connected constant regions, whose number is the df of anisotropic TV.
pub fn regions(image: &Image) -> usize {
    let (values, width): (Vec<_>, _) = (image.values().collect(), image.shape().width);
    let mut parents: Vec<_> = (0..values.len()).collect();
    for (i, slopes) in gradient(&values, width).into_iter().enumerate() {
        let has_neighbour = [!(i + 1).is_multiple_of(width), i + width < values.len()];
        for axis in (0..2).filter(|&axis| has_neighbour[axis] && slopes[axis].abs() < 1e-2) {
            let [a, b] = [i, i + [1, width][axis]].map(|mut node| {
                while parents[node] != node {
                    node = parents[node];
                }
                node
            });
            parents[a.max(b)] = a.min(b);
        }
    }
    parents.iter().enumerate().filter(|(node, parent)| node == *parent).count()
}
