//! Dividing the inputs among hosts.

use std::path::Path;
use std::str::FromStr;

#[derive(Clone, Copy)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |(k, n): (&str, &str)| Some(Self { index: k.parse().ok()?, count: n.parse().ok()? });
        let shard = text.split_once('/').and_then(parse).filter(|shard| shard.index < shard.count);
        shard.ok_or("it must be K/N, with K from 0 to N − 1")
    }
}

impl Shard {
    /// Depends on the relative path alone: not on the order, the other files or the mount point.
    pub fn takes(self, name: &Path) -> bool {
        (u64::from(fingerprint(name)) * u64::from(self.count)) >> 32 == u64::from(self.index)
    }
}

/// The same on every system and in every release.
pub fn fingerprint(path: &Path) -> u32 {
    let mut checksum = flate2::Crc::new();
    for part in path {
        checksum.update(part.as_encoded_bytes());
        checksum.update(b"/");
    }
    // A CRC is linear, so numbered names could fall into a pattern. 2³² over the golden ratio
    // scatters them.
    checksum.sum().wrapping_mul(0x9e37_79b9)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbered_names_spread_evenly() {
        for count in [2, 7, 16] {
            for index in 0..count {
                let names = (0..16_000).map(|frame| format!("night/frame{frame:05}.fits"));
                let taken =
                    names.filter(|name| Shard { index, count }.takes(name.as_ref())).count();
                assert!((taken as f64 * f64::from(count) / 16_000.0 - 1.0).abs() < 0.1);
            }
        }
    }

    #[test]
    fn the_fingerprint_is_fixed() {
        // The factor is zlib's CRC-32 of `a/b.png/`.
        assert_eq!(fingerprint("a/b.png".as_ref()), 3_544_223_618_u32.wrapping_mul(0x9e37_79b9));
    }
}
