//! Start times, from metadata, names and the user.

use super::{Folder, build::*};
use crate::support::{error_of, stdout_of};

#[test]
fn metadata_comes_before_the_name_under_any_zone() {
    let wamd = [b"\x01\0\x03\0\0\0SM4\x05\0\x19\0\0\0", &b"2024-03-13 11:00:10-06:00"[..]].concat();
    let bext = [&[0; 320][..], b"2024:03:1312-00-10", &[0; 264]].concat();
    let moth = comment("Recorded at 00:30:10 14/03/2024 (UTC+5:30) by AudioMoth 24E1 at medium gain");
    let guano = b"GUANO|Version: 1.0\r\nTimestamp: 2024-03-13T11:00:10.25+01:00\r\n".to_vec();
    let folder = Folder::new();
    for (id, body, utc, source) in [
        (b"wamd", wamd, "2024-03-13T17:00:10Z", "wamd"),
        (b"bext", bext, "2024-03-13T12:00:10Z", "bext"),
        (b"LIST", moth, "2024-03-13T19:00:10Z", "AudioMoth"),
        (b"guan", guano, "2024-03-13T10:00:10.25Z", "GUANO"),
        (b"junk", vec![], "2024-03-13T11:00:10Z", "the name, taken as UTC"),
    ] {
        let chunks = [mono_format(RATE_HZ), chunk(b"data", &pcm(&noise(100))), chunk(id, &body)];
        folder.add("site_20240313_110010.wav", riff(&chunks));
        let info = folder.info(".");
        assert_eq!((info["start_utc"].as_str(), info["notes"].to_string()), (Some(utc), "[]".into()));
        assert!(info["start_source"].as_str().unwrap().contains(source), "{info}");
        let elsewhere = stdout_of(folder.odonto("info --json .").env("TZ", "NZST-12"));
        assert_eq!(elsewhere.trim(), info.to_string());
    }
}

#[test]
fn the_users_offset_serves_only_times_without_one() {
    let folder = Folder::new();
    folder.add("20240313_120000.wav", wav(&noise(100)));
    folder.add("20240313T120000Z.wav", wav(&noise(100)));
    assert_eq!(folder.info("20240313_120000.wav --utc-offset -08:00")["start_utc"], "2024-03-13T20:00:00Z");
    assert_eq!(folder.info("20240313T120000Z.wav --utc-offset -08:00")["start_utc"], "2024-03-13T12:00:00Z");
}

#[test]
fn doubt_is_named_and_start_settles_it() {
    let folder = Folder::new();
    folder.add("01-02-2024_120000.wav", wav(&noise(100)));
    let info = folder.info(".");
    assert!(info["start_utc"].is_null() && info["notes"][0].as_str().unwrap().contains("--start"), "{info}");
    let info = folder.info(". --start 2024-02-01T12:00 --utc-offset +1");
    assert_eq!((info["start_utc"].as_str(), info["notes"].to_string()), (Some("2024-02-01T11:00:00Z"), "[]".into()));

    folder.add("20240313_120000.wav", wav_with(b"guan", b"Timestamp:1970-01-01T00:00:07Z", &noise(100)));
    assert!(folder.info("20240313_120000.wav")["notes"][0].as_str().unwrap().contains("the name says 2024-03-13"));
    assert!(error_of(&mut folder.odonto("detect . --start 2024-02-01")).contains("01-02-2024_120000.wav"));
}

#[test]
fn start_moves_dated_files_together_and_chains_undated_ones() {
    let folder = Folder::new();
    for name in ["dated/19700101_000000.wav", "dated/19700101_001000.wav", "bare/part10.wav", "bare/part9.wav"] {
        folder.add(name, wav(&noise(SECOND / 2)));
    }
    let end_of = |files: &str| {
        let records = folder.detect(&format!("{files} --start 2024-03-13T12:00:00Z"));
        assert_eq!(records[0].run, records.last().unwrap().run);
        records.last().map(|end| format!("{} {}", end.utc.unwrap(), &end.file.as_ref().unwrap()[files.len() + 1..]))
    };
    assert_eq!(end_of("dated").unwrap(), "2024-03-13T12:10:00.5Z 19700101_001000.wav");
    assert_eq!(end_of("bare").unwrap(), "2024-03-13T12:00:01Z part10.wav");
}
