//! The XML of OME-TIFF: which page shows what, and the attributes that go stale.

use super::description::Description;
use crate::SampleType;
use crate::io::limits::count;
use crate::io::stack::Axis;
use roxmltree::{Document, Node};
use std::path::Path;

pub fn is_ome(text: &str) -> bool {
    parse(text).is_some()
}

fn parse(text: &str) -> Option<Document<'_>> {
    Document::parse(text).ok().filter(|xml| xml.root_element().tag_name().name() == "OME")
}

fn all<'a, 'i>(within: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    within.descendants().filter(move |node| node.tag_name().name() == name)
}

fn number(node: Node, attribute: &str) -> Option<usize> {
    node.attribute(attribute)?.trim().parse().ok()
}

/// Whether a `UUID` element names this file, and not another of the same set.
fn is_own(uuid: Node) -> bool {
    let own = uuid.document().root_element().attribute("UUID");
    own.is_none_or(|own| uuid.text().map(str::trim) == Some(own))
}

/// Samples per pixel, as the channels state them.
fn samples(pixels: Node) -> usize {
    let stated = all(pixels, "Channel").find_map(|channel| number(channel, "SamplesPerPixel"));
    stated.unwrap_or(1).max(1)
}

/// The names and axes along which the pages of a `Pixels` element lie, the slowest first.
fn axes(pixels: Node) -> Vec<(char, Axis)> {
    let order = pixels.attribute("DimensionOrder").unwrap_or("XYCZT");
    let axis = |name: char| {
        let size = number(pixels, &format!("Size{name}")).unwrap_or(1);
        let length = if name == 'C' { size / samples(pixels) } else { size };
        (name, Axis { length: length.max(1), parts_series: name == 'C' })
    };
    order.chars().rev().filter(|name| "CZT".contains(*name)).take(3).map(axis).collect()
}

pub fn describe(text: &str, pages: usize, samples_per_pixel: usize) -> Option<Description> {
    let xml = parse(text)?;
    let positions: Vec<_> = all(xml.root(), "Pixels").collect();
    let mut description = Description { is_structural: true, ..Description::default() };
    let (mut places, mut next_page) = (vec![None; pages], 0_usize);
    // Runs may overlap in a damaged file, and must not make the work quadratic.
    let mut budget = 2 * pages;
    for (position, &pixels) in positions.iter().enumerate() {
        let mut named = axes(pixels);
        if samples(pixels) < samples_per_pixel && number(pixels, "SizeC") > Some(1) {
            description.has_separate_channels = true;
            let channels = named.iter_mut().filter(|(_, axis)| axis.parts_series);
            channels.for_each(|(_, axis)| axis.length = (axis.length / samples_per_pixel).max(1));
        }
        let axes: Vec<_> = named.iter().map(|&(_, axis)| axis).collect();
        let planes = count(&axes.iter().map(|axis| axis.length).collect::<Vec<_>>());
        let run = |data: Node| {
            let step = |plane: usize, (name, axis): &(char, Axis)| {
                let first = number(data, &format!("First{name}")).unwrap_or(0);
                plane.saturating_mul(axis.length).saturating_add(first)
            };
            let page = number(data, "IFD");
            let length = number(data, "PlaneCount").unwrap_or(page.map_or(planes, |_| 1));
            (page.unwrap_or(0), named.iter().fold(0, step), length)
        };
        let own = all(pixels, "TiffData").filter(|&data| all(data, "UUID").all(is_own));
        let unlisted = all(pixels, "TiffData").next().is_none().then_some((next_page, 0, planes));
        for (first_page, first_plane, length) in own.map(run).chain(unlisted) {
            for (step, place) in
                places.iter_mut().skip(first_page).take(length.min(budget)).enumerate()
            {
                *place = Some([position, Axis::series_of(&axes, first_plane.saturating_add(step))]);
                budget -= 1;
            }
        }
        next_page = next_page.saturating_add(planes);
        if positions.len() == 1 {
            description.axes = axes.into_iter().filter(|axis| axis.length > 1).collect();
        }
    }
    Some(Description { places, ..description })
}

/// The XML for a file called `name`, with a new sample type if one is given. `None` if it is not
/// OME's. All other bytes stay.
pub fn updated(text: &str, name: &str, sample_type: Option<SampleType>) -> Option<String> {
    let xml = parse(text)?;
    let files =
        || all(xml.root(), "UUID").filter_map(|id| Some((id, id.attribute_node("FileName")?)));
    let old_name = files().find(|&(uuid, _)| is_own(uuid)).map_or("", |(_, file)| file.value());
    let mut edits: Vec<_> = files()
        .map(|(_, file)| (file.range_value(), escaped(&renamed(file.value(), old_name, name))))
        .collect();
    for pixels in all(xml.root(), "Pixels") {
        let Some(sample_type) = sample_type else { break };
        let bits = (8 * sample_type.bytes()).to_string();
        for (attribute, value) in [("Type", type_name(sample_type)), ("SignificantBits", bits)] {
            edits.extend(pixels.attribute_node(attribute).map(|old| (old.range_value(), value)));
        }
    }
    edits.sort_by_key(|(range, _)| range.start);
    let (mut result, mut position) = (String::new(), 0);
    for (range, value) in edits {
        result.extend([&text[position..range.start], &value]);
        position = range.end;
    }
    Some(result + &text[position..])
}

/// If this file's name only gained an ending, the others of its set are taken to gain it too.
fn renamed(file: &str, old_name: &str, new_name: &str) -> String {
    let stem = |name: &str| Path::new(name).with_extension("").to_string_lossy().into_owned();
    match new_name.strip_prefix(&stem(old_name)) {
        _ if file == old_name => new_name.into(),
        Some(ending) if !old_name.is_empty() => stem(file) + ending,
        _ => file.into(),
    }
}

fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '<' | '>' | '"' | '\'' | '\t' | '\n' | '\r' | '\u{7f}'.. => {
            format!("&#{};", u32::from(c))
        }
        ..' ' => "_".into(),
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}

fn type_name(sample_type: SampleType) -> String {
    match sample_type {
        SampleType::F32 => "float".into(),
        SampleType::F64 => "double".into(),
        _ if sample_type.is_unsigned() => format!("uint{}", 8 * sample_type.bytes()),
        _ => format!("int{}", 8 * sample_type.bytes()),
    }
}
