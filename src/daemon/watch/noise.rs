//! Judges one detector's noise level against a fixed limit, and against the quietest that it has lately been.
//!
//! The limit catches noise that was there from the start. The long memory catches noise that creeps up.

use std::collections::VecDeque;

use super::{Settings, hindrance::Hindrance};
use crate::event::Reset;

/// Levels come once a second. The median of this many is not moved by a short drop-out.
const SPELL_LEVELS: usize = 30;
/// The first spell is short, so that noise which comes early is still seen to rise.
const FIRST_SPELL_LEVELS: usize = 5;
/// Six hours.
const SPELLS_KEPT: usize = 720;

pub(super) struct NoiseGauge {
    band: &'static str,
    settings: Settings,
    /// The levels of the spell in progress, sorted.
    spell: Vec<f64>,
    /// The median of each past spell, oldest first.
    medians: VecDeque<f64>,
}

impl NoiseGauge {
    pub fn new(band: &'static str, settings: &Settings) -> Self {
        Self { band, settings: settings.clone(), spell: Vec::new(), medians: VecDeque::new() }
    }

    pub fn judge(&mut self, level_dbfs: f64) -> Option<Hindrance> {
        let Settings { masking_dbfs, masking_rise_db, signal_loss_db, .. } = self.settings;
        let band = self.band;
        // Neither of the first two cases is remembered, so neither can become the normal level.
        if level_dbfs > masking_dbfs {
            let detail = format!("{band}-band noise of {level_dbfs:.1} dBFS is over the limit of {masking_dbfs} dBFS");
            return Some(Hindrance::new(Reset::Masking, detail));
        }
        let rise_db = level_dbfs - self.quietest_dbfs().unwrap_or(level_dbfs);
        // The first seconds may all be one loud call.
        if -rise_db > signal_loss_db && !self.medians.is_empty() {
            let detail =
                format!("{band}-band noise fell by {:.0} dB: check the array, and restart if it is sound", -rise_db);
            return Some(Hindrance::new(Reset::SignalLost, detail));
        }
        self.remember(level_dbfs);
        let masking = || format!("{band}-band noise is {rise_db:.0} dB over its quietest, and could mask an animal");
        (rise_db > masking_rise_db).then(|| Hindrance::new(Reset::Masking, masking()))
    }

    pub fn forget(&mut self) {
        self.spell.clear();
        self.medians.clear();
    }

    fn quietest_dbfs(&self) -> Option<f64> {
        self.medians.iter().copied().reduce(f64::min).or_else(|| self.spell_median())
    }

    fn spell_median(&self) -> Option<f64> {
        self.spell.get(self.spell.len().saturating_sub(1) / 2).copied()
    }

    fn remember(&mut self, level_dbfs: f64) {
        self.spell.insert(self.spell.partition_point(|&lower| lower < level_dbfs), level_dbfs);
        if self.spell.len() == if self.medians.is_empty() { FIRST_SPELL_LEVELS } else { SPELL_LEVELS } {
            self.medians.extend(self.spell_median());
            self.spell.clear();
        }
        if self.medians.len() > SPELLS_KEPT {
            self.medians.pop_front();
        }
    }
}
