//! From a file's pages to planes and metadata.

use super::description::Description;
use super::disguise::{Disguise, Disguised};
use super::page::Page;
use super::reader::{Reader, TRUNCATED};
use super::tag::{self, alpha, photometric};
use super::{Structure, exif, samples};
use crate::Image;
use crate::io::file::{self, Input};
use crate::io::limits::Tally;
use crate::io::metadata::Native;
use crate::io::{Cause, Metadata, Stack};
use std::io::{Seek, SeekFrom};

pub fn decode(mut file: Input) -> Result<Stack, Cause> {
    let length = file::length(&file)?;
    let mut reader = Reader::new(&mut file, length)?;
    let (mut pages, mut tally) = (Vec::new(), Tally::default());
    let (mut text, mut is_microscopy) = (None, false);
    let (mut disguise, is_big_tiff) = (Disguise::default(), reader.is_big_tiff);
    while let Some(tags) = reader.next_page()? {
        disguise.add_page(&tags, &reader.entries, is_big_tiff);
        if pages.is_empty() {
            text = tags.text(tag::DESCRIPTION);
            is_microscopy = text.as_deref().is_some_and(Description::is_microscopy);
        }
        let page = Page::new(tags, is_microscopy)?;
        tally.add(page.block.size, page.block.layouts.len())?;
        pages.push(page);
    }
    let block = &pages.first().ok_or("the TIFF file has no pages")?.block;
    let description = Description::new(
        text.as_deref().unwrap_or_default(),
        pages.len(),
        block.samples(),
        block.channels(),
    );
    let images = match (description.unlisted_pages, &pages[..]) {
        (Some(count), [page]) if !page.is_compressed() => {
            let images = read_unlisted(file, page, count)?;
            let mut bare = page.clone();
            if let Some(listed) = text.as_deref().and_then(Description::as_listed) {
                pages[0].tags.set_text(tag::DESCRIPTION, &listed);
            }
            bare.tags.retain(|tag| tag != tag::DESCRIPTION && tag < tag::FIRST_PRIVATE);
            pages.resize(count, bare);
            images
        }
        _ => read_listed(disguise.over(file)?, &pages)?,
    };

    let metadata = summary(&pages[0], &description, text);
    let planes = images.into_iter().enumerate().flat_map(|(page, images)| {
        let place = description.place_of(page);
        images.into_iter().enumerate().map(move |(sample, image)| (image, (place, sample)))
    });
    let is_present = |tag| pages.iter().any(|page| page.tags.bytes(tag).is_some());
    let missed = tag::MISSED.into_iter().filter(|&(tag, _)| is_present(tag));
    let left_out = missed.map(|(_, name)| name).collect();
    let native = Native::Tiff(Structure { is_big_tiff, pages });
    Ok(Stack::new(planes, Metadata { native, left_out, ..metadata }))
}

fn read_listed(file: Disguised, pages: &[Page]) -> Result<Vec<Vec<Image>>, Cause> {
    let mut decoder = samples::open(file)?;
    let read = |(index, page)| {
        if index > 0 {
            decoder.next_image().map_err(samples::describe)?;
        }
        samples::read(&mut decoder, page)
    };
    pages.iter().enumerate().map(read).collect()
}

/// ImageJ lists only the first page of a stack over 4 GiB. The others follow its samples.
fn read_unlisted(mut file: Input, page: &Page, count: usize) -> Result<Vec<Vec<Image>>, Cause> {
    let Page { tags, block, storage } = page;
    Tally::default().add(block.size, count.saturating_mul(block.layouts.len()))?;
    let start = tags.number(tag::STRIP_OFFSETS).ok_or(TRUNCATED)?;
    let bytes = (count * block.samples() * storage.bytes) as u64;
    if start.saturating_add(bytes) > file::length(&file)? {
        return Err(format!("{TRUNCATED}: its description counts {count} images").into());
    }
    file.seek(SeekFrom::Start(start))?;
    (0..count).map(|_| block.split(storage.read(&mut file, block.samples())?)).collect()
}

/// What other formats and the options can use.
fn summary(first: &Page, description: &Description, text: Option<String>) -> Metadata {
    let Page { tags, block, .. } = first;
    let in_page = Some(block.layouts.len()).filter(|&images| images > 1);
    Metadata {
        icc: tags.bytes(tag::ICC).map(<[u8]>::to_vec),
        exif: exif::from_tags(tags),
        xmp: tags.bytes(tag::XMP).map(<[u8]>::to_vec),
        description: text.filter(|text| !description.is_structural && !text.is_empty()),
        pixels_per_metre: tags.pixels_per_metre(description.unit),
        axes: description.axes.iter().map(|axis| axis.length).chain(in_page).collect(),
        has_tone_curve: first.is(photometric::YCBCR),
        has_separate_channels: description.has_separate_channels,
        is_inverted: first.is(photometric::WHITE_IS_ZERO),
        is_premultiplied: tags.number(tag::EXTRA_SAMPLES) == Some(alpha::PREMULTIPLIED),
        ..Metadata::default()
    }
}
