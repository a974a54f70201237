//! The journal's folder: JSON Lines files, each named by the lowest `seq` that it may hold.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use crate::{Error, Result, error::Context};

/// The layout's version, as the file `FORMAT` states it.
const FORMAT: u32 = 1;

#[derive(Clone, Debug)]
pub struct Segments {
    folder: PathBuf,
}

impl Segments {
    pub fn in_state_dir(state_dir: &Path) -> Self {
        Self { folder: state_dir.join("journal") }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Refuses a folder that is no journal, or one that a newer version wrote.
    pub fn check_format(&self) -> Result<()> {
        let folder = self.folder.display();
        let format = fs::read_to_string(self.format_path())
            .context(format_args!("{folder}/FORMAT cannot be read, so this is not a state directory"))?;
        if format.trim().parse().is_ok_and(|format: u32| format <= FORMAT) {
            return Ok(());
        }
        let format = format.trim().escape_debug();
        Err(Error::Unsupported(format!("the journal in {folder} has format `{format}`: use a newer odonto")))
    }

    /// The first `seq` of each segment, in order.
    pub fn list(&self) -> io::Result<Vec<u64>> {
        let mut firsts = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            firsts
                .extend(entry?.file_name().to_str().and_then(|name| name.strip_suffix(".jsonl")?.parse::<u64>().ok()));
        }
        firsts.sort_unstable();
        Ok(firsts)
    }

    pub fn path(&self, first_seq: u64) -> PathBuf {
        self.folder.join(format!("{first_seq:020}.jsonl"))
    }

    /// The latest `health`, overwritten each second, so that effort is exact after a crash.
    pub(super) fn heartbeat_path(&self) -> PathBuf {
        self.folder.join("HEARTBEAT")
    }

    pub(super) fn has_format(&self) -> bool {
        self.format_path().metadata().is_ok_and(|file| file.len() > 0)
    }

    /// Makes a segment whose name survives a power cut.
    pub(super) fn create(&self, first_seq: u64) -> io::Result<File> {
        if !self.has_format() {
            fs::write(self.format_path(), format!("{FORMAT}\n"))?;
            File::options().append(true).open(self.format_path())?.sync_all()?;
        }
        let segment = File::options().create(true).append(true).open(self.path(first_seq))?;
        // Windows cannot open a folder, and has no need to.
        if cfg!(unix) {
            File::open(&self.folder)?.sync_all()?;
        }
        Ok(segment)
    }

    /// Deletes the oldest segments, never the newest, until the rest fit in `bytes`.
    pub(super) fn retain(&self, bytes: u64) -> io::Result<()> {
        let mut total = 0;
        let mut expired = Vec::new();
        for first_seq in self.list()?.into_iter().rev().skip(1) {
            total += self.path(first_seq).metadata()?.len();
            expired.extend((total > bytes).then_some(first_seq));
        }
        for first_seq in expired.into_iter().rev() {
            // The segment becomes the marker, which takes no room on a full disk.
            fs::rename(self.path(first_seq), self.expired_path())?;
            File::create(self.expired_path())?;
        }
        Ok(())
    }

    /// Whether the retention limit has ever deleted a segment.
    pub(super) fn some_expired(&self) -> bool {
        self.expired_path().exists()
    }

    fn expired_path(&self) -> PathBuf {
        self.folder.join("EXPIRED")
    }

    fn format_path(&self) -> PathBuf {
        self.folder.join("FORMAT")
    }
}
