//! Every container and encoding gives its samples exactly, whatever a power loss did to it.

use odonto::event::{Event, GapCause};

use super::{Folder, build::*, play};
use crate::support::{error_of, parse_records};

#[test]
fn every_encoding_gives_the_same_samples() {
    // Multiples of 256 survive in 8 bits.
    let samples: Vec<i16> = (0..9000_i32).map(|index| (index * 37 * 256) as i16).collect();
    let each = |convert: fn(i16) -> Vec<u8>| samples.iter().copied().flat_map(convert).collect::<Vec<_>>();
    let wave = |format: Vec<u8>, audio: Vec<u8>| riff(&[chunk(b"fmt ", &format), chunk(b"data", &audio)]);
    let plain = |code, bits, audio| wave(format_body(code, 1, RATE_HZ, bits), audio);
    let guid = b"\x01\0\0\0\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71";
    let extensible = [&format_body(0xfffe, 1, RATE_HZ, 32)[..], b"\x16\0\x18\0\x04\0\0\0", guid].concat();
    let rifx = b"RIFX\0\0\x46\x74WAVEfmt \0\0\0\x10\0\x01\0\x01\0\0\xbb\x80\0\x01\x77\0\0\x02\0\x10data\0\0\x46\x50";
    let little = aiff(b"sowt", 16, &pcm(&samples));
    let int_32 = || each(|sample| (i32::from(sample) << 16).to_le_bytes().into());
    let folder = Folder::new();
    for (name, file) in [
        ("8.wav", plain(1, 8, each(|sample| vec![(sample / 256 + 128) as u8]))),
        ("16.WAV", wav(&samples)),
        ("24.wav", plain(1, 24, each(|sample| (i32::from(sample) << 8).to_le_bytes()[..3].into()))),
        ("32.wav", plain(1, 32, int_32())),
        ("24-in-32.wav", wave(extensible, int_32())),
        ("float.wav", plain(3, 32, each(|sample| (f32::from(sample) / 32_768.0).to_le_bytes().into()))),
        ("double.wav", plain(3, 64, each(|sample| (f64::from(sample) / 32_768.0).to_le_bytes().into()))),
        ("rf64.wav", [rf64_header(&mono_format(RATE_HZ), 18_000), pcm(&samples), chunk(b"note", &[1; 5000])].concat()),
        ("rifx.wav", [&rifx[..], &each(|sample| sample.to_be_bytes().into())].concat()),
        ("8.aif", aiff(b"", 8, &each(|sample| vec![sample.to_be_bytes()[0]]))),
        ("24.aiff", aiff(b"", 24, &each(|sample| (i32::from(sample) << 16).to_be_bytes()[..3].into()))),
        ("format-last.aifc", [&little[..12], &little[42..], &little[12..42]].concat()),
        ("little.aifc", little),
        ("float.aifc", aiff(b"fl32", 32, &each(|sample| (f32::from(sample) / 32_768.0).to_be_bytes().into()))),
        ("really-flac.wav", flac(&samples, 9000, &[])),
    ] {
        assert!(play(&folder.add(name, file)) == scaled(&samples), "{name}");
    }
}

#[test]
fn info_gives_each_channels_level() {
    let folder = Folder::new();
    let audio = pcm(&[16_384, 0, -16_384, 0].repeat(500));
    folder.add("pair.wav", riff(&[chunk(b"fmt ", &format_body(1, 2, 96_000, 16)), chunk(b"data", &audio)]));
    let info = folder.info("pair.wav");
    assert_eq!([&info["sample_rate_hz"], &info["channels"], &info["frames"]], [96_000, 2, 1000]);
    assert_eq!(info["rms_dbfs"].to_string(), "[-6.02,null]");
    assert!(folder.stdout("info pair.wav").contains("-6.0, silent dBFS"));
}

#[test]
fn a_wrong_size_or_a_cut_loses_no_audio_and_is_noted() {
    let samples = noise(5 * FLAC_BLOCK);
    let patched = |mut file: Vec<u8>, at: usize, size: [u8; 4]| {
        file[at..at + 4].copy_from_slice(&size);
        file
    };
    let sized = |size: u32| patched(wav(&samples), 40, size.to_le_bytes());
    let cut = |file: Vec<u8>, bytes: usize| file[..file.len() - bytes].to_vec();
    let all = samples.len();
    let folder = Folder::new();
    for (name, file, frames) in [
        ("zero.wav", sized(0), all),
        ("stale.wav", sized(8192), all),
        ("ones.wav", sized(u32::MAX), all),
        ("mid-sample.wav", cut(wav(&samples), 1001), all - 501),
        ("zero.rf64", [rf64_header(&mono_format(RATE_HZ), 0), pcm(&samples)].concat(), all),
        ("zero.aifc", patched(aiff(b"sowt", 16, &pcm(&samples)), 46, [0; 4]), all),
        ("cut.flac", cut(flac(&samples, all as u64, &[]), 100), all - FLAC_BLOCK),
        ("stale.flac", flac(&samples, 5000, &[]), all),
        ("preallocated.flac", [cut(flac(&samples, all as u64, &[]), 100), vec![0; 200_000]].concat(), all - FLAC_BLOCK),
    ] {
        assert!(play(&folder.add(name, file)) == scaled(&samples[..frames]), "{name}");
        assert!(folder.info(name)["notes"][0].as_str().unwrap().contains("never closed"), "{name}");
    }
    assert!(play(&folder.add("uncounted.flac", flac(&samples, 0, &[]))) == scaled(&samples));
}

#[test]
fn damage_inside_a_flac_is_a_gap_of_the_right_length() {
    let samples = noise(10 * FLAC_BLOCK);
    let mut file = flac(&samples, samples.len() as u64, &[]);
    file[7 * FLAC_BLOCK] ^= 1;
    let folder = Folder::new();
    assert!(play(&folder.add("a.flac", file))[4 * FLAC_BLOCK..] == scaled(&samples[4 * FLAC_BLOCK..]));

    let output = folder.odonto("detect a.flac").output().unwrap();
    let records = parse_records(str::from_utf8(&output.stdout).unwrap());
    let Event::Gap(gap) = &records[1].event else { panic!("{records:?}") };
    assert_eq!((gap.start_s, gap.duration_s, gap.cause), (0.256, 4096.0 / 48e3, GapCause::Unreadable));
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn what_is_not_audio_is_refused_with_its_cause() {
    let folder = Folder::new();
    let with_format = |body: Vec<u8>| riff(&[chunk(b"fmt ", &body), chunk(b"data", &[0; 64])]);
    for (file, cause) in [
        (vec![], "it is empty"),
        (b"<html>not found</html>".to_vec(), "not WAV, FLAC or AIFF"),
        (wav(&[]), "no audio"),
        (wav(&[1])[..30].to_vec(), "cut short"),
        (b"fLaC\0\0".to_vec(), "cut short"),
        (with_format(format_body(17, 1, RATE_HZ, 8)), "compressed"),
        (with_format(format_body(1, 0, RATE_HZ, 16)), "0 channels"),
        (with_format(format_body(1, 1, 2000, 16)), "8000 to 1000000 Hz"),
    ] {
        folder.add("bad.wav", file);
        let message = error_of(&mut folder.odonto("detect bad.wav"));
        assert!(message.contains("bad.wav") && message.contains(cause) && message.lines().count() == 1, "{message}");
    }
}

/// Only Unix is sure to leave the hole unwritten.
#[cfg(unix)]
#[test]
fn a_file_over_4_gib_has_its_full_length() {
    const BYTES: u64 = (1 << 32) + 8000;
    let format = chunk(b"fmt ", &format_body(3, 1, RATE_HZ, 64));
    let wrapped = [&riff(std::slice::from_ref(&format))[..], b"data", &(BYTES as u32).to_le_bytes()].concat();
    let folder = Folder::new();
    for (name, header) in [("wrapped.wav", wrapped), ("long.wav", rf64_header(&format, BYTES))] {
        let file = std::fs::File::options().write(true).open(folder.add(name, &header)).unwrap();
        file.set_len(header.len() as u64 + BYTES).unwrap();
        assert_eq!(folder.info(&format!("--quick {name}"))["frames"], BYTES / 8);
    }
}
