//! `detect` over many files: order, bad files, interruptions and the output file.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
};

use super::{Folder, build::*};
use crate::support::{error_of, parse_records};

/// One long stream, and then `short` brief ones.
fn archive(short: usize) -> Folder {
    let folder = Folder::new();
    folder.add("in/20240313_120000.wav", wav(&whistles(5, &[0.5, 2.0, 3.5])));
    let brief = wav(&noise(2000));
    (0..short).for_each(|number| drop(folder.add(&format!("in/{number}.wav"), &brief)));
    folder
}

#[test]
fn output_is_the_same_on_any_number_of_cores() {
    let folder = archive(80);
    let alone = folder.stdout("detect in --jobs 1");
    assert!(alone.contains(r#""type":"whistle""#));
    assert_eq!(alone.matches(r#""type":"end""#).count(), 81);
    assert!(["2", "9"].iter().all(|jobs| folder.stdout(&format!("detect in --jobs {jobs}")) == alone));
}

#[test]
fn bad_files_are_named_and_skipped_and_others_ignored() {
    let folder = archive(1);
    folder.add("in/notes.txt", "calm sea");
    folder.add("in/._0.wav", "a Mac was here");
    folder.add("in/no-extension", wav(&noise(2000)));
    let clean = folder.stdout("detect in in/0.wav");
    assert_eq!(clean.matches(r#""type":"end""#).count(), 3);

    folder.add("in/junk.WAV", "junk");
    let output = folder.odonto("detect in in/0.wav missing.wav").output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(messages.contains("junk.WAV") && messages.contains("missing.wav"), "{messages}");
    assert_eq!((output.status.code(), output.stdout), (Some(1), clean.into_bytes()));

    fs::create_dir(folder.path("empty")).unwrap();
    assert!(error_of(&mut folder.odonto("detect empty")).contains("holds no WAV"));
}

#[test]
fn a_stream_that_the_settings_do_not_fit_is_skipped() {
    let folder = archive(0);
    let stereo = chunk(b"fmt ", &format_body(1, 2, RATE_HZ, 16));
    folder.add("in/pair.wav", riff(&[stereo, chunk(b"data", &pcm(&noise(4000)))]));
    let calibration = "--set calibration.sensitivity_db=[-170,-171] --set calibration.full_scale_vpp=[2]";
    let message = error_of(&mut folder.odonto(&format!("detect in -o out {calibration}")));
    assert!(message.contains("120000.wav") && message.contains("calibration"), "{message}");
    assert!(parse_records(&folder.text("out"))[0].file.as_ref().unwrap().ends_with("pair.wav"));
}

#[test]
fn a_batch_cut_at_any_byte_resumes_to_the_unbroken_output() {
    let folder = archive(2);
    let whole = folder.stdout("detect in");
    let first_end = whole.find(r#"{"type":"end""#).unwrap();
    let after_it = first_end + whole[first_end..].find('\n').unwrap();
    for cut in [0, 5, first_end, after_it, after_it + 1, after_it + 40, whole.len() - 1, whole.len()] {
        folder.add("out", &whole.as_bytes()[..cut]);
        folder.stdout("detect in -o out --resume");
        assert!(folder.text("out") == whole, "cut at {cut}");
    }
}

#[test]
fn a_killed_batch_resumes_without_repeating_finished_streams() {
    let folder = archive(40);
    let whole = folder.stdout("detect in");
    let mut child = folder.odonto("detect in -o out --resume").spawn().unwrap();
    let has_ended_one = || fs::read_to_string(folder.path("out")).is_ok_and(|out| out.matches("\"start\"").count() > 1);
    while !has_ended_one() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    // Were the first stream analysed again, its whistles would now be missing.
    folder.add("in/20240313_120000.wav", wav(&noise(5 * SECOND)));
    folder.stdout("detect in -o out --resume");
    assert!(folder.text("out") == whole);
}

#[test]
fn an_existing_file_is_replaced_only_on_request() {
    let folder = archive(0);
    folder.add("out", "field notes\n");
    assert!(error_of(&mut folder.odonto("detect in -o out")).contains("--force"));
    assert!(error_of(&mut folder.odonto("detect in -o out --resume")).contains("other files"));
    assert_eq!(folder.text("out"), "field notes\n");

    folder.stdout("detect in -o out --force");
    assert!(error_of(&mut folder.odonto("detect in -o out --resume --clicks")).contains("settings"));
    assert_eq!(folder.text("out"), folder.stdout("detect in"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = archive(200);
    let mut child = folder.odonto("detect in").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(child.stdout.take().unwrap()).lines().next().is_some());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    assert!(error_of(&mut archive(3).odonto("detect in -o /dev/full")).contains("cannot write the results"));
}
