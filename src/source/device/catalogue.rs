//! Which cards there are, and what each can do.

use std::ops::RangeInclusive;

use cpal::traits::{DeviceTrait, HostTrait};
use itertools::Itertools;
use serde::Serialize;

use super::hardware;
use crate::{Error, Result, audio::Format, source::Settings};

/// What a sound server is asked for, since it claims to do everything and resamples in silence.
const USUAL: Format = Format { rate_hz: 192_000, channels: 2 };
/// The most that a card is asked for unless the user says so.
const MOST: Format = Format { rate_hz: 600_000, channels: 8 };

/// One input, as `odonto devices` shows it.
#[derive(Serialize)]
pub struct Listing {
    pub id: String,
    pub name: String,
    /// Null while the card is busy or cannot be opened.
    pub offers: Option<Offers>,
}

/// The limits of what a card offers. It may lack some values between them.
#[derive(Clone, Debug, Serialize)]
pub struct Offers {
    pub rate_hz: RangeInclusive<u32>,
    pub channels: RangeInclusive<usize>,
}

impl std::fmt::Display for Offers {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        fn span<T: std::fmt::Display + PartialEq>(range: &RangeInclusive<T>) -> String {
            [range.start(), range.end()].into_iter().dedup().join(" to ")
        }
        match self.is_sound_server() {
            true => write!(formatter, "any format, by converting"),
            false => write!(formatter, "{} channels at {} Hz", span(&self.channels), span(&self.rate_hz)),
        }
    }
}

impl Offers {
    /// No converter samples this slowly.
    fn is_sound_server(&self) -> bool {
        *self.rate_hz.start() <= 4000
    }
}

pub(super) struct Card {
    /// Stays the same when cards are renumbered.
    pub id: String,
    pub device: cpal::Device,
}

impl Card {
    pub fn choose_format(&self, settings: &Settings) -> Result<Format> {
        let format = match self.offers().filter(|offers| !offers.is_sound_server()) {
            None => usual_format(settings),
            Some(Offers { rate_hz, channels }) => Format {
                rate_hz: settings.rate_hz.unwrap_or(MOST.rate_hz.clamp(*rate_hz.start(), *rate_hz.end())),
                channels: settings.channels.unwrap_or(MOST.channels.clamp(*channels.start(), *channels.end())),
            },
        };
        format.validate()?;
        if hardware::would_convert(&self.id, format) { Err(self.lacks(format)) } else { Ok(format) }
    }

    pub fn lacks(&self, Format { rate_hz, channels }: Format) -> Error {
        let offers = self.offers().map(|offers| format!(" (it offers {offers})")).unwrap_or_default();
        let id = &self.id;
        Error::Device(format!(
            "the sound card {id} cannot give {channels} channels at {rate_hz} Hz{offers}: change --rate or --channels"
        ))
    }

    fn offers(&self) -> Option<Offers> {
        hardware::offers(&self.id).or_else(|| {
            let configs: Vec<_> = self.device.supported_input_configs().ok()?.collect();
            let rates = configs.iter().flat_map(|config| [config.min_sample_rate(), config.max_sample_rate()]);
            let channels = configs.iter().map(|config| usize::from(config.channels()));
            let (rates, channels) = (rates.minmax().into_option()?, channels.minmax().into_option()?);
            Some(Offers { rate_hz: rates.0..=rates.1, channels: channels.0..=channels.1 })
        })
    }
}

pub(super) fn usual_format(settings: &Settings) -> Format {
    Format { rate_hz: settings.rate_hz.unwrap_or(USUAL.rate_hz), channels: settings.channels.unwrap_or(USUAL.channels) }
}

pub fn list() -> Result<Vec<Listing>> {
    let listing = |card: Card| Listing {
        name: card.device.description().map(|description| description.name().to_owned()).unwrap_or_default(),
        offers: card.offers(),
        id: card.id,
    };
    Ok(cards()?.into_iter().map(listing).collect())
}

/// The card with this id, or with none the machine's only input. A default input could be a laptop's microphone.
pub(super) fn find(id: Option<&str>) -> Result<Card> {
    let mut cards = cards()?;
    if let Some(id) = id {
        let stable = hardware::stable_id(id).unwrap_or_else(|| id.into());
        let absent = || Error::Device(format!("there is no sound card {id}: `odonto devices` lists the inputs"));
        return cards.into_iter().find(|card| card.id == stable).ok_or_else(absent);
    }
    if cards.iter().any(|card| hardware::stable_id(&card.id).is_some()) {
        cards.retain(|card| hardware::stable_id(&card.id).is_some());
    }
    cards.into_iter().exactly_one().map_err(|cards| {
        let count = cards.count();
        Error::Device(format!("this machine has {count} sound inputs: name one with --input device:ID (see `odonto devices`), or try `odonto demo`"))
    })
}

fn cards() -> Result<Vec<Card>> {
    hardware::silence_driver();
    let devices = cpal::default_host().input_devices();
    let devices = devices.map_err(|error| Error::Device(format!("cannot list the sound cards: {error}")))?;
    let cards =
        devices.filter_map(|device| Some(Card { id: hardware::listed_as(&device.id().ok()?.to_string())?, device }));
    Ok(cards.unique_by(|card| card.id.clone()).collect())
}
