//! The lanes of a batch as pictures: luma together with the chroma that it guides, or a lone channel.
//! The network works on pictures, in planes of its own, where sizes count pixels instead of quads.

use super::atlas::Atlas;
use super::table::LaneRecord;
use super::{Batch, Lane, LaneTable, StripShape};
use crate::Result;
use crate::raster::QUAD;

pub(crate) struct Pictures {
    /// The indices of each one's lanes, luma first.
    pub lanes: Vec<Vec<usize>>,
    atlas: Atlas,
}

/// From texels and rows to pixels, halved this often.
fn in_pixels([texels, rows]: [usize; 2], halvings: usize) -> [usize; 2] {
    [(QUAD * texels) >> halvings, rows >> halvings]
}

fn signed(pair: [usize; 2]) -> [i32; 2] {
    pair.map(|value| value as i32)
}

impl Pictures {
    pub fn of(lanes: &[Lane], max_side: usize) -> Self {
        let mut pictures: Vec<Vec<usize>> = Vec::new();
        for (index, lane) in lanes.iter().enumerate() {
            match pictures.binary_search_by_key(&(index - lane.guide_distance), |lanes| lanes[0]) {
                Ok(picture) => pictures[picture].push(index),
                Err(_) => pictures.push(vec![index]),
            }
        }
        let guides: Vec<_> = pictures.iter().map(|picture| lanes[picture[0]]).collect();
        Self { lanes: pictures, atlas: Atlas::pack(&guides, max_side) }
    }

    /// The pixels across and down that hold them all, halved this often.
    pub fn sheet(&self, halvings: usize) -> [usize; 2] {
        in_pixels([self.atlas.texels, self.atlas.rows], halvings)
    }

    /// The pictures in their sheet.
    pub fn table(&self, batch: &Batch, strips: StripShape, halvings: usize) -> Result<LaneTable> {
        let record = |(picture, lanes): (usize, &Vec<usize>)| LaneRecord {
            origin: signed(in_pixels(self.atlas.origins[picture], halvings)),
            size: signed(in_pixels(batch.lanes[lanes[0]].domain, halvings)),
            picture: picture as u32,
            ..batch.records[lanes[0]]
        };
        LaneTable::new(batch.gpu, strips, self.lanes.iter().enumerate().map(record).collect())
    }

    /// Every lane where the batch has it, but in pixels. Its partner is its picture.
    pub fn channels(
        &self,
        batch: &Batch,
        strips: StripShape,
        halvings: usize,
    ) -> Result<LaneTable> {
        let mut records = Vec::new();
        for (lanes, &picture_origin) in self.lanes.iter().zip(&self.atlas.origins) {
            records.extend((0..).zip(lanes).map(|(picture_channel, &lane)| LaneRecord {
                origin: signed(in_pixels(batch.atlas.origins[lane], halvings)),
                size: signed(in_pixels(batch.lanes[lane].domain, halvings)),
                partner_origin: signed(in_pixels(picture_origin, halvings)),
                picture_channel,
                ..batch.records[lane]
            }));
        }
        LaneTable::new(batch.gpu, strips, records)
    }
}
