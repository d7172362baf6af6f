//! Writing planes into the HDUs that they came from, or into a new file.

use super::header::DataSum;
use super::{Cube, Header, Scaling, Unit, coordinates, mosaic};
use crate::io::AxisKind::{S, X, Y};
use crate::io::bands::Bands;
use crate::io::limits::count;
use crate::io::metadata::Native;
use crate::io::scaling::widest;
use crate::io::{AxesSource, Cause, Metadata, Saving, Stored, history};
use fitsio_pure::BLOCK_SIZE;
use fitsio_pure::value::Value;
use std::io::{Seek, SeekFrom, Write};

pub fn encode(
    file: &mut (impl Write + Seek),
    planes: &[&dyn Stored],
    metadata: &Metadata,
    saving: &Saving,
) -> Result<(), Cause> {
    let Some(units) = own_units(planes, metadata) else {
        return Cube::for_planes(planes, metadata).write(file, planes, metadata, saving);
    };
    let mut rest = planes;
    for unit in units {
        match unit {
            Unit::Carried(bytes) => file.write_all(bytes.load()?.bytes())?,
            Unit::Cube(cube) => {
                let own;
                (own, rest) = rest.split_at(count(&cube.outer));
                let mut cube = cube.clone();
                if metadata.is_voxel_stated || metadata.axes.source() == AxesSource::Stated {
                    coordinates::write(&mut cube.header, &metadata.axes);
                }
                cube.write(file, own, metadata, saving)?;
            }
        }
    }
    Ok(())
}

/// The units of the file that `planes` came from, if they still fit into them.
pub fn own_units<'a>(planes: &[&dyn Stored], metadata: &'a Metadata) -> Option<&'a [Unit]> {
    let Native::Fits(units) = &metadata.native else { return None };
    let mut rest = planes;
    for unit in units {
        let Unit::Cube(cube) = unit else { continue };
        let own = rest.split_off(..count(&cube.outer))?;
        let fits = |&plane: &&dyn Stored| {
            cube.bands.takes(&[plane]) && plane.sample_type() == own[0].sample_type()
        };
        own.iter().all(fits).then_some(())?;
    }
    rest.is_empty().then_some(units)
}

impl Cube {
    /// A primary HDU. Colours become the third axis.
    fn for_planes(planes: &[&dyn Stored], metadata: &Metadata) -> Self {
        let (bands, scaling) = (Bands::of(planes[0], true), Scaling::of(planes[0].sample_type()));
        let axes = metadata.axes_of(planes).with_plane_last([S, Y, X]);
        let outer = axes.outer().map(|axis| axis.length).collect();

        let mut header = Header::default();
        header.set("SIMPLE", Value::Logical(true));
        header.set_number("BITPIX", 8.0);
        header.set_lengths("NAXIS", &Vec::from_iter(axes.shape().into_iter().rev()));
        coordinates::write(&mut header, &axes);
        metadata.cfa(0).into_iter().for_each(|letters| mosaic::write(&mut header, letters));
        metadata.history.iter().for_each(|line| header.add_history(line));
        Self { header, scaling, bands, outer }
    }

    fn write(
        &self,
        file: &mut (impl Write + Seek),
        planes: &[&dyn Stored],
        metadata: &Metadata,
        saving: &Saving,
    ) -> Result<(), Cause> {
        let sample_type = planes[0].sample_type();
        let scaling = if saving.depth.is_none() && self.scaling.is_read_as(sample_type) {
            self.scaling.spanning(planes)?
        } else {
            Scaling::of(sample_type)
        };
        let scaling = scaling.marking(metadata.no_data);
        let mut header = self.header.clone();
        scaling.write(&mut header);

        let stored =
            |&plane: &&dyn Stored| scaling.stored(&*self.bands.join(&[plane])?, metadata.no_data);
        let measured = planes.iter().filter(|_| header.has("DATAMIN") || header.has("DATAMAX"));
        let extremes = widest(measured.map(|plane| Ok(scaling.extremes(&stored(plane)?))))?;
        for (end, keyword) in ["DATAMIN", "DATAMAX"].into_iter().enumerate() {
            match extremes {
                Some(extremes) if header.has(keyword) => header.set_number(keyword, extremes[end]),
                _ => header.remove(keyword),
            }
        }
        header.add_history(&history::line(saving.history.as_deref().unwrap_or("written")));

        // The header has its final length now, and is written again once the checksum is known.
        header.stamp(0);
        let (start, mut sum) = (file.stream_position()?, DataSum::default());
        file.write_all(&header.to_bytes())?;
        for plane in planes {
            let bytes = scaling.bytes(&stored(plane)?);
            if header.has_checksum() {
                sum.add(&bytes);
            }
            file.write_all(&bytes)?;
        }
        let length = (file.stream_position()? - start) as usize;
        file.write_all(&vec![0; length.next_multiple_of(BLOCK_SIZE) - length])?;
        header.stamp(sum.finish());
        file.seek(SeekFrom::Start(start))?;
        file.write_all(&header.to_bytes())?;
        Ok(file.seek(SeekFrom::End(0)).map(drop)?)
    }
}
