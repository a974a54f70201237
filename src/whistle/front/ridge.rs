//! The default picker: low peaks count, if they lie on a ridge that runs on through the rows on either side.

use std::{collections::VecDeque, ops::Range};

use multiversion::multiversion;

use super::{
    Pick, comb,
    flags::Flags,
    floor::NoiseFloor,
    lines::{ARM_ROWS, Lines, MAX_EVIDENCE},
};
use crate::{
    dsp::spectral::{greater, lesser, power},
    whistle::{Peak, grid::Grid},
};

/// A bin gives full evidence at this height over the noise. The bound keeps one loud row from making a ridge.
const FULL_EVIDENCE_DB: f32 = 14.0;
/// A peak needs this mean height along its best line, less a share of its own height.
const MIN_SUPPORT_DB: f32 = 4.45;
const OWN_SHARE: f32 = 0.2;
/// The most of its own height that counts, so that even the loudest peak needs some support.
const MAX_OWN_DB: f32 = 16.0;
/// A sweep steeper than this, in bins a row, is smeared so widely that its centroid beats its highest bin.
const SMEARED_SLOPE: f32 = 1.3;

pub struct RidgePicker {
    threshold_db: f32,
    first_bin: usize,
    band: Range<usize>,
    floor: NoiseFloor,
    lines: Lines,
    /// The rows that wait for their look-ahead, oldest first.
    snr_db: VecDeque<Vec<f32>>,
    evidence: Vec<u8>,
    flags: Flags,
}

impl Pick for RidgePicker {
    fn delay_rows(&self) -> u64 {
        ARM_ROWS as u64
    }

    fn push(&mut self, row_db: Option<&[f32]>, row: u64, peaks: &mut Vec<Peak>) {
        self.snr_db.rotate_left(1);
        let newest = &mut self.snr_db[ARM_ROWS];
        match row_db {
            Some(row_db) => self.floor.subtract(row_db, newest),
            None => newest.fill(0.0),
        }
        weigh(newest, &mut self.evidence);
        self.lines.push(&self.evidence);

        flag_peaks(&self.snr_db[0], self.lines.support(), self.threshold_db, self.flags.as_mut());
        peaks.extend(self.flags.set_in(&self.band).filter_map(|index| self.measure(row, index)));
        comb::flag_teeth(peaks);
    }

    fn noise_db(&self, index: usize) -> f32 {
        self.floor.level_db(index)
    }

    fn reset(&mut self) {
        self.floor.reset();
    }
}

impl RidgePicker {
    pub fn new(grid: &Grid, threshold_db: f32) -> Self {
        let bins = grid.bins.len();
        Self {
            threshold_db,
            first_bin: grid.bins.start,
            band: grid.band.clone(),
            floor: NoiseFloor::new(bins),
            lines: Lines::new(bins),
            snr_db: vec![vec![0.0; bins]; ARM_ROWS + 1].into(),
            evidence: vec![0; bins],
            flags: Flags::new(bins),
        }
    }

    /// `None` if the peak is only a ripple on a steep sweep's smear.
    fn measure(&self, row: u64, index: usize) -> Option<Peak> {
        let snr_db = &self.snr_db[0];
        let at = |offset: isize| snr_db[index.saturating_add_signed(offset).min(snr_db.len() - 1)];
        let (top, slope) = (at(0), self.lines.slope(index));
        let smear = |share: f32| 1 + (share * slope.abs()) as isize;
        if (2..=smear(1.0)).any(|offset| at(offset).max(at(-offset)) > top) {
            return None;
        }
        let offset = if slope.abs() > SMEARED_SLOPE {
            let powers = (-smear(0.7)..=smear(0.7)).map(|offset| (offset as f32, power(at(offset) - top)));
            let (moment, total) =
                powers.fold((0.0, 0.0), |(moment, total), (x, mass)| (moment + x * mass, total + mass));
            moment / total
        } else {
            // The vertex of a parabola through three bins.
            0.5 * (at(1) - at(-1)) / ((top - at(-1)) + (top - at(1)))
        };
        let flank = smear(0.8) + 1;
        let flank_db = (at(-flank - 1) + at(-flank) + at(flank) + at(flank + 1)) / 4.0;
        Some(Peak { row, bin: (self.first_bin + index) as f32 + offset, snr_db: top, slope, flank_db, in_comb: false })
    }
}

/// Turns heights over the noise into evidence. Near a loud peak the scale rises with it, so that it stays sharp.
#[multiversion(targets = "simd")]
fn weigh(snr_db: &[f32], evidence: &mut [u8]) {
    let scale = f32::from(MAX_EVIDENCE) / FULL_EVIDENCE_DB;
    for (evidence, &[a, b, snr, d, e]) in evidence[2..].iter_mut().zip(snr_db.array_windows()) {
        let loudest = greater(greater(greater(a, b), greater(d, e)), snr);
        *evidence = to_byte(greater(lesser(snr, snr - loudest + FULL_EVIDENCE_DB), 0.0) * scale);
    }
}

/// Rounds a number from 0 to 255. Unlike a cast, which must saturate, this vectorises.
#[inline(always)]
fn to_byte(value: f32) -> u8 {
    const UNIT_IN_LAST_PLACE: f32 = (1 << 23) as f32;
    (value + UNIT_IN_LAST_PLACE).to_bits() as u8
}

/// Flags the local maxima that are over the threshold and have enough support.
#[multiversion(targets = "simd")]
fn flag_peaks(snr_db: &[f32], support: &[u8], threshold_db: f32, flags: &mut [u8]) {
    let db_per_unit = FULL_EVIDENCE_DB / (f32::from(MAX_EVIDENCE) * ARM_ROWS as f32);
    for ((flag, &support), &[below, top, above]) in flags[1..].iter_mut().zip(&support[1..]).zip(snr_db.array_windows())
    {
        let support_db = f32::from(support) * db_per_unit + OWN_SHARE * lesser(top, MAX_OWN_DB);
        *flag = u8::from((top > greater(below, threshold_db)) & (top >= above) & (support_db >= MIN_SUPPORT_DB));
    }
}
