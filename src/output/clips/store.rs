//! The folder of clips, which shrinks when the journal needs the room.

use std::{
    collections::VecDeque,
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use itertools::Itertools;

pub(super) const FOLDER: &str = "clips";
/// Marks our own files, since nothing else may be deleted.
pub(super) const SUFFIX: &str = ".clip.wav";
/// After trouble with the disk, no clip is begun for this long.
const PAUSE: Duration = Duration::from_secs(10);

pub struct ClipStore {
    pub(super) folder: PathBuf,
    shelf: Mutex<Shelf>,
}

#[derive(Default)]
struct Shelf {
    /// Oldest first, with their sizes.
    clips: VecDeque<(PathBuf, u64)>,
    bytes: u64,
    trouble: Option<(Instant, String)>,
}

impl ClipStore {
    /// Takes stock of earlier runs' clips.
    pub fn open(state_dir: &Path) -> Self {
        let store = Self { folder: state_dir.join(FOLDER), shelf: Mutex::default() };
        let files = fs::read_dir(&store.folder).into_iter().flatten().flatten();
        let ours = files.filter(|file| file.file_name().to_string_lossy().ends_with(SUFFIX));
        let clips = ours.filter_map(|file| Some((file.metadata().ok()?, file.path())));
        for (metadata, path) in clips.sorted_by_key(|(metadata, _)| metadata.modified().ok()) {
            store.add(path, metadata.len());
        }
        store
    }

    /// Deletes the oldest clip for the journal's sake. False if there is none.
    pub fn give_way(&self) -> bool {
        let deleted = self.delete_oldest();
        if deleted {
            self.pause("the disk is full, so the oldest clips are being deleted".into());
        }
        deleted
    }

    /// Why no clips are being written.
    pub fn fault(&self) -> Option<String> {
        self.lock().trouble.clone().filter(|(since, _)| since.elapsed() < PAUSE).map(|(_, why)| why)
    }

    pub(super) fn pause(&self, why: String) {
        self.lock().trouble = Some((Instant::now(), why));
    }

    pub(super) fn add(&self, path: PathBuf, bytes: u64) {
        let mut shelf = self.lock();
        shelf.clips.push_back((path, bytes));
        shelf.bytes += bytes;
    }

    pub(super) fn shrink_to(&self, bytes: u64) {
        while self.lock().bytes > bytes && self.delete_oldest() {}
    }

    fn delete_oldest(&self) -> bool {
        let mut shelf = self.lock();
        let Some((path, bytes)) = shelf.clips.pop_front() else { return false };
        shelf.bytes -= bytes;
        drop(shelf);
        // The user may have collected it already.
        fs::remove_file(path).ok();
        true
    }

    fn lock(&self) -> MutexGuard<'_, Shelf> {
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
