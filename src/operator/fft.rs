//! The 2-D FFT of every lane in a table (`fft_pass.wgsl`), and the sizes at which it is fast.

use crate::Result;
use crate::gpu::{Buffer, Gpu, Kernel, Plane, Recording, shader};
use crate::lanes::{LaneTable, StripShape};
use std::f64::consts::TAU;

/// Each radix as its two factors, largest first. More would not fit in a GPU's registers.
const RADICES: [[usize; 2]; 11] =
    [[4, 4], [3, 5], [3, 4], [2, 5], [3, 3], [2, 4], [2, 3], [5, 1], [4, 1], [3, 1], [2, 1]];

/// The real and the imaginary plane.
pub(crate) type ComplexPlanes = [Plane; 2];

/// The fewest radices whose product is `length`, if there are any.
fn radices(length: usize) -> Option<Vec<[usize; 2]>> {
    fn with_passes(length: usize, passes: u32, from: usize) -> Option<Vec<[usize; 2]>> {
        if passes == 0 || length > 16_usize.pow(passes) {
            return (length == 1).then(Vec::new);
        }
        (from..RADICES.len()).find_map(|index| {
            let radix = RADICES[index][0] * RADICES[index][1];
            let rest = length
                .is_multiple_of(radix)
                .then(|| with_passes(length / radix, passes - 1, index))??;
            Some([vec![RADICES[index]], rest].concat())
        })
    }
    (0..8).find_map(|passes| with_passes(length, passes, 0))
}

pub(crate) fn is_fast_length(length: usize) -> bool {
    radices(length).is_some()
}

/// The multiple of `step`, from `least` on, that costs the least time in an iteration.
pub(crate) fn fast_length(least: usize, step: usize) -> usize {
    // The other axis and the kernels between the transforms take as long as this many passes.
    const OTHER_PASSES: usize = 4;
    let candidates = (least.next_multiple_of(step)..=2 * (least + step)).step_by(step);
    let cost = |length: usize| Some((length * (radices(length)?.len() + OTHER_PASSES), length));
    candidates.filter_map(cost).min().map_or(least, |(_, length)| length)
}

struct Pass {
    kernel: Kernel,
    butterflies: usize,
    arguments: [u32; 3],
}

/// A plan for lanes of one size.
pub(crate) struct Fft {
    passes: Vec<Pass>,
    twiddles: Buffer,
}

impl Fft {
    /// `size` is in texels and rows, both fast lengths.
    pub fn new(gpu: &Gpu, strips: StripShape, size: [usize; 2]) -> Result<Self> {
        let mut passes = Vec::new();
        // Never empty, as a binding cannot be.
        let mut twiddles = vec![[0.0; 2]];
        for (axis, length) in size.into_iter().enumerate() {
            let mut span = 1;
            for [first, second] in radices(length).expect("the length is fast") {
                let radix = first * second;
                let roots: String = (0..radix)
                    .map(|k| format!("vec2f{:?},", <(f32, f32)>::from(root(k, radix))))
                    .collect();
                let kernel = strips
                    .kernel("fft_pass", shader!("fft_pass"))
                    .include(shader!("shared/complex"));
                let kernel = kernel
                    .constant("FIRST", first)
                    .constant("SECOND", second)
                    .constant("RADIX", radix);
                passes.push(Pass {
                    kernel: kernel.constant("ROOTS", format!("array({roots})")),
                    butterflies: size[0] * size[1] / radix,
                    arguments: [axis, span, twiddles.len()].map(|value| value as u32),
                });
                twiddles.extend((0..span).map(|phase| root(phase, span * radix)));
                span *= radix;
            }
        }
        Ok(Self { passes, twiddles: gpu.buffer_with(&twiddles)? })
    }

    pub fn passes(&self) -> usize {
        self.passes.len()
    }

    /// Transforms `planes[0]`, going to and fro between the two. Returns them with the result
    /// first. Neither direction scales.
    pub fn transform<'a>(
        &self,
        work: &mut Recording,
        table: &LaneTable,
        mut planes: [&'a ComplexPlanes; 2],
        is_inverse: bool,
    ) -> [&'a ComplexPlanes; 2] {
        let [re, im] = if is_inverse { [1, 0] } else { [0, 1] };
        for pass in &self.passes {
            let [from, to] = planes;
            let [re_in, im_in, re_out, im_out] =
                [&from[re], &from[im], &to[re], &to[im]].map(Into::into);
            let bindings = [(&self.twiddles).into(), re_in, im_in, re_out, im_out];
            table.dispatch_flat(
                pass.butterflies * table.lanes(),
                work,
                &pass.kernel,
                &bindings,
                &pass.arguments,
            );
            planes.reverse();
        }
        planes
    }
}

/// exp(−2πi·k/n), from the host because WGSL's sine is too coarse. Zeros are exact, so that the
/// driver can drop the products with them.
pub(super) fn root(k: usize, n: usize) -> [f32; 2] {
    let (sin, cos) = (-TAU * k as f64 / n as f64).sin_cos();
    [cos, sin].map(|value| if value.abs() < 1e-12 { 0.0 } else { value as f32 })
}
