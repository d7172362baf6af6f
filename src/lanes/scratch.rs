//! Device memory that serves again, within a batch and in the next one of the same size. New
//! memory has to be mapped and cleared, which costs as much as a few passes over it.

use crate::Result;
use crate::gpu::{Buffer, Gpu, Plane};
use std::cell::RefCell;

/// A plane is free once nothing else holds it, even if recorded work still has to use it. So the
/// work on its planes must be submitted in the order in which it is recorded.
#[derive(Default)]
pub(crate) struct Scratch(RefCell<Held>);

#[derive(Default)]
struct Held {
    atlas_size: [usize; 2],
    planes: Vec<([usize; 2], Plane)>,
    buffer: Option<Buffer>,
}

impl Scratch {
    /// Lets go of what a batch of this size cannot use.
    pub(super) fn serve(&self, atlas_size: [usize; 2]) {
        if self.0.borrow().atlas_size != atlas_size {
            self.0.replace(Held { atlas_size, ..Held::default() });
        }
    }

    /// With any contents. `size` is in texels and rows.
    pub fn plane(&self, gpu: &Gpu, size: [usize; 2]) -> Result<Plane> {
        let planes = &mut self.0.borrow_mut().planes;
        let free = planes.iter().position(|held| held.0 == size && !held.1.is_shared());
        Ok(match free {
            Some(index) => planes[index].1.clone(),
            None => planes.push_mut((size, gpu.plane(size[0], size[1])?)).1.clone(),
        })
    }

    /// The one buffer, whose size must follow from the batch's.
    pub fn buffer(&self, gpu: &Gpu, bytes: usize) -> Result<Buffer> {
        let held = &mut self.0.borrow_mut().buffer;
        let buffer = held.take().map_or_else(|| gpu.buffer(bytes), Ok)?;
        Ok(held.insert(buffer).clone())
    }
}
