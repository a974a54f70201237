//! Looks up an analyst's contours in the audio: how loud each point is, and where its spectral peak lies.

use std::{collections::VecDeque, mem};

use itertools::{Itertools, izip};
use multiversion::multiversion;

use super::whistles::{hz_at, is_contour, span_s};
use crate::{
    audio::Format,
    dsp::spectral::{Window, median9, to_decibels},
    eval::frames::Framer,
    event::Whistle,
};

const FRAME_S: f64 = 0.008;
const HOP_S: f64 = 0.002;
/// A bin's noise level is its mean over this many frames, which is 3 s.
const NOISE_FRAMES: usize = 1500;
/// The peak is sought this far either side of the analyst's line.
const SEARCH_HZ: f64 = 500.0;

/// Measures SNR as the paper's front end does: dB, a 3 × 3 median, less each bin's mean over 3 s.
pub struct Ridges {
    framer: Framer,
    tracer: Tracer,
}

struct Tracer {
    bin_hz: f64,
    snap: bool,
    /// The latest frames' times and levels.
    frames: VecDeque<(f64, Vec<f32>)>,
    /// How many of them are yet to be looked at.
    fresh: usize,
    /// Each contour as it was drawn, and as far as it is measured, in the order in which they start.
    contours: Vec<(Whistle, Whistle)>,
}

impl Ridges {
    /// With `snap`, each point also moves to the strongest bin within 500 Hz.
    pub fn new(format: Format, whistles: Vec<Whistle>, snap: bool) -> Self {
        let framer = Framer::new(format, FRAME_S, HOP_S, Window::Hamming);
        let with_blank = |drawn: Whistle| {
            let blank = Whistle { id: drawn.id, interference: drawn.interference, ..Whistle::default() };
            (drawn, blank)
        };
        let drawn = whistles.into_iter().filter(|whistle| is_contour(&whistle));
        let in_order = drawn.sorted_by(|a, b| a.time_s[0].total_cmp(&b.time_s[0]));
        let contours = in_order.map(with_blank).collect();
        Self { tracer: Tracer { bin_hz: framer.bin_hz(), snap, frames: VecDeque::new(), fresh: 0, contours }, framer }
    }

    /// Takes audio whose first sample has index `start`.
    pub fn hear(&mut self, start: u64, interleaved: &[f32]) {
        self.framer.push(start, interleaved, |time_s, power| self.tracer.add(time_s, power));
    }

    /// The contours with a point and an SNR for each frame. Those outside the audio have no points.
    pub fn finish(mut self) -> Vec<Whistle> {
        self.tracer.trace();
        let with_ends = |(drawn, mut measured): (Whistle, Whistle)| {
            // Ends within a hop of the frames stay as drawn, so that the grid changes no duration.
            let last = measured.time_s.len().saturating_sub(1);
            for (point, drawn_s) in [0, last].into_iter().zip(span_s(&drawn)) {
                if let Some(time_s) = measured.time_s.get_mut(point).filter(|s| (**s - drawn_s).abs() < 1.1 * HOP_S) {
                    *time_s = drawn_s;
                }
            }
            measured
        };
        self.tracer.contours.into_iter().map(with_ends).collect()
    }
}

impl Tracer {
    fn add(&mut self, time_s: f64, power: &[f32]) {
        let oldest = (self.frames.len() == NOISE_FRAMES).then(|| self.frames.pop_front()).flatten();
        let (_, mut levels) = oldest.unwrap_or_default();
        power.clone_into(&mut levels);
        to_decibels(&mut levels);
        self.frames.push_back((time_s, levels));
        self.fresh += 1;
        if self.fresh == NOISE_FRAMES {
            self.trace();
        }
    }

    fn trace(&mut self) {
        let frames = &*self.frames.make_contiguous();
        let first = frames.len() - mem::take(&mut self.fresh);
        let (Some(&(from_s, _)), Some(&(to_s, _))) = (frames.get(first), frames.last()) else { return };
        let begun = self.contours.iter_mut().take_while(|(drawn, _)| drawn.time_s[0] <= to_s);
        let mut present = begun.filter(|(drawn, _)| span_s(drawn)[1] >= from_s).collect_vec();
        if present.is_empty() {
            return;
        }
        let (mut noise, mut smooth) = (vec![0.0; frames[0].1.len()], vec![0.0; frames[0].1.len()]);
        for frame in 0..frames.len() {
            smooth_frame(frames, frame, &mut smooth);
            noise.iter_mut().zip(&smooth).for_each(|(mean, level)| *mean += level / frames.len() as f32);
        }
        for (frame, (time_s, levels)) in frames.iter().enumerate().skip(first) {
            smooth_frame(frames, frame, &mut smooth);
            for (drawn, measured) in &mut present {
                let Some(hz) = hz_at(drawn, *time_s) else { continue };
                let (centre, reach) = ((hz / self.bin_hz).round() as usize, (SEARCH_HZ / self.bin_hz).round() as usize);
                let near = centre.saturating_sub(reach).max(1)..centre.saturating_add(reach + 1).min(levels.len() - 1);
                let snr_db = near.clone().map(|bin| smooth[bin] - noise[bin]).fold(f32::MIN, f32::max);
                let peak = near.max_by(|&a, &b| levels[a].total_cmp(&levels[b])).filter(|_| self.snap);
                measured.time_s.push(*time_s);
                measured.freq_hz.push(peak.map_or(hz, |bin| bin as f64 * self.bin_hz));
                measured.snr_db.push(snr_db.into());
            }
        }
    }
}

/// Leaves the first and last bins as they are.
#[multiversion(targets = "simd")]
fn smooth_frame(frames: &[(f64, Vec<f32>)], frame: usize, smooth: &mut [f32]) {
    let neighbours = [frame.saturating_sub(1), frame, (frame + 1).min(frames.len() - 1)];
    let [before, now, after] = neighbours.map(|index| frames[index].1.array_windows::<3>());
    for (smooth, a, b, c) in izip!(&mut smooth[1..], before, now, after) {
        *smooth = median9([*a, *b, *c]);
    }
}
