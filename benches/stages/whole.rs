//! The whole pipeline, beside the bare windowed FFTs of the same audio.

use std::hint::black_box;

use criterion::Criterion;
use odonto::{
    audio::Format,
    dsp::spectral::{Stft, Window},
    eval::Named,
    pipeline::{Pipeline, Settings},
};

const FORMAT: Format = Format { rate_hz: 192_000, channels: 1 };
const SECONDS: f64 = 12.0;

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("whole");
    group.sample_size(10);
    let noise = Named::Noise.scene(FORMAT, SECONDS).render();
    let mut stft = Stft::new(1536, Window::Hamming);
    group.bench_function("bare FFT", |bencher| {
        bencher.iter(|| {
            noise.windows(1536).step_by(384).map(|frame| black_box(stft.transform(frame)).len()).sum::<usize>()
        });
    });
    for scene in [Named::Noise, Named::Whistles, Named::Buzzes, Named::Busy] {
        let samples = scene.scene(FORMAT, SECONDS).render();
        group.bench_function(format!("{scene:?}"), |bencher| {
            bencher.iter(|| {
                let mut pipeline = Pipeline::new(&Settings::default(), FORMAT).unwrap();
                samples.chunks(FORMAT.block_frames()).map(|block| pipeline.push(block).len()).sum::<usize>()
            });
        });
    }
}
