//! Turns NMEA bytes into a position that can be trusted. It does no I/O and reads no clock.

use std::time::{Duration, Instant};

use nmea::{
    ParseResult, SENTENCE_MAX_LEN,
    sentences::{FaaMode, GgaData, RmcData, rmc::RmcStatusOfFix},
};

use crate::event::{Position, round};

const NO_DATA: &str = "nothing comes from the GPS: check its cable and port";
const NO_SENTENCES: &str = "the GPS sends no sound RMC or GGA sentence: check gps.baud and its output settings";
const NO_FIX: &str = "the GPS has no fix";
const FROZEN: &str = "the GPS repeats an old fix";

/// A value, and when it came.
type Dated<T> = Option<(T, Instant)>;

pub(super) struct Navigator {
    max_age: Duration,
    /// The sentence that is arriving, from its `$`.
    sentence: Vec<u8>,
    /// The time field of the last RMC and the last GGA.
    fix_times: [String; 2],
    place_deg: Dated<[f64; 2]>,
    course_deg: Dated<f64>,
    /// When bytes last came.
    heard: Dated<()>,
    /// What was wrong with the last RMC or GGA.
    complaint: Dated<&'static str>,
    link_error: Option<String>,
}

impl Navigator {
    pub fn new(max_age: Duration) -> Self {
        Self {
            max_age,
            sentence: Vec::new(),
            fix_times: Default::default(),
            place_deg: None,
            course_deg: None,
            heard: None,
            complaint: None,
            link_error: None,
        }
    }

    /// Takes whatever the link gave, which may be nothing.
    ///
    /// A sentence runs from `$` to its checksum, so neither line ends nor the cuts between datagrams matter.
    pub fn hear(&mut self, bytes: &[u8], now: Instant) {
        self.link_error = None;
        for &byte in bytes {
            self.heard = Some(((), now));
            if byte == b'$' || self.sentence.len() > SENTENCE_MAX_LEN {
                self.sentence.clear();
            }
            self.sentence.push(byte);
            if let [b'$', .., b'*', _, _] = self.sentence[..] {
                match nmea::parse_bytes(&self.sentence) {
                    Ok(ParseResult::RMC(rmc)) => self.take_rmc(&rmc, now),
                    Ok(ParseResult::GGA(gga)) => self.take_gga(&gga, now),
                    _ => {}
                }
            }
        }
    }

    pub fn lose_link(&mut self, error: String) {
        self.link_error = Some(error);
    }

    /// The latest fix if it is fresh, or else why there is none.
    pub fn position(&self, now: Instant) -> Result<Position, String> {
        let Some([latitude_deg, longitude_deg]) = self.fresh(self.place_deg, now) else {
            let silence = if self.fresh(self.heard, now).is_some() { NO_SENTENCES } else { NO_DATA };
            return Err(self.link_error.as_deref().or(self.fresh(self.complaint, now)).unwrap_or(silence).into());
        };
        Ok(Position { latitude_deg, longitude_deg, course_deg: self.fresh(self.course_deg, now) })
    }

    fn fresh<T>(&self, dated: Dated<T>, now: Instant) -> Option<T> {
        dated.filter(|(_, came)| now.saturating_duration_since(*came) <= self.max_age).map(|(value, _)| value)
    }

    fn take_rmc(&mut self, rmc: &RmcData, now: Instant) {
        let is_made_up = matches!(
            rmc.faa_mode,
            Some(FaaMode::Estimated | FaaMode::Manual | FaaMode::Simulator | FaaMode::DataNotValid)
        );
        let place = rmc.lat.zip(rmc.lon).filter(|_| rmc.status_of_fix != RmcStatusOfFix::Invalid && !is_made_up);
        if self.take_fix(0, rmc.fix_time.map(|time| time.to_string()), place, now) {
            let course_deg = rmc.true_course.filter(|course_deg| (0.0..=360.0).contains(course_deg));
            self.course_deg = course_deg.map(|course_deg| (round(course_deg, 1), now));
        }
    }

    fn take_gga(&mut self, gga: &GgaData, now: Instant) {
        let place = gga.latitude.zip(gga.longitude).filter(|_| gga.fix_type.is_some_and(|kind| kind.is_valid()));
        self.take_fix(1, gga.fix_time.map(|time| time.to_string()), place, now);
    }

    /// Returns whether the fix is sound and new. A relay whose receiver has died may go on sending the last one.
    fn take_fix(&mut self, kind: usize, time: Option<String>, place: Option<(f64, f64)>, now: Instant) -> bool {
        let place = place.filter(|(latitude, longitude)| latitude.abs() <= 90.0 && longitude.abs() <= 180.0);
        let Some((time, (latitude, longitude))) = time.zip(place) else {
            (self.place_deg, self.course_deg, self.complaint) = (None, None, Some((NO_FIX, now)));
            return false;
        };
        if self.fix_times[kind] == time {
            self.complaint = Some((FROZEN, now));
            return false;
        }
        self.fix_times[kind] = time;
        (self.place_deg, self.complaint) = (Some(([round(latitude, 6), round(longitude, 6)], now)), None);
        true
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const RMC: &str = "GNRMC,123519.00,A,4807.038,N,01131.000,W,9.4,084.4,230324,,,A";
    const GGA: &str = "GPGGA,123520,3330.000,S,15115.000,E,2,08,0.9,5.4,M,46.9,M,,";

    fn sentence(body: &str) -> String {
        format!("${body}*{:02X}\r\n", body.bytes().fold(0, |sum, byte| sum ^ byte))
    }

    /// The position `at_s` after the start, given some text at each whole second.
    fn position_after(texts: &[String], at_s: u64) -> Result<Position, String> {
        let (start, mut navigator) = (Instant::now(), Navigator::new(Duration::from_secs(5)));
        for (second, text) in (0..).zip(texts) {
            text.as_bytes().chunks(7).for_each(|bytes| navigator.hear(bytes, start + Duration::from_secs(second)));
        }
        navigator.position(start + Duration::from_secs(at_s))
    }

    #[test]
    fn rmc_and_gga_of_any_talker_give_a_position() {
        let from_rmc = Position { latitude_deg: 48.1173, longitude_deg: -11.516667, course_deg: Some(84.4) };
        assert_eq!(position_after(&[sentence(RMC)], 0), Ok(from_rmc.clone()));
        assert_eq!(position_after(&[format!("\\s:x*00\\{}", sentence(&RMC.replace("GN", "IN")))], 0), Ok(from_rmc));
        let both = [sentence(RMC), sentence(GGA)];
        let from_gga = Position { latitude_deg: -33.5, longitude_deg: 151.25, course_deg: Some(84.4) };
        assert_eq!(position_after(&both, 1), Ok(from_gga.clone()));
        assert_eq!(position_after(&both, 6), Ok(Position { course_deg: None, ..from_gga }));
    }

    #[test]
    fn a_bad_or_missing_checksum_is_never_used() {
        assert_eq!(position_after(&[sentence(RMC).replace("4807", "4907")], 0), Err(NO_SENTENCES.into()));
        assert_eq!(position_after(&[format!("${RMC}\r\n")], 0), Err(NO_SENTENCES.into()));
    }

    #[test]
    fn a_void_or_made_up_fix_withdraws_the_last_good_one() {
        let void = [RMC.replace(",A,", ",V,"), RMC.replace(",,,A", ",,,E"), RMC.replace("4807", "9907")];
        for body in void.into_iter().chain(["0", "6", "8"].map(|kind| GGA.replace("E,2", &format!("E,{kind}")))) {
            assert_eq!(position_after(&[sentence(RMC), sentence(&body)], 1), Err(NO_FIX.into()), "{body}");
        }
    }

    #[test]
    fn an_old_fix_is_stale_even_if_it_is_sent_again() {
        assert_eq!(position_after(&[sentence(RMC)], 6), Err(NO_DATA.into()));
        assert_eq!(position_after(&vec![sentence(RMC) + &sentence(GGA); 7], 6), Err(FROZEN.into()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_damaged_sentence_never_gives_an_impossible_position(at in 0..GGA.len(), junk in "[-+.,0-9A-Za-z]{0,4}") {
            for body in [RMC, GGA] {
                let damaged = format!("{}{junk}{}", &body[..at], &body[at + 1..]);
                if let Ok(position) = position_after(&[sentence(&damaged)], 0) {
                    prop_assert!(position.latitude_deg.abs() <= 90.0 && position.longitude_deg.abs() <= 180.0);
                }
            }
        }
    }
}
