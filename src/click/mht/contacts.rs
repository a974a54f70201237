//! The recent clicks, and the clutter density that they imply.
//!
//! Clutter is judged among clicks of like amplitude and spectrum, so shrimp do not hide a whale that sounds unlike them.
//! A grid over the two finds such clicks in constant time. Each cell remembers a fixed number, so a busy cell follows
//! a change within milliseconds while a quiet one averages over many seconds.

use std::{
    collections::VecDeque,
    ops::{Index, IndexMut},
};

use arrayvec::ArrayVec;

use super::model::Look;
use crate::click::Click;

const MEMORY_S: f64 = 20.0;
const MAX_CONTACTS: usize = 8192;

/// Cells along each axis, after which the grid wraps, and their size in energy and in log frequency.
const GRID: usize = 32;
const CELL_SIZE: [f32; 2] = [5.0, 0.25];
const CELL_CONTACTS: usize = 12;

/// The density of clicks that are like no other yet heard, per second and unit of each feature.
pub const MIN_CLUTTER: f32 = 0.0007;
/// What a click counts as clutter once a track holds it.
const HELD_WEIGHT: f32 = 0.15;
/// Makes up for the tails of the kernel, which lie beyond the cells that are searched.
const CLUTTER_MARGIN: f32 = 1.5;
/// A contact is akin to a new one if its likeness is at least this.
const MIN_KINSHIP: f32 = 0.01;

/// Counts the clicks since the start.
pub type Serial = u64;

pub struct Contact {
    pub click: Click,
    pub look: Look,
    /// The density of clutter like it, when it came.
    pub clutter: f32,
    /// Whether the best global hypothesis has it in a track, and whether that is settled.
    pub held: bool,
    pub resolved: bool,
    /// What it adds to the clutter density at a later contact.
    share: (Serial, f32),
    /// Its number in the assignment problem with this stamp.
    pub slot: (u64, usize),
}

pub struct Contacts {
    recent: VecDeque<Contact>,
    first: Serial,
    /// Every click since this time is in `recent`.
    since_s: Option<f64>,
    cells: Vec<ArrayVec<Serial, CELL_CONTACTS>>,
}

impl Contacts {
    pub fn new() -> Self {
        Self { recent: VecDeque::new(), first: 0, since_s: None, cells: vec![ArrayVec::new(); GRID * GRID] }
    }

    /// Adds a click, and lists in `kin` the free contacts that are like it.
    pub fn add(&mut self, click: Click, look: Look, kin: &mut Vec<Serial>) -> Serial {
        let [row, column] = [0, 1].map(|axis| (look.features[axis] / CELL_SIZE[axis]).floor() as isize);
        let cell_at = |row: isize, column: isize| (row as usize % GRID) * GRID + column as usize % GRID;
        kin.clear();
        let neighbours = (-1..=1).flat_map(|up| (-1..=1).map(move |across| cell_at(row + up, column + across)));
        let serial = self.first + self.recent.len() as Serial;
        let clutter: f32 = neighbours.map(|cell| self.clutter_from(cell, serial, &look, kin)).sum();
        let clutter = clutter + MIN_CLUTTER * (MEMORY_S / self.listened_s(look.time_s)).sqrt() as f32;
        let (share, slot) = ((0, 0.0), (0, 0));
        self.recent.push_back(Contact { click, look, clutter, held: false, resolved: false, share, slot });
        let cell = &mut self.cells[cell_at(row, column)];
        if cell.is_full() {
            cell.remove(0);
        }
        cell.push(serial);
        serial
    }

    /// The contacts before this one, latest first.
    pub fn before(&self, serial: Serial) -> impl Iterator<Item = (Serial, &Contact)> {
        (self.first..serial).rev().map(|serial| (serial, &self[serial]))
    }

    /// Forgets old contacts, and returns the first that remains.
    pub fn forget(&mut self, now_s: f64) -> Serial {
        let mut since_s = self.since_s.unwrap_or(now_s).max(now_s - MEMORY_S);
        while let Some(oldest) = self.recent.front()
            && (self.recent.len() > MAX_CONTACTS || oldest.look.time_s < now_s - MEMORY_S)
        {
            since_s = since_s.max(oldest.look.time_s);
            self.recent.pop_front();
            self.first += 1;
        }
        self.since_s = Some(since_s);
        self.first
    }

    pub fn clear(&mut self) {
        self.first += self.recent.len() as Serial;
        self.recent.clear();
        self.since_s = None;
    }

    /// The clutter density at the newest contact, if the clicks of `path` are a track and no clutter.
    pub fn clutter_besides(&self, newest: Serial, path: impl Iterator<Item = Serial>) -> f32 {
        let own = path.map(|serial| &self[serial]).filter(|contact| !contact.held && contact.share.0 == newest);
        let own: f32 = own.map(|contact| contact.share.1).sum();
        (self[newest].clutter - (1.0 - HELD_WEIGHT) * own).max(MIN_CLUTTER)
    }

    /// One cell's part of a kernel estimate of the clutter density at the contact that is being added.
    fn clutter_from(&mut self, cell: usize, newest: Serial, look: &Look, kin: &mut Vec<Serial>) -> f32 {
        let cell = &self.cells[cell];
        let span_s = if cell.is_full() && cell[0] >= self.first {
            (look.time_s - self[cell[0]].look.time_s).max(0.001)
        } else {
            self.listened_s(look.time_s)
        };
        let (steady, mut sum) = (1.0 / span_s as f32, 0.0);
        for &serial in cell.iter().filter(|&&serial| serial >= self.first) {
            let contact = &mut self.recent[(serial - self.first) as usize];
            let likeness = look.clutter_kernel(&contact.look);
            // Half the weight is on the last second or so, in case a shower has just begun.
            let recent = (1.0 + (look.time_s - contact.look.time_s) as f32).powi(-2);
            let weight = CLUTTER_MARGIN * (steady + steady.max(recent)) / 2.0;
            contact.share = (newest, weight * likeness * if contact.held { HELD_WEIGHT } else { 1.0 });
            sum += contact.share.1;
            if !contact.held && likeness >= MIN_KINSHIP {
                kin.push(serial);
            }
        }
        sum
    }

    fn listened_s(&self, now_s: f64) -> f64 {
        (now_s - self.since_s.unwrap_or(now_s)).max(0.05)
    }
}

impl Index<Serial> for Contacts {
    type Output = Contact;

    fn index(&self, serial: Serial) -> &Contact {
        &self.recent[(serial - self.first) as usize]
    }
}

impl IndexMut<Serial> for Contacts {
    fn index_mut(&mut self, serial: Serial) -> &mut Contact {
        &mut self.recent[(serial - self.first) as usize]
    }
}
