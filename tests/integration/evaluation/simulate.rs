//! `odonto simulate`.

use odonto::{
    audio::Format,
    eval::{Named, Truth},
    event::{Class, Interference},
};

use super::Folder;
use crate::support::parse_records;

fn truth_in(folder: &Folder, name: &str) -> Truth {
    parse_records(&String::from_utf8(folder.read(name)).unwrap()).into_iter().map(|record| record.event).collect()
}

#[test]
fn files_and_pipes_hold_the_scene_in_every_sample_format() {
    let scene = Named::Busy.scene(Format { rate_hz: 48_000, channels: 3 }, 1.5).seed(5).spacing(0.2);
    let (folder, exact) = (Folder::new(), scene.render());
    for (format, bits) in [("s16le", 16), ("s24le", 24), ("s32le", 32), ("f32le", 32)] {
        let options = format!("busy -d 1.5 --rate 48000 --channels 3 --seed 5 --spacing 0.2 --sample-format {format}");
        folder.run(&format!("simulate {options} -o {format}.wav"));
        let mut wav = hound::WavReader::open(folder.path().join(format!("{format}.wav"))).unwrap();
        let step = 0.5_f32.powi(bits - 1);
        let samples: Vec<f32> = match format {
            "f32le" => wav.samples().map(Result::unwrap).collect(),
            _ => wav.samples::<i32>().map(|sample| sample.unwrap() as f32 * step).collect(),
        };
        assert_eq!(samples.len(), exact.len());
        assert!(samples.iter().zip(&exact).all(|(a, b)| (a - b).abs() <= 0.51 * step + 1e-8), "{format}");
        assert_eq!(truth_in(&folder, &format!("{format}.truth.jsonl")), scene.truth());

        let piped = folder.command(&format!("simulate {options} -o -")).output().unwrap().stdout;
        assert_eq!(piped.len(), exact.len() * bits as usize / 8);
        assert!(folder.read(&format!("{format}.wav")).ends_with(&piped));
    }
}

#[test]
fn a_train_can_be_made_to_order() {
    let folder = Folder::new();
    let train = "class=beaked_whale,start_s=0.5,duration_s=1,interval_s=0.25,jitter=0,buzz_s=0.3,echo_s=0.01";
    folder.run(&format!("simulate noise -d 2 --train {train} --shrimp 10 -o one.wav"));
    let Truth { trains, buzzes, .. } = truth_in(&folder, "one.truth.jsonl");
    assert_eq!((trains[0].class, &trains[0].click_time_s[..5]), (Class::BeakedWhale, &[0.5, 0.75, 1.0, 1.25, 1.5][..]));
    assert_eq!((buzzes[0].start_s, trains[1].interference), (1.5, Some(Interference::Echo)));
}

#[test]
fn impossible_scenes_are_refused_and_no_file_is_lost() {
    let folder = Folder::new();
    folder.write("kept.wav", "precious");
    folder.refuses("simulate -o kept.wav", "--force");
    folder.refuses("simulate -o new.wav -d 100000", "4 GB");
    folder.refuses("simulate -o new.wav -d nan", "give a number");
    folder.refuses("simulate -o new.wav --rate 5", "5 Hz");
    folder.refuses("simulate -o new.flac", ".wav");
    folder.refuses("simulate -o new.wav --truth new.wav", "--truth");
    folder.refuses("simulate -o new.wav --train class=cod", "sperm_whale");
    folder.refuses("simulate -o new.wav --train class=delphinid,interval_s=0", "interval_s");
    folder.refuses("simulate -o new.wav --train class=narrowband_hf", "--rate");
    folder.refuses("simulate -o new.wav --train class=delphinid,start_s=61", "--duration");
    assert_eq!((folder.read("kept.wav"), folder.path().read_dir().unwrap().count()), (b"precious".to_vec(), 1));
}
