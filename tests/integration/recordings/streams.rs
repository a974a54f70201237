//! Which files are joined, and where the gaps fall.

use itertools::Itertools;
use odonto::event::{Event, GapCause, Record};

use super::{Folder, build::*, only_stream, play, samples_of};

/// Each run's length, with the start and length of each pause in it.
fn shapes(records: &[Record]) -> Vec<String> {
    let part = |record: &Record| match &record.event {
        Event::Gap(gap) if gap.cause == GapCause::NotRecorded => Some(format!("{}+{}", gap.start_s, gap.duration_s)),
        Event::End(end) => Some(format!("end {}", end.time_s)),
        _ => None,
    };
    records.chunk_by(|a, b| a.run == b.run).map(|run| run.iter().filter_map(part).join(", ")).collect()
}

/// The shapes of a folder of files with these names and lengths in seconds.
fn shapes_of(files: &[(&str, f64)]) -> Vec<String> {
    let folder = Folder::new();
    for &(name, seconds) in files {
        folder.add(name, wav(&noise((seconds * SECOND as f64) as usize)));
    }
    shapes(&folder.detect("."))
}

#[test]
fn a_split_recording_gives_the_detections_of_the_whole() {
    let samples = whistles(6, &[0.5, 2.3, 4.6]);
    let (first, second) = (129_611, 197_777);
    let folder = Folder::new();
    folder.add("whole/P_20241231_235958.wav", wav(&samples));
    folder.add("split/20241231/P_20241231_235958.wav", wav(&samples[..first]));
    folder.add("split/20250101/P_20250101_000000.flac", flac(&samples[first..second], 0, &[]));
    folder.add("split/20250101/P_20250101_000002.WAV", wav(&samples[second..]));
    let (whole, split) = (folder.detect("whole"), folder.detect("split"));

    assert_eq!(whole.len(), split.len());
    for (whole, split) in whole.iter().zip(&split).skip(1) {
        assert_eq!(whole.event, split.event);
        assert!(whole.utc.unwrap().duration_since(split.utc.unwrap()).as_secs_f64().abs() < 2e-6);
    }
    let whistle_at = |time_s: f64| {
        let covers = |record: &&Record| record.event.span_s().is_some_and(|[from, to]| from < time_s && time_s < to);
        split.iter().filter(|record| matches!(record.event, Event::Whistle(_))).find(covers).unwrap()
    };
    assert_eq!(whistle_at(2.5), whistle_at(2.9));
    let last = whistle_at(5.0);
    assert!(last.file.as_ref().unwrap().ends_with("000002.WAV"));
    assert!((last.file_offset_s.unwrap() + second as f64 / 48e3 - last.event.span_s().unwrap()[0]).abs() < 1e-5);
}

#[test]
fn a_duty_cycle_becomes_gaps() {
    let files = [("20240313_120000.wav", 1.0), ("20240313_120002.wav", 1.0), ("20240313_130000.wav", 1.0)];
    assert_eq!(shapes_of(&files), ["1+1, 3+3597, end 3601"]);
    let finely_stamped = [("P_20240313_120000_000.wav", 0.5), ("P_20240313_120000_750.wav", 0.5)];
    assert_eq!(shapes_of(&finely_stamped), ["0.5+0.25, end 1.25"]);
}

#[test]
fn pauses_too_short_for_the_stamps_do_not_add_up_unseen() {
    let files = [("20240313_120000.wav", 0.5), ("20240313_120001.wav", 0.5), ("20240313_120002.wav", 0.5)];
    assert_eq!(shapes_of(&files), ["1+1, end 2.5"]);
}

#[test]
fn overlaps_other_recorders_and_undated_files_are_never_spliced() {
    let overlapping = [("20240313_120000.wav", 3.0), ("20240313_120001.wav", 1.0), ("20240313_120003.wav", 1.0)];
    assert_eq!(shapes_of(&overlapping), ["end 4", "end 1"]);
    let two_serials = [("51.240313120000.wav", 1.0), ("52.240313120001.wav", 2.0), ("51.240313120002.wav", 1.0)];
    assert_eq!(shapes_of(&two_serials), ["1+1, end 3", "end 2"]);
    assert_eq!(shapes_of(&[("a/20240313_120001.wav", 0.5), ("b/20240313_120000.wav", 1.0)]), ["end 1", "end 0.5"]);
    assert_eq!(shapes_of(&[("1.wav", 1.0), ("2.wav", 0.5)]), ["end 1", "end 0.5"]);
    assert_eq!(shapes_of(&[("19700101_000000.wav", 1.0), ("20240313_120000.wav", 0.5)]), ["end 1", "end 0.5"]);
}

#[test]
fn a_counter_in_the_name_is_not_another_recorder() {
    let shapes = |names: &[&str]| {
        let dated = names.iter().zip(0..).map(|(name, second)| name.replace('*', &format!("20240313_12000{second}.")));
        let names = dated.map(|name| name.replace("._", "_") + "wav").collect_vec();
        shapes_of(&names.iter().map(|name| (&**name, 1.0)).collect_vec())
    };
    assert_eq!(shapes(&["rec_0001_*", "rec_0002_*"]), ["end 2"]);
    assert_eq!(shapes(&["*_part9.", "*_part10."]), ["end 2"]);
    assert_eq!(shapes(&["*_001.", "*_002.", "*_003."]), ["end 3"]);
    assert_eq!(shapes(&["7_*", "8_*", "9_*"]), ["end 3"]);
    assert_eq!(shapes(&["u1_0001_*", "u2_0001_*", "u1_0002_*", "u2_0002_*"]), ["1+1, end 3", "1+1, end 3"]);

    assert_eq!(shapes(&["unit1_*", "unit2_*"]), ["end 1", "end 1"]);
    assert_eq!(shapes(&["SMM0123_*", "SMM0124_*"]), ["end 1", "end 1"]);
    assert_eq!(shapes(&["001_*", "002_*", "001_*"]), ["1+1, end 3", "end 1"]);
}

#[test]
#[cfg(unix)]
fn a_link_that_loops_is_harmless_and_a_broken_one_is_named() {
    let folder = Folder::new();
    folder.add("a.wav", wav(&noise(SECOND)));
    std::os::unix::fs::symlink(".", folder.path("loop")).unwrap();
    assert_eq!(shapes(&folder.detect(".")), ["end 1"]);
    std::os::unix::fs::symlink("unmounted", folder.path("card")).unwrap();
    let message = crate::support::error_of(&mut folder.odonto("detect ."));
    assert!(message.contains("card: No such file"), "{message}");
}

#[test]
fn an_excerpt_has_the_samples_of_the_whole_at_the_same_times() {
    let (folder, samples) = (Folder::new(), noise(2 * SECOND));
    folder.add("20240313_120000.flac", flac(&samples[..SECOND], 0, &[]));
    folder.add("20240313_120003.wav", wav(&samples[SECOND..]));
    let bits = |samples: &[f32]| samples.iter().map(|sample| sample.to_bits()).collect_vec();
    let (whole, stream) = (play(&folder.path(".")), only_stream(&folder.path(".")));
    for (from, to) in [(30_001, 3 * SECOND + 7), (3 * SECOND + 7, 4 * SECOND)] {
        let part = samples_of(&stream.excerpt(from as u64..to as u64));
        assert!(part[..from].iter().all(|sample| sample.is_nan()) && bits(&part[from..]) == bits(&whole[from..to]));
    }
    assert!(samples_of(&stream.excerpt(SECOND as u64..2 * SECOND as u64)).is_empty());
}

#[test]
fn a_new_rate_or_serial_number_starts_a_new_run() {
    let folder = Folder::new();
    folder.add("20240313_120000.wav", wav(&noise(SECOND)));
    folder.add("20240313_120001.wav", riff(&[mono_format(96_000), chunk(b"data", &pcm(&noise(4 * SECOND)))]));
    folder.add("20240313_120003.wav", wav(&noise(SECOND)));
    folder.add("20240313_120004.wav", wav_with(b"guan", b"Serial:24E1", &noise(SECOND / 2)));
    assert_eq!(shapes(&folder.detect(".")), ["end 1", "end 2", "end 1", "end 0.5"]);
}

#[test]
fn a_harps_blocks_keep_their_own_times() {
    let (samples, blocks) = (whistles(4, &[2.6]), [(0, SECOND), (1, SECOND), (30, 2 * SECOND)]);
    let folder = Folder::new();
    for (name, file) in [
        ("one.x.wav", wav_with(b"harp", &harp(1, &blocks), &samples)),
        ("two.x.wav", wav_with(b"harp", &harp(2, &blocks), &samples)),
        ("one.x.flac", flac(&samples, 0, &chunk(b"harp", &harp(1, &blocks)))),
    ] {
        let played = play(&folder.add(name, file));
        assert!(played[30 * SECOND..] == scaled(&samples[2 * SECOND..]), "{name}");
        let records = folder.detect(name);
        assert_eq!(shapes(&records), ["2+28, end 32"]);
        let whistle = records.iter().find(|record| matches!(record.event, Event::Whistle(_))).unwrap();
        let since_noon_s = whistle.utc.unwrap().duration_since("2019-10-26T12:00:00Z".parse().unwrap()).as_secs_f64();
        assert!((since_noon_s - 30.85).abs() < 0.1 && (whistle.file_offset_s.unwrap() - 2.6).abs() < 0.1);
    }
}

#[test]
fn what_a_triggered_audiomoth_left_out_is_a_gap() {
    let text = "Recorded at 12:00:00 13/03/2024 (UTC) by AudioMoth 24E1. Amplitude threshold was 4%.";
    let header_frames = wav_with(b"LIST", &comment(text), &[]).len() / 2;
    let before = noise(4096 - header_frames);
    // 75 sectors are 0.4 s.
    let marker = (0..256).map(|bit| if bit < 32 { 2 * ((75_u32 >> bit) & 1) as i16 - 1 } else { 0 });
    let samples: Vec<_> = before.iter().copied().chain(marker).chain(noise(1000)).collect();
    let played = play(&Folder::new().add("20240313_120000T.WAV", wav_with(b"LIST", &comment(text), &samples)));
    assert_eq!(played.iter().position(|sample| sample.is_nan()), Some(before.len()));
    assert!(played[before.len() + 75 * 256..] == scaled(&noise(1000)));
}
