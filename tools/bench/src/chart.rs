//! The speed-ups as bars, in SVG.

use anyhow::Result;
use plotters::prelude::*;

const ROW_PIXELS: u32 = 18;
const GAIN: RGBColor = RGBColor(0xc2, 0x54, 0x1b);
const LOSS: RGBColor = RGBColor(0x66, 0x66, 0x66);

/// Bars start at 1, on a logarithmic axis, with the first kernel at the top.
pub fn draw(speedups: &[(&str, f64)]) -> Result<String> {
    let (mut svg, rows) = (String::new(), speedups.len() as u32);
    let (least, most) =
        speedups.iter().fold((0.5_f64, 2.0_f64), |(least, most), it| (least.min(it.1), most.max(it.1)));
    {
        let area = SVGBackend::with_string(&mut svg, (720, 60 + ROW_PIXELS * (rows + 1))).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .margin(10)
            .x_label_area_size(40)
            .y_label_area_size(110)
            .build_cartesian_2d((least..1.6 * most).log_scale(), (0..rows.max(2) - 1).into_segmented())?;
        let name = |row: &SegmentValue<u32>| match row {
            SegmentValue::CenterOf(row) => {
                speedups.iter().nth_back(*row as usize).map_or("", |it| it.0).to_owned()
            }
            _ => String::new(),
        };
        chart
            .configure_mesh()
            .disable_mesh()
            .y_labels(speedups.len())
            .y_label_formatter(&name)
            .x_label_formatter(&|speedup| format!("{speedup}x"))
            .x_desc("Speed-up over the fastest rival")
            .label_style(("sans-serif", 15))
            .draw()?;
        for (row, &(_, speedup)) in (0..).zip(speedups.iter().rev()) {
            let corners = [(1.0, SegmentValue::Exact(row)), (speedup, SegmentValue::Exact(row + 1))];
            let mut bar = Rectangle::new(corners, if speedup < 1.0 { LOSS } else { GAIN }.filled());
            bar.set_margin(2, 2, 0, 0);
            chart.draw_series([bar])?;
            let label = Text::new(format!("{speedup:.1}"), (4, -5), ("sans-serif", 14));
            chart.draw_series([EmptyElement::at((speedup.max(1.0), SegmentValue::CenterOf(row))) + label])?;
        }
        area.present()?;
    }
    Ok(svg)
}
