//! What cpal hides of an ALSA card: its name, and what the hardware itself can do.
//!
//! A card is known by its `hw:` id and opened through `plughw:`, which unpacks the S24_3LE that cpal
//! cannot read. `plughw:` would also resample in silence, so the format is first checked against `hw:`.

use std::ffi::CString;

use alsa::pcm::{HwParams, PCM};

use super::catalogue::Offers;
use crate::audio::Format;

/// ALSA's own messages would otherwise fill the log at each retry. It holds for this thread.
pub fn silence_driver() {
    alsa::Output::local_error_handler().ok();
}

/// The id by card name of a `hw:` or `plughw:` device that is present. Numbers change at each boot.
pub fn stable_id(id: &str) -> Option<String> {
    let (card, device) = card_and_device(id)?;
    let card = alsa::Card::from_str(&CString::new(card).ok()?).ok()?;
    let info = alsa::Ctl::from_card(&card, true).ok()?.card_info().ok()?;
    Some(format!("alsa:hw:CARD={},DEV={device}", info.get_id().ok()?))
}

/// The id under which one of cpal's devices is offered, if it is.
pub fn listed_as(id: &str) -> Option<String> {
    // `null` makes up zeros as fast as they are read.
    let hidden = id.starts_with("alsa:hw:") || id == "alsa:null";
    (!hidden).then(|| stable_id(id).unwrap_or_else(|| id.into()))
}

pub fn offers(id: &str) -> Option<Offers> {
    ask_hardware(id, |hardware| {
        Ok(Offers {
            rate_hz: hardware.get_rate_min()?..=hardware.get_rate_max()?,
            channels: hardware.get_channels_min()? as usize..=hardware.get_channels_max()? as usize,
        })
    })
}

/// Whether the card would only give this format by resampling, or by inventing channels.
pub fn would_convert(id: &str, format: Format) -> bool {
    let converts = |hardware: &HwParams| {
        Ok(hardware.set_channels(format.channels as u32).and_then(|()| hardware.test_rate(format.rate_hz)).is_err())
    };
    ask_hardware(id, converts).unwrap_or(false)
}

fn ask_hardware<T>(id: &str, question: impl Fn(&HwParams) -> alsa::Result<T>) -> Option<T> {
    let (card, device) = card_and_device(id)?;
    let pcm = PCM::new(&format!("hw:CARD={card},DEV={device}"), alsa::Direction::Capture, true).ok()?;
    question(&HwParams::any(&pcm).ok()?).ok()
}

fn card_and_device(id: &str) -> Option<(&str, &str)> {
    let address = id.strip_prefix("alsa:hw:").or(id.strip_prefix("alsa:plughw:"))?;
    let (card, device) = address.split_once(',').unwrap_or((address, "0"));
    Some((card.trim_start_matches("CARD="), device.trim_start_matches("DEV=")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_hardware_id_is_understood() {
        assert_eq!(card_and_device("alsa:hw:CARD=Pro,DEV=1"), Some(("Pro", "1")));
        assert_eq!(card_and_device("alsa:plughw:2,3"), Some(("2", "3")));
        assert_eq!(card_and_device("alsa:hw:Pro"), Some(("Pro", "0")));
        assert_eq!(card_and_device("alsa:hydrophone"), None);
    }
}
