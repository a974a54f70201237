//! The detectors as a library: audio in, events out. Run it with `cargo run --example library`.

use std::io::{self, Write};

use odonto::{
    audio::Format,
    eval::Named,
    event::Event,
    pipeline::{Finding, Pipeline, Settings},
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    report(&mut io::stdout())
}

fn report(out: &mut impl Write) -> Result<(), Box<dyn std::error::Error>> {
    let format = Format { rate_hz: 192_000, channels: 2 };
    let mut settings = Settings::default();
    settings.array.spacing_m = Some(0.5);
    let mut pipeline = Pipeline::new(&settings, format)?;

    // Your own interleaved samples go here, in pieces of any size.
    let samples = Named::Encounter.scene(format, 6.0).render();
    for piece in samples.chunks(4096) {
        print(out, pipeline.push(piece))?;
    }
    Ok(print(out, pipeline.finish())?)
}

fn print(out: &mut impl Write, findings: Vec<Finding>) -> io::Result<()> {
    findings.into_iter().try_for_each(|finding| match finding.event {
        Event::Whistle(whistle) => {
            writeln!(out, "whistle at {:.2} s, bearing {:?}", whistle.time_s[0], whistle.bearing_deg)
        }
        Event::ClickTrain(train) => writeln!(out, "{} clicks of a {:?}", train.click_time_s.len(), train.class),
        _ => Ok(()),
    })
}

#[test]
fn it_reports_whistles_and_clicks() {
    let mut out = Vec::new();
    report(&mut out).unwrap();
    let text = String::from_utf8(out).unwrap();
    assert!(text.contains("s, bearing Some(") && text.contains("clicks of a"), "{text}");
}
