//! Positive minutes in each period, against the minutes that could have been.

use super::{
    BLUE, BOTTOM, COLUMNS, Colour, GREEN, INK, LEFT, ORANGE, PURPLE, RIGHT, SKY, TOP, VERMILION,
    axis::{Axis, Panel, frame, hatch},
    canvas::{Align, Canvas},
};
use crate::output::presence::{KINDS, Minutes, Period, Tally};

const PANEL_HEIGHT: f64 = 150.0;
/// Each panel's name goes over it.
const HEADING: f64 = 50.0;

/// For each of [`KINDS`].
const LOOKS: [(&str, Colour); KINDS.len()] = [
    ("Any toothed whale", INK),
    ("Whistles", VERMILION),
    ("Sperm whale clicks", BLUE),
    ("Beaked whale clicks", GREEN),
    ("Delphinid clicks", PURPLE),
    ("Narrowband high-frequency clicks", SKY),
    ("Clicks of unknown class", [110; 3]),
    ("Buzzes", ORANGE),
];

/// One panel for all detections, and one for each kind that was heard. `None` if there was no effort.
///
/// With no `period`, it is an hour, unless there would be too few or too many of those.
pub fn presence(title: &str, mut minutes: Minutes, is_dated: bool, period: Option<Period>) -> Option<Canvas> {
    // One boot in 1970 would squeeze all the rest into a few pixels.
    let strays = minutes.remove_strays();
    let span = minutes.span()?;
    let period = period.unwrap_or(match (span.end - span.start) / 60 {
        ..4 => Period::Minute,
        hours if hours <= COLUMNS as i64 => Period::Hour,
        _ => Period::Day,
    });
    let (periods, length) = (minutes.by(period), period.minutes());
    let range = [periods.first()?.0, periods.last()?.0 + length];
    let time = match range.map(|minute| minute as f64) {
        range if is_dated => Axis::calendar(range),
        range => Axis::linear("Minutes of audio, with recordings end to end", range, 12),
    };
    let columns = columns(&periods, range, length);
    let total = minutes.total();
    let kinds: Vec<_> = (0..KINDS.len()).filter(|&kind| kind == 0 || total.positive[kind] > 0).collect();

    let mut canvas = Canvas::new(TOP + 40.0 + kinds.len() as f64 * (HEADING + PANEL_HEIGHT) + BOTTOM);
    canvas.text([LEFT, TOP / 2.0], Align::Left, &format!("{title}: {}", effort_text(&total, &strays)));
    draw_legend(&mut canvas, period, TOP + 14.0);
    let mut bottom = TOP + 40.0;
    for kind in kinds {
        let value = Axis::stepped("Minutes", [0.0, length as f64], (length as f64 / 2.0).max(1.0));
        let panel = Panel { time: &time, value, top: bottom + HEADING, bottom: bottom + HEADING + PANEL_HEIGHT };
        canvas.text([LEFT, panel.top - 20.0], Align::Left, LOOKS[kind].0);
        let share = format!("{} of {} minutes", total.positive[kind], total.minutes);
        canvas.text([RIGHT, panel.top - 20.0], Align::Right, &share);
        panel.draw(&mut canvas, |canvas| draw_bars(canvas, &panel, &columns, kind));
        bottom = panel.bottom;
    }
    time.draw_below(&mut canvas, bottom);
    Some(canvas)
}

fn effort_text(shown: &Tally, strays: &Tally) -> String {
    let length = |s: f64| if s < 7200.0 { format!("{:.1} min", s / 60.0) } else { format!("{:.1} h", s / 3600.0) };
    let parts = [
        (shown.unsynchronised_s, "of it dated by an unsynchronised clock"),
        (strays.effort_s, "more is not shown, as its dates are wrong"),
    ];
    let notes = parts.iter().filter(|(s, _)| *s > 0.0).map(|(s, note)| format!("; {} {note}", length(*s)));
    format!("{} of effort{}", length(shown.effort_s), notes.collect::<String>())
}

/// For each column of pixels, the sum of the periods that it shows, and how many those are.
fn columns(periods: &[(i64, Tally)], [start, end]: [i64; 2], length: i64) -> Vec<(Tally, f64)> {
    let period_at = |column: usize| (end - start) / length * column as i64 / COLUMNS as i64;
    let column = |column: usize| {
        let shown = [period_at(column), period_at(column + 1).max(period_at(column) + 1)];
        let [first, last] =
            shown.map(|period| periods.partition_point(|(minute, _)| *minute < start + period * length));
        let mut sum = Tally::default();
        periods[first..last].iter().for_each(|(_, tally)| sum.add(tally));
        (sum, (shown[1] - shown[0]) as f64)
    };
    (0..COLUMNS).map(column).collect()
}

/// Time without effort hangs from the top, so the white that is left is true absence.
fn draw_bars(canvas: &mut Canvas, panel: &Panel, columns: &[(Tally, f64)], kind: usize) {
    for (column, (tally, periods)) in columns.iter().enumerate() {
        let x = LEFT + column as f64;
        hatch(canvas, [x, panel.top, x + 1.0, panel.y(tally.effort_s / 60.0 / periods)]);
        if tally.positive[kind] > 0 {
            let top = panel.y(f64::from(tally.positive[kind]) / periods).min(panel.bottom - 3.0);
            canvas.fill([x, top, x + 1.0, panel.bottom], LOOKS[kind].1);
        }
    }
}

fn draw_legend(canvas: &mut Canvas, period: Period, y: f64) {
    let positive = match period {
        Period::Minute => "positive minutes",
        Period::Hour => "positive minutes in each hour",
        Period::Day => "positive minutes in each day",
    };
    let mut x = LEFT;
    let entries: [(_, fn(&mut Canvas, _)); 3] = [
        (positive, |canvas, area| canvas.fill(area, INK)),
        ("listening, and none heard", |_, _| {}),
        ("not listening", hatch),
    ];
    for (name, symbol) in entries {
        let swatch = [x, y - 12.0, x + 36.0, y + 12.0];
        symbol(canvas, swatch);
        frame(canvas, swatch);
        x += 90.0 + canvas.text([x + 50.0, y], Align::Left, name);
    }
}
