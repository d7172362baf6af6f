//! Where each lane lies in the planes of a batch.

use super::Lane;

/// Lanes are stacked in columns of about equal height. Sizes and places are in texels.
pub(super) struct Atlas {
    pub texels: usize,
    pub rows: usize,
    pub origins: Vec<[usize; 2]>,
}

impl Atlas {
    /// The result may be larger than `max_side` if the lanes cannot fit.
    pub fn pack(lanes: &[Lane], max_side: usize) -> Self {
        let total_rows: usize = lanes.iter().map(|lane| lane.domain[1]).sum();
        let even_rows = total_rows.div_ceil(total_rows.div_ceil(max_side));

        let mut atlas = Self { texels: 0, rows: 0, origins: Vec::with_capacity(lanes.len()) };
        let [mut left, mut top] = [0, 0];
        for &Lane { domain: [texels, rows], .. } in lanes {
            if top >= even_rows || top + rows > max_side {
                [left, top] = [atlas.texels, 0];
            }
            atlas.origins.push([left, top]);
            top += rows;
            atlas.texels = atlas.texels.max(left + texels);
            atlas.rows = atlas.rows.max(top);
        }
        atlas
    }
}
