//! A spectrogram with its contours, over Gerard et al.'s panels of click amplitude and interval, and bearing.

use itertools::Itertools;

use super::{
    BLUE, BOTTOM, Colour, GREY, LEFT, Marks, PAPER, RIGHT, Spectrogram, TOP, VERMILION, WIDTH,
    axis::{Axis, Panel, frame, hatch},
    canvas::{Align, Canvas},
    marks::Scatter,
    spectrogram::{grey_scale, subtract_noise},
};
use crate::{event::Class, output::words::word};

const SPECTROGRAM_HEIGHT: f64 = 660.0;
const PANEL_HEIGHT: f64 = 250.0;
const SPACING: f64 = 34.0;
const LEGEND_HEIGHT: f64 = 44.0;
const DOT_RADIUS: f64 = 3.2;
const BUZZ: Colour = [250, 240, 170];
/// Trains' classes are named in two rows of this height, over the highest level.
const TAG_ROW: f64 = 30.0;
/// Of more trains than this, the few that could be named would mislead.
const MOST_TAGS: usize = 40;

/// How a spectrogram is shown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    /// By default it reaches a little over what was detected.
    pub band_hz: Option<[f64; 2]>,
    /// Whether levels are as recorded, rather than over the noise at each frequency.
    pub is_absolute: bool,
}

pub fn recording(title: &str, spectrogram: &Spectrogram, marks: &Marks, look: Look) -> Canvas {
    let time = Axis::linear("Time (s)", spectrogram.span_s, 12);
    let usual_hz = if marks.highest_hz > 0.0 { (1.2 * marks.highest_hz).max(24e3) } else { spectrogram.top_hz };
    let band_hz = look.band_hz.unwrap_or([0.0, usual_hz]).map(|hz| hz.min(spectrogram.top_hz));
    let scatters = scatter_axes(marks);
    let top = TOP + LEGEND_HEIGHT;
    let bottom = top + SPECTROGRAM_HEIGHT + scatters.len() as f64 * (SPACING + PANEL_HEIGHT);

    let mut canvas = Canvas::new(bottom + BOTTOM);
    canvas.text([LEFT, TOP / 2.0], Align::Left, title);
    draw_legend(&mut canvas, marks, TOP + 14.0);
    let value = Axis::linear("Frequency (kHz)", band_hz.map(|hz| hz / 1e3), 10);
    let mut panel = Panel { time: &time, value, top, bottom: top + SPECTROGRAM_HEIGHT };
    draw_spectrogram(&mut canvas, &panel, spectrogram.levels(band_hz, SPECTROGRAM_HEIGHT as usize), look, marks);
    for (value, scatter) in scatters {
        panel = Panel { value, top: panel.bottom + SPACING, bottom: panel.bottom + SPACING + PANEL_HEIGHT, ..panel };
        panel.draw(&mut canvas, |canvas| draw_scatter(canvas, &panel, scatter, marks));
    }
    time.draw_below(&mut canvas, bottom);
    canvas
}

#[derive(Clone, Copy)]
enum Quantity {
    Level,
    Interval,
    Bearing,
}

/// The panels that have something to show.
fn scatter_axes(marks: &Marks) -> Vec<(Axis, Quantity)> {
    let level = |[low, high]: [f64; 2]| Axis::linear("Peak (dBFS)", [low - 2.0, high + 3.0 + 0.45 * (high - low)], 5);
    let interval = |[low, high]: [f64; 2]| Axis::decades("Interval (ms)", [low - 0.3, high + 0.3]);
    let bearing = |_| Axis::stepped("Bearing (°)", [0.0, 180.0], 45.0);
    let axes = [
        marks.levels_dbfs.range().map(level),
        marks.intervals.range().map(interval),
        marks.bearings_deg.range().or(marks.whistle_bearings_deg.range()).map(bearing),
    ];
    let quantities = [Quantity::Level, Quantity::Interval, Quantity::Bearing];
    axes.into_iter().zip(quantities).filter_map(|(axis, quantity)| Some((axis?, quantity))).collect()
}

fn draw_spectrogram(canvas: &mut Canvas, panel: &Panel, mut levels: Vec<Vec<f32>>, look: Look, marks: &Marks) {
    if !look.is_absolute {
        subtract_noise(&mut levels, SPECTROGRAM_HEIGHT as usize);
    }
    let (unit, most_db) =
        if look.is_absolute { ("Level (dBFS/Hz)", 80.0) } else { ("Level over the noise (dB)", 35.0) };
    let [white_db, black_db] = grey_scale(&levels, most_db);
    let grey = |share: f64| ([(255.0 * (1.0 - share.clamp(0.0, 1.0).powf(1.3))) as u8; 3], 1.0);
    panel.draw(canvas, |canvas| {
        hatch(canvas, panel.area());
        canvas.paint(panel.area(), |x, y| match levels[(x - LEFT) as usize].get((panel.bottom - y) as usize) {
            Some(&level) => grey((f64::from(level) - white_db) / (black_db - white_db)),
            None => (PAPER, 0.0),
        });
        for (stroke, points) in marks.contours.iter().sorted_by_key(|(stroke, _)| *stroke) {
            let (_, colour, width) = stroke.look();
            for (from, to) in points.iter().map(|&point| panel.point(point)).tuple_windows() {
                canvas.line(from, to, width, colour);
            }
        }
    });

    let key = Panel { value: Axis::linear(unit, [white_db, black_db], 7), ..*panel };
    let bar = [RIGHT + 18.0, panel.top, RIGHT + 38.0, panel.bottom];
    canvas.paint(bar, |_, y| grey((panel.bottom - y) / (panel.bottom - panel.top)));
    frame(canvas, bar);
    key.draw_scale(canvas, bar[2], Align::Left, WIDTH as f64 - 24.0);
}

fn draw_scatter(canvas: &mut Canvas, panel: &Panel, quantity: Quantity, marks: &Marks) {
    for x in marks.buzz_columns.iter().map(|&column| LEFT + column as f64) {
        canvas.paint([x, panel.top, x + 1.0, panel.bottom], |_, _| (BUZZ, 0.8));
    }
    let dots = |canvas: &mut Canvas, scatter: &Scatter| {
        scatter.points().for_each(|(point, colour)| canvas.dot(panel.point(point), DOT_RADIUS, colour));
    };
    match quantity {
        Quantity::Level => {
            dots(canvas, &marks.levels_dbfs);
            draw_tags(canvas, panel, marks);
        }
        Quantity::Interval => dots(canvas, &marks.intervals),
        Quantity::Bearing => {
            dots(canvas, &marks.bearings_deg);
            marks.whistle_bearings_deg.points().for_each(|(point, _)| cross(canvas, panel.point(point)));
        }
    }
}

/// Names each train's class where it starts, as far as there is room.
fn draw_tags(canvas: &mut Canvas, panel: &Panel, marks: &Marks) {
    let mut free_from = [LEFT; 2];
    for tag in marks
        .tags
        .iter()
        .filter(|tag| tag.class != Class::Unknown && marks.tags.len() <= MOST_TAGS)
        .sorted_by_key(|tag| tag.column)
    {
        let x = (LEFT + tag.column as f64).clamp(LEFT + 12.0, RIGHT - 215.0);
        if let Some((row, free_from)) = free_from.iter_mut().find_position(|free_from| **free_from <= x) {
            let y = panel.top + (row as f64 + 0.65) * TAG_ROW;
            canvas.fill([x - 3.0, y - 12.0, x + 4.0, y + 12.0], tag.colour);
            let name = word(tag.class).replace('_', " ").replace("hf", "HF");
            *free_from = x + 34.0 + canvas.text([x + 13.0, y], Align::Left, &name);
        }
    }
}

fn cross(canvas: &mut Canvas, [x, y]: [f64; 2]) {
    const ARM: f64 = 5.5;
    canvas.line([x - ARM, y - ARM], [x + ARM, y + ARM], 2.5, VERMILION);
    canvas.line([x - ARM, y + ARM], [x + ARM, y - ARM], 2.5, VERMILION);
}

/// Explains only what the figure has.
fn draw_legend(canvas: &mut Canvas, marks: &Marks, y: f64) {
    let mut x = LEFT;
    let mut entry = |name: &str, symbol: &dyn Fn(&mut Canvas, f64)| {
        symbol(canvas, x + 14.0);
        x += 70.0 + canvas.text([x + 38.0, y], Align::Left, name);
    };
    for stroke in marks.contours.iter().map(|(stroke, _)| *stroke).sorted().dedup().collect_vec().into_iter().rev() {
        let (name, colour, width) = stroke.look();
        entry(name, &|canvas, x| canvas.line([x - 12.0, y], [x + 12.0, y], width.max(4.0), colour));
    }
    if marks.whistle_bearings_deg.range().is_some() {
        entry("whistle bearing", &|canvas, x| cross(canvas, [x + 6.0, y]));
    }
    if !marks.tags.is_empty() {
        entry("clicks, one colour a train", &|canvas, x| canvas.dot([x + 8.0, y], 5.0, BLUE));
    }
    if marks.levels_dbfs.points().chain(marks.intervals.points()).any(|(_, colour)| colour == GREY) {
        entry("interference", &|canvas, x| canvas.dot([x + 8.0, y], 5.0, GREY));
    }
    if !marks.buzz_columns.is_empty() {
        entry("buzz", &|canvas, x| canvas.fill([x - 12.0, y - 12.0, x + 14.0, y + 12.0], BUZZ));
    }
    if marks.contours.is_empty() && marks.intervals.range().is_none() {
        canvas.text([LEFT, y], Align::Left, "no detections");
    }
}
