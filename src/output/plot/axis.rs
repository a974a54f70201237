//! Scales, their ticks, and the panels that they frame.

use itertools::iproduct;
use jiff::Timestamp;

use super::{
    GRID, INK, LEFT, RIGHT,
    canvas::{Align, Area, Canvas},
};

const TICK: f64 = 8.0;
const STROKE: f64 = 2.0;
/// Steps that look round on a clock, in minutes.
const CLOCK_STEPS: [i64; 16] = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 4320, 10_080, 20_160];

#[derive(Clone)]
pub(super) struct Axis {
    pub label: String,
    pub range: [f64; 2],
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// With at most about `most` ticks, at round numbers.
    pub fn linear(label: impl Into<String>, range: [f64; 2], most: usize) -> Self {
        Self::stepped(label, range, round_step((range[1] - range[0]) / most as f64))
    }

    pub fn stepped(label: impl Into<String>, range: [f64; 2], step: f64) -> Self {
        let decimals = (-step.log10().floor()).max(0.0) as usize;
        Self::with_ticks(label, range, step, |value| format!("{value:.decimals$}").replace('-', "−"))
    }

    /// For values that are base-10 logarithms.
    pub fn decades(label: &str, range: [f64; 2]) -> Self {
        let factors: &[f64] = if range[1] - range[0] < 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let values = iproduct!(-3..=9, factors).map(|(exponent, factor)| factor * 10_f64.powi(exponent));
        let ticks = values
            .map(|value| (value.log10(), if value < 1e4 { value.to_string() } else { format!("{}k", value / 1e3) }));
        Self { label: label.into(), range, ticks: ticks.filter(|(at, _)| (range[0]..=range[1]).contains(at)).collect() }
    }

    /// For minutes since the Unix epoch.
    pub fn calendar(range: [f64; 2]) -> Self {
        let least = (range[1] - range[0]) / 10.0;
        let step = CLOCK_STEPS.into_iter().map(|step| step as f64).find(|&step| step >= least);
        let step = step.unwrap_or_else(|| 1440.0 * round_step(least / 1440.0));
        let date = if range[1] - range[0] < 400_000.0 { "%-d %b" } else { "%Y-%m-%d" };
        let pattern = |minute: f64| if minute % 1440.0 == 0.0 { date } else { "%H:%M" };
        let label = format!("UTC, from {}", clock_text(range[0], "%Y-%m-%d %H:%M"));
        Self::with_ticks(label, range, step, |minute| clock_text(minute, pattern(minute)))
    }

    fn with_ticks(label: impl Into<String>, range: [f64; 2], step: f64, text: impl Fn(f64) -> String) -> Self {
        let multiples = (range[0] / step - 1e-6).ceil() as i64..=(range[1] / step + 1e-6).floor() as i64;
        let ticks = multiples.take(50).map(|multiple| multiple as f64 * step).map(|value| (value, text(value)));
        Self { label: label.into(), range, ticks: ticks.collect() }
    }

    fn share(&self, value: f64) -> f64 {
        (value - self.range[0]) / (self.range[1] - self.range[0])
    }

    /// As the axis of time.
    pub fn x(&self, value: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * self.share(value)
    }

    /// Writes its ticks' values and its label under the last panel.
    pub fn draw_below(&self, canvas: &mut Canvas, bottom: f64) {
        self.ticks
            .iter()
            .for_each(|(value, text)| _ = canvas.text([self.x(*value), bottom + 26.0], Align::Centre, text));
        canvas.text([(LEFT + RIGHT) / 2.0, bottom + 64.0], Align::Centre, &self.label);
    }
}

/// The least of 1, 2 and 5 times a power of ten that is at least `least`.
fn round_step(least: f64) -> f64 {
    let decade = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|factor| factor * decade).into_iter().find(|&step| step >= least).unwrap_or(10.0 * decade)
}

fn clock_text(minute: f64, pattern: &str) -> String {
    Timestamp::from_second((minute * 60.0) as i64).map_or(String::new(), |time| time.strftime(pattern).to_string())
}

/// A plot of one quantity against the figure's time.
pub(super) struct Panel<'a> {
    pub time: &'a Axis,
    pub value: Axis,
    pub top: f64,
    pub bottom: f64,
}

impl Panel<'_> {
    pub fn area(&self) -> Area {
        [LEFT, self.top, RIGHT, self.bottom]
    }

    pub fn y(&self, value: f64) -> f64 {
        self.bottom - (self.bottom - self.top) * self.value.share(value)
    }

    pub fn point(&self, [time, value]: [f64; 2]) -> [f64; 2] {
        [self.time.x(time), self.y(value)]
    }

    /// Draws the grid, then what `content` draws within the panel, then the frame and the scale.
    pub fn draw(&self, canvas: &mut Canvas, content: impl FnOnce(&mut Canvas)) {
        canvas.clip = self.area();
        for (value, _) in &self.value.ticks {
            canvas.fill([LEFT, self.y(*value) - 0.5, RIGHT, self.y(*value) + 0.5], GRID);
        }
        content(canvas);
        canvas.unclip();
        frame(canvas, self.area());
        for x in self.time.ticks.iter().map(|(value, _)| self.time.x(*value)) {
            canvas.fill([x - STROKE / 2.0, self.bottom, x + STROKE / 2.0, self.bottom + TICK], INK);
        }
        self.draw_scale(canvas, LEFT, Align::Right, 26.0);
    }

    /// Draws the ticks outward from `edge`, with their values aligned so, and the label at `label_x`.
    pub fn draw_scale(&self, canvas: &mut Canvas, edge: f64, align: Align, label_x: f64) {
        let outward = if matches!(align, Align::Right) { -1.0 } else { 1.0 };
        for (value, text) in &self.value.ticks {
            let (y, tip) = (self.y(*value), edge + outward * TICK);
            canvas.fill([edge.min(tip), y - STROKE / 2.0, edge.max(tip), y + STROKE / 2.0], INK);
            canvas.text([tip + outward * 5.0, y], align, text);
        }
        canvas.text([label_x, (self.top + self.bottom) / 2.0], Align::Upward, &self.value.label);
    }
}

/// A border just outside `area`.
pub(super) fn frame(canvas: &mut Canvas, [left, top, right, bottom]: Area) {
    let [outer_left, outer_top, outer_right, outer_bottom] =
        [left - STROKE, top - STROKE, right + STROKE, bottom + STROKE];
    canvas.fill([outer_left, outer_top, outer_right, top], INK);
    canvas.fill([outer_left, bottom, outer_right, outer_bottom], INK);
    canvas.fill([outer_left, top, left, bottom], INK);
    canvas.fill([right, top, outer_right, bottom], INK);
}

/// Marks time in which nothing could be heard. A pattern cannot be mistaken for a value.
pub(super) fn hatch(canvas: &mut Canvas, area: Area) {
    canvas.paint(area, |x, y| (if (x + y) % 12.0 < 2.5 { [165; 3] } else { [222; 3] }, 1.0));
}
