//! Writing planes into the Zarr that they came from, or into a new one.

use super::carried::{self, Changes};
use super::chunks::Chunks;
use super::multiscale::Multiscale;
use super::{Structure, new_image, pyramid};
use crate::io::file::PartialFolder;
use crate::io::metadata::Native;
use crate::io::raw::Storage;
use crate::io::{Cause, Metadata, Saving, Stored};

pub fn encode(
    folder: &PartialFolder,
    planes: &[&dyn Stored],
    metadata: &Metadata,
    saving: &Saving,
) -> Result<(), Cause> {
    let (axes, sample_type) = (metadata.axes_of(planes), planes[0].sample_type());
    let own = match &metadata.native {
        Native::Zarr(own) if own.axes.shape() == axes.shape() => Some(&**own),
        _ => None,
    };
    let new = || Structure::new(&axes, Storage::of(sample_type, cfg!(target_endian = "big")));
    let mut structure = own.cloned().unwrap_or_else(new);
    let storage = structure.storage.kept_for(sample_type, saving.depth);
    structure.levels.iter_mut().for_each(|level| level.array.set_storage(storage));
    structure.root().add_history(saving.history_lines(metadata, own.is_some()));

    let mut changes = Changes {
        sample_type: (storage != structure.storage).then_some(sample_type),
        voxel: metadata.is_voxel_stated.then_some(&axes),
        stretches: Vec::new(),
    };
    if let Some((image, axes)) = structure.groups.last_mut().zip(changes.voxel) {
        changes.stretches = Multiscale::of(image)?.stretches(axes);
        changes.stretches.iter().for_each(|stretch| stretch.apply(image));
    }
    structure.groups.iter().try_for_each(|group| group.write(folder))?;
    carried::copy(&structure, &changes, folder)?;

    let mut samples = folder.scratch_file()?;
    for piece in axes.pieces(planes, own.is_none().then_some(new_image::ORDER)) {
        storage.write(&mut samples, &*piece?)?;
    }
    for (number, level) in structure.levels.iter().enumerate() {
        if number > 0 {
            let mut finer = std::mem::replace(&mut samples, folder.scratch_file()?);
            pyramid::shrink(
                [&structure.levels[number - 1], level],
                storage,
                &mut finer,
                &mut samples,
            )?;
        }
        level.array.write(folder)?;
        Chunks::of(&level.array)?.pack(&mut samples, folder)?;
    }
    Ok(())
}
