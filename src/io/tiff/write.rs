//! Writing planes into the pages that they came from, or into new ones.

use super::directory::Directory;
use super::page::Page;
use super::tag::{self, compression, photometric};
use super::{Structure, imagej, ome, shaped};
use crate::io::metadata::Native;
use crate::io::raw::{self, Number, Storage};
use crate::io::{AxesSource, Cause, Metadata, Saving, Stored};
use crate::{Image, Samples};
use flate2::{Compression, read::ZlibEncoder};
use rayon::prelude::*;
use std::borrow::Cow;
use std::io::{Read, Seek, SeekFrom, Write};
use tiff::tags::Type;

/// Files that may grow past this cannot have 32-bit offsets to all their pages.
const MAX_CLASSIC_BYTES: usize = 4_000_000_000;
/// More than a page's own tags take, without the values that it carries over.
const PAGE_TAG_BYTES: usize = 1024;
/// So many strips are compressed at once.
const STRIPS_PER_BATCH: usize = 64;

/// A page as it is about to be written.
struct Filled<'a> {
    page: &'a Page,
    images: &'a [&'a dyn Stored],
    storage: Storage,
    /// All but those of the strips.
    tags: Directory,
}

pub fn encode(
    file: &mut (impl Write + Seek),
    planes: &[&dyn Stored],
    metadata: &Metadata,
    saving: &Saving,
    name: &str,
) -> Result<(), Cause> {
    encode_within(MAX_CLASSIC_BYTES, file, planes, metadata, saving, name)
}

fn encode_within(
    max_classic_bytes: usize,
    file: &mut (impl Write + Seek),
    planes: &[&dyn Stored],
    metadata: &Metadata,
    saving: &Saving,
    name: &str,
) -> Result<(), Cause> {
    let structure = Structure::for_output(planes, metadata);
    let shares = structure.share_out(planes).ok_or("the planes do not fit into pages")?;
    let fill = |(page, images)| Filled::new(page, images, metadata, saving, name);
    let mut pages: Vec<_> = structure.pages.iter().zip(shares).map(fill).collect();
    let earlier = pages[0].tags.text(tag::HISTORY).filter(|text| !text.is_empty());
    let lines = saving.history_lines(metadata, earlier.is_some());
    if !lines.is_empty() {
        pages[0]
            .tags
            .set_text(tag::HISTORY, &Vec::from_iter(earlier.into_iter().chain(lines)).join("\n"));
    }
    let is_large = pages.iter().map(Filled::bytes).sum::<usize>() > max_classic_bytes;
    let is_imagej = pages[0].tags.text(tag::DESCRIPTION).is_some_and(|t| imagej::is_imagej(&t));
    let is_alike = |other: &Filled| {
        !other.page.is_mask
            && other.page.bands == pages[0].page.bands
            && other.storage == pages[0].storage
    };
    if is_large && is_imagej && pages.len() > 1 && pages.iter().all(is_alike) {
        return write_unlisted(file, &pages);
    }
    write_listed(file, pages, structure.is_big_tiff || is_large)
}

/// The samples of all pages come first and without gaps, because ImageJ reads a stack so.
fn write_listed(
    file: &mut (impl Write + Seek),
    mut pages: Vec<Filled>,
    is_big_tiff: bool,
) -> Result<(), Cause> {
    let first = pages[0].tags.clone();
    file.write_all(&first.file_header(0, is_big_tiff))?;
    let most_bytes = pages.iter().map(Filled::bytes).sum::<usize>() as u64;
    let note_end = first.maker_note().map_or(0, |(at, note)| at + note.len() as u64);
    // Deflate may add a little to the samples, if they are all noise.
    if first.maker_note().is_some_and(|(at, _)| at < most_bytes + most_bytes / 100) {
        file.seek(SeekFrom::Start(note_end))?;
    }
    for page in &mut pages {
        let start = file.stream_position()?;
        let (rows, lengths) = page.write_strips(file, page.page.is_compressed())?;
        page.tags.set_strips(start, rows, &lengths, is_big_tiff);
    }
    let start = file.stream_position()?.max(note_end).next_multiple_of(2);
    let mut position = file.seek(SeekFrom::Start(start))?;
    for (index, page) in pages.iter().enumerate() {
        let bytes = page.tags.to_bytes(position, is_big_tiff, index + 1 < pages.len())?;
        file.write_all(&bytes)?;
        position += bytes.len() as u64;
    }
    if let Some((at, note)) = first.maker_note() {
        file.seek(SeekFrom::Start(at))?;
        file.write_all(note)?;
    }
    file.rewind()?;
    Ok(file.write_all(&first.file_header(start, is_big_tiff))?)
}

/// ImageJ cannot open BigTIFF. Its own large files have one directory, and then all samples.
fn write_unlisted(file: &mut impl Write, pages: &[Filled]) -> Result<(), Cause> {
    const HEADER_BYTES: u64 = 8;
    let Filled { page: Page { bands, .. }, storage, tags, .. } = &pages[0];
    let mut tags = tags.clone();
    tags.children.values_mut().for_each(|exif| exif.retain(|tag| tag != tag::MAKER_NOTE));
    tags.set(tag::COMPRESSION, Type::SHORT, &[compression::NONE]);
    let layers = if bands.is_planar { bands.channels() } else { 1 };
    let lengths = vec![(bands.samples() * storage.bytes / layers) as u64; layers];
    let mut directory = |start| {
        tags.set_strips(start, bands.size[1], &lengths, false);
        Ok::<_, Cause>(
            [tags.file_header(HEADER_BYTES, false), tags.to_bytes(HEADER_BYTES, false, false)?]
                .concat(),
        )
    };
    let start = directory(0)?.len() as u64;
    file.write_all(&directory(start)?)?;
    pages.iter().try_for_each(|page| page.write_strips(file, false).map(drop))
}

impl Structure {
    /// The file's own pages, with the axes and spacing that were stated, or else new ones.
    fn for_output<'a>(planes: &[&dyn Stored], metadata: &'a Metadata) -> Cow<'a, Self> {
        let mut own = match &metadata.native {
            Native::Tiff(own) if own.share_out(planes).is_some() => Cow::Borrowed(own),
            _ => return Cow::Owned(Self::for_planes(planes, metadata)),
        };
        if let Some(resolution) = metadata.pixels_per_metre.filter(|_| metadata.is_voxel_stated) {
            let size = own.pages[0].bands.size;
            let full = own.to_mut().pages.iter_mut().filter(|page| page.bands.size == size);
            full.for_each(|page| page.tags.set_pixels_per_metre(resolution));
        }
        let is_stated = metadata.is_voxel_stated || metadata.axes.source() == AxesSource::Stated;
        let is_described = own.pages[0].tags.bytes(tag::DESCRIPTION).is_some();
        let has_news =
            is_described || metadata.axes.outer().next().is_some() || !metadata.is_picture();
        if is_stated && has_news && metadata.bands.is_some() && own.can_restate() {
            own.to_mut().restate(&metadata.axes, planes[0]);
        }
        own
    }

    /// The images of each page, if `planes` fit the pages. Masks come last among the planes.
    fn share_out<'a>(&self, planes: &'a [&'a dyn Stored]) -> Option<Vec<&'a [&'a dyn Stored]>> {
        let masks = self.pages.iter().filter(|page| page.is_mask).count();
        let (mut planes, mut masks) = planes.split_at(planes.len().checked_sub(masks)?);
        let share = |Page { bands, is_mask, .. }: &Page| {
            let rest = if *is_mask { &mut masks } else { &mut planes };
            rest.split_off(..bands.layouts.len()).filter(|images| bands.takes(images))
        };
        let shares = self.pages.iter().map(share).collect::<Option<_>>()?;
        planes.is_empty().then_some(shares)
    }
}

impl<'a> Filled<'a> {
    fn new(
        page: &'a Page,
        images: &'a [&'a dyn Stored],
        metadata: &Metadata,
        saving: &Saving,
        name: &str,
    ) -> Self {
        let sample_type = images[0].sample_type();
        let storage = if page.is_mask {
            page.storage
        } else {
            page.storage.kept_for(sample_type, saving.depth)
        };
        let mut tags = page.tags_for(storage);
        let new_type = (storage != page.storage).then_some(sample_type);
        let voxel = metadata.is_voxel_stated.then_some(&metadata.axes);
        let xml =
            tags.text(tag::DESCRIPTION).and_then(|text| ome::updated(&text, name, new_type, voxel));
        xml.inspect(|xml| tags.set_text(tag::DESCRIPTION, xml));
        if let Some(no_data) = metadata.no_data
            && !page.is_mask
            && (new_type.is_some() || page.no_data().is_none())
        {
            let text =
                if no_data.abs() < 1e16 { no_data.to_string() } else { format!("{no_data:e}") };
            tags.set_text(tag::GDAL_NO_DATA, &text.to_lowercase());
        }
        Self { page, images, storage, tags }
    }

    /// About its share of the file, without compression.
    fn bytes(&self) -> usize {
        let values: usize = self.tags.fields.values().map(|field| field.bytes.len()).sum();
        self.page.bands.samples() * self.storage.bytes + values + PAGE_TAG_BYTES
    }

    /// Returns the rows in a strip, and each strip's length.
    fn write_strips(
        &self,
        file: &mut impl Write,
        is_compressed: bool,
    ) -> Result<(usize, Vec<u64>), Cause> {
        let Self { page, images, storage, .. } = *self;
        let samples = match page.is_mask {
            true => Cow::Owned(page.mask_samples(&*images[0].load()?)?),
            false => page.bands.join(images)?,
        };
        let (bytes, height) = (raw::bytes(&samples), page.bands.size[1]);
        let layer_bytes =
            bytes.len() / if page.bands.is_planar { page.bands.channels() } else { 1 };
        let row_bytes = layer_bytes / height;
        let rows = (raw::RUN_BYTES / row_bytes).clamp(1, height);
        let strips: Vec<_> =
            bytes.chunks(layer_bytes).flat_map(|layer| layer.chunks(rows * row_bytes)).collect();

        let encode = |strip: &&[u8]| {
            let (stored, mut packed) = (storage.narrow(strip), Vec::new());
            if !is_compressed {
                return Ok(stored);
            }
            ZlibEncoder::new(&stored[..], Compression::new(2))
                .read_to_end(&mut packed)
                .map(|_| packed)
        };
        let mut lengths = Vec::new();
        for batch in strips.chunks(STRIPS_PER_BATCH) {
            for strip in batch.par_iter().map(encode).collect::<Result<Vec<_>, _>>()? {
                file.write_all(&strip)?;
                lengths.push(strip.len() as u64);
            }
        }
        Ok((rows, lengths))
    }
}

impl Page {
    fn is_one_bit_mask(&self) -> bool {
        self.is_mask && self.bits() == 1
    }

    /// In the mask's own type, whichever the other pages take. Single bits are packed row by row.
    fn mask_samples(&self, mask: &Image) -> Result<Samples, Cause> {
        if !self.is_one_bit_mask() {
            return Ok(Samples::from_values(self.storage.sample_type()?, mask.values()));
        }
        let pack = |values: &[f64]| {
            let bits = values.iter().zip((0..8).rev());
            bits.fold(0, |byte, (&value, bit)| byte | u8::from(value != 0.0) << bit)
        };
        let row = |y| mask.row(y).chunks(8).map(pack).collect::<Vec<_>>();
        Ok(Samples::U8((0..mask.shape().height).flat_map(row).collect()))
    }

    /// All but the strips.
    fn tags_for(&self, storage: Storage) -> Directory {
        let bits = if self.is_one_bit_mask() { 1 } else { 8 * storage.bytes as u64 };
        let channels = self.bands.channels();
        let is_now_rgb = self.expands_palette() || self.is(photometric::YCBCR);
        let is_same = storage == self.storage && self.tags.number(tag::BITS) == Some(bits);
        let mut tags = self.tags.clone();
        tags.retain(|tag| !tag::is_stale(tag));
        if is_now_rgb || !is_same {
            tags.retain(|tag| !tag::TIED_TO_ENCODING.contains(&tag));
        }
        if is_now_rgb {
            tags.set(tag::PHOTOMETRIC, Type::SHORT, &[photometric::RGB]);
        } else if self.is(photometric::PALETTE) && !is_same {
            tags.set(tag::PHOTOMETRIC, Type::SHORT, &[photometric::BLACK_IS_ZERO]);
        }
        if self.expands_palette()
            && tags.text(tag::DESCRIPTION).is_some_and(|t| shaped::is_shaped(&t))
        {
            tags.fields.remove(&tag::DESCRIPTION);
        }
        let format = match storage.number {
            Number::Unsigned => 1,
            Number::Signed => 2,
            Number::Float => 3,
        };
        let method = if self.is_compressed() { compression::DEFLATE } else { compression::NONE };
        tags.set(tag::WIDTH, Type::LONG, &[self.bands.size[0] as u64]);
        tags.set(tag::HEIGHT, Type::LONG, &[self.bands.size[1] as u64]);
        tags.set(tag::BITS, Type::SHORT, &vec![bits; channels]);
        tags.set(tag::COMPRESSION, Type::SHORT, &[method]);
        tags.set(tag::SAMPLES, Type::SHORT, &[channels as u64]);
        tags.set(tag::PLANAR, Type::SHORT, &[1 + u64::from(self.bands.is_planar)]);
        tags.set(tag::SAMPLE_FORMAT, Type::SHORT, &vec![format; channels]);
        tags
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::{Reading, Stack};

    #[test]
    fn past_the_classic_size_imagej_gets_its_own_layout_and_others_get_bigtiff() {
        let samples = Samples::U16((0..2 * 3 * 5 * 7).collect());
        for (letters, version) in [("ZCYX", 42), ("CZYX", 43)] {
            let reading = Reading::default().axes(letters.parse::<crate::io::AxisOrder>().unwrap());
            let stack = Stack::from_array(&[2, 3, 5, 7], samples.clone(), &reading).unwrap();
            let mut file = tempfile::NamedTempFile::new().unwrap();
            let (planes, saving) = (stack.stored(), Saving::default());
            encode_within(400, &mut file, &planes, &stack.metadata, &saving, "a.tif").unwrap();

            let bytes = std::fs::read(file.path()).unwrap();
            let other_reader = tiff::decoder::Decoder::new(std::io::Cursor::new(&bytes)).unwrap();
            assert_eq!((bytes[2], other_reader.more_images()), (version, version == 43));
            assert_eq!(bytes.ends_with(raw::bytes(&samples)), version == 42);
            let back = Stack::read(file.path()).unwrap();
            assert_eq!(
                (back.metadata.axes().to_string(), back.planes),
                (letters.into(), stack.planes)
            );
        }
    }
}
