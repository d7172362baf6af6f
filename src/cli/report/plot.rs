//! Small charts, as SVG. All their text is our own.

use anyhow::Result;
use denoise_image::{ChannelReport, Rule};
use plotters::prelude::*;

/// One for each channel, as in the style sheet. They differ also for the colour-blind.
const COLOURS: [RGBColor; 3] = [RGBColor(0, 90, 160), RGBColor(213, 94, 0), RGBColor(0, 158, 115)];
const SIZE: (u32, u32) = (340, 210);

type Point = (f64, f64);

#[derive(Default)]
struct Line {
    channel: usize,
    points: Vec<Point>,
    /// Where a dot goes, and where a dashed upright line does.
    dot: Option<f64>,
    upright: Option<f64>,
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
        Line {
            channel,
            points: points.collect(),
            dot: place(own.alpha),
            upright: place(used.alpha),
        }
    };
    let lines: Vec<_> = chosen.iter().zip(used).enumerate().map(line).collect();
    let (name, labels) = if is_equation { ("ln(left / right)", 5) } else { ("score", 0) };
    draw(&lines, ["α", name], |x| short(10_f64.powf(x)), labels)
}

/// σ over brightness, unless it is the same everywhere.
pub fn noise(channels: &[ChannelReport]) -> Result<Option<String>> {
    let line = |(channel, report): (usize, &ChannelReport)| {
        let points = report.noise.levels.iter().map(|&level| level.into()).collect();
        Line { channel, points, ..Line::default() }
    };
    draw(&channels.iter().enumerate().map(line).collect::<Vec<_>>(), ["brightness", "σ"], short, 5)
}

/// `None` if no line has two points.
fn draw(
    lines: &[Line],
    names: [&str; 2],
    x_label: fn(f64) -> String,
    y_labels: usize,
) -> Result<Option<String>> {
    let lines: Vec<_> = lines.iter().filter(|line| line.points.len() > 1).collect();
    if lines.is_empty() {
        return Ok(None);
    }
    let points = || lines.iter().flat_map(|line| &line.points);
    let marks = lines.iter().flat_map(|line| [line.dot, line.upright]).flatten();
    let [left, right] = padded(span(points().map(|point| point.0).chain(marks)));
    let [bottom, top] = padded(span(points().map(|point| point.1).chain([0.0])));

    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(8)
            .margin_right(16)
            .x_label_area_size(36)
            .y_label_area_size(if y_labels == 0 { 18 } else { 54 })
            .build_cartesian_2d(left..right, bottom..top)?;
        chart
            .configure_mesh()
            .disable_mesh()
            .x_desc(names[0])
            .y_desc(names[1])
            .x_labels(6)
            .y_labels(y_labels)
            .x_label_formatter(&|&x| x_label(x))
            .y_label_formatter(&|&y| short(y))
            .label_style(("sans-serif", 15))
            .draw()?;
        if y_labels > 0 {
            chart.draw_series(LineSeries::new([(left, 0.0), (right, 0.0)], BLACK.mix(0.3)))?;
        }
        for Line { channel, points, dot, upright } in lines {
            let colour = COLOURS[channel % COLOURS.len()];
            chart.draw_series(LineSeries::new(points.clone(), colour.stroke_width(2)))?;
            if let Some(x) = *upright {
                chart.draw_series(DashedLineSeries::new(
                    [(x, bottom), (x, top)],
                    5,
                    4,
                    colour.into(),
                ))?;
            }
            chart.draw_series(
                dot.map(|x| Circle::new((x, height(points, x)), 5, colour.filled())),
            )?;
        }
        area.present()?;
    }
    Ok(Some(svg))
}

/// Of the line through `points`, which stays level beyond its ends.
fn height(points: &[Point], x: f64) -> f64 {
    let after = points.partition_point(|point| point.0 < x).clamp(1, points.len() - 1);
    let ((x0, y0), (x1, y1)) = (points[after - 1], points[after]);
    y0 + (y1 - y0) * ((x - x0) / (x1 - x0)).clamp(0.0, 1.0)
}

/// Never empty.
fn span(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let [low, high] = values.fold([f64::MAX, f64::MIN], |[low, high], v| [low.min(v), high.max(v)]);
    if low < high { [low, high] } else { [low, low + low.abs().max(1.0)] }
}

fn padded([low, high]: [f64; 2]) -> [f64; 2] {
    [low - 0.05 * (high - low), high + 0.05 * (high - low)]
}

/// To about three digits.
fn short(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        0.001..1e6 => {
            let digits = 10_f64.powi((2.0 - value.abs().log10().floor()).max(0.0) as i32);
            ((value * digits).round() / digits).to_string()
        }
        _ => format!("{value:.1e}"),
    }
}
