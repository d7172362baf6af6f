//! The cards that say how samples are stored: BITPIX, BZERO, BSCALE and BLANK.

use super::header::Header;
use crate::io::Cause;
use crate::io::raw::{Number, Storage};
use crate::io::scaling::Scaling;

impl Scaling {
    pub(super) fn read(header: &Header) -> Result<Self, Cause> {
        let (number, bits) = match header.number("BITPIX").unwrap_or(0.0) as i64 {
            8 => (Number::Unsigned, 8),
            bits @ (16 | 32 | 64) => (Number::Signed, bits),
            bits @ (-32 | -64) => (Number::Float, -bits),
            bits => return Err(format!("the FITS file is damaged: BITPIX is {bits}").into()),
        };
        let scaling = Self {
            storage: Storage { number, bytes: bits as usize / 8, is_big_endian: true },
            zero: header.number("BZERO").unwrap_or(0.0),
            scale: header.number("BSCALE").unwrap_or(1.0),
            blank: header.number("BLANK").filter(|_| number != Number::Float),
        };
        if !scaling.scale.is_normal() || !scaling.zero.is_finite() {
            return Err("the FITS file is damaged: BSCALE is zero, or BZERO is not finite".into());
        }
        Ok(scaling)
    }

    pub(super) fn write(self, header: &mut Header) {
        let sign = if self.storage.number == Number::Float { -1.0 } else { 1.0 };
        header.set_number("BITPIX", sign * 8.0 * self.storage.bytes as f64);
        for (keyword, value) in [("BSCALE", self.scale), ("BZERO", self.zero)] {
            if header.has(keyword) || !self.is_identity() {
                header.set_number(keyword, value);
            }
        }
        match self.blank {
            Some(blank) => header.set_number("BLANK", blank),
            None => header.remove("BLANK"),
        }
    }
}
