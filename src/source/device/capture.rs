//! The cpal stream, whose callback only copies into the ring.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use cpal::{
    BufferSize, ErrorKind, FromSample, Sample, SizedSample, StreamConfig,
    traits::{DeviceTrait, StreamTrait},
};

use super::catalogue::Card;
use crate::{
    Error, Result,
    audio::Format,
    source::{
        clock::now_s,
        ring::{self, ring},
    },
};

/// ALSA gets only two periods, so one must outlast a busy machine's delay in waking the thread.
const PERIOD_S: f64 = 0.048;

/// What the error callback has seen. It runs on the capture thread, so it too only sets flags.
#[derive(Default)]
pub struct Signals {
    overrun: AtomicBool,
    gone: AtomicBool,
    failing: AtomicBool,
}

impl Signals {
    fn raise(&self, error: ErrorKind) {
        match error {
            ErrorKind::RealtimeDenied => {}
            ErrorKind::Xrun => self.overrun.store(true, Relaxed),
            // A stream that the system has moved to another input is not our hydrophone.
            ErrorKind::DeviceNotAvailable | ErrorKind::DeviceChanged => self.gone.store(true, Relaxed),
            _ => self.failing.store(true, Relaxed),
        }
    }

    pub(super) fn failure(&self) -> Option<&'static str> {
        let gone = self.gone.load(Relaxed).then_some("has gone");
        gone.or(self.failing.load(Relaxed).then_some("is failing"))
    }
}

/// The body of the capture callback.
pub fn callback<T: Sample>(mut ring: ring::Writer, signals: Arc<Signals>) -> impl FnMut(&[T])
where
    f32: FromSample<T>,
{
    // Before Linux 6.4, the clock's first reading opens a file and allocates.
    now_s();
    move |samples| {
        if signals.failure().is_none() {
            let after_overrun = signals.overrun.swap(false, Relaxed);
            ring.write(samples.iter().map(|&sample| f32::from_sample(sample)), now_s(), after_overrun);
        }
    }
}

type Opened = (cpal::Stream, ring::Reader, Arc<Signals>);
type Opener = fn(&cpal::Device, Format, BufferSize) -> Result<Opened, cpal::Error>;

/// Deepest first, so that nothing of the card's own format is lost.
const SAMPLE_FORMATS: [Opener; 5] =
    [open_as::<i32>, open_as::<cpal::I24>, open_as::<f32>, open_as::<i16>, open_as::<u8>];

/// Tries to open the card, since its list of what it supports can leave out rates that work.
pub(super) fn open(card: &Card, format: Format) -> Result<Opened> {
    let refusal = |why: String| Error::Device(format!("the sound card {} {why}", card.id));
    for period in [BufferSize::Fixed(format.frames(PERIOD_S) as u32), BufferSize::Default] {
        for open_as in SAMPLE_FORMATS {
            match open_as(&card.device, format, period) {
                Ok(opened) => return Ok(opened),
                Err(error) if matches!(error.kind(), ErrorKind::UnsupportedConfig | ErrorKind::InvalidInput) => {}
                Err(error) => return Err(refusal(format!("cannot be opened: {error}"))),
            }
        }
    }
    Err(card.lacks(format))
}

fn open_as<T: SizedSample + 'static>(
    device: &cpal::Device,
    format: Format,
    period: BufferSize,
) -> Result<Opened, cpal::Error>
where
    f32: FromSample<T>,
{
    let config = StreamConfig { channels: format.channels as u16, sample_rate: format.rate_hz, buffer_size: period };
    let (writer, reader) = ring(format);
    let signals = Arc::new(Signals::default());
    let mut copy = callback::<T>(writer, signals.clone());
    let raised = signals.clone();
    let stream = device.build_input_stream(
        config,
        move |samples, _| copy(samples),
        move |error| raised.raise(error.kind()),
        None,
    )?;
    stream.play()?;
    Ok((stream, reader, signals))
}
