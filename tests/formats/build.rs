//! Files made byte by byte from the formats' specifications, without the library's writers.

pub fn npy_file(dtype: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// One HDU, from cards written as `KEY=value` and parted by spaces.
pub fn hdu(cards: &str, data: &[u8]) -> Vec<u8> {
    let card = |card: &str| match card.split_once('=') {
        Some((key, text)) if text.starts_with('\'') => format!("{key:8}= {text:70}"),
        Some((key, value)) => format!("{key:8}= {value:>20}{:50}", ""),
        None => format!("{card:80}"),
    };
    let mut bytes = cards.split(' ').chain(["END"]).map(card).collect::<String>().into_bytes();
    bytes.resize(bytes.len().next_multiple_of(2880), b' ');
    bytes.extend(data);
    bytes.resize(bytes.len().next_multiple_of(2880), 0);
    bytes
}

/// A page of a big-endian TIFF file.
#[derive(Clone)]
pub struct Page {
    /// Each with its type, count and bytes.
    tags: std::collections::BTreeMap<u16, (u16, usize, Vec<u8>)>,
    chunks: Vec<Vec<u8>>,
}

impl Page {
    /// Grey, in one strip.
    pub fn new([width, height]: [u32; 2], bits: u16, data: &[u8]) -> Self {
        let page = Self { tags: Default::default(), chunks: vec![data.to_vec()] };
        page.longs(256, &[width]).longs(257, &[height]).shorts(258, &[bits]).shorts(262, &[1])
    }

    pub fn rgb(self) -> Self {
        self.shorts(262, &[2]).shorts(277, &[3])
    }

    pub fn described(self, text: &str) -> Self {
        self.tag(270, 2, 1, format!("{text}\0").into_bytes())
    }

    pub fn chunks(self, chunks: Vec<Vec<u8>>) -> Self {
        Self { chunks, ..self }
    }

    pub fn shorts(self, tag: u16, values: &[u16]) -> Self {
        self.tag(tag, 3, 2, values.iter().flat_map(|value| value.to_be_bytes()).collect())
    }

    pub fn longs(self, tag: u16, values: &[u32]) -> Self {
        self.tag(tag, 4, 4, values.iter().flat_map(|value| value.to_be_bytes()).collect())
    }

    pub fn tag(mut self, tag: u16, kind: u16, size: usize, bytes: Vec<u8>) -> Self {
        self.tags.insert(tag, (kind, bytes.len() / size, bytes));
        self
    }
}

pub fn tiff_file(pages: impl IntoIterator<Item = Page>) -> Vec<u8> {
    let (mut file, mut link) = (b"MM\0*\0\0\0\0".to_vec(), 4);
    for page in pages {
        let mut append = |bytes: &Vec<u8>| {
            file.extend(bytes);
            (file.len() - bytes.len()) as u32
        };
        let offsets: Vec<_> = page.chunks.iter().map(&mut append).collect();
        let lengths: Vec<_> = page.chunks.iter().map(|chunk| chunk.len() as u32).collect();
        let tags = if page.tags.contains_key(&322) { [324, 325] } else { [273, 279] };
        let page = page.longs(tags[0], &offsets).longs(tags[1], &lengths);
        let mut table = (page.tags.len() as u16).to_be_bytes().to_vec();
        for (tag, (kind, count, mut bytes)) in page.tags {
            if bytes.len() > 4 {
                bytes = append(&bytes).to_be_bytes().to_vec();
            }
            bytes.resize(4, 0);
            table.extend([tag.to_be_bytes(), kind.to_be_bytes()].as_flattened());
            table.extend((count as u32).to_be_bytes().iter().chain(&bytes));
        }
        let offset = append(&table);
        file[link..link + 4].copy_from_slice(&offset.to_be_bytes());
        link = file.len();
        file.extend([0; 4]);
    }
    file
}

/// EXIF with orientation 6, and an exposure of 1/250 s in a directory of its own.
pub const SIDEWAYS_EXIF: &[u8] = b"MM\0*\0\0\0\x08\0\x02\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\
    \x87\x69\0\x04\0\0\0\x01\0\0\0\x26\0\0\0\0\
    \0\x01\x82\x9a\0\x05\0\0\0\x01\0\0\0\x38\0\0\0\0\0\0\0\x01\0\0\0\xfa";

/// A grey JPEG file with these segments after its start.
pub fn jpeg_file([width, height]: [u16; 2], samples: &[u8], segments: &[(u8, &[u8])]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, 100);
    encoder.set_density(jpeg_encoder::PixelDensity::dpi(300));
    encoder.encode(samples, width, height, jpeg_encoder::ColorType::Luma).unwrap();
    let segment = |&(marker, data): &(u8, &[u8])| {
        [&[0xff, marker][..], &(data.len() as u16 + 2).to_be_bytes(), data].concat()
    };
    file.splice(2..2, segments.iter().flat_map(segment));
    file
}

pub fn holds(file: &[u8], part: &[u8]) -> bool {
    file.windows(part.len()).any(|window| window == part)
}

/// With each run of bytes put at its offset.
pub fn patched(mut file: Vec<u8>, runs: &[(usize, &[u8])]) -> Vec<u8> {
    for (offset, bytes) in runs {
        file[*offset..][..bytes.len()].copy_from_slice(bytes);
    }
    file
}
