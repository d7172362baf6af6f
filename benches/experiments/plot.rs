//! Curves as SVG.

use super::table::Curve;
use plotters::prelude::*;
use std::path::Path;

const SIZE: (u32, u32) = (760, 360);
const LEGEND_WIDTH: i32 = 190;
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 0, 0),
    RGBColor(213, 94, 0),
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

pub struct Plot {
    pub file: &'static str,
    /// Across and up.
    pub labels: [&'static str; 2],
    /// Whether an axis shows log₁₀ of its values.
    pub is_logarithmic: [bool; 2],
}

impl Plot {
    pub fn draw(&self, folder: &Path, curves: &[Curve]) -> anyhow::Result<()> {
        let place = |&(x, y): &(f64, f64)| {
            [0, 1].map(
                |axis| if self.is_logarithmic[axis] { [x, y][axis].log10() } else { [x, y][axis] },
            )
        };
        let [across, up] = [0, 1].map(|axis| {
            let values =
                || curves.iter().flat_map(|curve| &curve.1).map(|point| place(point)[axis]);
            let (low, high) =
                (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
            let margin = [0.0, 0.03][axis] * (high - low);
            low - margin..high + margin
        });
        let [x_label, y_label] = [0, 1].map(|axis| {
            format!(
                "{}{}",
                if self.is_logarithmic[axis] { "log₁₀ " } else { "" },
                self.labels[axis]
            )
        });
        let path = folder.join(self.file);
        let area = SVGBackend::new(&path, SIZE).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .margin(12)
            .margin_right(LEGEND_WIDTH)
            .x_label_area_size(40)
            .y_label_area_size(56)
            .build_cartesian_2d(across, up)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .label_style(("sans-serif", 15))
            .x_desc(x_label)
            .y_desc(y_label)
            .draw()?;
        for (((name, points), colour), row) in curves.iter().zip(COLOURS).zip(1..) {
            let style = colour.stroke_width(2);
            chart.draw_series(LineSeries::new(
                points.iter().map(|point| place(point).into()),
                style,
            ))?;
            let (x, y) = (SIZE.0 as i32 - LEGEND_WIDTH + 28, 22 * row);
            area.draw(&PathElement::new([(x, y + 5), (x + 18, y + 5)], style))?;
            area.draw(&Text::new(name.as_str(), (x + 24, y), ("sans-serif", 15)))?;
        }
        Ok(area.present()?)
    }
}
