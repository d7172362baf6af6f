//! Finding the HDUs of a file.

use super::header::{Header, damaged};
use crate::io::Cause;
use crate::io::file::{self, Input};
use crate::io::limits::count;
use fitsio_pure::BLOCK_SIZE;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

const TRUNCATED: &str = "the FITS file is truncated";

/// A header, and the place of its data.
pub struct Hdu {
    pub header: Header,
    /// The header's offset.
    pub start: usize,
    /// Without padding.
    pub data: Range<usize>,
    /// Of each axis, the fastest first.
    pub lengths: Vec<usize>,
}

/// Bytes after the last HDU are allowed, unless they start like another.
pub fn read_all(file: &mut Input) -> Result<Vec<Hdu>, Cause> {
    let length = usize::try_from(file::length(file)?)?;
    let (mut hdus, mut start) = (Vec::new(), 0);
    while start < length {
        let first = read_range(file, start..length.min(start + 8))?;
        if start > 0 && !b"XTENSION".starts_with(&first) {
            break;
        }
        let hdu = Hdu::read(file, start, length)?;
        start = hdu.end();
        hdus.push(hdu);
    }
    Ok(hdus)
}

pub fn read_range(file: &mut Input, range: Range<usize>) -> std::io::Result<Vec<u8>> {
    let mut bytes = vec![0; range.len()];
    file.seek(SeekFrom::Start(range.start as u64))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

impl Hdu {
    fn read(file: &mut Input, start: usize, file_length: usize) -> Result<Self, Cause> {
        let (mut header, mut position) = (Header::default(), start);
        loop {
            position += BLOCK_SIZE;
            if position > file_length {
                return Err(format!("{TRUNCATED}: it ends inside a header").into());
            }
            if header.append_until_end(&read_range(file, position - BLOCK_SIZE..position)?) {
                break;
            }
        }
        let lengths = header.lengths("NAXIS")?;
        let values = match &lengths[..] {
            [] => 0,
            [0, group @ ..] if header.is_true("GROUPS") => count(group),
            all => count(all),
        };
        // An image has no parameters or groups, whatever its header says.
        let is_image = header.is_image();
        let [parameters, groups] = match is_image {
            true => [0, 1],
            false => [header.whole("PCOUNT", Some(0))?, header.whole("GCOUNT", Some(1))?],
        };
        let value_bytes = header.number("BITPIX").ok_or_else(|| damaged("BITPIX"))?.abs() / 8.0;
        let bytes = count(&[value_bytes as usize, groups, values.saturating_add(parameters)]);
        if bytes > file_length - position {
            return Err(format!("{TRUNCATED}: it is shorter than its header says").into());
        }
        Ok(Self { header, start, data: position..position + bytes, lengths })
    }

    /// The end of its padding, which a file's last HDU may lack.
    pub fn end(&self) -> usize {
        self.data.end.next_multiple_of(BLOCK_SIZE)
    }

    pub fn is_compressed_image(&self) -> bool {
        self.start > 0 && self.header.is_true("ZIMAGE")
    }

    pub fn has_picture(&self) -> bool {
        let is_plain = self.header.is_image() && self.lengths.len() >= 2 && !self.data.is_empty();
        is_plain || self.is_compressed_image()
    }
}
