//! Tells a number that counts a recorder's files from one that names the recorder.

use std::{collections::HashMap, ops::Range, sync::LazyLock};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use regex_lite::Regex;

use super::{
    Recording,
    clock::{after, pattern},
};

const SECOND: SignedDuration = SignedDuration::from_secs(1);
const MILLISECOND: SignedDuration = SignedDuration::from_millis(1);

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d+"));
/// The end of a name up to a number such as `_0001` or `part1`. In `unit1` or `SMM0123`, it may be a serial number.
static PLAIN_COUNTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:[^a-z\d]0\d\d+|(?:part|seg|segment|file|take|chunk|clip)[-_ ]?\d+)$"));

/// One of the files whose names differ in only one number.
struct Member {
    index: usize,
    digits: Range<usize>,
    number: u64,
    is_plain: bool,
    start: Timestamp,
    end: Timestamp,
}

/// Gives one `recorder` to the files that only a counter tells apart.
pub(super) fn ignore_counters(recordings: &mut [Recording]) {
    let mut families = families(recordings);
    families.retain(|family| counts_files(family));
    // A file in two families goes with the larger.
    families.sort_by_key(|family| (family.len(), family[0].digits.start));
    let counters: HashMap<_, _> = families.into_iter().flatten().map(|member| (member.index, member.digits)).collect();
    for (index, digits) in counters {
        recordings[index].recorder.replace_range(digits, "#");
    }
    let recorders = recordings.iter_mut().into_group_map_by(|recording| recording.recorder.clone());
    recorders.into_values().for_each(ignore_false_milliseconds);
}

/// Each in order of time.
fn families(recordings: &[Recording]) -> Vec<Vec<Member>> {
    let mut families = HashMap::<_, Vec<_>>::new();
    let dated = recordings.iter().enumerate().filter_map(|(index, recording)| Some((recording.start_utc()?, index)));
    for (start, index) in dated.sorted() {
        let Recording { recorder, format, frames, .. } = &recordings[index];
        let (name_at, end) = (recorder.rfind('/').unwrap_or(0), after(start, format.seconds(*frames)));
        for found in NUMBER.find_iter(&recorder[name_at..]) {
            let Ok(number) = found.as_str().parse() else { continue };
            let digits = name_at + found.start()..name_at + found.end();
            let is_plain = PLAIN_COUNTER.is_match(&recorder[name_at..digits.end]);
            let family = families.entry((&recorder[..digits.start], &recorder[digits.end..])).or_default();
            family.push(Member { index, digits, number, is_plain, start, end });
        }
    }
    families.into_values().collect()
}

/// A counter rises with every file. Unless it is plainly one, it takes two seamless joins to rule out chance.
fn counts_files(family: &[Member]) -> bool {
    let pause = |[last, next]: &[Member; 2]| next.start.duration_since(last.end);
    let rises = family.array_windows().all(|pair| pair[0].number < pair[1].number && pause(pair) > -2 * SECOND);
    let joins = family.array_windows().filter(|pair| pause(pair).abs() < SECOND).count();
    rises && family.len() > 1 && (family[0].is_plain || joins > 1)
}

/// `_001`, `_002` and so on after a time read as milliseconds, which would put a gap at every join.
fn ignore_false_milliseconds(recordings: Vec<&mut Recording>) {
    let mut starts = recordings.into_iter().filter_map(|recording| recording.start.as_mut()).collect_vec();
    starts.sort_by_key(|start| start.utc);
    let counts_from = |first: i32| {
        let mut numbered = (first..).zip(&starts);
        numbered.all(|(number, start)| start.resolution == MILLISECOND && start.utc.subsec_millisecond() == number)
    };
    if starts.len() > 1 && (counts_from(0) || counts_from(1)) {
        for start in starts {
            start.utc -= start.utc.subsec_millisecond() * MILLISECOND;
            start.resolution = SECOND;
        }
    }
}
