//! EXIF, which is a TIFF directory without samples.

use super::directory::Directory;
use super::reader::Reader;
use super::tag;
use std::io::Cursor;

/// Longer values are maker's notes and previews.
const MAX_SHORT_VALUE_BYTES: usize = 512;

/// The tags of `exif` that a TIFF page can take over.
pub(super) fn to_tags(exif: &[u8]) -> Option<Directory> {
    let mut tags = parse(exif)?;
    tags.retain(|tag| tag == tag::DESCRIPTION || tag::SHARED_WITH_EXIF.contains(&tag));
    Some(tags)
}

/// The tags of a TIFF page as EXIF, if it has any that belong there.
pub(super) fn from_tags(page: &Directory) -> Option<Vec<u8>> {
    let mut tags = page.clone();
    tags.retain(|tag| tag::SHARED_WITH_EXIF.contains(&tag));
    (!tags.fields.is_empty() || !tags.children.is_empty()).then(|| to_bytes(&tags))?
}

/// In pixels per metre.
pub fn resolution(exif: &[u8]) -> Option<[f64; 2]> {
    parse(exif)?.pixels_per_metre(None)
}

/// Without its thumbnail and long values, so that it fits into a JPEG segment.
pub fn shortened(exif: &[u8]) -> Option<Vec<u8>> {
    fn shorten(tags: &mut Directory) {
        tags.fields.retain(|_, field| field.bytes.len() <= MAX_SHORT_VALUE_BYTES);
        tags.children.values_mut().for_each(shorten);
    }
    let mut tags = parse(exif)?;
    shorten(&mut tags);
    to_bytes(&tags)
}

fn parse(exif: &[u8]) -> Option<Directory> {
    Reader::new(Cursor::new(exif), exif.len() as u64).ok()?.next_page().ok()?
}

fn to_bytes(tags: &Directory) -> Option<Vec<u8>> {
    const HEADER_BYTES: u64 = 8;
    let directory = tags.to_bytes(HEADER_BYTES, false, false).ok()?;
    Some([tags.file_header(HEADER_BYTES, false), directory].concat())
}
