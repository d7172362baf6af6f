//! Making a level of a pyramid from the one before it, by means over boxes.

use super::Level;
use crate::Samples;
use crate::io::Cause;
use crate::io::limits::count;
use crate::io::raw::Storage;
use crate::raster::with_samples;
use std::fs::File;
use std::io::{Seek, SeekFrom};

/// The places of the finer level that one place covers, each with its share.
type Cover = Vec<(usize, f64)>;

/// For each place on an axis. `factor` is what the scales state, which may not fit the lengths.
fn covers(fine: usize, coarse: usize, factor: f64) -> Vec<Cover> {
    let (fine, coarse) = (fine as f64, coarse as f64);
    let fits = coarse < fine && (fine / factor - coarse).abs() < 1.0;
    let factor = if fits { factor } else { fine / coarse };
    let cover = |place: usize| {
        let (start, end) = (place as f64 * factor, ((place + 1) as f64 * factor).min(fine));
        let share = |at: usize| (end.min(at as f64 + 1.0) - start.max(at as f64)) / (end - start);
        (start as usize..end.ceil() as usize).map(|at| (at, share(at))).collect()
    };
    (0..coarse as usize).map(cover).collect()
}

/// Both files have their samples in C order. It holds one plane of each at a time.
pub fn shrink(
    [fine, coarse]: [&Level; 2],
    storage: Storage,
    from: &mut File,
    to: &mut File,
) -> Result<(), Cause> {
    let (old, new) = (fine.array.shape()?, coarse.array.shape()?);
    let along = |axis: usize| covers(old[axis], new[axis], coarse.scale[axis] / fine.scale[axis]);
    let all: Vec<_> = (0..old.len()).map(along).collect();
    let (outer, [rows, columns]) = all.split_last_chunk().ok_or("a level has one axis")?;
    let (width, plane) = (old[old.len() - 1], count(&old[outer.len()..]));
    for index in 0..count(&new[..outer.len()]) {
        // The planes that this one covers, by their number.
        let mut planes: Cover = vec![(0, 1.0)];
        for (axis, covers) in outer.iter().enumerate() {
            let cover = &covers[index / count(&new[axis + 1..outer.len()]) % new[axis]];
            let length = old[axis];
            let within = |(number, weight)| {
                cover.iter().map(move |&(at, share)| (number * length + at, weight * share))
            };
            planes = planes.into_iter().flat_map(within).collect();
        }
        let mut means = vec![0.0; rows.len() * columns.len()];
        for (number, weight) in planes {
            from.seek(SeekFrom::Start((number * plane * storage.bytes) as u64))?;
            with_samples!(storage.read(&mut *from, plane)?, values => {
                for (means, cover) in means.chunks_mut(columns.len()).zip(rows) {
                    for &(y, share) in cover {
                        let row = &values[y * width..][..width];
                        for (mean, cover) in means.iter_mut().zip(columns) {
                            let sum: f64 = cover.iter().map(|&(x, share)| share * f64::from(row[x])).sum();
                            *mean += weight * share * sum;
                        }
                    }
                }
            });
        }
        storage.write(to, &Samples::from_values(storage.sample_type()?, means))?;
    }
    Ok(())
}
