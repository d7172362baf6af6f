//! Finding a file's images, and reading their planes.

use super::header::{Header, printable};
use super::{Cube, Scaling, Unit};
use crate::io::file::{self, Input};
use crate::io::interleave::Block;
use crate::io::limits::{Tally, count};
use crate::io::metadata::Native;
use crate::io::stack::Axis;
use crate::io::{Cause, Metadata, Stack};
use crate::{Image, Layout};
use fitsio_pure::hdu::{Hdu, HduInfo, parse_fits_headers};
use fitsio_pure::{BLOCK_SIZE, Error};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

const MAX_AXES: f64 = 999.0;

pub fn decode(mut file: Input) -> Result<Stack, Cause> {
    let length = usize::try_from(file::length(&file)?)?;
    let hdus = read_headers(&mut file, length)?;
    let (mut cubes, mut tally) = (Vec::new(), Tally::default());
    for (hdu, lengths) in pictures(&hdus)? {
        let header = Header::new(&read_range(&mut file, hdu.header_start..hdu.data_start)?);
        let cube = Cube::new(header, lengths)?;
        tally.add(cube.block.size, count(&cube.outer))?;
        cubes.push((hdu, cube));
    }

    let axes = if let [(_, cube)] = &cubes[..] { cube.outer.clone() } else { vec![] };
    let (mut units, mut planes, mut position) = (Vec::new(), Vec::new(), 0);
    for (number, (hdu, cube)) in cubes.into_iter().enumerate() {
        units.push(Unit::Carried(read_range(&mut file, position..hdu.header_start)?));
        file.seek(SeekFrom::Start(hdu.data_start as u64))?;
        let axes = Axis::of_array(&cube.outer);
        let keys = (0..).map(|index| (number, Axis::series_of(&axes, index)));
        planes.extend(cube.read_planes(&mut file)?.into_iter().zip(keys));
        units.push(Unit::Cube(cube));
        position = (hdu.data_start + hdu.data_len).next_multiple_of(BLOCK_SIZE).min(length);
    }
    units.push(Unit::Carried(read_range(&mut file, position..length)?));
    Ok(Stack::new(planes, Metadata { native: Native::Fits(units), axes, ..Metadata::default() }))
}

fn read_range(file: &mut Input, range: Range<usize>) -> std::io::Result<Vec<u8>> {
    let mut bytes = vec![0; range.len()];
    file.seek(SeekFrom::Start(range.start as u64))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

fn read_headers(file: &mut Input, length: usize) -> Result<Vec<Hdu>, Cause> {
    let read_block = |offset: usize, block: &mut [u8]| {
        let bytes = read_range(file, offset..offset + block.len())?;
        // The parser trusts these: it allocates by NAXIS, and adds up the sizes unchecked.
        let header = Header::new(&bytes);
        let is_wild = |keyword, most| header.number(keyword).is_some_and(|n| n < 0.0 || n > most);
        if is_wild("NAXIS", MAX_AXES) || is_wild("ZNAXIS", MAX_AXES) || is_wild("PCOUNT", 1e15) {
            return Err(Error::InvalidHeader("a count is out of range"));
        }
        block.iter_mut().zip(bytes).for_each(|(to, byte)| *to = printable(byte));
        Ok(())
    };
    match parse_fits_headers(length, read_block) {
        Ok(parsed) => Ok(parsed.hdus),
        Err(Error::UnexpectedEof) => {
            Err("the FITS file is truncated: it is shorter than its header says".into())
        }
        Err(error) => Err(format!("the FITS file is damaged: {error}").into()),
    }
}

/// The first HDU with an image, and further extensions of the same name, such as the `SCI` of each
/// chip. Each comes with its axis lengths, the fastest first.
fn pictures(hdus: &[Hdu]) -> Result<Vec<(&Hdu, &[usize])>, Cause> {
    let name = |hdu: &Hdu| {
        let card = hdu.cards.iter().find(|card| card.keyword_str() == "EXTNAME");
        card.filter(|_| hdu.header_start > 0).and_then(|card| card.value.clone())
    };
    let mut chosen: Vec<(&Hdu, &[usize])> = Vec::new();
    for hdu in hdus {
        if chosen.first().is_some_and(|first| name(hdu).is_none() || name(hdu) != name(first.0)) {
            continue;
        }
        match &hdu.info {
            HduInfo::Primary { naxes, .. } | HduInfo::Image { naxes, .. }
                if naxes.len() >= 2 && hdu.data_len > 0 =>
            {
                chosen.push((hdu, naxes));
            }
            HduInfo::CompressedImage { .. } => {
                return Err("tile-compressed FITS is not supported; unpack it with funpack".into());
            }
            _ => {}
        }
    }
    if chosen.is_empty() {
        return Err("the FITS file has no image with two or more axes".into());
    }
    Ok(chosen)
}

impl Cube {
    fn new(header: Header, lengths: &[usize]) -> Result<Self, Cause> {
        let (layout, outer) = match (header.text("CTYPE3").as_deref(), &lengths[2..]) {
            (Some("RGB"), [3, outer @ ..]) => (Layout::Rgb, outer),
            (Some("RGBA"), [4, outer @ ..]) => (Layout::Rgba, outer),
            (Some("GREYA"), [2, outer @ ..]) => (Layout::GreyAlpha, outer),
            (_, outer) => (Layout::Grey, outer),
        };
        Ok(Self {
            scaling: Scaling::read(&header)?,
            block: Block { size: [lengths[0], lengths[1]], layouts: vec![layout], is_planar: true },
            outer: outer.iter().rev().copied().collect(),
            header,
        })
    }

    fn read_planes(&self, file: &mut Input) -> Result<Vec<Image>, Cause> {
        let Self { scaling, block, .. } = self;
        let read = |_| scaling.storage.read(&mut *file, block.samples());
        let stored: Vec<_> = (0..count(&self.outer)).map(read).collect::<Result<_, _>>()?;
        let sample_type = scaling.sample_type(stored.iter().any(|plane| scaling.has_blanks(plane)));
        let mut images = Vec::new();
        for plane in stored {
            let plane = scaling.physical(plane, sample_type);
            if scaling.may_have_rounded(&plane) {
                return Err("its 64-bit integers are too large to be kept exactly".into());
            }
            images.extend(block.split(plane)?);
        }
        Ok(images)
    }
}
