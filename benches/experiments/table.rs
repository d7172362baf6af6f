//! Measured figures beside the expected ones, and the curves to plot.

use std::fmt;

/// When a figure counts as reproduced.
#[derive(Clone, Copy)]
pub enum Accept {
    /// Within this share of the expected value.
    Share(f64),
    Between(f64, f64),
    AtMost(f64),
    AtLeast(f64),
    /// It is only shown.
    Any,
}

pub struct Figure {
    pub name: String,
    pub measured: f64,
    /// NaN if nothing is expected.
    pub expected: f64,
    pub accept: Accept,
}

impl Figure {
    pub fn is_met(&self) -> bool {
        let miss = (self.measured - self.expected).abs();
        match self.accept {
            Accept::Share(share) => miss <= share * self.expected,
            Accept::Between(low, high) => (low..=high).contains(&self.measured),
            Accept::AtMost(limit) => self.measured <= limit,
            Accept::AtLeast(limit) => self.measured >= limit,
            Accept::Any => true,
        }
    }
}

/// A row of a Markdown table.
impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, measured, expected, accept } = self;
        let decimals = (3.0 - measured.abs().log10().floor()).clamp(0.0, 4.0) as usize;
        let expected = if expected.is_nan() { String::new() } else { expected.to_string() };
        let accept = match accept {
            Accept::Share(share) => format!("± {:.0} %", 100.0 * share),
            Accept::Between(low, high) => format!("{low} to {high}"),
            Accept::AtMost(limit) => format!("≤ {limit}"),
            Accept::AtLeast(limit) => format!("≥ {limit}"),
            Accept::Any => String::new(),
        };
        let verdict = if self.is_met() { "" } else { " **missed**" };
        write!(f, "| {name} | {measured:.decimals$} | {expected} | {accept}{verdict} |")
    }
}

/// A named line.
pub type Curve = (String, Vec<(f64, f64)>);

#[derive(Default)]
pub struct Table {
    pub figures: Vec<Figure>,
    pub curves: Vec<Curve>,
}

impl Table {
    pub fn add(&mut self, name: impl Into<String>, measured: f64, expected: f64, accept: Accept) {
        self.figures.push(Figure { name: name.into(), measured, expected, accept });
    }

    pub fn plot(&mut self, name: &str, point: (f64, f64)) {
        match self.curves.iter_mut().find(|curve| curve.0 == name) {
            Some(curve) => curve.1.push(point),
            None => self.curves.push((name.into(), vec![point])),
        }
    }
}
