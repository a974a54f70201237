//! One line of hydrophones, and the bearing that a delay along it means.

use std::sync::Arc;

use super::{Group, Settings};
use crate::{
    audio::Format,
    click::Delay,
    event::{self, ClickTrain, round},
};

/// Lags are sought this far past the geometric limit, since spacing and sound speed are never exact.
const LAG_MARGIN: f64 = 1.04;
/// A sound too faint or too steady to give a better bearing than this gets none.
const WORST_ERROR_DEG: f64 = 10.0;

/// Hydrophones that hear the same sounds, and so share one detector and tracker of each kind.
#[derive(Clone, Debug)]
pub struct Sensor {
    pub name: Option<Arc<str>>,
    /// Input channels, foremost first.
    pub channels: Vec<usize>,
    rate_hz: u32,
    /// The time that sound takes from the first hydrophone to the last.
    aperture_s: f64,
    /// Where each hydrophone is, from 0 for the first to 1 for the last. Empty without a geometry.
    places: Vec<f32>,
}

impl Sensor {
    pub(super) fn new(line: &Group, settings: &Settings, rate_hz: u32) -> Self {
        let offsets_m = line.offsets_m();
        let (aperture_m, places) = match offsets_m[..] {
            _ if line.channels.len() == 1 => (0.0, Vec::new()),
            [.., last_m] => (last_m, offsets_m.iter().map(|offset_m| (offset_m / last_m) as f32).collect()),
            [] => (settings.assumed_aperture_m, Vec::new()),
        };
        Self {
            name: (!line.name.is_empty()).then(|| line.name.as_str().into()),
            channels: line.channels.clone(),
            rate_hz,
            aperture_s: aperture_m / settings.sound_speed_m_s,
            places,
        }
    }

    /// The format of the blocks that its stages get.
    pub fn format(&self) -> Format {
        Format { rate_hz: self.rate_hz, channels: self.channels.len() }
    }

    /// One sound reaches all its channels within this time.
    pub fn max_delay_s(&self) -> f64 {
        self.aperture_s
    }

    /// Turns a click's delay into its bearing.
    pub fn locate_click(&self, delay: Delay, click: &mut event::Click) {
        (click.bearing_deg, click.bearing_error_deg) = self.bearing_and_error_deg(delay).unzip();
    }

    /// Turns a train's delays into its bearings.
    pub fn locate_train(&self, train: &mut ClickTrain) {
        train.click_bearing_deg = train.click_delay_s.iter().map(|&delay_s| self.bearing_deg(delay_s?)).collect();
        let last_s = train.click_delay_s.iter().rev().find_map(|&delay_s| delay_s);
        train.bearing_deg = last_s.and_then(|delay_s| self.bearing_deg(delay_s));
        train.bearing_error_deg =
            last_s.zip(train.delay_error_s).and_then(|(delay_s, sigma_s)| self.error_deg(delay_s, sigma_s));
    }

    pub(super) fn has_geometry(&self) -> bool {
        !self.places.is_empty()
    }

    /// The live channels that can be timed, each with its place in the line.
    /// Without a geometry they are the outermost two, taken as the line's ends.
    pub(super) fn elements(&self, is_live: impl Fn(usize) -> bool) -> Vec<Element> {
        let mut live = (0..self.channels.len()).filter(|&channel| is_live(channel));
        if self.has_geometry() {
            return live.map(|channel| Element { channel, place: self.places[channel] }).collect();
        }
        let ends = [live.next(), live.next_back()].into_iter().flatten();
        ends.zip([0.0, 1.0]).map(|(channel, place)| Element { channel, place }).collect()
    }

    /// The largest lag worth seeking between two elements.
    pub(super) fn lag_limit_s(&self, a: Element, b: Element) -> f32 {
        (LAG_MARGIN * self.aperture_s + 0.5 / f64::from(self.rate_hz)) as f32 * (a.place - b.place).abs()
    }

    pub(super) fn bearing_and_error_deg(&self, delay: Delay) -> Option<(f64, f64)> {
        let error_deg = self.error_deg(delay.seconds.into(), delay.sigma_s.into());
        self.bearing_deg(delay.seconds.into()).zip(error_deg.filter(|&error_deg| error_deg <= WORST_ERROR_DEG))
    }

    fn bearing_deg(&self, delay_s: f64) -> Option<f64> {
        self.has_geometry().then(|| round(self.angle_deg(delay_s), 2))
    }

    /// Half the angle that ±`sigma_s` spans, which stays finite at the line's ends.
    fn error_deg(&self, delay_s: f64, sigma_s: f64) -> Option<f64> {
        let delay_s = delay_s.clamp(-self.aperture_s, self.aperture_s);
        let span_deg = || self.angle_deg(delay_s - sigma_s) - self.angle_deg(delay_s + sigma_s);
        self.has_geometry().then(|| round(span_deg() / 2.0, 2).max(0.01))
    }

    fn angle_deg(&self, delay_s: f64) -> f64 {
        (delay_s / self.aperture_s).clamp(-1.0, 1.0).acos().to_degrees()
    }
}

/// One hydrophone of a sensor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Element {
    /// Its channel in the sensor's blocks.
    pub channel: usize,
    /// From 0 at the front of the line to 1 at its end.
    pub place: f32,
}
