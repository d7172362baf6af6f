//! Small charts, as SVG. All their text is our own.

use super::ticks::{DIGIT_WIDTH, Scale};
use anyhow::Result;
use denoise_image::{ChannelReport, Rule};
use plotters::prelude::*;

/// One for each channel, as in the style sheet. They differ also for the colour-blind.
const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 90, 160), RGBColor(213, 94, 0), RGBColor(0, 158, 115), RGBColor(204, 121, 167)];
const INPUT_COLOUR: RGBColor = RGBColor(190, 195, 200);
const HEIGHT: u32 = 210;
const NARROW: u32 = 340;
const WIDE: u32 = 700;
/// To the left, and to the right, where the last label needs room.
const MARGINS: [u32; 2] = [8, 24];

/// The variance is straight between its levels, so σ is drawn as a curve.
const NOISE_STEPS: u32 = 64;

pub type Point = (f64, f64);

struct Line {
    style: ShapeStyle,
    points: Vec<Point>,
    /// Where a dot goes, and where a dashed upright line does.
    dot: Option<f64>,
    upright: Option<f64>,
}

enum Across {
    Even,
    /// Only whole numbers.
    Counted,
    Logarithmic,
}

#[derive(PartialEq)]
enum Up {
    Bare,
    WithZero,
    Tight,
}

struct Chart<'a> {
    width: u32,
    across: (&'a str, Across),
    up: (&'a str, Up),
}

impl Line {
    fn of_channel(channel: usize, points: Vec<Point>) -> Self {
        let style = COLOURS[channel % COLOURS.len()].stroke_width(2);
        Self { style, points, dot: None, upright: None }
    }
}

/// A rule's scores over α, with a dot at its choice and a dashed line at the α that was `used`.
/// An equation is met at zero. Other scores span the chart, each channel on its own scale.
pub fn rule(
    rule: Rule,
    chosen: &[ChannelReport],
    used: &[ChannelReport],
) -> Result<Option<String>> {
    let is_equation = matches!(rule, Rule::Chi2 | Rule::Discrepancy | Rule::Edf | Rule::Balancing);
    let place = |alpha: f64| (alpha > 0.0).then(|| alpha.log10());
    let line = |(channel, (own, used)): (usize, (&ChannelReport, &ChannelReport))| {
        // An exact fit has a huge score in place of none.
        let rows = own.curve.iter().filter(|row| row.score.abs() < 1e299);
        let [low, high] =
            if is_equation { [0.0, 1.0] } else { span(rows.clone().map(|row| row.score)) };
        let points =
            rows.filter_map(|row| Some((place(row.alpha)?, (row.score - low) / (high - low))));
        let line = Line::of_channel(channel, points.collect());
        Line { dot: place(own.alpha), upright: place(used.alpha), ..line }
    };
    let up = if is_equation { ("mismatch", Up::WithZero) } else { ("score", Up::Bare) };
    let chart = Chart { width: NARROW, across: ("strength α", Across::Logarithmic), up };
    chart.draw(chosen.iter().zip(used).enumerate().map(line))
}

/// σ over brightness, unless it is the same everywhere. The model may go on beyond `brightest`.
pub fn noise(channels: &[ChannelReport], brightest: f64) -> Result<Option<String>> {
    let line = |(channel, report): (usize, &ChannelReport)| {
        let variances: Vec<_> = report.noise.levels.iter().map(|&[x, s]| (x, s * s)).collect();
        let [(first, _), .., (last, _)] = variances[..] else { return None };
        let last = if brightest > first { last.min(brightest) } else { last };
        let place = |step| first + (last - first) * f64::from(step) / f64::from(NOISE_STEPS);
        let points = (0..=NOISE_STEPS).map(place).map(|x| (x, height(&variances, x).sqrt()));
        Some(Line::of_channel(channel, points.collect()))
    };
    let (across, up) = (("brightness", Across::Even), ("noise σ", Up::WithZero));
    Chart { width: NARROW, across, up }.draw(channels.iter().enumerate().filter_map(line))
}

/// The input is drawn wider, so that it shows where the result lies on it.
pub fn brightness(unit: &str, [before, after]: [Vec<Point>; 2]) -> Result<Option<String>> {
    let before = Line { style: INPUT_COLOUR.stroke_width(6), ..Line::of_channel(0, before) };
    let chart = Chart { width: WIDE, across: (unit, Across::Counted), up: ("mean", Up::Tight) };
    chart.draw([before, Line::of_channel(0, after)].into_iter())
}

impl Chart<'_> {
    /// `None` if no line has two points.
    fn draw(self, lines: impl Iterator<Item = Line>) -> Result<Option<String>> {
        let lines: Vec<_> = lines.filter(|line| line.points.len() > 1).collect();
        if lines.is_empty() {
            return Ok(None);
        }
        let points = || lines.iter().flat_map(|line| &line.points);
        let marks = lines.iter().flat_map(|line| [line.dot, line.upright]).flatten();
        let zero = (self.up.1 == Up::WithZero).then_some(0.0);
        let [left, right] = padded(span(points().map(|point| point.0).chain(marks)));
        let [bottom, top] = padded(span(points().map(|point| point.1).chain(zero)));
        let up = match self.up.1 {
            Up::Bare => Scale::bare([bottom, top]),
            _ => Scale::even([bottom, top], 0.0, None),
        };
        let label_area = 28 + DIGIT_WIDTH as u32 * up.longest_label() as u32;
        let room = f64::from(self.width - label_area - MARGINS[0] - MARGINS[1]);
        let across = match self.across.1 {
            Across::Even => Scale::even([left, right], 0.0, Some(room)),
            Across::Counted => Scale::even([left, right], 1.0, Some(room)),
            Across::Logarithmic => Scale::logarithmic([left, right], room),
        };

        let mut svg = String::new();
        {
            let area = SVGBackend::with_string(&mut svg, (self.width, HEIGHT)).into_drawing_area();
            let mut chart = ChartBuilder::on(&area)
                .margin(MARGINS[0])
                .margin_right(MARGINS[1])
                .x_label_area_size(40)
                .y_label_area_size(label_area)
                .build_cartesian_2d(across.clone(), up.clone())?;
            chart
                .configure_mesh()
                .disable_mesh()
                .x_desc(self.across.0)
                .y_desc(self.up.0)
                .x_label_formatter(&|&x| across.label(x))
                .y_label_formatter(&|&y| up.label(y))
                .label_style(("sans-serif", 15))
                .draw()?;
            if let Some(y) = zero {
                chart.draw_series(LineSeries::new([(left, y), (right, y)], BLACK.mix(0.3)))?;
            }
            for Line { style, points, dot, upright } in &lines {
                chart.draw_series(LineSeries::new(points.clone(), *style))?;
                if let Some(x) = *upright {
                    let ends = [(x, bottom), (x, top)];
                    chart.draw_series(DashedLineSeries::new(ends, 5, 4, style.stroke_width(1)))?;
                }
                let dot = dot.map(|x| Circle::new((x, height(points, x)), 5, style.filled()));
                chart.draw_series(dot)?;
            }
            area.present()?;
        }
        Ok(Some(svg))
    }
}

/// Of the line through `points`, which stays level beyond its ends.
fn height(points: &[Point], x: f64) -> f64 {
    let after = points.partition_point(|point| point.0 < x).clamp(1, points.len() - 1);
    let ((x0, y0), (x1, y1)) = (points[after - 1], points[after]);
    y0 + (y1 - y0) * ((x - x0) / (x1 - x0)).clamp(0.0, 1.0)
}

/// Never empty, nor so narrow that it shows only rounding.
fn span(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let [low, high] = values.fold([f64::MAX, f64::MIN], |[low, high], v| [low.min(v), high.max(v)]);
    if high - low > 1e-9 * high.abs() { [low, high] } else { [low, low + low.abs().max(1.0)] }
}

fn padded([low, high]: [f64; 2]) -> [f64; 2] {
    [low - 0.05 * (high - low), high + 0.05 * (high - low)]
}
