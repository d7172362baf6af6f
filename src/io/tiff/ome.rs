//! The XML of OME-TIFF: which page shows what, and the attributes that go stale.

use super::description::Description;
use crate::io::AxisKind::{self, C, Q, T, X, Y, Z};
use crate::io::axes::Extent;
use crate::io::{Axes, units, xml};
use crate::{Objective, SampleType};
use roxmltree::{Document, Node};
use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

/// The attributes of `Pixels` that give each axis's spacing. Their units add `Unit` to the name.
const SPACINGS: [(AxisKind, &str); 4] =
    [(Z, "PhysicalSizeZ"), (Y, "PhysicalSizeY"), (X, "PhysicalSizeX"), (T, "TimeIncrement")];

type Edit = (Range<usize>, String);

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

/// The axes along which the pages of a `Pixels` element lie, if each page has so many channels.
fn page_axes(pixels: Node, channels: usize) -> Axes {
    let order = pixels.attribute("DimensionOrder").unwrap_or("XYCZT").chars().rev();
    let kinds = order.filter_map(AxisKind::of_letter).filter(|kind| matches!(kind, C | Z | T));
    Axes::new(kinds.take(3).map(|kind| {
        let size = number(pixels, &format!("Size{kind}")).unwrap_or(1);
        (Some(kind), if kind == C { size / channels } else { size }.max(1))
    }))
}

pub fn describe(text: &str, pages: usize, samples_per_pixel: usize) -> Option<Description> {
    let xml = parse(text)?;
    let mut description = Description { is_structural: true, ..Description::default() };
    // For each page: the number of its image, then its place on each of that image's axes.
    let mut places: Vec<Option<Vec<(AxisKind, usize)>>> = vec![None; pages];
    // Runs may overlap in a damaged file, and must not make the work quadratic.
    let (mut next_page, mut budget) = (0_usize, 2 * pages);
    for (image, pixels) in all(xml.root(), "Pixels").enumerate() {
        let is_parted = samples(pixels) < samples_per_pixel && number(pixels, "SizeC") > Some(1);
        description.has_separate_channels |= is_parted;
        let axes = page_axes(pixels, samples(pixels).max(samples_per_pixel));
        let planes = axes.plane_count();
        let run = |data: Node| {
            let first_plane = axes.iter().fold(0_usize, |plane, axis| {
                let first = number(data, &format!("First{}", axis.kind)).unwrap_or(0);
                plane.saturating_mul(axis.length).saturating_add(first)
            });
            let page = number(data, "IFD");
            let length = number(data, "PlaneCount").unwrap_or(page.map_or(planes, |_| 1));
            (page.unwrap_or(0), first_plane, length)
        };
        let own = all(pixels, "TiffData").filter(|&data| all(data, "UUID").all(is_own));
        let unlisted = all(pixels, "TiffData").next().is_none().then_some((next_page, 0, planes));
        for (first_page, first_plane, length) in own.map(run).chain(unlisted) {
            let run = places.iter_mut().skip(first_page).take(length.min(budget));
            for (step, place) in run.enumerate() {
                let position = axes.position(first_plane.saturating_add(step));
                let within = axes.iter().map(|axis| axis.kind).zip(position);
                *place = Some([(Q, image)].into_iter().chain(within).collect());
                budget -= 1;
            }
        }
        next_page = next_page.saturating_add(planes);
        if description.spacings.is_empty() && places[0].is_some() {
            description.spacings = SPACINGS.iter().filter_map(|&s| spacing(pixels, s)).collect();
            description.objectives = objectives(pixels);
        }
    }
    let key = |place: &Vec<(AxisKind, usize)>| {
        [place[0].1, place.iter().find(|part| part.0 == C).map_or(0, |part| part.1)]
    };
    match grid(&places) {
        Some(outer) => description.outer = outer,
        None => description.places = places.iter().map(|place| place.as_ref().map(key)).collect(),
    }
    Some(description)
}

/// The axes of the pages, if they fill a grid in order. One file of a set holds only a part of it.
fn grid(places: &[Option<Vec<(AxisKind, usize)>>]) -> Option<Vec<Extent>> {
    let places: Vec<_> = places.iter().map(Option::as_ref).collect::<Option<_>>()?;
    let is_next = |pair: &[&Vec<(AxisKind, usize)>]| {
        pair[0].iter().map(|part| part.0).eq(pair[1].iter().map(|part| part.0))
            && pair[0].iter().map(|part| part.1).lt(pair[1].iter().map(|part| part.1))
    };
    places.windows(2).all(is_next).then_some(())?;
    let length = |axis: usize| places.iter().map(|p| p[axis].1).collect::<HashSet<_>>().len();
    let extents = places[0].iter().enumerate().map(|(axis, part)| (Some(part.0), length(axis)));
    let extents: Vec<_> = extents.filter(|extent| extent.1 > 1).collect();
    (Axes::new(extents.clone()).plane_count() == places.len()).then_some(extents)
}

fn spacing(pixels: Node, (kind, name): (AxisKind, &str)) -> Option<(AxisKind, f64)> {
    let unit = pixels.attribute(&*format!("{name}Unit"));
    let unit = unit.map_or(Some(1.0), if kind == T { units::seconds } else { units::micrometres });
    Some((kind, pixels.attribute(name)?.trim().parse::<f64>().ok()? * unit?))
}

/// For each channel.
fn objectives(pixels: Node) -> Vec<Objective> {
    let real = |node: Node, name: &str| {
        node.attribute(name)?.trim().parse::<f64>().ok().filter(|&v| v > 0.0)
    };
    let settings = pixels.parent().and_then(|image| all(image, "ObjectiveSettings").next());
    let is_used =
        |lens: &Node| settings.is_none_or(|used| used.attribute("ID") == lens.attribute("ID"));
    let lenses: Vec<_> = all(pixels.document().root(), "Objective").filter(is_used).collect();
    let lens = lenses.first().copied().filter(|_| lenses.len() == 1);
    let of_immersion = match lens.and_then(|lens| lens.attribute("Immersion")) {
        Some("Oil") => Some(1.515),
        Some("Glycerol") => Some(1.47),
        Some("Water" | "WaterDipping") => Some(1.333),
        Some("Air") => Some(1.0),
        _ => None,
    };
    let of_channel = |channel: Node| {
        let nanometres = |name: &str| {
            let unit = channel.attribute(&*format!("{name}Unit")).unwrap_or("nm");
            Some(real(channel, name)? * 1e3 * units::micrometres(unit)?)
        };
        Objective {
            is_confocal: false,
            aperture: lens.and_then(|lens| real(lens, "LensNA")),
            wavelength: nanometres("EmissionWavelength"),
            excitation: nanometres("ExcitationWavelength"),
            index: settings.and_then(|used| real(used, "RefractiveIndex")).or(of_immersion),
        }
    };
    all(pixels, "Channel").map(of_channel).collect()
}

/// The name of the file that has the metadata, if `text` only points to it.
pub fn companion_name(text: &str) -> Option<String> {
    Some(all(parse(text)?.root(), "BinaryOnly").next()?.attribute("MetadataFile")?.into())
}

/// The `companion`'s XML as the description of the file whose own is `pointer`.
pub fn adopted(companion: &str, pointer: &str) -> Option<String> {
    let (xml, pointer) = (parse(companion)?, parse(pointer)?);
    let own = pointer.root_element().attribute("UUID")?;
    all(xml.root(), "UUID").find(|uuid| uuid.text().map(str::trim) == Some(own))?;
    Some(xml::edited(companion, vec![set(xml.root_element(), "UUID", &xml::escaped(own))]))
}

/// Replaces or adds an attribute.
fn set(node: Node, name: &str, value: &str) -> Edit {
    let text = &node.document().input_text()[node.range()];
    let after_name = node.range().start + text.find([' ', '\t', '\r', '\n', '/', '>']).unwrap_or(0);
    match node.attribute_node(name) {
        Some(old) => (old.range_value(), value.into()),
        None => (after_name..after_name, format!(" {name}=\"{value}\"")),
    }
}

/// The XML for a file called `name`, with a new sample type and voxel if they are given. `None` if
/// it is not OME's.
pub fn updated(
    text: &str,
    name: &str,
    sample_type: Option<SampleType>,
    voxel: Option<&Axes>,
) -> Option<String> {
    let xml = parse(text)?;
    let mut edits = relinked(&xml, name);
    for pixels in all(xml.root(), "Pixels") {
        if let Some(sample_type) = sample_type {
            edits.push(set(pixels, "Type", &type_name(sample_type)));
            let bits = pixels.attribute_node("SignificantBits");
            edits
                .extend(bits.map(|old| (old.range_value(), (8 * sample_type.bytes()).to_string())));
        }
        for (kind, attribute) in &SPACINGS[..3] {
            let Some(side) = voxel.and_then(|axes| axes.spacing(*kind)) else { continue };
            edits.push(set(pixels, attribute, &side.to_string()));
            // The default unit is µm.
            let unit = pixels.attribute_node(&*format!("{attribute}Unit"));
            edits.extend(unit.map(|unit| (unit.range(), String::new())));
        }
    }
    Some(xml::edited(text, edits))
}

/// Makes the links of a set of files lead to outputs only.
///
/// If this file's name stays or only gains an ending, the others are taken to do the same.
/// Otherwise their outputs have unknown names, and the links to them go.
fn relinked(xml: &Document, name: &str) -> Vec<Edit> {
    let stem = |name: &str| Path::new(name).with_extension("").to_string_lossy().into_owned();
    let links = || all(xml.root(), "UUID");
    let old_name = links().filter(|&uuid| is_own(uuid)).find_map(|uuid| uuid.attribute("FileName"));
    let ending = old_name.and_then(|old| name.strip_prefix(&stem(old)));
    // Without a root UUID, only their names tell the files apart.
    let is_other = |uuid: Node| {
        !is_own(uuid) || uuid.attribute("FileName").is_some_and(|file| Some(file) != old_name)
    };
    let is_set = links().any(is_other);
    let mut edits = Vec::new();
    for uuid in links() {
        let file = uuid.attribute_node("FileName");
        let new_name = match (file, ending) {
            _ if !is_other(uuid) => name.into(),
            (Some(file), Some(ending)) => stem(file.value()) + ending,
            _ => {
                edits.extend(uuid.parent().map(|data| (data.range(), String::new())));
                continue;
            }
        };
        edits.extend(file.map(|file| (file.range_value(), xml::escaped(&new_name))));
        let id = uuid.first_child().filter(|id| is_set && id.is_text());
        edits.extend(id.map(|id| (id.range(), output_id(id.text().unwrap_or_default()))));
    }
    let own = xml.root_element().attribute_node("UUID").filter(|_| is_set);
    edits.extend(own.map(|own| (own.range_value(), output_id(own.value()))));
    edits
}

/// The UUID of the output of the file with this one. It depends on nothing else, so that files
/// which are restored apart still agree. Each hex digit of the last group goes up by one.
fn output_id(id: &str) -> String {
    let id = id.trim();
    let (start, last) = id.split_at(id.rfind(['-', ':']).map_or(0, |at| at + 1));
    let next =
        |c: char| c.to_digit(16).and_then(|n| char::from_digit((n + 1) % 16, 16)).unwrap_or(c);
    xml::escaped(&start.chars().chain(last.chars().map(next)).collect::<String>())
}

fn type_name(sample_type: SampleType) -> String {
    match sample_type {
        SampleType::F32 => "float".into(),
        SampleType::F64 => "double".into(),
        _ if sample_type.is_unsigned() => format!("uint{}", 8 * sample_type.bytes()),
        _ => format!("int{}", 8 * sample_type.bytes()),
    }
}
