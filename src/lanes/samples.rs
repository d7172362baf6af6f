//! Moving regions between an image and the layout of `shared/samples.wgsl`.

use super::{Lane, Region};
use crate::gpu::{Kernel, shader};
use crate::raster::{Image, QUAD, Rect};
use std::collections::HashMap;
use std::ptr;

/// The areas that a batch reads, each once however many lanes share it.
pub(super) struct SampleLayout<'a> {
    areas: Vec<(&'a Image, Rect)>,
    /// Where each lane's area starts.
    pub first_bytes: Vec<usize>,
    pub bytes: usize,
}

impl<'a> SampleLayout<'a> {
    pub fn of(lanes: &[Lane<'a>]) -> Self {
        let (mut areas, mut bytes) = (Vec::new(), 0);
        let mut starts = HashMap::new();
        let first_bytes = lanes.iter().map(|lane| {
            let area = lane.region.with_halo;
            *starts.entry((ptr::from_ref(lane.image), area)).or_insert_with(|| {
                areas.push((lane.image, area));
                let start = bytes;
                bytes += padded_row_bytes(lane.image, area) * area.height();
                start
            })
        });
        Self { first_bytes: first_bytes.collect(), areas, bytes }
    }

    pub fn gather(&self) -> Vec<u8> {
        let mut packed = Vec::with_capacity(self.bytes);
        for &(image, area) in &self.areas {
            for y in area.rows() {
                let end = packed.len() + padded_row_bytes(image, area);
                packed.extend_from_slice(&image.bytes()[row_range(image, area, y)]);
                packed.resize(end, 0);
            }
        }
        packed
    }
}

/// Copies the core of one gathered region into `image`.
pub(super) fn scatter(packed: &[u8], region: Region, image: &mut Image) {
    let Region { core, with_halo } = region;
    let rows = packed.chunks(padded_row_bytes(image, with_halo)).skip(core.top - with_halo.top);
    let margin = (core.left - with_halo.left) * image.pixel_bytes();
    for (y, row) in core.rows().zip(rows) {
        let range = row_range(image, core, y);
        let source = &row[margin..][..range.len()];
        image.bytes_mut()[range].copy_from_slice(source);
    }
}

/// Lets `kernel` read and write samples like those of `image`.
pub(super) fn link(image: &Image, kernel: Kernel) -> Kernel {
    kernel
        .include(shader!("shared/samples"))
        .constant("CHANNELS", image.shape().layout.channels())
        .constant("SAMPLE_BYTES", image.sample_type().bytes())
}

fn padded_row_bytes(image: &Image, area: Rect) -> usize {
    area.quads() * QUAD * image.pixel_bytes()
}

fn row_range(image: &Image, area: Rect, y: usize) -> std::ops::Range<usize> {
    let byte = |x| (y * image.shape().width + x) * image.pixel_bytes();
    byte(area.left)..byte(area.right)
}
