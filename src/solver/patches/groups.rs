//! Ridge regression over groups of similar patches, one level of their Haar transform at a time.

use super::{CELLS, Stage, kernel};
use crate::Result;
use crate::gpu::{Binding, Plane, Recording, shader};
use crate::noise::SCALES;
use crate::raster::QUAD;

/// Patches are matched on `guide`, in the lanes that guide themselves.
pub(super) fn ridge(
    stage: &Stage,
    work: &mut Recording,
    pilot: &Plane,
    guide: &Plane,
) -> Result<Plane> {
    let Stage { batch, columns, cells, data, levels, sums, pitch } = stage;
    let of_cells = |label, source| kernel(CELLS, label, source).include(shader!("shared/group"));
    let matching = of_cells("group_match", shader!("group_match"));
    let shrink = of_cells("group_shrink", shader!("group_shrink"));
    let analyse = kernel(*columns, "group_analyse", shader!("group_analyse"));
    let synthesise = kernel(*columns, "group_synthesise", shader!("group_synthesise"));

    let members = batch.scratch_plane()?;
    let guides = batch.guided_table(CELLS, |lane| lane.guide_distance == 0)?;
    guides.dispatch(work, &matching, &[guide.into(), (&members).into()], &[]);

    let table = batch.halved_table(*columns, 0)?;
    let [texels, rows] = batch.plane_size();
    let bands = batch.scratch.plane(batch.gpu, [QUAD * texels, rows])?;
    // Means and counts, from the level before and for the next. The guide is no longer needed.
    let mut from = [guide.clone(), batch.scratch_plane()?];
    let mut to = [batch.scratch_plane()?, batch.scratch_plane()?];
    for level in (0..SCALES as u32).rev() {
        table.dispatch(work, &analyse, &[data, pilot, &bands].map(Binding::from), &[1 << level]);
        stage.clear_sums(work, 4, 0);
        let [levels, members, bands] = [levels, &members, &bands].map(Binding::from);
        let bindings = [(&batch.noise_tables).into(), levels, members, bands, sums.into()];
        cells.dispatch(work, &shrink, &bindings, &[*pitch, level]);

        let planes = [data].into_iter().chain(&from).chain(&to).map(Binding::from);
        let bindings: Vec<_> = [sums.into()].into_iter().chain(planes).collect();
        table.dispatch(work, &synthesise, &bindings, &[*pitch, level]);
        std::mem::swap(&mut from, &mut to);
    }
    let [result, _] = from;
    Ok(result)
}
