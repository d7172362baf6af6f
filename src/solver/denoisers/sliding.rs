//! The sliding DCT, at several scales.
//!
//! See Yu and Sapiro, "DCT image denoising: a simple and effective image denoising algorithm"
//! (2011), and Pierazzo, Morel and Facciolo, "Multi-scale DCT denoising" (2017).

use super::{Stage, kernel};
use crate::Result;
use crate::gpu::{Binding, Plane, Recording, named, shader};
use crate::lanes::LaneTable;
use crate::noise::SCALES;
use crate::raster::QUAD;

/// A scale is the number of times that the lanes have been halved.
pub(super) struct Scales<'a> {
    stage: &'a Stage<'a>,
    tables: Vec<LaneTable>,
}

impl<'a> Scales<'a> {
    pub fn new(stage: &'a Stage) -> Result<Self> {
        let table = |halvings| stage.batch.halved_table(stage.columns, halvings);
        Ok(Self { stage, tables: (0..SCALES).map(table).collect::<Result<_>>()? })
    }

    /// The thresholded data with the low frequencies of each coarser scale, at full and at half size.
    pub fn thresholded(&self, work: &mut Recording) -> Result<[Plane; 2]> {
        let fine = self.shrink(work, &self.stage.data, 0, None)?;
        let halved = self.halve(work, &self.stage.data, 1, None)?;
        let coarse = self.threshold(work, &halved, 1)?;
        Ok([self.merge(work, &fine, &coarse, 1)?, coarse])
    }

    pub fn ridge(&self, work: &mut Recording, pilot: &Plane) -> Result<Plane> {
        self.shrink(work, &self.stage.data, 0, Some(pilot))
    }

    /// `coarse` has half the size.
    pub fn with_coarse_scales(
        &self,
        work: &mut Recording,
        estimate: &Plane,
        coarse: &Plane,
    ) -> Result<Plane> {
        self.merge(work, estimate, coarse, 1)
    }

    /// `estimate` with the data's mean over some 40 pixels, times the root of `blurs`.
    /// Weights and matches favour quiet
    /// patches, which under photon noise are the dark ones.
    pub fn with_local_means(
        &self,
        work: &mut Recording,
        data: &Plane,
        estimate: &Plane,
        blurs: usize,
    ) -> Result<Plane> {
        let lost = self.halve(work, estimate, 1, None)?;
        let lost = self.halve(work, data, 1, Some(&lost))?;
        let mut blurred = self.halve(work, &lost, 2, None)?;
        let blur = kernel(self.stage.columns, "pyramid_blur", shader!("pyramid_blur"));
        for _ in 0..blurs {
            let sharper = std::mem::replace(&mut blurred, self.plane(2)?);
            self.tables[2].run(work, &blur, &[&sharper, &blurred].map(Binding::from), &[]);
        }
        let [texels, rows] = self.stage.batch.plane_size();
        let zeros = work.zero_plane([texels / 2, rows / 2])?;
        let excess = self.take_off(work, &zeros, &blurred, 2)?;
        self.take_off(work, estimate, &excess, 1)
    }

    fn plane(&self, scale: usize) -> Result<Plane> {
        let batch = self.stage.batch;
        batch.gpu.scratch_plane(batch.plane_size().map(|length| length >> scale))
    }

    fn threshold(&self, work: &mut Recording, data: &Plane, scale: usize) -> Result<Plane> {
        let fine = self.shrink(work, data, scale, None)?;
        if scale + 1 == SCALES {
            return Ok(fine);
        }
        let halved = self.halve(work, data, scale + 1, None)?;
        let coarse = self.threshold(work, &halved, scale + 1)?;
        self.merge(work, &fine, &coarse, scale + 1)
    }

    fn shrink(
        &self,
        work: &mut Recording,
        data: &Plane,
        scale: usize,
        pilot: Option<&Plane>,
    ) -> Result<Plane> {
        let Stage { batch, columns, levels, sums, .. } = self.stage;
        let (table, result) = (&self.tables[scale], self.plane(scale)?);
        let parameters = [self.stage.pitch(scale), named("halvings", scale as u32)];
        self.stage.clear_sums(work, 2, scale);

        let slide = kernel(*columns, "dct_slide", shader!("dct_slide"))
            .constant("IS_RIDGE", pilot.is_some())
            .constant("SAVES_REGISTERS", !batch.gpu.is_software())
            .costing(25.0);
        let [levels, y, pilot] = [levels, data, pilot.unwrap_or(data)].map(Binding::from);
        let bindings = [(&batch.noise_tables).into(), levels, y, pilot, sums.into()];
        table.run_flat(QUAD * table.strips(), work, &slide, &bindings, &parameters);
        let gather = kernel(*columns, "dct_gather", shader!("dct_gather"));
        table.run(work, &gather, &[sums.into(), y, (&result).into()], &parameters);
        Ok(result)
    }

    /// `fine` at `scale`, less `coarse`.
    fn halve(
        &self,
        work: &mut Recording,
        fine: &Plane,
        scale: usize,
        coarse: Option<&Plane>,
    ) -> Result<Plane> {
        let result = self.plane(scale)?;
        let kernel = kernel(self.stage.columns, "pyramid_down", shader!("pyramid_down"));
        let bindings = [fine, coarse.unwrap_or(fine), &result].map(Binding::from);
        self.tables[scale].run(
            work,
            &kernel,
            &bindings,
            &[named("subtracts", u32::from(coarse.is_some()))],
        );
        Ok(result)
    }

    /// `fine` with the low frequencies of `coarse`, which is at `scale`.
    fn merge(
        &self,
        work: &mut Recording,
        fine: &Plane,
        coarse: &Plane,
        scale: usize,
    ) -> Result<Plane> {
        let excess = self.halve(work, fine, scale, Some(coarse))?;
        self.take_off(work, fine, &excess, scale)
    }

    /// `fine` less the low frequencies of `excess`, which is at `scale`.
    fn take_off(
        &self,
        work: &mut Recording,
        fine: &Plane,
        excess: &Plane,
        scale: usize,
    ) -> Result<Plane> {
        let result = self.plane(scale - 1)?;
        let kernel = kernel(self.stage.columns, "pyramid_up", shader!("pyramid_up"));
        self.tables[scale].run(work, &kernel, &[fine, excess, &result].map(Binding::from), &[]);
        Ok(result)
    }
}
