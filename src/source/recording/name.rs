//! What a file's name says of its time and its recorder.

use std::{path::Path, sync::LazyLock};

use regex_lite::Regex;

use super::clock::{Reading, pattern};

/// How recorders put times in names, surest first. In each, the group `stamp` is all of the time.
static RULES: LazyLock<[(&str, Regex); 3]> = LazyLock::new(|| {
    let rule = |before: &str, stamp: &str| pattern(&format!(r"(?x) {before} (?<stamp> {stamp} ) (?: \D | $ )"));
    let two_digit_year = |between| {
        format!(r"(?<year>\d\d)(?<month>\d\d)(?<day>\d\d) {between} (?<hour>\d\d)(?<minute>\d\d)(?<second>\d\d)")
    };
    let four_digit_year = r"
        (?<year> (?:19|20)\d\d ) [-_.]? (?<month>\d\d) [-_.]? (?<day>\d\d) [-_.T$\x20]{0,3}
        (?<hour>\d\d) [-_.:h]? (?<minute>\d\d) [-_.:m]? (?<second>\d\d)
        (?: (?<point>[._]) (?<fraction> \d{3} | \d{6} ) )?
        (?: _? (?<utc> Z | UTC ) | (?<sign>[+-]) (?<hours> 0\d | 1[0-4] ) :? (?<minutes> 00 | 30 | 45 ) )?";
    [
        ("the name, as serial.yyMMddHHmmss", rule(r"(?: ^ | \D \d{3} ) \d+ \.", &two_digit_year(""))),
        ("the name", rule(r"(?: ^ | \D )", four_digit_year)),
        ("the name, as yyMMdd_HHmmss", rule(r"(?: ^ | \D )", &two_digit_year("[-_]"))),
    ]
});

/// Dates that end with the year, as 01-02-2024, whose day and month cannot be told apart.
static YEAR_LAST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\D)(\d\d[-_.]?\d\d[-_.]?20\d\d)[-_T ]\d\d[-_.:]?\d\d[-_.:]?\d\d"));

/// A time that may be a minute out would misplace every join.
static NO_SECONDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\D)(20\d\d-?[01]\d-?[0-3]\d[-_T ][0-2]\d[-_.:h]?[0-5]\d)(?:\D|$)"));

/// Folders that only sort one recorder's files by date.
static DATE_FOLDERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"((^|[/\\])(19|20)\d\d([-_/\\]?\d\d){0,2})+$"));

#[derive(Debug, PartialEq)]
pub(super) struct Name {
    /// The time with the rule that read it, or why the name is ambiguous.
    pub time: Result<Option<(Reading, &'static str)>, String>,
    /// The path without its times and extension. One recorder's files share it.
    pub series: String,
}

/// `duration_s` tells a start and an end from two unrelated times.
pub(super) fn read(path: &Path, duration_s: f64) -> Name {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let folder = path.parent().unwrap_or(path).to_string_lossy();
    let mut rest = stem.to_string();
    let time = match [take_time(&mut rest), take_time(&mut rest)] {
        [Some((first, _)), Some((second, _))] if !are_start_and_end(first, second, duration_s) => {
            Err(format!("the name holds two times, {} and {}", first.civil, second.civil))
        }
        [None, _] => match [&YEAR_LAST, &NO_SECONDS].map(|doubt| doubt.captures(&stem)) {
            [Some(date), _] => Err(format!("the date {} in the name may have its day or its month first", &date[1])),
            [None, Some(time)] => Err(format!("the time {} in the name has no seconds", &time[1])),
            [None, None] => Ok(None),
        },
        [first, _] => Ok(first),
    };
    Name { time, series: format!("{}/{rest}", DATE_FOLDERS.replace(&folder, "")) }
}

fn are_start_and_end(start: Reading, end: Reading, duration_s: f64) -> bool {
    (end.civil.duration_since(start.civil).as_secs_f64() - duration_s).abs() <= 2.0
}

/// Cuts the first time out of `name`.
fn take_time(name: &mut String) -> Option<(Reading, &'static str)> {
    let (span, reading, rule) = RULES.iter().find_map(|(rule, pattern)| {
        pattern.captures_iter(name).find_map(|found| {
            let mut reading = Reading::from_groups(&found)?;
            // After an underscore, three digits are PAMGuard's milliseconds, but six are some other number.
            if found.name("point").is_some_and(|point| point.as_str() == "_") && found["fraction"].len() > 3 {
                reading.civil = reading.civil.with().subsec_nanosecond(0).build().ok()?;
                reading.resolution = jiff::SignedDuration::from_secs(1);
            }
            Some((found.name("stamp")?.range(), reading, *rule))
        })
    })?;
    name.replace_range(span, "*");
    Some((reading, rule))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use proptest::{prelude::*, sample::select};

    use super::*;

    fn utc(name: &str) -> Result<Option<String>, String> {
        Ok(read(Path::new(name), 60.0).time?.map(|(reading, _)| reading.utc(None).to_string()))
    }

    #[test]
    fn recorders_names_are_read() {
        for (name, expected) in [
            ("PAM_20170912_162826_960.wav", "2017-09-12T16:28:26.96Z"),
            ("1705_FLAC_1705_20171106_125953.wav", "2017-11-06T12:59:53Z"),
            ("67416073.210610033655.wav", "2021-06-10T03:36:55Z"),
            ("reef_5441.201207184714_rain.wav", "2020-12-07T18:47:14Z"),
            ("20200817_001332T.WAV", "2020-08-17T00:13:32Z"),
            ("site_050730_223017.x.wav", "2005-07-30T22:30:17Z"),
            ("site_200730_201210.d100.x.wav", "2020-07-30T20:12:10Z"),
            ("AMAR1.20130916T101639.538Z.wav", "2013-09-16T10:16:39.538Z"),
            ("20191026T000000+1000.flac", "2019-10-25T14:00:00Z"),
            ("OO-HYEA2--YDH-2017-08-21T00:02:42.437000.wav", "2017-08-21T00:02:42.437Z"),
            ("channelA_2021-10-11_13-11-09.wav", "2021-10-11T13:11:09Z"),
            ("SM3__0__20150507$213000.wav", "2015-05-07T21:30:00Z"),
            ("a_20200101T000000Z_20200101T000100Z.wav", "2020-01-01T00:00:00Z"),
            ("buoy_20200101_120000_192000.wav", "2020-01-01T12:00:00Z"),
        ] {
            assert_eq!(utc(name), Ok(Some(expected.into())), "{name}");
        }
    }

    #[test]
    fn numbers_are_not_times_and_doubt_is_reported() {
        for name in ["pp19_179b_039.wav", "20201399_000000.wav", "123456789012345678.wav", "20200101.wav"] {
            assert_eq!(utc(name), Ok(None), "{name}");
        }
        assert!(utc("01-02-2024_13-11-09.wav").unwrap_err().contains("day or its month"));
        assert!(utc("site_20240313-1200.wav").unwrap_err().contains("no seconds"));
        assert!(utc("20200101_000000_20200305_101010.wav").unwrap_err().contains("two times"));
    }

    #[test]
    fn a_series_spans_date_folders_but_not_recorders() {
        let series = |path| read(Path::new(path), 60.0).series;
        assert_eq!(series("a/20200101/P_20200101_235900.wav"), series("a/2020/01/02/P_20200102_000000.FLAC"));
        assert_ne!(series("a/P_20200101_000000.wav"), series("b/P_20200101_000100.wav"));
        assert_ne!(series("5001.200101000000.wav"), series("5002.200101000100.wav"));
    }

    proptest! {
        #![proptest_config(super::super::seeded())]

        #[test]
        fn a_time_is_found_among_any_words(
            second in 946_684_800..4_102_444_800_i64,
            style in select(&["%Y%m%d_%H%M%S", "%Y%m%dT%H%M%SZ", "%Y-%m-%d_%H-%M-%S", "%y%m%d_%H%M%S"][..]),
            before in "([a-zé ]{1,6}[0-9]{0,3}[_.-])?",
            behind in "(_[a-y]{1,4}[0-9]?)?",
        ) {
            let time = Timestamp::from_second(second).unwrap();
            prop_assert_eq!(utc(&format!("{before}{}{behind}.wav", time.strftime(style))), Ok(Some(time.to_string())));
        }
    }
}
