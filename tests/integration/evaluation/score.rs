//! The metrics on cases worked out on paper, and `odonto score`.

use std::fs;

use odonto::{
    audio::Format,
    eval::{
        Detections, Named, Scene, Tonal, Train,
        score::{Mean, Ridges, Selection, TrainScore, WhistleScore},
    },
    event::{Class, ClickTrain, Interference, Whistle},
};

use super::Folder;

const MONO: Format = Format { rate_hz: 96_000, channels: 1 };

fn flat(start_s: f64, end_s: f64, hz: f64) -> Whistle {
    Whistle { time_s: vec![start_s, start_s.midpoint(end_s), end_s], freq_hz: vec![hz; 3], ..Whistle::default() }
}

fn score(truth: Vec<Whistle>, detections: &[Whistle]) -> WhistleScore {
    WhistleScore::new(
        &Detections { whistles: truth, ..Detections::default() }.into(),
        detections,
        &Selection::default(),
    )
}

#[track_caller]
fn assert_mean(mean: Mean, count: u64, value: f64) {
    assert!(mean.count == count && (mean.get().unwrap() - value).abs() < 1e-9, "{mean:?}");
}

#[test]
fn the_five_metrics_are_those_of_figure_6() {
    let truth = vec![flat(1.0, 2.0, 10e3), flat(3.0, 4.0, 10e3), flat(5.0, 6.0, 10e3)];
    let fragments = [flat(0.9, 1.3, 10_100.0), flat(1.6, 2.0, 9_700.0)];
    let (exact, too_far, alone) = (flat(3.0, 4.0, 10e3), flat(5.0, 6.0, 10_350.0), flat(7.0, 8.0, 10e3));
    let score = score(truth, &[&fragments[..], &[exact, too_far, alone]].concat());
    assert_mean(score.recall, 3, 2.0 / 3.0);
    assert_mean(score.precision, 5, 3.0 / 5.0);
    assert_mean(score.fragments, 2, 1.5);
    assert_mean(score.coverage, 2, (0.7 + 1.0) / 2.0);
    assert_mean(score.deviation_hz, 2, 100.0);
    assert!((score.deviation_hz.deviation().unwrap() - 100.0 * 2_f64.sqrt()).abs() < 1e-9);
}

#[test]
fn a_whistle_that_is_not_expected_counts_neither_for_nor_against() {
    let with_snr =
        |start_s: f64, snr_db: [f64; 3]| Whistle { snr_db: snr_db.into(), ..flat(start_s, start_s + 1.0, 9e3) };
    let (third_loud, faint) = (with_snr(0.0, [3.0, 10.0, 3.0]), with_snr(2.0, [9.9; 3]));
    let sonar = Whistle { interference: Some(Interference::Sonar), ..flat(6.0, 7.0, 9e3) };
    let truth = vec![third_loud, faint, flat(4.0, 4.14, 9e3), sonar.clone()];
    let score = score(
        truth,
        &[0.0, 2.0, 4.0, 6.0].map(|s| flat(s, s + 0.5, 9e3)).into_iter().chain([sonar]).collect::<Vec<_>>(),
    );
    assert_mean(score.recall, 1, 1.0);
    assert_mean(score.precision, 2, 0.5);
}

#[test]
fn the_audio_decides_what_is_expected_and_snapping_finds_the_peak() {
    let scene = Scene::new(MONO, 4.0)
        .with(Tonal::sweep(0.5, 0.5, 8e3, 12e3).snr_db(20.0))
        .with(Tonal::sweep(2.0, 0.5, 8e3, 12e3).snr_db(0.0))
        .with(Tonal::sweep(2.8, 0.5, 8e3, 12e3).snr_db(20.0));
    let exact = scene.truth().whistles;
    let off = |whistle: &Whistle| Whistle {
        freq_hz: whistle.freq_hz.iter().map(|hz| hz + 300.0).collect(),
        ..whistle.clone()
    };
    for (snap, deviation_hz) in [(false, 299.0..301.0), (true, 0.0..50.0)] {
        let mut ridges = Ridges::new(MONO, exact.iter().map(off).collect(), snap);
        scene.render().chunks(5000).zip((0..).step_by(5000)).for_each(|(samples, start)| ridges.hear(start, samples));
        let score = score(ridges.finish(), &exact);
        assert_mean(score.recall, 2, 1.0);
        assert!(deviation_hz.contains(&score.deviation_hz.get().unwrap()), "{score:?}");
    }
}

#[test]
fn the_truth_scores_full_marks_on_its_own_trains() {
    let truth = Named::Busy.scene(Format { rate_hz: 384_000, channels: 2 }, 48.0).truth();
    let score = TrainScore::new(&truth, &truth);
    let (regular, buzz) = (score.regular_links, score.buzz_links);
    let links = [regular.precision, regular.recall, buzz.precision, buzz.recall];
    let buzzes = [score.buzzes_whole, score.buzzes_announced, score.buzz_fragments, score.true_buzz_events];
    for mean in
        links.into_iter().chain(buzzes).chain([score.true_trains, score.right_class, score.bearing_within_1_deg])
    {
        assert!(mean.count >= 10 && mean.get() == Some(1.0), "{score:?}");
    }
}

#[test]
fn skipped_clicks_split_buzzes_and_false_trains_cost_what_they_should() {
    let animal = Train::new(Class::Delphinid, 0.0, 1.0).interval(0.1).buzz_with(0.2, [0.01; 2], 0.0).jitter(0.0);
    let truth = Scene::new(MONO, 2.0).with(animal).truth();
    let (regular, buzz) = truth.trains[0].click_time_s.split_at(10);
    let skipping: Vec<_> = [0, 1, 2, 4, 6].map(|click| regular[click]).into();
    let train = |times_s: &[f64]| ClickTrain { click_time_s: times_s.into(), ..ClickTrain::default() };
    let trains = [&skipping, &buzz[..10], &buzz[10..], &[1.5, 1.6, 1.7]].map(train).into();
    let score = TrainScore::new(&truth, &Detections { trains, ..Detections::default() });
    assert_mean(score.regular_links.precision, 6, 2.0 / 6.0);
    assert_mean(score.regular_links.recall, 9, 2.0 / 9.0);
    assert_mean(score.buzz_links.recall, 20, 18.0 / 20.0);
    assert_mean(score.true_trains, 4, 0.75);
    assert_mean(score.buzzes_found, 1, 1.0);
    assert_mean(score.buzzes_whole, 1, 0.0);
    assert_mean(score.buzz_fragments, 1, 2.0);
    assert_mean(score.buzzes_announced, 1, 0.0);
}

#[test]
fn running_the_detectors_scores_as_their_saved_output_does() {
    let folder = Folder::new();
    folder.run("simulate -d 8 --rate 96000 -o scene.wav");
    folder.run("detect scene.wav --spacing 0.5 -o found.jsonl");
    let score = folder.json("score scene.wav --spacing 0.5");
    assert!(score["whistles"]["f1"].as_f64().unwrap() > 0.8 && score["trains"]["buzzes"] == 1, "{score}");
    assert_eq!(score, folder.json("score scene.wav --detections found.jsonl"));
    assert_eq!(score["trains"], folder.json("score --truth scene.truth.jsonl --detections found.jsonl")["trains"]);
}

#[test]
fn a_corpus_with_silbido_files_apart_from_its_audio_gives_table_iii() {
    let folder = Folder::new();
    for (species, name, seed) in [("common", "a", 1), ("common", "b", 2), ("spinner", "c", 3)] {
        ["audio", "marks"].iter().for_each(|top| fs::create_dir_all(folder.path().join(top).join(species)).unwrap());
        let wav = format!("audio/{species}/{name}.wav");
        folder.run(&format!(
            "simulate whistles -d 4 --rate 96000 --channels 1 --seed {seed} -o {wav} --truth {name}.jsonl"
        ));
        folder.run(&format!("export {name}.jsonl -f silbido -o marks/{species}/{name}.bin"));
    }
    let score = folder.json("score audio --truth marks --snap");
    let expected =
        |part: &str| score[part].as_array().unwrap().iter().map(|row| row["whistles"]["expected"].as_u64().unwrap());
    let [a, b, c] = expected("recordings").collect::<Vec<_>>()[..] else { panic!("{score}") };
    assert!(
        expected("folders").eq([a + b, c]) && score["whistles"]["expected"] == a + b + c && a * b * c > 0,
        "{score}"
    );
    assert!(score["trains"].is_null());
    assert!(folder.run("score audio --truth marks").lines().last().unwrap().starts_with("overall"));

    // One file of detections serves every recording, although `detect` put them on one timeline.
    folder.run("detect audio/common --start 2024-01-01T00:00:00Z -o both.jsonl");
    let second = &folder.json("score audio/common --truth marks --detections both.jsonl")["recordings"][1];
    assert!(second["whistles"]["recall"].as_f64().unwrap() > 0.6, "{second}");

    folder.refuses("score audio", "cannot score audio");
    folder.refuses("score audio --truth marks/common/a.bin", "name a folder");
    folder.refuses("score audio --truth marks --detections marks/common/a.bin", "name a folder");
    folder.write("bad.csv", "id,time_s,freq_hz\n1,soon,9000\n");
    folder.refuses("score audio/common/a.wav --truth bad.csv", "bad.csv: line 2");
}

#[test]
fn a_truth_in_capitals_is_found_beside_its_recording() {
    let folder = Folder::new();
    folder.run("simulate noise -d 1 --rate 48000 -o A.wav");
    std::fs::remove_file(folder.path().join("A.truth.jsonl")).unwrap();
    folder.write("A.CSV", "id,time_s,freq_hz,expected\n1,0.2,9000,1\n1,0.6,9500,1\n");
    assert_eq!(folder.json("score A.wav")["whistles"]["expected"], 1);
}

#[test]
fn a_train_that_began_in_an_earlier_file_is_scored_in_this_one() {
    let folder = Folder::new();
    for name in ["a_20240301_120000", "a_20240301_120004"] {
        let train = "class=delphinid,start_s=0.05,duration_s=3.95,interval_s=0.1";
        folder.run(&format!("simulate noise -d 4 --rate 96000 --train {train} -o {name}.wav"));
    }
    folder.run("detect . -o found.jsonl");
    assert_eq!(folder.json("summary found.jsonl")["click_trains"], 1);
    let score = folder.json("score a_20240301_120004.wav --detections found.jsonl");
    assert!(score["trains"]["regular_link_f1"].as_f64() > Some(0.7), "{score}");
}
