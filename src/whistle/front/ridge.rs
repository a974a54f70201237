//! The default picker: low peaks count, if they lie on a ridge that runs on through the rows on either side.

use std::{collections::VecDeque, ops::Range};

use itertools::izip;
use multiversion::multiversion;

use super::{
    floor::NoiseFloor,
    lines::{ARM_ROWS, Lines, MAX_EVIDENCE},
};
use crate::{
    dsp::spectral::{greater, lesser},
    whistle::Peak,
};

/// A bin gives no evidence at this height over the noise.
const NO_EVIDENCE_DB: f32 = 0.0;
/// It gives full evidence this much higher. The bound keeps one loud row from making a ridge.
const EVIDENCE_RANGE_DB: f32 = 14.0;
/// The mean height over [`NO_EVIDENCE_DB`] that a peak's best line must have.
const MIN_SUPPORT_DB: f32 = 3.2;

const CENTRE: f32 = 0.2;
const CENTRE_CAP: f32 = 16.0;
const FL: f32 = 0.8;
const REACH0: f32 = 1.0;
const REACH1: f32 = 1.0;
const REACH_DB: f32 = 0.0;
const CENTROID: f32 = 1.3;
const CR: f32 = 0.7;
pub struct RidgePicker {
    threshold_db: f32,
    first_bin: usize,
    /// The band, as indices into a row.
    band: Range<usize>,
    pub floor: NoiseFloor,
    lines: Lines,
    /// The rows that wait for their look-ahead, oldest first.
    snr_db: VecDeque<Vec<f32>>,
    evidence: Vec<u8>,
}

impl RidgePicker {
    /// A row is searched when this many more have come.
    pub const DELAY_ROWS: usize = ARM_ROWS;

    pub fn new(bins: Range<usize>, band: &Range<usize>, threshold_db: f32) -> Self {
        Self {
            threshold_db,
            first_bin: bins.start,
            band: band.start - bins.start..band.end - bins.start,
            floor: NoiseFloor::new(bins.len()),
            lines: Lines::new(bins.len()),
            snr_db: vec![vec![0.0; bins.len()]; ARM_ROWS + 1].into(),
            evidence: vec![0; bins.len()],
        }
    }

    /// Takes a row, or `None` for silence, and finds the peaks of the delayed row, whose number is `row`.
    pub fn push(&mut self, row_db: Option<&[f32]>, row: u64, peaks: &mut Vec<Peak>) {
        self.snr_db.rotate_left(1);
        let newest = &mut self.snr_db[ARM_ROWS];
        match row_db {
            Some(row_db) => self.floor.subtract(row_db, newest),
            None => newest.fill(0.0),
        }
        weigh(newest, &mut self.evidence);
        self.lines.push(&self.evidence);

        let snr_db = &self.snr_db[0];
        let min_support = (MIN_SUPPORT_DB / EVIDENCE_RANGE_DB * f32::from(MAX_EVIDENCE) * ARM_ROWS as f32);
        for (bin, &support) in self.band.clone().zip(&self.lines.support()[self.band.start..]) {
            if (support as f32) < min_support - CENTRE * (snr_db[bin].min(CENTRE_CAP) - 6.0) * 18.0 {
                continue;
            }
            let [below, top, above] = [snr_db[bin - 1], snr_db[bin], snr_db[bin + 1]];
            if top > self.threshold_db && top > below && top >= above {
                let vertex = 0.5 * (above - below) / ((top - below) + (top - above));
                let slope = self.lines.slope(bin);
                let at = |d: isize| snr_db[bin.saturating_add_signed(d).min(snr_db.len() - 1)];
                let reach = (REACH0 + REACH1 * slope.abs()) as isize;
                if (2..=reach).any(|d| at(d).max(at(-d)) > top + REACH_DB) {
                    continue;
                }
                let vertex = if slope.abs() > CENTROID {
                    let r = (1.0 + CR * slope.abs()) as isize;
                    let (mut n, mut s) = (0.0, 0.0);
                    for d in -r..=r {
                        let w = (0.23 * (at(d) - top)).exp();
                        n += w;
                        s += w * d as f32
                    }
                    s / n
                } else {
                    vertex
                };
                let d = (2.0 + FL * slope.abs()) as isize;
                let flank_db = (at(-d) + at(-d - 1) + at(d) + at(d + 1)) / 4.0;
                peaks.push(Peak {
                    in_comb: false,
                    flank_db,
                    row,
                    bin: (self.first_bin + bin) as f32 + vertex,
                    snr_db: top,
                    slope,
                });
            }
        }
        super::comb::flag_teeth(peaks);
    }
}

/// Turns heights over the noise into evidence. Near a loud peak the scale rises with it, so that it stays sharp.
#[multiversion(targets = "simd")]
fn weigh(snr_db: &[f32], evidence: &mut [u8]) {
    let scale = f32::from(MAX_EVIDENCE) / EVIDENCE_RANGE_DB;
    for (evidence, a, b, snr, d, e) in
        izip!(&mut evidence[2..], snr_db, &snr_db[1..], &snr_db[2..], &snr_db[3..], &snr_db[4..])
    {
        let loudest = greater(greater(greater(*a, *b), greater(*d, *e)), *snr);
        let height = lesser(snr - NO_EVIDENCE_DB, snr - loudest + EVIDENCE_RANGE_DB);
        *evidence = to_byte(greater(height, 0.0) * scale);
    }
}

/// Rounds a number from 0 to 255. Unlike a cast, which must saturate, this vectorises.
#[inline(always)]
fn to_byte(value: f32) -> u8 {
    const UNIT_IN_LAST_PLACE: f32 = (1 << 23) as f32;
    (value + UNIT_IN_LAST_PLACE).to_bits() as u8
}
