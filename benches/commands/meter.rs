//! What a process costs, and the bare FFT that it is measured against.

use std::{
    fs,
    hint::black_box,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use cpu_time::ThreadTime;
use odonto::{
    audio::Format,
    dsp::spectral::{Stft, Window, fast_size},
};

/// The unit of the CPU times in `/proc`.
const TICK_S: f64 = 0.01;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_odonto");

pub fn odonto(line: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    command.args(line.split(' ')).stdout(Stdio::null()).env("RUST_LOG", "error");
    command
}

/// CPU seconds for the windowed FFTs of one second of this audio: 8 ms frames, 2 ms apart.
pub fn bare_fft_s(format: Format) -> f64 {
    let mut stft = Stft::new(fast_size(f64::from(format.rate_hz) * 0.008), Window::Hamming);
    let frame = vec![0.1; stft.size()];
    let started = ThreadTime::now();
    for _ in 0..20 * 500 {
        black_box(stft.transform(black_box(&frame)));
    }
    started.elapsed().as_secs_f64() / 20.0 * format.channels as f64
}

/// A figure of `/proc/PID/status`, such as `VmRSS`. `None` once the process has ended.
pub fn megabytes(child: &Child, name: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let kibibytes: f64 =
        status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().nth(1)?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}

pub struct Cost {
    pub cpu_s: f64,
    pub wall_s: f64,
    pub megabytes: f64,
}

/// Waits for a child that must succeed. No other child may end meanwhile.
pub fn cost_of(mut child: Child) -> Cost {
    let (cpu_before_s, started, mut peak) = (children_cpu_s(), Instant::now(), 0.0);
    while let Some(so_far) = megabytes(&child, "VmHWM") {
        peak = so_far;
        thread::sleep(Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success());
    Cost { cpu_s: children_cpu_s() - cpu_before_s, wall_s: started.elapsed().as_secs_f64(), megabytes: peak }
}

fn children_cpu_s() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let after_name = stat.rsplit(") ").next().unwrap();
    after_name.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap() * TICK_S).sum()
}
