//! `odonto plot`, checked on the pixels that it writes.

use std::{io::Cursor, ops::Range};

use super::{Folder, summary::Log};

const WHISTLE: [u8; 3] = [213, 94, 0];
const FIRST_TRAIN: [u8; 3] = [0, 114, 178];
const HATCHING: [u8; 3] = [165; 3];
/// The columns that the panels span, and the rows of the spectrogram.
const PANELS: Range<usize> = 120..1820;
const SPECTROGRAM: Range<usize> = 108..768;

struct Picture {
    width: usize,
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    fn read(folder: &Folder, name: &str) -> Self {
        let mut png = png::Decoder::new(Cursor::new(folder.read(name))).read_info().unwrap();
        let mut bytes = vec![0; png.output_buffer_size().unwrap()];
        let width = png.next_frame(&mut bytes).unwrap().width as usize;
        Self { width, pixels: bytes.as_chunks().0.to_vec() }
    }

    /// The least and greatest share of the panels' width, and then of `rows`, at which a pixel `fits`.
    fn extent(&self, rows: Range<usize>, fits: impl Fn([u8; 3]) -> bool) -> Option<[f64; 4]> {
        let places = self.pixels.iter().enumerate().filter(|(_, pixel)| fits(**pixel));
        let places = places.map(|(index, _)| (index % self.width, index / self.width));
        let share = |at: usize, of: &Range<usize>| (at - of.start) as f64 / of.len() as f64;
        let inside = places.filter(|(x, y)| PANELS.contains(x) && rows.contains(y));
        let boxes = inside.map(|(x, y)| (share(x, &PANELS), 1.0 - share(y, &rows))).map(|(x, y)| [x, x, y, y]);
        boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].max(b[3])])
    }
}

#[track_caller]
fn assert_near(found: Option<[f64; 4]>, expected: &[f64]) {
    assert!(found.is_some_and(|found| found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.02)), "{found:?}");
}

#[test]
fn contours_lie_on_their_sound_at_the_right_time_and_frequency() {
    let folder = Folder::new();
    let format = odonto::audio::Format { rate_hz: 48_000, channels: 1 };
    let scene =
        odonto::eval::Scene::new(format, 5.0).with(odonto::eval::Tonal::sweep(2.0, 1.0, 8e3, 12e3).snr_db(35.0));
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 48_000,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut wav = hound::WavWriter::create(folder.path().join("sweep.wav"), spec).unwrap();
    scene.render().into_iter().for_each(|sample| wav.write_sample(sample).unwrap());
    wav.finalize().unwrap();
    folder.write("none.jsonl", "");

    let (view, place) = ("sweep.wav --from 1.5 --to 3.5 --band 4000-20000", [0.25, 0.75, 0.25, 0.5]);
    folder.run(&format!("plot {view}"));
    assert_near(Picture::read(&folder, "sweep.png").extent(SPECTROGRAM, |pixel| pixel == WHISTLE), &place);
    folder.run(&format!("plot {view} --detections none.jsonl -o bare.png"));
    assert_near(Picture::read(&folder, "bare.png").extent(SPECTROGRAM, |pixel| pixel[0] < 40), &place);
}

#[test]
fn clicks_get_panels_and_a_pause_between_files_is_hatched() {
    let folder = Folder::new();
    folder.write("card/.keep", "");
    let scene = "simulate noise -d 2 --rate 96000 --channels 1 --train class=delphinid,start_s=0.4,duration_s=1.2";
    folder.run(&format!("{scene} -o card/20240301T120000Z.wav --truth first.jsonl"));
    folder.run("simulate noise -d 2 --rate 96000 --channels 1 -o card/20240301T120008Z.wav");
    folder.run("plot card --detections first.jsonl");
    let picture = Picture::read(&folder, "card.png");
    assert_near(picture.extent(SPECTROGRAM.end + 100..usize::MAX, |pixel| pixel == FIRST_TRAIN), &[0.04, 0.155]);
    let row = &picture.pixels[400 * picture.width..][PANELS];
    assert!(row[350..1350].iter().all(|&pixel| pixel == HATCHING || pixel == [222; 3]));
}

#[test]
fn time_without_effort_is_hatched_and_silence_is_not() {
    let folder = Folder::new();
    let log = Log::start("a", "2024-03-01T00:00:00Z").whistle(1, 3700.0).gap(5.0 * 3600.0, 2.0 * 3600.0).end(36_000.0);
    let woken_in_1970 = Log::on_clock("b", "1970-01-01T00:00:00Z", true).end(600.0);
    folder.write_records("log.jsonl", &[woken_in_1970.records, log.records].concat());
    folder.run("plot log.jsonl");
    let (picture, first_panel) = (Picture::read(&folder, "log.png"), 160..300);
    assert_near(picture.extent(first_panel, |pixel| pixel == HATCHING), &[0.5, 0.7, 0.0, 1.0]);
    assert_near(picture.extent(0..usize::MAX, |pixel| pixel == WHISTLE), &[0.1, 0.2]);
}

#[test]
fn awkward_audio_is_drawn_and_bad_requests_are_refused() {
    let folder = Folder::new();
    folder.run("simulate invalid-samples -d 1 --rate 8000 -o nan.wav");
    folder.run("simulate noise -d 0.002 -o brief.wav");
    folder.run("plot nan.wav");
    folder.run("plot brief.wav --absolute");
    let drawn = folder.read("nan.png");
    folder.refuses("plot nan.wav --to 0.5", "--force");
    assert_eq!(folder.read("nan.png"), drawn);
    folder.refuses("plot nan.wav -o nan.wav --force", ".png");
    folder.refuses("plot nan.wav -o x.png --from 2", "lasts 1.000 s");
    folder.refuses("plot nan.wav -o x.png --band 5000-9000", "4000 Hz");
    folder.refuses("plot nan.wav -o x.png --by hour", "--from");
    folder.refuses("plot absent.wav", "absent.wav");
    assert!(!folder.path().join("x.png").exists());
}

#[test]
fn a_folder_is_drawn_without_its_bad_file() {
    let folder = Folder::new();
    folder.write("site.2024/junk.wav", [0; 100]);
    folder.run("simulate -d 1 --rate 48000 -o site.2024/a.wav");
    folder.refuses("plot site.2024", "junk.wav: its header is blank");
    assert!(folder.read("site.2024.png").starts_with(b"\x89PNG"));
}
