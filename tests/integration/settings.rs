//! Config files, their layers, and the files that are generated from the types.

use std::{fs, path::Path};

use odonto::config::{Config, Layers, PRESETS};

use crate::support::{error_of, odonto, stdout_of};

fn shipped(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn load(bytes: &[u8]) -> odonto::Result<Config> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Layers { config: Some(file.path().into()), ..Layers::default() }.load()
}

#[test]
fn the_default_file_is_the_built_in_defaults() {
    let text = fs::read_to_string(shipped("config/default.toml")).unwrap();
    assert_eq!(load(text.as_bytes()).unwrap(), Config::default());
    assert!(text == Config::default().to_string(), "run: odonto check --print > config/default.toml");
}

#[test]
fn the_schema_file_is_that_of_the_types() {
    let current = stdout_of(odonto().args(["generate", "schema"]));
    assert!(
        fs::read_to_string(shipped("docs/events.schema.json")).unwrap() == current,
        "run: odonto generate schema > docs/events.schema.json"
    );
}

#[test]
fn every_shipped_config_and_preset_is_valid_and_prints_as_itself() {
    let files = ["buoy", "towed-array"].map(|name| fs::read(shipped(&format!("config/{name}.toml"))).unwrap());
    for text in files.iter().map(Vec::as_slice).chain(PRESETS.map(|(_, text)| text.as_bytes())) {
        let config = load(text).unwrap();
        assert_ne!(config, Config::default());
        assert_eq!(load(config.to_string().as_bytes()).unwrap(), config);
    }
}

#[test]
fn each_layer_beats_those_before_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "whistle.band_hz = [3000, 9000]\n[clips]\npre_roll_s = 2\npost_roll_s = 2\nmax_megabytes = 2")
        .unwrap();
    let mut check = odonto();
    check
        .args(["check", "--json", "--preset", "killer-pilot", "--set", "clips.max_megabytes=4", "--config"])
        .arg(file.path());
    check.env("ODONTO_CLIPS__POST_ROLL_S", "3").env("ODONTO_CLIPS__MAX_MEGABYTES", "3");
    let verdict: serde_json::Value = serde_json::from_str(&stdout_of(&mut check)).unwrap();
    let Config { clips, whistle, .. } = serde_json::from_value(verdict["config"].clone()).unwrap();
    assert_eq!([clips.pre_roll_s, clips.post_roll_s, clips.max_megabytes], [2.0, 3.0, 4.0]);
    assert_eq!(whistle.band_hz, [3000.0, 9000.0]);
    assert_ne!(whistle.frame_ms, Config::default().whistle.frame_ms);
}

#[test]
fn a_file_as_people_save_it_is_the_same_config() {
    let clean = "# Noise in µPa\n[clips]\nenabled = true\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = clean.chars().map(|letter| letter as u8).collect();
    for bytes in [format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(), utf16, latin1] {
        assert!(load(&bytes).unwrap().clips.enabled);
    }
}

#[test]
fn a_fault_is_named_with_its_place() {
    for (text, cause) in [
        ("\n[clips]\nenabeld = true", "there is no setting `enabeld`"),
        ("\n[clips]\nenabeld = true", "line 3"),
        ("[Clips]", "`Clips`"),
        ("[clips]\npre_roll_s = 1,5", "line 2: `pre_roll_s = 1,5` is not TOML"),
        ("clips.pre_roll_s = \"long\"", "clips.pre_roll_s"),
        ("clips.pre_roll_s = nan", "must be from 0 to 30"),
    ] {
        let message = load(text.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(cause) && message.lines().count() == 1, "{message}");
    }
    assert!(error_of(odonto().arg("check").env("ODONTO_CLIPS__ON", "1")).contains("ODONTO_CLIPS__ON"));
    assert!(error_of(odonto().args(["check", "--set", "clips.enabled"])).contains("KEY=VALUE"));
}
