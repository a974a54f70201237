//! From contours to events.

use super::{Settings, grid::Grid, link::Contour};
use crate::event::{Event, Ids, Whistle, round};

pub struct Reporter {
    grid: Grid,
    ids: Ids,
    min_rows: u64,
}

impl Reporter {
    pub fn new(settings: &Settings, grid: Grid, ids: Ids) -> Self {
        Self { min_rows: grid.rows(settings.min_duration_ms / 1000.0), grid, ids }
    }

    pub fn report(&mut self, contours: &mut Vec<Contour>, events: &mut Vec<Event>) {
        for contour in contours.drain(..).filter(|c| c[c.len() - 1].row - c[0].row >= self.min_rows) {
            events.push(Event::Whistle(Whistle {
                id: self.ids.take(),
                time_s: contour.iter().map(|peak| round(self.grid.time_s(peak.row), 4)).collect(),
                freq_hz: contour.iter().map(|peak| round(f64::from(peak.bin) * self.grid.bin_hz(), 0)).collect(),
                snr_db: contour.iter().map(|peak| round(peak.snr_db, 1)).collect(),
                ..Whistle::default()
            }));
        }
    }
}
