//! A number's history in one line.

use crate::record::Shape;
use crate::run::{FieldId, Pos, Run};
use crate::screen::line::Line;
use crate::screen::theme::{DIM, PLAIN};
use crate::value::number::to_f64;

pub const BARS: [&str; 8] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

/// The field after each write, or after evenly spaced ones if there are too many. Those past the cursor are dim.
pub fn line(run: &Run, field: FieldId, cursor: Pos, columns: usize) -> Option<Line> {
    let writes = run.index.writes(field);
    let bars = writes.len().min(columns.saturating_sub(20));
    let points: Vec<(Pos, Option<f64>)> = run.read(|values| {
        let point = |bar: usize| {
            let nth = bar * (writes.len() - 1) / (bars - 1).max(1);
            let is_number = run.index.held(field, nth as u32).outline.shape == Shape::Number;
            let value = is_number.then(|| values.after_writes(field, nth as u32 + 1).ok()?).flatten();
            (writes[nth], value.as_ref().and_then(to_f64).filter(|number| number.is_finite()))
        };
        (0..bars).map(point).collect()
    });
    let numbers = || points.iter().filter_map(|point| point.1);
    numbers().nth(1)?;
    let (low, high) = (numbers().reduce(f64::min)?, numbers().reduce(f64::max)?);
    let mut line = Line::new(columns).gap(1);
    for (pos, number) in &points {
        let bar = number.map_or(" ", |number| BARS[(((number - low) / (high - low) * 7.0).round() as usize).min(7)]);
        line = line.text(bar, if *pos < cursor { PLAIN } else { DIM });
    }
    Some(line.text(format!(" {low} to {high}"), DIM))
}
