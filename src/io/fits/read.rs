//! Reading the planes of a file's science images.

use super::hdu::{self, Hdu, read_range};
use super::{Cube, Scaling, Unit, as_row, coordinates, mosaic, role, tiles};
use crate::Layout;
use crate::io::AxisKind::{Q, S, X, Y};
use crate::io::bands::Bands;
use crate::io::file::{self, Input};
use crate::io::limits::{Tally, count};
use crate::io::metadata::Native;
use crate::io::raw::TOO_LARGE;
use crate::io::{Axes, Axis, Cause, Metadata, Shelf, Shelved, Stack, Stored};
use std::io::{Seek, SeekFrom};
use std::ops::Range;

/// Other HDUs are carried over in pieces of this size.
const CARRIED_BYTES: usize = 16 << 20;

pub fn history(mut file: Input) -> Result<Vec<String>, Cause> {
    let hdus = hdu::read_all(&mut file)?;
    Ok(role::choose(&hdus).0.first().map(|hdu| hdu.header.history()).unwrap_or_default())
}

pub fn decode(mut file: Input, shelf: &Shelf) -> Result<Stack<Shelved>, Cause> {
    let mut hdus = hdu::read_all(&mut file)?;
    if hdus.iter().any(Hdu::is_compressed_image) {
        file = tiles::unpacked(&mut file, &hdus, shelf.scratch_file()?)?;
        hdus = hdu::read_all(&mut file)?;
    }
    let length = usize::try_from(file::length(&file)?)?;
    let (science, stale_extensions) = role::choose(&hdus);
    let (mut cubes, mut tally) = (Vec::new(), Tally::default());
    for hdu in science {
        let (cube, axes) = Cube::new(hdu)?;
        tally.add(cube.bands.size, count(&cube.outer))?;
        cubes.push((hdu, cube, axes));
    }
    let (_, first, named) =
        cubes.first().cloned().ok_or("the FITS file has no image with two or more axes")?;
    let is_even =
        |(_, cube, axes): &(_, Cube, Axes)| cube.scaling == first.scaling && *axes == named;
    let (mut is_even, chips) = (cubes.iter().all(is_even), cubes.len());

    let mut metadata =
        Metadata { stale_extensions, history: first.header.history(), ..Metadata::default() };
    let (mut units, mut planes, mut position) = (Vec::new(), Vec::new(), 0);
    for (number, (hdu, cube, axes)) in cubes.into_iter().enumerate() {
        units.extend(carry(&mut file, position..hdu.start, shelf)?);
        file.seek(SeekFrom::Start(hdu.data.start as u64))?;
        let (images, has_blanks) = cube.read_planes(&mut file, shelf)?;
        metadata.no_data = metadata.no_data.or(has_blanks.then_some(f64::NAN));
        let mosaic = mosaic::read(&cube.header, &hdus[0].header, cube.bands.size[1]);
        metadata.mosaics.extend(std::iter::repeat_n(mosaic, images.len()));
        planes.extend(images.into_iter().zip((0..).map(|plane| (number, axes.series_key(plane)))));
        units.push(Unit::Cube(cube));
        position = hdu.end().min(length);
    }
    units.extend(carry(&mut file, position..length, shelf)?);
    is_even &= planes.iter().all(|plane| plane.0.sample_type() == planes[0].0.sample_type());

    metadata.native = Native::Fits(units);
    if !is_even {
        return Ok(Stack::new(planes, Metadata { axes: named, ..metadata }));
    }
    let mut axes = named;
    axes.list.splice(..0, (chips > 1).then_some(Axis { kind: Q, length: chips, spacing: None }));
    metadata.axes = Axes::new([(None, planes.len())].into_iter().chain(first.bands.extents()));
    metadata.has_doubtful_layout = axes.find(S).is_some() && !first.header.has("CTYPE3");
    metadata.bands = Some(first.bands);
    Stack::new(planes, metadata).with_axes(axes)
}

fn carry(file: &mut Input, range: Range<usize>, shelf: &Shelf) -> Result<Vec<Unit>, Cause> {
    let piece = |start| {
        let bytes = read_range(file, start..range.end.min(start + CARRIED_BYTES))?;
        Ok(Unit::Carried(shelf.put(as_row(bytes))?))
    };
    range.clone().step_by(CARRIED_BYTES).map(piece).collect()
}

impl Cube {
    /// With the axes that its header names.
    fn new(hdu: &Hdu) -> Result<(Self, Axes), Cause> {
        let (header, lengths) = (hdu.header.clone(), &hdu.lengths);
        let axes = coordinates::read(&header, lengths);
        let (layout, outer) = match axes[..] {
            [.., Axis { kind: S, .. }, Axis { kind: Y, .. }, Axis { kind: X, .. }] => {
                (axes.plane_shape().layout, &lengths[3..])
            }
            _ => (Layout::Grey, &lengths[2..]),
        };
        let cube = Self {
            scaling: Scaling::read(&header)?,
            bands: Bands { size: [lengths[0], lengths[1]], layouts: vec![layout], is_planar: true },
            outer: outer.iter().rev().copied().collect(),
            header,
        };
        Ok((cube, axes))
    }

    /// Also says whether any pixel is BLANK.
    fn read_planes(&self, file: &mut Input, shelf: &Shelf) -> Result<(Vec<Shelved>, bool), Cause> {
        let (Self { scaling, bands, .. }, start) = (self, file.stream_position()?);
        // One such pixel changes the type of all planes.
        let mut has_blanks = false;
        for _ in (0..count(&self.outer)).filter(|_| scaling.names_blank()) {
            has_blanks |= scaling.has_blanks(&scaling.storage.read(&mut *file, bands.samples())?);
        }
        file.seek(SeekFrom::Start(start))?;
        let mut images = Vec::new();
        for _ in 0..count(&self.outer) {
            let plane = scaling.storage.read(&mut *file, bands.samples())?;
            let plane = scaling.physical(plane, scaling.sample_type(has_blanks));
            if scaling.may_have_rounded(&plane) {
                return Err(TOO_LARGE.into());
            }
            images.extend(shelf.put_all(bands.split(plane)?)?);
        }
        Ok((images, has_blanks))
    }
}
