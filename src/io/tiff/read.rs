//! From a file's pages to planes.

use super::demand::Demand;
use super::description::Description;
use super::overrides::{Overridden, Overrides};
use super::page::Page;
use super::reader::{Reader, TRUNCATED};
use super::{Structure, ome, samples, shaped, summary, tag};
use crate::io::AxisKind::{C, Q, S};
use crate::io::file::{self, Input};
use crate::io::limits::Tally;
use crate::io::metadata::Native;
use crate::io::{Axes, Cause, Metadata, Shelf, Shelved, Stack, Stored};
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

/// The most that is read of an OME companion file.
const MAX_COMPANION_BYTES: u64 = 1 << 28;

pub fn decode(mut file: Input, path: &Path, shelf: &Shelf) -> Result<Stack<Shelved>, Cause> {
    let (mut structure, overrides) = read_pages(&mut file)?;
    let pages = &mut structure.pages;
    let has_lost_companion = !adopt_companion(&mut pages[0], path);
    let text = pages[0].tags.text(tag::DESCRIPTION).unwrap_or_default();
    let unmasked = pages.iter().filter(|page| !page.is_mask).count();
    let description = Description::new(&text, unmasked, &pages[0].bands);
    let images = match (description.unlisted_pages, &pages[..]) {
        (Some(count), [page]) if !page.is_compressed() => {
            let images = read_unlisted(file, page, count, shelf)?;
            let mut bare = page.clone();
            shaped::as_listed(&text).inspect(|text| pages[0].tags.set_text(tag::DESCRIPTION, text));
            bare.tags.retain(|tag| tag != tag::DESCRIPTION && tag < tag::FIRST_PRIVATE);
            pages.resize(count, bare);
            images
        }
        _ => read_listed(overrides.over(file)?, pages, shelf)?,
    };
    let mut metadata = summary::of(pages, &description, &*images[0][0].load()?);
    metadata.left_out.extend(has_lost_companion.then_some("link to a missing OME metadata file"));
    to_stack(structure, images, &description, metadata)
}

pub fn history(mut file: Input) -> Result<Vec<String>, Cause> {
    let length = file::length(&file)?;
    Ok(Reader::new(&mut file, length)?
        .next_page()?
        .as_ref()
        .map(summary::history)
        .unwrap_or_default())
}

/// There is at least one page, and the first is no mask.
fn read_pages(file: &mut Input) -> Result<(Structure, Overrides), Cause> {
    let length = file::length(file)?;
    let mut reader = Reader::new(file, length)?;
    let (mut pages, mut tally, mut demand) = (Vec::new(), Tally::default(), Demand::default());
    let (mut overrides, is_big_tiff, mut is_microscopy) =
        (Overrides::default(), reader.is_big_tiff, false);
    while let Some(tags) = reader.next_page()? {
        overrides.add_page(&tags, &reader.entries, is_big_tiff);
        if pages.is_empty() {
            is_microscopy =
                tags.text(tag::DESCRIPTION).is_some_and(|t| Description::is_microscopy(&t));
        }
        let mut page = Page::new(tags, is_microscopy)?;
        page.is_mask &= !pages.is_empty();
        tally.add(page.bands.size, page.bands.layouts.len())?;
        demand.add(&page);
        pages.push(page);
    }
    if pages.is_empty() {
        return Err("the TIFF file has no pages".into());
    }
    demand.check(length)?;
    Ok((Structure { is_big_tiff, pages }, overrides))
}

/// Replaces a pointer to an OME metadata file in the same folder by that file's XML, since that
/// file will go on describing the inputs. False if the pointer leads nowhere and has been removed.
fn adopt_companion(first: &mut Page, path: &Path) -> bool {
    let pointer = first.tags.text(tag::DESCRIPTION).unwrap_or_default();
    let Some(name) = ome::companion_name(&pointer) else { return true };
    let read = || {
        let path =
            Some(path.with_file_name(Path::new(&name).file_name()?)).filter(|p| p.is_file())?;
        let (mut file, mut text) = (BufReader::new(std::fs::File::open(path).ok()?), String::new());
        if name.ends_with(".ome") || name.ends_with(".xml") {
            return file.take(MAX_COMPANION_BYTES).read_to_string(&mut text).ok().map(|_| text);
        }
        let length = file::length(&file).ok()?;
        Reader::new(&mut file, length).ok()?.next_page().ok()??.text(tag::DESCRIPTION)
    };
    first.tags.fields.remove(&tag::DESCRIPTION);
    let xml = read().and_then(|companion| ome::adopted(&companion, &pointer));
    xml.inspect(|xml| first.tags.set_text(tag::DESCRIPTION, xml)).is_some()
}

fn read_listed(
    file: Overridden,
    pages: &[Page],
    shelf: &Shelf,
) -> Result<Vec<Vec<Shelved>>, Cause> {
    let mut decoder = samples::open(file)?;
    let read = |(index, page): (usize, &Page)| {
        if index > 0 {
            decoder.next_image().map_err(samples::describe)?;
        }
        let images = samples::read(&mut decoder, page)?;
        // Masks stay in memory, since the options of every plane borrow them.
        Ok(if page.is_mask { Shelf::default().put_all(images) } else { shelf.put_all(images) }?)
    };
    pages.iter().enumerate().map(read).collect()
}

/// ImageJ lists only the first page of a stack over 4 GiB. The others follow its samples.
fn read_unlisted(
    mut file: Input,
    page: &Page,
    count: usize,
    shelf: &Shelf,
) -> Result<Vec<Vec<Shelved>>, Cause> {
    let Page { tags, bands, storage, .. } = page;
    Tally::default().add(bands.size, count.saturating_mul(bands.layouts.len()))?;
    let start = tags.number(tag::STRIP_OFFSETS).ok_or(TRUNCATED)?;
    let bytes = (count * bands.samples() * storage.bytes) as u64;
    if start.saturating_add(bytes) > file::length(&file)? {
        return Err(format!("{TRUNCATED}: its description counts {count} images").into());
    }
    file.seek(SeekFrom::Start(start))?;
    let read = |_| Ok(shelf.put_all(bands.split(storage.read(&mut file, bands.samples())?)?)?);
    (0..count).map(read).collect()
}

/// `images` has those of each page.
fn to_stack(
    structure: Structure,
    images: Vec<Vec<Shelved>>,
    description: &Description,
    mut metadata: Metadata,
) -> Result<Stack<Shelved>, Cause> {
    let (masks, pages): (Vec<_>, Vec<_>) =
        structure.pages.iter().zip(images).partition(|p| p.0.is_mask);
    let (first, count) = (pages[0].0, pages.len());
    let is_alike = |(page, images): &(&Page, Vec<Shelved>)| {
        page.bands == first.bands && images[0].sample_type() == pages[0].1[0].sample_type()
    };
    let is_even = pages.iter().all(is_alike);
    let page_axes = Axes::new(description.outer.clone());
    let outer = match count {
        _ if !is_even => vec![],
        _ if count == page_axes.plane_count() => description.outer.clone(),
        1 => vec![],
        _ => vec![((!description.places.is_empty()).then_some(Q), count)],
    };
    let stored = Axes::new(outer.into_iter().chain(first.bands.extents()));
    let array = description.array.clone().filter(|_| is_even).map(Axes::new);
    let spacing = |kind| summary::spacing(kind, description, &metadata);
    let (stored, mut axes) =
        (stored.clone().spaced(spacing), array.unwrap_or(stored).spaced(spacing));

    let has_vague_fourth = first.has_vague_fourth_sample() && is_even;
    if has_vague_fourth && (description.array.is_none() || description.is_bare_array) {
        let samples = axes.list.iter_mut().rev().find(|a| matches!(a.kind, C | Q) && a.length == 4);
        samples.into_iter().for_each(|axis| axis.kind = S);
    }
    let is_bare = is_even && description.is_bare_array;
    metadata.has_doubtful_layout = (has_vague_fourth || is_bare) && axes.find(S).is_some();
    let is_mixed = first.bands.layouts.len() > 1 && first.bands.layouts[0].channels() > 1;
    let follows_axes = is_even && description.places.is_empty() && (!is_mixed || has_vague_fourth);
    metadata.bands = is_even.then(|| first.bands.clone());
    metadata.masks = covered_planes(&structure.pages);

    let mut planes = Vec::new();
    for (number, (page, images)) in pages.into_iter().enumerate() {
        let listed = description.places.get(number).map(|place| place.map(Vec::from));
        let place = listed.unwrap_or_else(|| Some(page_axes.series_key(number)));
        metadata.mosaics.extend(std::iter::repeat_n(page.mosaic(), images.len()));
        planes
            .extend(images.into_iter().zip(0..).map(|(i, band)| (i, Some((place.clone(), band)))));
    }
    metadata.first_mask = planes.len();
    planes.extend(masks.into_iter().flat_map(|(_, images)| images).map(|mask| (mask, None)));
    let stack =
        Stack::new(planes, Metadata { native: Native::Tiff(structure), axes: stored, ..metadata });
    if follows_axes { stack.with_axes(axes) } else { Ok(stack) }
}

/// For each mask, the planes of the last page of its size before it.
fn covered_planes(pages: &[Page]) -> Vec<Range<usize>> {
    let (mut latest, mut covered, mut end) = (std::collections::HashMap::new(), Vec::new(), 0);
    for Page { bands, is_mask, .. } in pages {
        if *is_mask {
            covered.push(latest.get(&bands.size).cloned().unwrap_or_default());
        } else {
            latest.insert(bands.size, end..end + bands.layouts.len());
            end += bands.layouts.len();
        }
    }
    covered
}
