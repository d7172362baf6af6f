//! Unpacking tile-compressed images, which lie in binary tables with one tile to a row.

use super::hdu::{Hdu, read_range};
use super::header::Header;
use crate::io::Cause;
use crate::io::file::Input;
use crate::io::limits::{MAX_PIXELS, Tally, count};
use fitsio_pure::BLOCK_SIZE;
use fitsio_pure::bintable::{BinaryColumnType, binary_type_byte_size, parse_tform_binary};
use fitsio_pure::hdu::{HduInfo, parse_fits};
use fitsio_pure::image::serialize_image;
use fitsio_pure::tiled::read_tiled_image;
use fitsio_pure::value::Value;
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

/// The cards of the table and of its compression. A `*` stands for a number.
const PACKING: &str = "XTENSION BITPIX NAXIS NAXIS* PCOUNT GCOUNT TFIELDS THEAP TTYPE* TFORM* TUNIT* \
    TSCAL* TZERO* TNULL* TDIM* TDISP* ZIMAGE ZCMPTYPE ZBITPIX ZNAXIS ZNAXIS* ZTILE* ZNAME* ZVAL* ZMASKCMP \
    ZSIMPLE ZTENSION ZEXTEND ZBLOCKED ZPCOUNT ZGCOUNT ZQUANTIZ ZDITHER0 ZSCALE ZZERO ZBLANK \
    ZHECKSUM ZDATASUM CHECKSUM DATASUM";
/// A primary header with only these cards is there just because a table cannot come first.
const PLACEHOLDER: &str = "SIMPLE BITPIX NAXIS EXTEND COMMENT CHECKSUM DATASUM";

/// The same file with plain images, in `scratch`. As with `funpack`, an image that was the primary
/// one becomes it again.
pub fn unpacked(file: &mut Input, hdus: &[Hdu], scratch: File) -> Result<Input, Cause> {
    let mut tally = Tally::default();
    let tiled = |hdu| Tiled::new(hdu, &mut tally).map_err(|cause| damaged(&cause));
    let images: Vec<_> = hdus.iter().map(tiled).collect::<Result<_, _>>()?;
    let was_primary = hdus[0]
        .header
        .only(|keyword| !keyword.is_empty() && !is_among(keyword, PLACEHOLDER))
        .is_empty()
        && matches!(&images[..], [_, Some(image), ..] if image.hdu.header.has("ZSIMPLE"));
    let mut plain = BufWriter::new(scratch);
    for (index, (hdu, image)) in hdus.iter().zip(images).enumerate().skip(was_primary.into()) {
        match image {
            Some(image) => {
                plain.write_all(
                    &image.header(was_primary && index == 1, hdus.len() > 2).to_bytes(),
                )?;
                image.unpack(file, &mut plain).map_err(|cause| damaged(&cause))?;
            }
            None => {
                file.seek(SeekFrom::Start(hdu.start as u64))?;
                std::io::copy(&mut file.take((hdu.end() - hdu.start) as u64), &mut plain)?;
            }
        }
        let length = plain.stream_position()? as usize;
        plain.write_all(&vec![0; length.next_multiple_of(BLOCK_SIZE) - length])?;
    }
    Ok(BufReader::new(plain.into_inner()?))
}

fn damaged(cause: &Cause) -> Cause {
    format!("its tile-compressed image cannot be unpacked: {cause}").into()
}

fn is_among(keyword: &str, patterns: &str) -> bool {
    let stem = keyword.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_numbered = |pattern: &str| stem != keyword && pattern.strip_suffix('*') == Some(stem);
    patterns.split(' ').any(|pattern| pattern == keyword || is_numbered(pattern))
}

/// A compressed image.
struct Tiled<'a> {
    hdu: &'a Hdu,
    /// Of the image and of a tile, the fastest first.
    lengths: Vec<usize>,
    tile: Vec<usize>,
    arrays: Vec<ArrayColumn>,
}

/// A column whose cells hold the length of an array and its offset in the heap.
struct ArrayColumn {
    /// Within a row.
    offset: usize,
    /// Of each of the two numbers.
    word_bytes: usize,
    element_bytes: usize,
}

impl<'a> Tiled<'a> {
    fn new(hdu: &'a Hdu, tally: &mut Tally) -> Result<Option<Self>, Cause> {
        if !hdu.is_compressed_image() {
            return Ok(None);
        }
        let header = &hdu.header;
        let lengths = header.lengths("ZNAXIS")?;
        let side = |(axis, &length): (usize, &usize)| {
            let default = if axis == 0 { length } else { 1 };
            let side = header.whole(&format!("ZTILE{}", axis + 1), Some(default))?;
            Ok(if side == 0 { length } else { side.min(length) })
        };
        let tile: Vec<_> = lengths.iter().enumerate().map(side).collect::<Result<_, Cause>>()?;
        let (plane, outer) = lengths.split_at(lengths.len().min(2));
        tally.add([*plane.first().unwrap_or(&0), *plane.get(1).unwrap_or(&1)], count(outer))?;
        if count(&tile) > MAX_PIXELS {
            return Err(format!("a tile is over the limit of {MAX_PIXELS} pixels").into());
        }
        let (mut arrays, mut offset) = (Vec::new(), 0_usize);
        for column in 1..=header.whole("TFIELDS", None)? {
            let form = header.text(&format!("TFORM{column}")).ok_or("a column has no TFORM")?;
            let (repeat, kind) = parse_tform_binary(&form)?;
            let bytes = binary_type_byte_size(&kind);
            if let BinaryColumnType::VarArrayP(letter) | BinaryColumnType::VarArrayQ(letter) = kind
            {
                let element_bytes =
                    binary_type_byte_size(&parse_tform_binary(&letter.to_string())?.1);
                arrays.extend((repeat > 0).then_some(ArrayColumn {
                    offset,
                    word_bytes: bytes / 2,
                    element_bytes,
                }));
            }
            offset = offset.saturating_add(repeat.saturating_mul(bytes));
        }
        let image = Self { hdu, lengths, tile, arrays };
        if hdu.lengths != [offset, image.tiles_in(&image.lengths)]
            || count(&hdu.lengths) > hdu.data.len()
        {
            return Err("its table does not fit its tiles".into());
        }
        Ok(Some(image))
    }

    fn tiles_in(&self, lengths: &[usize]) -> usize {
        lengths.iter().zip(&self.tile).map(|(length, &side)| length.div_ceil(side)).product()
    }

    /// That of the image before it was compressed.
    fn header(&self, is_primary: bool, has_extensions: bool) -> Header {
        let (packed, mut header) = (&self.hdu.header, Header::default());
        match is_primary {
            true => header.set("SIMPLE", Value::Logical(true)),
            false => header.set("XTENSION", Value::String("IMAGE".into())),
        }
        let bits = packed.number("ZBITPIX").unwrap_or(0.0);
        header.set_number("BITPIX", bits);
        header.set_lengths("NAXIS", &self.lengths);
        if !is_primary {
            header.set_number("PCOUNT", 0.0);
            header.set_number("GCOUNT", 1.0);
        } else if has_extensions || packed.is_true("ZEXTEND") {
            header.set("EXTEND", Value::Logical(true));
        }
        header.append(packed.only(|keyword| !is_among(keyword, PACKING)));
        if header.text("EXTNAME").is_some_and(|name| name == "COMPRESSED_IMAGE") {
            header.remove("EXTNAME");
        }
        if let Some(blank) = packed.number("ZBLANK").filter(|_| bits > 0.0 && !header.has("BLANK"))
        {
            header.set_number("BLANK", blank);
        }
        header
    }

    /// Slab by slab. A slab is the least run of whole planes that holds whole tiles.
    fn unpack(&self, file: &mut Input, plain: &mut impl Write) -> Result<(), Cause> {
        let cut = self.tile.iter().rposition(|&side| side > 1).unwrap_or(0).max(2);
        let (whole, rest) = self.lengths.split_at(cut.min(self.lengths.len()));
        let (&length, outer) = rest.split_first().unwrap_or((&1, &[]));
        let (side, mut row) = (*self.tile.get(cut).unwrap_or(&1), 0);
        for start in (0..count(outer)).flat_map(|_| (0..length).step_by(side)) {
            let slab = [whole, &[side.min(length - start)]].concat();
            let rows = row..row + self.tiles_in(whole);
            row = rows.end;
            let part = self.part(file, rows, &slab)?;
            let hdus = parse_fits(&part)?.hdus;
            let hdu = hdus.get(1).filter(|hdu| matches!(hdu.info, HduInfo::CompressedImage { .. }));
            let samples = read_tiled_image(&part, hdu.ok_or("its header is not valid")?)?;
            plain.write_all(&serialize_image(&samples)[..count(&slab) * self.sample_bytes()])?;
        }
        Ok(())
    }

    fn sample_bytes(&self) -> usize {
        self.hdu.header.number("ZBITPIX").unwrap_or(0.0).abs() as usize / 8
    }

    /// A file that has only these rows of the table, as an image of these lengths. The crate takes
    /// a file in memory.
    fn part(
        &self,
        file: &mut Input,
        rows: Range<usize>,
        lengths: &[usize],
    ) -> Result<Vec<u8>, Cause> {
        let Hdu { header, data, .. } = self.hdu;
        let row_bytes = self.hdu.lengths[0];
        let mut table = read_range(
            file,
            data.start + rows.start * row_bytes..data.start + rows.end * row_bytes,
        )?;
        let heap_start =
            data.start.saturating_add(header.whole("THEAP", Some(count(&self.hdu.lengths)))?);
        let mut heap = Vec::new();
        for row in table.chunks_mut(row_bytes.max(1)) {
            for &ArrayColumn { offset, word_bytes, element_bytes } in &self.arrays {
                let (length, start) = row[offset..][..2 * word_bytes].split_at_mut(word_bytes);
                let number = |bytes: &[u8]| {
                    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
                };
                let first = heap_start.saturating_add(number(start));
                let end = first.saturating_add(number(length).saturating_mul(element_bytes));
                if end > data.end {
                    return Err("a tile lies outside its table".into());
                }
                start.copy_from_slice(&(heap.len() as u64).to_be_bytes()[8 - word_bytes..]);
                heap.extend(read_range(file, first..end)?);
            }
        }
        let mut header = header.only(|keyword| {
            keyword != "THEAP" && (is_among(keyword, PACKING) || keyword == "BZERO")
        });
        header.set_lengths("ZNAXIS", lengths);
        header.set_number("NAXIS2", rows.len() as f64);
        header.set_number("PCOUNT", heap.len() as f64);
        // The dither of each tile follows from this seed and its row.
        let seed = header.number("ZDITHER0").filter(|&seed| seed > 0.0).unwrap_or(1.0);
        header.set_number("ZDITHER0", seed + rows.start as f64);
        let mut primary = Header::default();
        primary.set("SIMPLE", Value::Logical(true));
        primary.set_number("BITPIX", 8.0);
        primary.set_lengths("NAXIS", &[]);
        Ok([primary.to_bytes(), header.to_bytes(), table, heap].concat())
    }
}
