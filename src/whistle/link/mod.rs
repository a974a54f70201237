//! From peaks to contours.

mod graph;
mod particle;
mod polynomial;
mod slope;

use std::ops::Range;

use self::{graph::GraphSearch, particle::ParticleFilters, slope::SlopeLinker};
use super::{Linker, Peak, Peaks, Settings, grid::Grid, report::Reporter};
use crate::{
    audio::Format,
    event::{Event, Ids},
    load::{Load, Shed},
};

/// No contour is longer than this. A longer sound comes in pieces.
pub const MAX_PIECE_S: f64 = 3.0;

/// Peaks in order of time, at most one a row.
pub type Contour = Vec<Peak>;

/// A method of linking peaks.
trait Link: Send {
    /// Takes one row's peaks, in order of frequency, and hands over the contours that are now complete.
    fn extend(&mut self, row: u64, peaks: &[Peak], shed: &mut Shed, complete: &mut Vec<Contour>);
    /// Hands over every contour, and starts afresh.
    fn finish(&mut self, complete: &mut Vec<Contour>);
}

/// Cuts an endless sound into pieces.
struct Pieces {
    max_rows: u64,
}

impl Pieces {
    fn new(grid: &Grid) -> Self {
        // The margin is for rounding, and for the ends that the slope tracker carries on.
        Self { max_rows: grid.rows(MAX_PIECE_S) - 6 }
    }

    /// How many of its peaks a growing contour must hand over now. It keeps enough to stand alone if it then stops.
    fn due(&self, peaks: &[Peak]) -> Option<usize> {
        let (first, last) = (peaks.first()?.row, peaks.last()?.row);
        (last - first >= self.max_rows).then(|| before(peaks, first + self.max_rows * 5 / 6).len())
    }
}

/// A contour's peaks before this row.
fn before(peaks: &[Peak], row: u64) -> &[Peak] {
    &peaks[..peaks.partition_point(|peak| peak.row < row)]
}

/// Those of a row's peaks that are within `reach` of `bin`.
fn near(peaks: &[Peak], bin: f32, reach: f32) -> Range<usize> {
    peaks.partition_point(|peak| peak.bin < bin - reach)..peaks.partition_point(|peak| peak.bin <= bin + reach)
}

/// Links one sensor's peaks into whistles.
pub struct Tracker {
    linker: Box<dyn Link>,
    complete: Vec<Contour>,
    reporter: Reporter,
}

impl Tracker {
    /// `None` if there is no band to search.
    pub fn new(settings: &Settings, format: Format, ids: Ids) -> Option<Self> {
        let grid = Grid::new(settings, format.rate_hz)?;
        let linker: Box<dyn Link> = match settings.tracker {
            Linker::Slope => Box::new(SlopeLinker::new(&grid)),
            Linker::Graph => Box::new(GraphSearch::new(&grid, settings.min_duration_ms / 1000.0)),
            Linker::Particle => Box::new(ParticleFilters::new(&grid)),
        };
        Some(Self { linker, complete: Vec::new(), reporter: Reporter::new(settings, grid, ids) })
    }

    /// Adds the whistles that these peaks complete, and any revisions of earlier ones, to `events`.
    pub fn process(&mut self, peaks: &Peaks, load: &mut Load, events: &mut Vec<Event>) {
        let mut rest = peaks.found.as_slice();
        for row in peaks.rows.clone() {
            let (now, later) = rest.split_at(rest.partition_point(|peak| peak.row <= row));
            self.linker.extend(row, now, &mut load.shed, &mut self.complete);
            rest = later;
        }
        self.reporter.report(self.complete.drain(..), events);
    }

    /// At a gap or the end: closes every contour.
    pub fn flush(&mut self, _load: &mut Load, events: &mut Vec<Event>) {
        self.linker.finish(&mut self.complete);
        self.reporter.report(self.complete.drain(..), events);
    }
}
