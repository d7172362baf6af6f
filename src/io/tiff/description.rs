//! What the first page's description says about all pages.

use super::ome;
use crate::io::limits::count;
use crate::io::stack::Axis;
use serde::Deserialize;

#[derive(Default)]
pub struct Description {
    /// It is about the file's structure, and is no text for people.
    pub is_structural: bool,
    /// The slowest first. Empty if they are not known.
    pub axes: Vec<Axis>,
    /// Each page's position and channel, if it lists them.
    pub places: Vec<Option<[usize; 2]>>,
    /// It counts the samples of a pixel as channels.
    pub has_separate_channels: bool,
    /// How many pages follow each other under the only directory.
    pub unlisted_pages: Option<usize>,
    /// The unit of the resolution, in metres.
    pub unit: Option<f64>,
}

/// As tifffile writes it.
#[derive(Deserialize)]
struct Shaped {
    shape: Vec<usize>,
    axes: Option<String>,
    #[serde(default)]
    truncated: bool,
}

impl Description {
    /// The first of the `pages` has `samples` in all, and `channels` in each pixel.
    pub fn new(text: &str, pages: usize, samples: usize, channels: usize) -> Self {
        if text.starts_with("ImageJ=") {
            Self::of_imagej(text, pages, channels)
        } else if let Some(description) = ome::describe(text, pages, channels) {
            description
        } else {
            let shaped = serde_json::from_str(text).ok();
            shaped.map(|shaped| Self::of_shape(&shaped, samples)).unwrap_or_default()
        }
    }

    pub fn is_microscopy(text: &str) -> bool {
        text.starts_with("ImageJ=") || ome::is_ome(text)
    }

    /// tifffile's description for when every page has a directory.
    pub fn as_listed(text: &str) -> Option<String> {
        let mut fields: serde_json::Map<_, _> = serde_json::from_str(text).ok()?;
        fields.shift_remove("truncated")?;
        serde_json::to_string(&fields).ok()
    }

    fn of_imagej(text: &str, pages: usize, samples_per_pixel: usize) -> Self {
        let value =
            |key: &str| text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
        let number = |key| value(key).and_then(|text| text.trim().parse().ok()).unwrap_or(1_usize);
        let has_separate_channels = samples_per_pixel > 1 && number("channels") > 1;
        let in_pixel = if number("channels") == samples_per_pixel { samples_per_pixel } else { 1 };
        let lengths = [number("frames"), number("slices"), number("channels")];
        // The channels lie within each page, unless there are pages enough for them.
        let in_pixel = if count(&lengths) == pages { 1 } else { in_pixel };
        let axes = [(lengths[0], false), (lengths[1], false), (lengths[2] / in_pixel, true)];
        let axes = axes.map(|(length, parts_series)| Axis { length, parts_series });
        Self {
            is_structural: true,
            axes: axes.into_iter().filter(|axis| axis.length > 1).collect(),
            has_separate_channels,
            unlisted_pages: Some(number("images") / in_pixel).filter(|&images| images > pages),
            unit: match value("unit").map(str::trim) {
                Some("nm") => Some(1e-9),
                Some("micron" | "microns" | "um" | "µm" | "\\u00B5m") => Some(1e-6),
                Some("mm") => Some(1e-3),
                _ => None,
            },
            ..Self::default()
        }
    }

    fn of_shape(Shaped { shape, axes: names, truncated }: &Shaped, page_samples: usize) -> Self {
        let outer = (0..shape.len()).find(|&axis| count(&shape[axis..]) == page_samples);
        let outer = &shape[..outer.unwrap_or(0)];
        let named = |(&length, name)| Axis { length, parts_series: !"TZIQ".contains(name) };
        Self {
            is_structural: true,
            axes: match names {
                Some(names) => outer.iter().zip(names.chars()).map(named).collect(),
                None => Axis::unnamed(outer),
            },
            unlisted_pages: truncated.then(|| count(outer)),
            ..Self::default()
        }
    }

    /// A key that the pages of one channel and position share.
    pub fn place_of(&self, page: usize) -> Option<[usize; 2]> {
        self.places.get(page).copied().unwrap_or(Some([0, Axis::series_of(&self.axes, page)]))
    }
}
