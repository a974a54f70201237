//! Clips are sample-exact, and stay within their budget.

use odonto::{
    eval::{Named, Scene, Tonal},
    event::{Clip, Event, Record},
};

use super::harness::*;

fn clips(records: &[Record]) -> Vec<&Clip> {
    records.iter().filter_map(|record| if let Event::Clip(clip) = &record.event { Some(clip) } else { None }).collect()
}

#[test]
fn a_clip_holds_the_very_samples_round_its_whistle() {
    let site = Site::new();
    let whistle = |start_s, hz| Tonal::sweep(start_s, 0.5, 8e3, hz).snr_db(30.0);
    let samples =
        Scene::new(MONO, 16.0).with_all([whistle(2.0, 12e3), whistle(3.5, 14e3), whistle(13.0, 16e3)]).render();
    let records = play(site.start(site.on_pipe(MONO).args(["--set", "clips.enabled=true"])), &samples);
    let clips = clips(&records);
    assert_eq!(clips.len(), 2, "{clips:?}");
    for (clip, [start_s, end_s]) in clips.into_iter().zip([[1.0, 5.0], [12.0, 14.5]]) {
        assert!(
            (clip.start_s - start_s).abs() < 0.05 && (clip.start_s + clip.duration_s - end_s).abs() < 0.05,
            "{clip:?}"
        );
        let mut wav = hound::WavReader::open(site.path("odonto").join(&clip.path)).unwrap();
        let held: Vec<f32> = wav.samples().map(Result::unwrap).collect();
        assert!(held == samples[clip.first_sample as usize..][..MONO.frames(clip.duration_s) as usize]);
    }
}

#[test]
fn the_oldest_clips_make_way_and_other_files_stay() {
    let site = Site::new();
    std::fs::create_dir_all(site.path("odonto/clips")).unwrap();
    std::fs::write(site.path("odonto/clips/mine.wav"), "").unwrap();
    let started = site.start(site.on_pipe(MONO).args(["--set", "clips={enabled=true,max_megabytes=2}"]));
    let records = play(started, &Named::Whistles.scene(MONO, 15.0).render());
    let sizes: Vec<_> = clips(&records)
        .iter()
        .map(|clip| site.path("odonto").join(&clip.path).metadata().ok().map(|file| file.len()))
        .collect();
    assert!(sizes[0].is_none() && sizes.last().unwrap().is_some());
    assert!((1_000_000..=2_000_000).contains(&sizes.iter().flatten().sum::<u64>()));
    assert!(site.path("odonto/clips/mine.wav").exists());
}
