//! Figures as PNG: a recording with its detections, and presence over a long run.

mod axis;
mod canvas;
mod marks;
mod presence;
mod recording;
mod spectrogram;

pub use self::{
    canvas::Canvas,
    marks::Marks,
    presence::presence,
    recording::{Look, recording},
    spectrogram::Spectrogram,
};

type Colour = [u8; 3];

const INK: Colour = [34, 34, 34];
const PAPER: Colour = [255; 3];
const GRID: Colour = [228; 3];
const GREY: Colour = [150; 3];

// The palette of Okabe and Ito, which stays distinct under every common kind of colour blindness.
const BLUE: Colour = [0, 114, 178];
const VERMILION: Colour = [213, 94, 0];
const GREEN: Colour = [0, 158, 115];
const PURPLE: Colour = [204, 121, 167];
const ORANGE: Colour = [230, 159, 0];
const SKY: Colour = [86, 180, 233];

/// The width of every panel, in pixels. A figure is 180 mm wide at 280 dots an inch.
const COLUMNS: usize = 1700;
const LEFT: f64 = 120.0;
const RIGHT: f64 = LEFT + COLUMNS as f64;
const WIDTH: usize = 1984;
/// Room for the title, over the first panel.
const TOP: f64 = 64.0;
/// Room for the time axis, under the last.
const BOTTOM: f64 = 92.0;
