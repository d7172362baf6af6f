//! Convolution of volumes on their periodic domain, by a real FFT in passes over memory.

use super::fft::{self, Stage, root};
use crate::gpu::{Binding, Buffer, Kernel, Plane, Recording, named, shader};
use crate::imaging::{index_in, places};
use crate::lanes::Volumes;
use crate::raster::QUAD;
use crate::{Result, VolumePsf};

struct Pass {
    kernel: Kernel,
    axis: usize,
    stage: Stage,
    first_twiddle: usize,
}

/// What a convolution is for. Slices of padding are left out wherever they are known to be zero, or
/// are not wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Convolution {
    /// Ax in the slices that have samples.
    Forward,
    /// The same from the root of x.
    OfSquares,
    /// Aᵀr everywhere, from r in the slices that have samples.
    Adjoint,
}

struct VolumeFft<'a> {
    volumes: &'a Volumes<'a>,
    /// Those along z come last.
    passes: Vec<Pass>,
    twiddles: Buffer,
}

pub(crate) struct VolumeBlur<'a> {
    fft: VolumeFft<'a>,
    roots: Buffer,
    transfer: Plane,
}

impl<'a> VolumeFft<'a> {
    fn new(volumes: &'a Volumes) -> Result<Self> {
        let kernel = fft::on_texels(volumes.kernel("volume_fft_pass", shader!("volume_fft_pass")));
        let stages = Self::lengths(volumes).map(Stage::all);
        let (mut passes, mut first_twiddle) = (Vec::new(), 0);
        for (axis, stages) in stages.iter().enumerate() {
            for &(mut stage) in stages {
                stage.turns = 1;
                let kernel = fft::link(kernel.clone(), &[stage]);
                passes.push(Pass { kernel, axis, stage, first_twiddle });
                first_twiddle += stage.span;
            }
        }
        Ok(Self { volumes, passes, twiddles: fft::twiddles(volumes.batch.gpu, &stages.concat())? })
    }

    /// Texels, pairs of rows, and slices.
    fn lengths(volumes: &Volumes) -> [usize; 3] {
        let [texels, rows] = volumes.batch.lanes[0].domain;
        [texels, rows / 2, volumes.slices]
    }

    /// Transforms the first `count` volumes. Only so many `slices` of each hold values, or are wanted
    /// from the inverse. Neither direction scales.
    fn transform(
        &self,
        work: &mut Recording,
        mut values: Plane,
        [count, slices]: [usize; 2],
        [is_inverse, is_root]: [bool; 2],
    ) -> Result<Plane> {
        let (volumes, [texels, pairs, all]) = (self.volumes, Self::lengths(self.volumes));
        let mut passes: Vec<_> = self.passes.iter().collect();
        passes.sort_by_key(|pass| is_inverse && pass.axis != 2);
        for (number, Pass { kernel, axis, stage, first_twiddle }) in passes.into_iter().enumerate()
        {
            let depth = if *axis == 2 { all } else { slices };
            let is_first_along_z = *axis == 2 && stage.span == 1 && !is_inverse;
            let parameters = [
                named("along", [0, 1, 2].map(|other| u32::from(other == *axis))),
                named("depth", depth as u32),
                named("known", if is_first_along_z { slices } else { all } as u32),
                named("is_root", u32::from(is_root && number == 0)),
                named("is_inverse", u32::from(is_inverse)),
                named("span", stage.span as u32),
                named("first_twiddle", *first_twiddle as u32),
            ];
            let result = volumes.batch.scratch_plane()?;
            let bindings = [(&self.twiddles).into(), (&values).into(), (&result).into()];
            let butterflies = count * texels * pairs * depth / stage.radix();
            volumes.run_flat(butterflies, work, kernel, &bindings, &parameters);
            values = result;
        }
        Ok(values)
    }
}

impl<'a> VolumeBlur<'a> {
    /// The texels, rows and slices of a domain with room for so many pixels across and down, and slices.
    pub fn domain([width, height, depth]: [usize; 3]) -> [usize; 3] {
        let fast = |least: usize| fft::fast_length(least, 1);
        [fast(width.div_ceil(QUAD)), 2 * fast(height.div_ceil(2)), fast(depth)]
    }

    /// A PSF that is larger than the domain wraps around it.
    pub fn new(volumes: &'a Volumes, psf: &VolumePsf, work: &mut Recording) -> Result<Self> {
        let (gpu, fft) = (volumes.batch.gpu, VolumeFft::new(volumes)?);
        let [texels, pairs, slices] = VolumeFft::lengths(volumes);
        let room = [slices, 2 * pairs, QUAD * texels];
        let size = [0, 1, 2].map(|axis| psf.size()[axis].min(room[axis]));
        let mut folded = vec![0.0; size.iter().product()];
        for (at, &tap) in places(psf.size()).zip(psf.taps()) {
            folded[index_in(size, [0, 1, 2].map(|axis| at[axis] % size[axis]))] += tap as f32;
        }
        let (taps, placed) = (gpu.buffer_with(&folded)?, volumes.batch.scratch_plane()?);
        let from_x = |[z, y, x]: [usize; 3]| [x as u32, y as u32, z as u32];
        volumes.run_flat(
            volumes.batch.table.strips_of_first(slices),
            work,
            &volumes.kernel("volume_psf_place", shader!("volume_psf_place")),
            &[(&taps).into(), (&placed).into()],
            &[named("size", from_x(size)), named("centre", from_x(psf.reach))],
        );
        let transfer = fft.transform(work, placed, [1, slices], [false; 2])?;
        let across = (0..texels).map(|k| root(k, QUAD * texels));
        let roots: Vec<_> = across.chain((0..pairs).map(|k| root(k, pairs))).collect();
        Ok(Self { fft, roots: gpu.buffer_with(&roots)?, transfer })
    }

    pub fn convolve(
        &self,
        work: &mut Recording,
        values: Plane,
        kind: Convolution,
    ) -> Result<Plane> {
        let volumes = self.fft.volumes;
        let ([texels, pairs, slices], count) = (VolumeFft::lengths(volumes), volumes.count());
        let is_adjoint = kind == Convolution::Adjoint;
        let [given, wanted] =
            if is_adjoint { [volumes.filled, slices] } else { [slices, volumes.filled] };
        let is_root = kind == Convolution::OfSquares;
        let spectrum = self.fft.transform(work, values, [count, given], [false, is_root])?;
        let product = volumes.batch.scratch_plane()?;
        let planes = [&spectrum, &self.transfer, &product].map(Binding::from);
        volumes.run_flat(
            count * slices * (pairs / 2 + 1) * texels,
            work,
            &fft::on_texels(volumes.kernel("volume_multiply", shader!("volume_multiply"))),
            &[&[(&self.roots).into()], &planes[..]].concat(),
            &[named("is_adjoint", u32::from(is_adjoint))],
        );
        drop(spectrum);
        self.fft.transform(work, product, [count, wanted], [true, false])
    }
}
