//! Wires the stages together. [`Pipeline`] calls them in a loop, and [`Relay`] from threads.

mod calibration;
mod relay;
mod stages;
mod work;

pub use calibration::Calibration;
pub use relay::Relay;
pub use stages::STAGE_NAMES;
pub use work::{Finding, Input, Intake, Work};

use crate::{
    Result, array,
    audio::Format,
    click,
    event::{GapCause, SCHEMA_VERSION, Start},
    whistle,
};

/// Everything that decides what is detected.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub whistle: whistle::Settings,
    pub click: click::Settings,
    pub array: array::Settings,
    pub calibration: Calibration,
    /// Whether single clicks are events too.
    pub single_clicks: bool,
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        self.whistle.validate()?;
        self.click.validate()?;
        self.array.validate()?;
        self.calibration.validate()
    }

    /// The `start` event of a run on this input.
    pub fn start(&self, format: Format, source: String, live: bool, config: serde_json::Value) -> Start {
        let rate_hz = format.rate_hz;
        Start {
            schema_version: SCHEMA_VERSION,
            version: env!("CARGO_PKG_VERSION").into(),
            source,
            live,
            sample_rate_hz: rate_hz,
            channels: format.channels,
            whistle_band_hz: self.whistle.band_hz(rate_hz),
            click_band_hz: self.click.band_hz(rate_hz),
            cannot_hear: [self.whistle.cannot_hear(rate_hz), self.click.cannot_hear(rate_hz)]
                .into_iter()
                .flatten()
                .collect(),
            config,
        }
    }
}

/// All the detectors, on the caller's thread.
pub struct Pipeline {
    intake: Intake,
    stages: Vec<stages::Stage>,
}

impl Pipeline {
    pub fn new(settings: &Settings, format: Format) -> Result<Self> {
        format.validate()?;
        settings.validate()?;
        settings.calibration.validate_for(format.channels)?;
        let sensors = settings.array.sensors(format)?;
        Ok(Self {
            intake: Intake::new(format, &sensors, settings.single_clicks),
            stages: stages::build(settings, &sensors),
        })
    }

    /// Analyses any number of interleaved samples.
    pub fn push(&mut self, interleaved: &[f32]) -> Vec<Finding> {
        self.intake.audio(interleaved);
        self.run()
    }

    /// Ends every track, and steps over audio that was lost.
    pub fn gap(&mut self, frames: u64, cause: GapCause) -> Vec<Finding> {
        self.intake.gap(frames, cause);
        self.run()
    }

    /// Ends every track.
    pub fn finish(mut self) -> Vec<Finding> {
        self.intake.end();
        self.run()
    }

    /// Moves the stages onto `threads` threads, at most one each. Results do not depend on the number.
    pub fn into_relay(self, threads: usize) -> Result<(Intake, Relay)> {
        Ok((self.intake, Relay::spawn(self.stages, threads)?))
    }

    fn run(&mut self) -> Vec<Finding> {
        let mut batch = self.intake.take();
        self.stages.iter_mut().for_each(|stage| stage.run(&mut batch));
        batch.into_iter().flat_map(Work::into_findings).collect()
    }
}
