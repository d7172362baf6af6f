//! Ridge regression over groups of similar patches, one level of their Haar transform at a time.
//!
//! It is the second stage of Dabov, Foi, Katkovnik and Egiazarian, "Image denoising by sparse 3-D
//! transform-domain collaborative filtering" (2007), with the Haar transform on all three axes.

use super::{CELLS, Stage, kernel};
use crate::Result;
use crate::gpu::{Binding, Plane, Recording, named, shader};
use crate::noise::SCALES;
use crate::raster::QUAD;

/// Patches are matched on `guide`, in the lanes that guide themselves.
pub(super) fn ridge(
    stage: &Stage,
    work: &mut Recording,
    pilot: &Plane,
    guide: &Plane,
) -> Result<Plane> {
    let Stage { batch, columns, cells, data, levels, sums } = stage;
    let of_cells = |label, source| kernel(CELLS, label, source).include(shader!("shared/group"));
    let matching = of_cells("group_match", shader!("group_match")).costing(30.0);
    let shrink = of_cells("group_shrink", shader!("group_shrink")).costing(30.0);
    let analyse = kernel(*columns, "group_analyse", shader!("group_analyse")).costing(4.0);
    let synthesise = kernel(*columns, "group_synthesise", shader!("group_synthesise")).costing(4.0);

    let members = batch.scratch_plane()?;
    let guides = batch.guided_table(CELLS, |lane| lane.guide_distance == 0)?;
    guides.run(work, &matching, &[guide.into(), (&members).into()], &[]);

    let table = batch.halved_table(*columns, 0)?;
    let [texels, rows] = batch.plane_size();
    let bands = batch.gpu.scratch_plane([QUAD * texels, rows])?;
    // Means and counts, from the level before and for the next. The guide is no longer needed.
    let mut from = [guide.clone(), batch.scratch_plane()?];
    let mut to = [batch.scratch_plane()?, batch.scratch_plane()?];
    for level in (0..SCALES as u32).rev() {
        let parameters = [stage.pitch(0), named("level", level)];
        table.run(work, &analyse, &[data, pilot, &bands].map(Binding::from), &parameters);
        stage.clear_sums(work, 4, 0);
        let [levels, members, bands] = [levels, &members, &bands].map(Binding::from);
        let bindings = [(&batch.noise_tables).into(), levels, members, bands, sums.into()];
        cells.run(work, &shrink, &bindings, &parameters);

        let planes = [data].into_iter().chain(&from).chain(&to).map(Binding::from);
        let bindings: Vec<_> = [sums.into()].into_iter().chain(planes).collect();
        table.run(work, &synthesise, &bindings, &parameters);
        std::mem::swap(&mut from, &mut to);
    }
    let [result, _] = from;
    Ok(result)
}
