//! The whistle stages, beside the bare windowed FFTs of the same audio.

use std::hint::black_box;

use criterion::Criterion;
use odonto::{
    audio::{Block, Blocker, Format},
    config::Layers,
    dsp::spectral::{Stft, Window},
    eval::Named,
    event::Ids,
    load::Load,
    whistle::{FrontEnd, Peaks, Settings, Tracker},
};

const FORMAT: Format = Format { rate_hz: 192_000, channels: 1 };
const SECONDS: f64 = 4.0;

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("whistle");
    group.sample_size(10);
    let samples = Named::Whistles.scene(FORMAT, SECONDS).render();
    let mut stft = Stft::new(1536, Window::Hamming);
    group.bench_function("bare windowed FFT", |bencher| {
        bencher.iter(|| samples.windows(1536).step_by(384).for_each(|frame| _ = black_box(stft.transform(frame))));
    });

    let array = Format { rate_hz: 384_000, channels: 8 };
    for (name, preset, format) in
        [("roch2011", Some("roch2011"), FORMAT), ("default", None, FORMAT), ("default, 8 x 384 kHz", None, array)]
    {
        let (settings, blocks) = (settings(preset), blocks(Named::Whistles, format));
        group.bench_function(format!("front end/{name}"), |bencher| {
            bencher.iter(|| {
                let (mut front_end, mut peaks) = (FrontEnd::new(&settings, format).unwrap(), Peaks::default());
                blocks.iter().for_each(|block| front_end.process(block, &mut Load::default(), black_box(&mut peaks)));
            });
        });
    }

    for scene in [Named::Whistles, Named::WhistleStorm] {
        let blocks = blocks(scene, FORMAT);
        for preset in [None, Some("roch2011"), Some("roch2011-particle")] {
            let settings = settings(preset);
            let peaks = peaks(&settings, &blocks);
            group.bench_function(format!("tracker/{}/{scene:?}", preset.unwrap_or("default")), |bencher| {
                bencher.iter(|| {
                    let (mut tracker, mut events) =
                        (Tracker::new(&settings, FORMAT, Ids::new(0, 1)).unwrap(), Vec::new());
                    peaks.iter().for_each(|peaks| tracker.process(peaks, &mut Load::default(), &mut events));
                    events
                });
            });
        }
    }
}

fn settings(preset: Option<&str>) -> Settings {
    Layers { preset: preset.map(String::from).into_iter().collect(), ..Layers::default() }.load().unwrap().whistle
}

fn blocks(scene: Named, format: Format) -> Vec<Block> {
    let mut blocks = Vec::new();
    Blocker::new(format).push(&scene.scene(format, SECONDS).render(), |block| blocks.push(block));
    blocks
}

fn peaks(settings: &Settings, blocks: &[Block]) -> Vec<Peaks> {
    let mut front_end = FrontEnd::new(settings, FORMAT).unwrap();
    let mut all: Vec<_> = blocks.iter().map(|_| Peaks::default()).collect();
    blocks.iter().zip(&mut all).for_each(|(block, peaks)| front_end.process(block, &mut Load::default(), peaks));
    all
}
