//! From peaks to contours.

mod fit;
mod slope;

use self::slope::SlopeLinker;
use super::{Peak, Peaks, Settings, grid::Grid, report::Reporter};
use crate::{
    audio::Format,
    event::{Event, Ids},
    load::{Load, Shed},
};

/// No contour is longer than this. A longer sound comes in pieces.
pub const MAX_PIECE_S: f64 = 3.0;

/// Peaks in order of time, at most one a row.
pub(super) type Contour = Vec<Peak>;

/// A method of linking peaks.
trait Link: Send {
    /// Takes one row's peaks, in order of frequency, and hands over the contours that are now complete.
    fn extend(&mut self, row: u64, peaks: &[Peak], shed: &mut Shed, complete: &mut Vec<Contour>);
    /// Hands over every contour, and starts afresh.
    fn finish(&mut self, complete: &mut Vec<Contour>);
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
        let linker = Box::new(SlopeLinker::new(&grid));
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
        self.reporter.report(&mut self.complete, events);
    }

    /// At a gap or the end: closes every contour.
    pub fn flush(&mut self, _load: &mut Load, events: &mut Vec<Event>) {
        self.linker.finish(&mut self.complete);
        self.reporter.report(&mut self.complete, events);
    }
}
