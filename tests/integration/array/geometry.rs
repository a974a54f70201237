//! The array's settings.

use odonto::{
    audio::Format,
    config::Layers,
    eval::{Scene, Tonal},
    event::Event,
    pipeline::Pipeline,
};

use crate::support::settings;

const FOUR: Format = Format { rate_hz: 96_000, channels: 4 };

#[test]
fn impossible_arrays_are_refused_by_name() {
    let cases: [(&[&str], &str); 11] = [
        (&["array.spacing_m=0"], "array.spacing_m"),
        (&["array.spacing_m=nan"], "array.spacing_m"),
        (&["array.spacing_m=20"], "use array.groups"),
        (&["array.spacing_m=1", "array.positions_m=[0,1,2,3]"], "--spacing"),
        (&["array.positions_m=[0,-1,-2,-3]"], "distances astern"),
        (&["array.positions_m=[0,1]"], "2 positions for 4 channels"),
        (&["array.channels=[0,4]"], "channels 0 to 3"),
        (&["array.channels=[1,1]"], "twice"),
        (&["array.sound_speed_m_s=343"], "array.sound_speed_m_s"),
        (&["array.groups=[{name='a',channels=[0]},{name='a',channels=[1]}]"], "array.groups.name"),
        (&["array.groups=[{name='a',channels=[0,1]}]", "array.spacing_m=1"], "give each group its own"),
    ];
    for (assignments, remedy) in cases {
        let layers = Layers { set: assignments.iter().map(ToString::to_string).collect(), ..Layers::default() };
        let error = layers.load().and_then(|config| config.array.sensors(FOUR)).unwrap_err().to_string();
        assert!(error.contains(remedy), "{assignments:?}: {error}");
    }
}

#[test]
fn each_group_reports_a_sound_once_with_its_own_bearing() {
    let groups = "[{name='port',channels=[0,1],spacing_m=0.5},{name='reversed',channels=[3,2],positions_m=[7,7.5]}]";
    let scene = Scene::new(FOUR, 1.5).with(Tonal::sweep(0.3, 0.6, 8e3, 14e3).bearing(60.0));
    let mut pipeline = Pipeline::new(&settings(&[], &[&format!("array.groups={groups}")]), FOUR).unwrap();
    let findings = pipeline.push(&scene.render()).into_iter().chain(pipeline.finish());
    let mut heard: Vec<_> = findings
        .filter_map(|finding| match finding.event {
            Event::Whistle(whistle) => Some((finding.group?.to_string(), whistle.bearing_deg?.round() as u8)),
            _ => None,
        })
        .collect();
    heard.sort();
    assert_eq!(heard, [("port".into(), 60), ("reversed".into(), 120)]);
}

#[test]
fn the_towed_array_config_gives_bearings_and_yields_to_the_flag() {
    let config = Some(concat!(env!("CARGO_MANIFEST_DIR"), "/config/towed-array.toml").into());
    let array = Layers { config, spacing: Some(3.0), ..Layers::default() }.load().unwrap().array;
    assert_eq!(array.sensors(Format { channels: 2, ..FOUR }).unwrap()[0].max_delay_s(), 0.002);
}
