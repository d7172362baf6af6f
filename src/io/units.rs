//! The names that files give to units of length and time.

/// The micrometres in a unit of length.
pub(super) fn micrometres(unit: &str) -> Option<f64> {
    // ImageJ escapes the micro sign.
    Some(match unit.trim().replace("\\u00B5", "u").replace(['µ', 'μ'], "u").as_str() {
        "pm" | "picometer" => 1e-6,
        "Å" | "\\u00C5" | "Angstrom" | "angstrom" => 1e-4,
        "nm" | "nanometer" | "nanometers" => 1e-3,
        "um" | "micron" | "microns" | "micrometer" | "micrometers" => 1.0,
        "mm" | "millimeter" | "millimeters" => 1e3,
        "cm" | "centimeter" => 1e4,
        "m" | "meter" => 1e6,
        _ => return None,
    })
}

/// The seconds in a unit of time.
pub(super) fn seconds(unit: &str) -> Option<f64> {
    Some(match unit.trim().replace("\\u00B5", "u").replace(['µ', 'μ'], "u").as_str() {
        "ns" | "nanosecond" => 1e-9,
        "us" | "microsecond" => 1e-6,
        "ms" | "msec" | "millisecond" => 1e-3,
        "s" | "sec" | "second" | "seconds" => 1.0,
        "min" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hour" | "hours" => 3600.0,
        "d" | "day" => 86400.0,
        _ => return None,
    })
}

/// The number that a writer meant by a single-precision one: 1.06, and not 1.059999942779541.
pub(super) fn decimal(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(f64::NAN)
}
