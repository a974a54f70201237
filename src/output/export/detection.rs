//! What every format needs to know of a whistle, click, train or buzz.

use std::sync::Arc;

use itertools::Itertools;

use crate::{
    Result,
    event::{Class, Event, GapCause, Interference, Record},
    output::words::word,
};

/// The least size of a box, since some readers refuse one without area.
const LEAST_S: f64 = 1e-4;
const LEAST_HZ: f64 = 1.0;

#[derive(Clone, Debug)]
pub struct Detection {
    pub record: Record,
    /// Where it starts in all of the audio, laid end to end without the recorders' pauses.
    pub audio_s: f64,
    pub interference: Option<Interference>,
    /// In seconds of its run.
    pub(super) span_s: [f64; 2],
    pub(super) band_hz: [f64; 2],
    pub(super) id: Option<u64>,
    pub(super) class: Option<Class>,
    pub(super) bearing_deg: Option<f64>,
}

/// The detections among [settled](crate::output::records::settle) records.
pub fn detections(records: impl Iterator<Item = Result<Record>>) -> impl Iterator<Item = Result<Detection>> {
    let mut clock = AudioClock::default();
    records.filter_map_ok(move |record| {
        clock.follow(&record);
        Detection::new(record, &clock)
    })
}

impl Detection {
    fn new(record: Record, clock: &AudioClock) -> Option<Self> {
        let mut span_s = record.event.span_s()?;
        let (id, band_hz, class, interference, bearing_deg) = match &record.event {
            Event::Whistle(whistle) => {
                let band_hz = whistle.freq_hz.iter().copied().minmax().into_option()?.into();
                (Some(whistle.id), band_hz, None, whistle.interference, whistle.bearing_deg)
            }
            Event::ClickTrain(train) => {
                (Some(train.id), train.band_hz, Some(train.class), train.interference, train.bearing_deg)
            }
            Event::Buzz(buzz) => (Some(buzz.id), buzz.band_hz, Some(buzz.class), buzz.interference, None),
            Event::Click(click) => {
                span_s[1] += click.duration_us * 1e-6;
                (None, clock.click_band_hz.unwrap_or([click.peak_hz; 2]), None, None, click.bearing_deg)
            }
            _ => return None,
        };
        Some(Self { audio_s: clock.audio_s(span_s[0]), record, interference, span_s, band_hz, id, class, bearing_deg })
    }

    pub(super) fn duration_s(&self) -> f64 {
        self.span_s[1] - self.span_s[0]
    }

    /// Its start, end, lowest and highest frequency on a spectrogram of the audio.
    pub(super) fn outline(&self) -> [f64; 4] {
        let [low_hz, high_hz] = self.band_hz;
        [self.audio_s, self.audio_s + self.duration_s().max(LEAST_S), low_hz, high_hz.max(low_hz + LEAST_HZ)]
    }

    /// Such as `whistle`, `click_train sperm_whale` or `whistle sonar`.
    pub(super) fn label(&self) -> String {
        let is_harmonic = matches!(&self.record.event, Event::Whistle(whistle) if whistle.harmonic_of.is_some());
        let kind = self.interference.map(word).or(self.class.map(word)).or(is_harmonic.then(|| "harmonic".into()));
        [self.record.event.type_name().into()].into_iter().chain(kind).join(" ")
    }
}

/// From runs' own seconds to seconds of all their audio.
#[derive(Default)]
struct AudioClock {
    run: Option<Arc<str>>,
    /// The audio of earlier runs.
    before_s: f64,
    /// The latest time that this run has mentioned.
    latest_s: f64,
    /// When each of this run's pauses began, and their total length to its end.
    pauses: Vec<(f64, f64)>,
    click_band_hz: Option<[f64; 2]>,
}

impl AudioClock {
    fn follow(&mut self, record: &Record) {
        if matches!(record.event, Event::Missed(_)) {
            return;
        }
        if self.run.as_ref() != Some(&record.run) {
            *self = Self { run: Some(record.run.clone()), before_s: self.audio_s(self.latest_s), ..Self::default() };
        }
        self.latest_s = record.event.span_s().map_or(self.latest_s, |[_, end_s]| end_s.max(self.latest_s));
        match &record.event {
            Event::Start(start) => self.click_band_hz = start.click_band_hz,
            Event::Gap(gap) if gap.cause == GapCause::NotRecorded => {
                self.pauses.push((gap.start_s, self.paused_s(f64::INFINITY) + gap.duration_s));
            }
            _ => {}
        }
    }

    fn audio_s(&self, time_s: f64) -> f64 {
        self.before_s + time_s - self.paused_s(time_s)
    }

    fn paused_s(&self, time_s: f64) -> f64 {
        let earlier = &self.pauses[..self.pauses.partition_point(|&(start_s, _)| start_s < time_s)];
        earlier.last().map_or(0.0, |&(_, total_s)| total_s)
    }
}
