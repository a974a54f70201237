//! The recent clicks, and the clutter density that they imply.
//!
//! Clutter is judged among clicks of like amplitude and spectrum, so shrimp do not hide a whale that sounds unlike
//! them. A grid over the two finds such clicks in constant time. Each cell remembers a fixed number, so a busy cell
//! follows a change within milliseconds while a quiet one averages over many seconds.

use std::{collections::VecDeque, ops::Index};

use arrayvec::ArrayVec;
use itertools::iproduct;

use super::look::Look;
use crate::click::Click;

const MEMORY_S: f64 = 20.0;
/// Five seconds of the densest clicks that the detector passes.
const MAX_CONTACTS: usize = 8000;

/// Cells along each axis, after which the grid wraps, and their size in energy and in log frequency.
const GRID: usize = 32;
const CELL_SIZE: [f32; 2] = [5.0, 0.25];
const CELL_CONTACTS: usize = 12;

/// The density of clicks that are like no other in memory, per second and unit of each feature.
pub const MIN_CLUTTER: f32 = 0.0007;
/// What a click counts as clutter once a track holds it. At zero, a track of clutter could feed on its own success.
const HELD_WEIGHT: f32 = 0.15;
/// Makes up for the tails of the kernel, which lie beyond the cells that are searched.
const CLUTTER_MARGIN: f32 = 1.5;
/// Clutter may be this much denser than it seems, as when a propeller surges. A track picks the best of many clicks at
/// each step, so any error in its favour would add up to a false train.
pub const WARINESS: f32 = 2.5;
/// A contact is kin to a new one if the kernel is at least this high.
const MIN_KINSHIP: f32 = 0.01;
/// Half of a contact's weight goes with the inverse of its age, from this age on, in case a shower has just begun.
const FRESH_S: f32 = 0.05;
const FRESH_WEIGHT: f32 = 0.27;
/// No density is measured over less time than this: at the start of a stream, and in a full cell.
const MIN_LISTENING_S: f64 = 0.05;
const MIN_SPAN_S: f64 = 0.001;

/// Counts the clicks since the start.
pub type Serial = u64;

/// How firmly a track has a contact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    Free,
    /// The best global hypothesis has it in a track that is not confirmed.
    Tentative,
    /// The same, in one that is.
    Confirmed,
    Resolved,
}

pub struct Contact {
    pub serial: Serial,
    pub click: Click,
    pub look: Look,
    /// The density of clutter like it, when it came.
    pub clutter: f32,
    pub claim: Claim,
    /// A later contact, and what this one adds to its clutter density.
    share: (Serial, f32),
}

/// The clutter that a track competes with for a click.
#[derive(Clone, Copy, Debug)]
pub struct Clutter {
    pub density: f32,
    /// What a track must beat to be confirmed: the part that is not due to its own clicks, with a margin.
    pub wary: f32,
}

impl Clutter {
    /// For a confirmed track, which has nothing more to prove, and whose clicks are already held.
    pub fn plain(contact: &Contact) -> Self {
        Self { density: contact.clutter, wary: contact.clutter }
    }

    /// A likelihood ratio against `density`, as a log-likelihood ratio against `wary`.
    pub fn wary_gain(self, ratio: f32) -> f32 {
        (ratio * self.density / self.wary).ln()
    }
}

pub struct Contacts {
    recent: VecDeque<Contact>,
    first: Serial,
    /// Every click since this time is in `recent`.
    since_s: Option<f64>,
    cells: Vec<ArrayVec<Serial, CELL_CONTACTS>>,
    held: Vec<Serial>,
}

impl Contacts {
    pub fn new() -> Self {
        let cells = vec![ArrayVec::new(); GRID * GRID];
        Self { recent: VecDeque::new(), first: 0, since_s: None, cells, held: Vec::new() }
    }

    /// Adds a click, and lists in `kin` the contacts like it that a new track might have.
    pub fn add(&mut self, click: Click, look: Look, kin: &mut Vec<Serial>) -> Serial {
        let serial = self.first + self.recent.len() as Serial;
        let [row, column] = [0, 1].map(|axis| (look.features[axis] / CELL_SIZE[axis]).floor() as isize);
        let cell_at = |(up, across)| ((row + up) as usize % GRID) * GRID + (column + across) as usize % GRID;
        kin.clear();
        let neighbours = iproduct!(-1..2_isize, -1..2_isize).map(cell_at);
        let known: f32 = neighbours.map(|cell| self.clutter_from(cell, serial, &look, kin)).sum();
        // Early on, much has yet to be heard.
        let unknown = MIN_CLUTTER * (MEMORY_S / self.listened_s(look.time_s)).sqrt() as f32;
        let (clutter, share) = (known + unknown, (serial, 0.0));
        self.recent.push_back(Contact { serial, click, look, clutter, claim: Claim::Free, share });

        let cell = &mut self.cells[cell_at((0, 0))];
        if cell.is_full() {
            cell.remove(0);
        }
        cell.push(serial);
        serial
    }

    /// The clutter at the newest contact, were the clicks of `track` a track's.
    pub fn clutter_besides(&self, newest: Serial, track: impl IntoIterator<Item = Serial>) -> Clutter {
        let mut clutter = Clutter::plain(&self[newest]);
        for contact in track.into_iter().map(|serial| &self[serial]).filter(|contact| contact.share.0 == newest) {
            clutter.wary -= contact.share.1;
            clutter.density -= if contact.claim == Claim::Free { (1.0 - HELD_WEIGHT) * contact.share.1 } else { 0.0 };
        }
        Clutter { density: clutter.density.max(MIN_CLUTTER), wary: WARINESS * clutter.wary.max(MIN_CLUTTER) }
    }

    /// The contacts before this one, latest first.
    pub fn before(&self, serial: Serial) -> impl Iterator<Item = &Contact> {
        self.recent.range(..(serial - self.first) as usize).rev()
    }

    /// Whether a hypothesis may still claim it.
    pub fn is_open(&self, serial: Serial) -> bool {
        serial >= self.first && self[serial].claim < Claim::Resolved
    }

    /// Holds a contact until `release_all`.
    pub fn hold(&mut self, serial: Serial, claim: Claim) {
        self.recent[(serial - self.first) as usize].claim = claim;
        self.held.push(serial);
    }

    pub fn release_all(&mut self) {
        for index in self.held.drain(..).filter_map(|serial| serial.checked_sub(self.first)) {
            let contact = &mut self.recent[index as usize];
            if contact.claim < Claim::Resolved {
                contact.claim = Claim::Free;
            }
        }
    }

    /// Holds a contact for good.
    pub fn resolve(&mut self, serial: Serial) -> Click {
        let contact = &mut self.recent[(serial - self.first) as usize];
        contact.claim = Claim::Resolved;
        contact.click
    }

    /// Forgets those that are too old or too many.
    pub fn forget(&mut self, now_s: f64) {
        let mut since_s = self.since_s.unwrap_or(now_s).max(now_s - MEMORY_S);
        while let Some(oldest) = self.recent.front()
            && (self.recent.len() > MAX_CONTACTS || oldest.look.time_s < now_s - MEMORY_S)
        {
            since_s = since_s.max(oldest.look.time_s);
            self.recent.pop_front();
            self.first += 1;
        }
        self.since_s = Some(since_s);
    }

    pub fn clear(&mut self) {
        self.first += self.recent.len() as Serial;
        self.recent.clear();
        self.since_s = None;
    }

    /// One cell's part of a kernel estimate of the clutter density at the contact that is being added.
    fn clutter_from(&mut self, cell: usize, newest: Serial, look: &Look, kin: &mut Vec<Serial>) -> f32 {
        let cell = &self.cells[cell];
        let span_s = if cell.is_full() && cell[0] >= self.first {
            (look.time_s - self[cell[0]].look.time_s).max(MIN_SPAN_S)
        } else {
            self.listened_s(look.time_s)
        };
        let (steady, mut sum) = (1.0 / span_s as f32, 0.0);
        for index in cell.iter().filter_map(|serial| serial.checked_sub(self.first)) {
            let contact = &mut self.recent[index as usize];
            let kernel = look.clutter_kernel(&contact.look);
            let fresh = FRESH_WEIGHT / (FRESH_S + (look.time_s - contact.look.time_s) as f32);
            let weight = CLUTTER_MARGIN * (steady + steady.max(fresh)) / 2.0;
            contact.share = (newest, weight * kernel * if contact.claim == Claim::Free { 1.0 } else { HELD_WEIGHT });
            sum += contact.share.1;
            if contact.claim <= Claim::Tentative && kernel >= MIN_KINSHIP {
                kin.push(contact.serial);
            }
        }
        sum
    }

    fn listened_s(&self, now_s: f64) -> f64 {
        (now_s - self.since_s.unwrap_or(now_s)).max(MIN_LISTENING_S)
    }
}

impl Index<Serial> for Contacts {
    type Output = Contact;

    fn index(&self, serial: Serial) -> &Contact {
        &self.recent[(serial - self.first) as usize]
    }
}
