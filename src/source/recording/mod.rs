//! Recorders' files, joined into streams.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use symphonia::core::{
    codecs::audio::AudioDecoder,
    formats::{FormatReader, TrackType},
    io::MediaSourceStream,
};

use super::{Read, Source};
use crate::{
    Error, Result,
    audio::Format,
    error::Context,
    timeline::{Anchor, Timeline},
};

/// What the user knows of the recordings' times.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct TimeHints {}

/// The streams in some files and folders, and the files that could not be used.
pub struct Survey {
    pub streams: Vec<Stream>,
    pub skipped: Vec<Error>,
}

pub fn survey(paths: &[PathBuf], _hints: &TimeHints) -> Result<Survey> {
    let mut survey = Survey { streams: Vec::new(), skipped: Vec::new() };
    for path in paths {
        match Decoder::open(path) {
            Ok(decoder) => survey.streams.push(Stream { format: decoder.format, path: path.clone() }),
            Err(error) => survey.skipped.push(error),
        }
    }
    Ok(survey)
}

/// Files of one recorder and format, on one timeline.
pub struct Stream {
    pub format: Format,
    path: PathBuf,
}

impl Stream {
    /// Names it for the `start` event.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// Its times and files, under the given run.
    pub fn timeline(&self, run: &str) -> Timeline {
        let mut timeline = Timeline::new(run);
        timeline.anchor(Anchor { file: Some((self.name().into(), 0.0)), ..Anchor::default() });
        timeline
    }

    pub fn open(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(Decoder::open(&self.path)?))
    }
}

struct Decoder {
    format: Format,
    packets: Box<dyn FormatReader>,
    codec: Box<dyn AudioDecoder>,
}

fn malformed(error: impl ToString) -> Error {
    Error::Malformed(error.to_string())
}

impl Decoder {
    fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).context(format_args!("cannot open {}", path.display()))?;
        let bytes = MediaSourceStream::new(Box::new(file), Default::default());
        let packets = symphonia::default::get_probe()
            .probe(&Default::default(), bytes, Default::default(), Default::default())
            .map_err(malformed)?;
        let track = packets.default_track(TrackType::Audio);
        let params = track.and_then(|track| track.codec_params.as_ref()?.audio()).ok_or(malformed("no audio"))?;
        let channels = params.channels.as_ref().map_or(0, |channels| channels.count());
        let format = Format { rate_hz: params.sample_rate.unwrap_or(0), channels };
        let codec =
            symphonia::default::get_codecs().make_audio_decoder(params, &Default::default()).map_err(malformed)?;
        Ok(Self { format, packets, codec })
    }
}

impl Source for Decoder {
    fn format(&self) -> Format {
        self.format
    }

    fn read(&mut self, interleaved: &mut Vec<f32>) -> Result<Read> {
        interleaved.clear();
        let Some(packet) = self.packets.next_packet().map_err(malformed)? else { return Ok(Read::End) };
        self.codec.decode(&packet).map_err(malformed)?.copy_to_vec_interleaved(interleaved);
        Ok(Read::Audio)
    }
}
