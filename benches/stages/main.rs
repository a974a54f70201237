//! Each stage and the whole, beside a bare FFT of the same audio. Read them as ratios within one run.

mod click;
mod whistle;
mod whole;

criterion::criterion_group!(benches, whistle::bench, click::bench, whole::bench);
criterion::criterion_main!(benches);
