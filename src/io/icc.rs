//! Whether an ICC profile's samples are proportional to light.

const TAG_TABLE_OFFSET: usize = 128;
const TAG_ENTRY_BYTES: usize = 12;
/// How far from half the light a linear curve may be at half the range.
const TOLERANCE: f64 = 0.03;

/// Judges by the green or grey curve. A profile that has neither counts as curved.
pub(super) fn is_linear(profile: &[u8]) -> bool {
    light_at_half(profile).is_some_and(|light| (light - 0.5).abs() < TOLERANCE)
}

fn light_at_half(profile: &[u8]) -> Option<f64> {
    let count = number(profile, TAG_TABLE_OFFSET, 4)?;
    let mut entries =
        profile[TAG_TABLE_OFFSET + 4..].as_chunks::<TAG_ENTRY_BYTES>().0.iter().take(count);
    let entry = entries.find(|entry| matches!(&entry[..4], b"gTRC" | b"kTRC"))?;
    let curve = profile.get(number(entry, 4, 4)?..)?;
    let value = |index: usize| number(curve, 12 + 2 * index, 2).map(|value| value as f64);
    match (curve.get(..4)?, number(curve, 8, 4)?) {
        // The exponent comes first in every kind of parametric curve, and rules its shape.
        (b"para", _) => Some(0.5_f64.powf(number(curve, 12, 4)? as f64 / 65536.0)),
        (b"curv", 0) => Some(0.5),
        (b"curv", 1) => Some(0.5_f64.powf(value(0)? / 256.0)),
        (b"curv", points) => Some((value((points - 1) / 2)? + value(points / 2)?) / 2.0 / 65535.0),
        _ => None,
    }
}

fn number(bytes: &[u8], at: usize, length: usize) -> Option<usize> {
    Some(bytes.get(at..at + length)?.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}
