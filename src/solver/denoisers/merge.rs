//! Averaging a plane with its neighbours in depth or time, as far as they show the same.
//!
//! The denoisers then see less noise, and are told how much is left at each place. Where nothing
//! matches, they see the plane as it was. For bursts of photographs, see Hasinoff and others, "Burst
//! photography for high dynamic range and low-light imaging on mobile cameras" (2016).

use super::{CELLS, kernel};
use crate::Result;
use crate::gpu::{Binding, Plane, Recording, named, shader};
use crate::lanes::{Batch, LaneTable, NeighbourLanes, Neighbours, StripShape};
use crate::raster::QUAD;

/// Strips of 16×16 pixels, which move as one.
const BLOCKS: StripShape = StripShape { quads: 4, max_rows: 16, stages: 1 };
/// For a pixel and a pair, if every block has to be searched for.
const MATCH_NANOSECONDS: f32 = 4.0;

/// The merged data, and the levels of their noise.
pub(super) fn merged(
    batch: &Batch,
    work: &mut Recording,
    (cells, levels): (&LaneTable, &Plane),
    neighbours: &Neighbours,
) -> Result<[Plane; 2]> {
    let (gpu, [texels, rows]) = (batch.gpu, batch.plane_size());
    let sheet = [texels, rows / QUAD];
    let parameters = [
        named("sheet", sheet.map(|length| length as u32)),
        named("pairs", neighbours.pairs as u32),
        named("chain", neighbours.chain as u32),
        named("fixed_share", neighbours.fixed_share as f32),
    ];
    let linked =
        |strips, label, source| kernel(strips, label, source).include(shader!("shared/neighbours"));
    let noise = shader!("shared/neighbour_noise");
    let tables = [(&batch.noise_tables).into(), (&neighbours.sources).into()];
    let with =
        |tables: &[Binding<'_>], planes: &[&Plane], table: &LaneTable, kernel, work: &mut _| {
            let planes = planes.iter().map(|&plane| plane.into());
            table.run(
                work,
                &kernel,
                &tables.iter().copied().chain(planes).collect::<Vec<_>>(),
                &parameters,
            );
        };
    let (data, others) = (&batch.data, &neighbours.data);

    let across = NeighbourLanes::MOST_PAIRS * texels / BLOCKS.quads;
    let motions = gpu.scratch_plane([across, rows / BLOCKS.max_rows])?;
    let matching = linked(BLOCKS, "neighbours_match", shader!("neighbours_match")).include(noise);
    let matching = matching.costing(MATCH_NANOSECONDS * neighbours.pairs as f32);
    let blocks = batch.guided_table(BLOCKS, |_| true)?;
    with(&tables, &[data, others, levels, &motions], &blocks, matching, work);

    let misfits = gpu.scratch_plane([across, rows])?;
    let comparing = linked(CELLS, "neighbours_compare", shader!("neighbours_compare"));
    let planes = [data, others, levels, &motions, &misfits];
    with(&tables, &planes, cells, comparing.include(noise), work);

    let (mean, shares) = (batch.scratch_plane()?, gpu.scratch_plane(sheet)?);
    let merging = linked(CELLS, "neighbours_merge", shader!("neighbours_merge"));
    let planes = [data, others, &motions, &misfits, &mean, &shares];
    with(&tables, &planes, cells, merging.include(noise), work);

    let alarms = gpu.scratch_plane(sheet)?;
    let checking = linked(CELLS, "neighbours_check", shader!("neighbours_check"));
    with(
        &tables[..1],
        &[data, &mean, levels, &shares, &alarms],
        cells,
        checking.include(noise),
        work,
    );

    let results = [batch.scratch_plane()?, gpu.scratch_plane(sheet)?];
    let planes = [data, &mean, &alarms, &shares, levels, &results[0], &results[1]];
    with(&[], &planes, cells, linked(CELLS, "neighbours_keep", shader!("neighbours_keep")), work);
    Ok(results)
}
