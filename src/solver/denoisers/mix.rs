//! Mixing estimates: by weights for the whole image, and then by region.

use super::{CELLS, Stage, kernel, sigma_per_threshold};
use crate::Result;
use crate::gpu::{Binding, Kernel, Plane, Recording, named, shader};
use crate::lanes::{Batch, Pending};
use crate::raster::QUAD;
use crate::select::{ESTIMATES, MixSums};

fn with_estimates(batch: &Batch, label: &'static str, source: &'static str) -> Kernel {
    batch
        .strips
        .kernel(label, source)
        .include(shader!("shared/estimates"))
        .constant("ESTIMATES", ESTIMATES)
}

/// `data` plus the changes that the estimates make, with each lane's weights.
pub(super) fn weighed(
    batch: &Batch,
    work: &mut Recording,
    data: &Plane,
    estimates: [&Plane; ESTIMATES],
) -> Result<Plane> {
    weigh(batch, work, data, estimates, 0.0)
}

/// `data` plus a share, other than 0, of the change that `estimate` makes. Void pixels stay void.
pub(in crate::solver) fn towards(
    batch: &Batch,
    work: &mut Recording,
    [data, estimate]: [&Plane; 2],
    share: f32,
) -> Result<Plane> {
    weigh(batch, work, data, [estimate; ESTIMATES], share)
}

fn weigh(
    batch: &Batch,
    work: &mut Recording,
    data: &Plane,
    estimates: [&Plane; ESTIMATES],
    first_weight: f32,
) -> Result<Plane> {
    let result = batch.scratch_plane()?;
    let planes = [data].into_iter().chain(estimates).chain([&result]);
    let bindings: Vec<_> = planes.map(Binding::from).collect();
    let kernel = with_estimates(batch, "mix_weigh", shader!("mix_weigh"));
    batch.table.run(work, &kernel, &bindings, &[named("first_weight", first_weight)]);
    Ok(result)
}

/// `mixed`, moved towards `untrained` in the regions where the data show that to be better.
pub(super) fn by_region(
    stage: &Stage,
    work: &mut Recording,
    mixed: &Plane,
    untrained: &Plane,
) -> Result<Plane> {
    let Stage { batch, cells, data, levels, .. } = stage;
    let [texels, rows] = batch.plane_size();
    let (evidence, result) =
        (batch.gpu.scratch_plane([texels, rows / QUAD])?, batch.scratch_plane()?);
    let gather = kernel(CELLS, "mix_evidence", shader!("mix_evidence"));
    let bindings = [levels, data, mixed, untrained, &evidence].map(Binding::from);
    cells.run(work, &gather, &bindings, &[sigma_per_threshold()]);
    let planes = [&evidence, mixed, untrained, &result].map(Binding::from);
    let bindings = [&[(&batch.noise_tables).into()], &planes[..]].concat();
    cells.run(work, &kernel(CELLS, "mix_by_region", shader!("mix_by_region")), &bindings, &[]);
    Ok(result)
}

pub(in crate::solver) fn measure<'a>(
    batch: &Batch<'a>,
    estimates: &[Plane; ESTIMATES],
) -> Result<Pending<'a, Vec<MixSums>>> {
    const PRODUCTS: usize = ESTIMATES * ESTIMATES;
    let table = batch.paired_table(|lane| batch.lanes[lane].partner_distance)?;
    let (sums, mut work) = (table.strip_sums(batch.gpu)?, batch.gpu.record());
    let planes = [&batch.data].into_iter().chain(estimates).map(Binding::from);
    let bindings: Vec<_> = planes.chain([(&sums).into()]).collect();
    let kernel = with_estimates(batch, "mix_products", shader!("mix_products"));
    table.run(&mut work, &kernel, &bindings, &[]);
    let to_sums = |sums: [f64; PRODUCTS + ESTIMATES]| MixSums {
        products: nalgebra::SMatrix::from_column_slice(&sums[..PRODUCTS]),
        responses: nalgebra::SVector::from_fn(|estimate, _| -sums[PRODUCTS + estimate]),
    };
    Ok(sums.read(work)?.map(move |totals| totals.into_iter().map(to_sums).collect()))
}
