//! Where the socket is, and who may have it.

use std::{
    io,
    path::{Path, PathBuf},
};

use interprocess::local_socket::{GenericFilePath, ListenerOptions, Stream, prelude::*, tokio::Listener};

use crate::{Error, Result};

/// Where the system service listens.
pub(super) const SERVICE_PATH: &str = "/run/odonto/odonto.sock";

/// This user's socket.
pub fn default_path() -> PathBuf {
    in_folder(dirs::runtime_dir().or_else(dirs::cache_dir), "odonto")
}

/// A socket that no other process would choose.
pub fn private_path() -> PathBuf {
    in_folder(dirs::runtime_dir(), &format!("odonto-demo-{}", std::process::id()))
}

fn in_folder(folder: Option<PathBuf>, name: &str) -> PathBuf {
    match cfg!(windows) {
        true => format!(r"\\.\pipe\{name}").into(),
        false => folder.unwrap_or_else(std::env::temp_dir).join(format!("{name}.sock")),
    }
}

pub(super) fn connect(path: &Path) -> io::Result<Stream> {
    Stream::connect(path.to_fs_name::<GenericFilePath>()?)
}

pub(super) fn bind(path: &Path) -> Result<Listener> {
    let listen = || ListenerOptions::new().name(path.to_fs_name::<GenericFilePath>()?).create_tokio();
    #[cfg(unix)]
    let listen = || in_place_of_a_stale_socket(path, listen);
    listen().map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => Error::Unsupported(format!(
            "{} is in use by a running daemon: stop it, or give another --socket",
            path.display()
        )),
        _ => Error::Io { action: format!("cannot listen on {} (see --socket)", path.display()), source: error },
    })
}

#[cfg(unix)]
fn in_place_of_a_stale_socket(path: &Path, listen: impl Fn() -> io::Result<Listener>) -> io::Result<Listener> {
    use std::{
        fs,
        os::unix::fs::{FileTypeExt, PermissionsExt},
    };

    let folder = std::path::absolute(path)?.with_file_name("");
    fs::create_dir_all(&folder)?;
    // Two daemons that start together would otherwise both find the old socket stale.
    let _turn = fs::File::open(&folder).inspect(|folder| drop(folder.lock()));
    if let Ok(existing) = fs::symlink_metadata(path) {
        if !existing.file_type().is_socket() {
            return Err(io::Error::other("it is not a socket, so it was left alone"));
        }
        if connect(path).is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused) {
            fs::remove_file(path)?;
        }
    }
    let listener = listen()?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o660))?;
    Ok(listener)
}
