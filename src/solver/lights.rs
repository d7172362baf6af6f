//! Parting a picture into points of light that are never negative, and the rest.
//!
//! The points take Richardson-Lucy steps over a smooth sky, which cannot ring below it, with the
//! momentum of Biggs and Andrews (1997). See Lucy, "Image restorations of high photometric quality"
//! (1994), and for clipped pixels Whyte, Sivic and Zisserman, "Deblurring shaken and partially
//! saturated images" (2014).

use crate::gpu::{Binding, Gpu, Parameter, Plane, Recording, named, shader};
use crate::lanes::{Batch, Lane, footprint};
use crate::operator::{Blur, Response};
use crate::optics::Sky;
use crate::{Psf, Result};

const ITERATIONS: usize = 24;
/// The first points are too wide, and would press the sky down. It waits so many iterations.
const SKY_DELAY: usize = 8;
/// The last so many have no penalty, so that the points that are left get all of their flux.
const FREE_ITERATIONS: usize = 3;
/// In σ after a matched filter. Fainter stars stay in the rest.
const LEAST_STAR: f64 = 4.0;
/// The noise, the cover, the points and their next guess on two sides, and one for drawing them.
const PLANES: usize = 7;

pub(crate) struct Lights<'a> {
    pub psf: &'a Psf,
    pub sky: Sky,
    /// The colour from which samples are clipped.
    pub clipping: f64,
    /// Stars may be anywhere, and are drawn with this standard deviation in pixels. `None` for lamps,
    /// which are only where samples are clipped.
    pub star_sigma: Option<f64>,
}

pub(crate) struct Layers {
    /// The picture without the lights, still blurred.
    pub rest: Plane,
    /// Above zero where `rest` is not known.
    pub hidden: Plane,
    pub sharp: Plane,
}

impl Lights<'_> {
    /// As [`footprint`].
    pub fn footprint(gpu: &Gpu, lanes: &[Lane]) -> Option<usize> {
        footprint(gpu, lanes, PLANES + Blur::planes(gpu, lanes)?, 1)
    }

    /// Each lane is one colour, whose zero is no light.
    pub fn separate(&self, batch: &Batch, work: &mut Recording) -> Result<Layers> {
        let Self { psf, sky, star_sigma, .. } = self;
        let filters = |is_adjoint: bool| Response {
            sources: vec![shader!("shared/solve_apart")],
            parameters: vec![
                named("is_adjoint", u32::from(is_adjoint)),
                // Each iteration smooths the sky twice, by the PSF's width in all.
                named("variance", (psf.width().powi(2) / 2.0) as f32),
            ],
        };
        let [forward, back] = [false, true].map(filters);
        let blur = Blur::new(batch, std::slice::from_ref(psf), &forward, work)?;
        let ([a, b], [through_psf, smoothed]) = (&blur.input, &blur.output);
        let plane = || batch.scratch_plane();
        let (sigmas, covers, data) = (plane()?, plane()?, &batch.data);
        let mut sides = [[plane()?, plane()?], [plane()?, plane()?]];

        let shared = [
            named("clipping", self.clipping as f32),
            named("are_stars", u32::from(star_sigma.is_some())),
        ];
        let run = |work: &mut Recording, label, source, bindings: &[Binding], own: &[Parameter]| {
            let kernel = batch.strips.kernel(label, source).include(shader!("shared/lights"));
            batch.table.run(work, &kernel, bindings, &[own, &shared].concat());
        };
        // Leaves the points' light and the sky in the blur's output.
        let step = |work: &mut Recording,
                    from: [&Plane; 2],
                    to: &[Plane; 2],
                    [step, momentum]: [f32; 2]| {
            let planes = [from[0], from[1], through_psf, smoothed, &to[0], &to[1], a, b];
            let parameters = [named("step", step), named("momentum", momentum)];
            run(
                work,
                "lights_step",
                shader!("lights_step"),
                &planes.map(Binding::from),
                &parameters,
            );
            blur.solve(work, &batch.table, &forward);
        };

        let nodes = batch.gpu.buffer_with(&sky.nodes)?;
        let bindings = [(&nodes).into(), data.into(), a.into(), b.into(), (&sigmas).into()];
        let grid =
            [named("cells", sky.cells.map(|n| n as u32)), named("cell_side", sky.side as f32)];
        run(work, "lights_start", shader!("lights_start"), &bindings, &grid);
        blur.solve(work, &batch.table, &back);
        let seeds = &sides[1][0];
        let planes = [data, &sigmas, through_psf, smoothed, seeds, &covers].map(Binding::from);
        run(work, "lights_seed", shader!("lights_seed"), &planes, &[]);
        step(work, [seeds; 2], &sides[0], [0.0; 2]);

        let norm = psf.taps().iter().map(|tap| tap * tap).sum::<f64>().sqrt();
        let penalty = star_sigma.map_or(0.0, |_| LEAST_STAR * norm) as f32;
        for iteration in 0..ITERATIONS {
            let planes = [data, &sigmas, through_psf, smoothed, a, b].map(Binding::from);
            let is_free = iteration + FREE_ITERATIONS >= ITERATIONS;
            let penalty = named("penalty", if is_free { 0.0 } else { penalty });
            let sky_step =
                named("sky_step", f32::from(iteration >= SKY_DELAY || star_sigma.is_none()));
            run(work, "lights_misfit", shader!("lights_misfit"), &planes, &[penalty, sky_step]);
            blur.solve(work, &batch.table, &back);
            // The last step does not look ahead, so that the light is that of the points.
            let ahead = if iteration + 1 < ITERATIONS { iteration + 1 } else { 0 };
            let momentum = ahead as f32 / (iteration + 4) as f32;
            step(work, sides[0].each_ref(), &sides[1], [1.0, momentum]);
            sides.reverse();
        }

        let [[points, _], [rest, hidden]] = sides;
        let planes = [data, &sigmas, through_psf, smoothed, &covers, &rest, &hidden];
        run(work, "lights_rest", shader!("lights_rest"), &planes.map(Binding::from), &[]);
        drop(blur);
        let Some(sigma) = star_sigma.filter(|&sigma| sigma > 0.0) else {
            return Ok(Layers { rest, hidden, sharp: points });
        };
        let mut drawing = Blur::new(batch, &[Psf::gaussian(sigma)?], &forward, work)?;
        drawing.input[0] = points;
        drawing.solve(work, &batch.table, &forward);
        let [sharp, _] = drawing.output;
        Ok(Layers { rest, hidden, sharp })
    }
}
