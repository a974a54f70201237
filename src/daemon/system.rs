//! What the daemon asks of the operating system: the time, signals and the service manager.

use std::sync::{Arc, atomic::AtomicBool};

use jiff::Timestamp;
pub use platform::notify;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::utc::Reading;
use crate::{Result, error::Context, source::clock::now_s};

/// `None` if the thread was held up between the two clocks, which would look like a step.
pub fn read_clocks() -> Option<Reading> {
    let (before_s, utc, monotonic_s) = (now_s(), Timestamp::now(), now_s());
    (monotonic_s - before_s < 0.001).then(|| Reading {
        monotonic_s,
        utc,
        synchronised: platform::clock_is_synchronised(),
    })
}

/// A flag that SIGTERM and Ctrl-C raise.
pub fn stop_flag() -> Result<Arc<AtomicBool>> {
    let flag = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, flag.clone()).context("cannot catch signals")?;
    }
    Ok(flag)
}

pub enum Notice<'a> {
    Ready,
    /// Every thread is making progress.
    Alive,
    Status(&'a str),
    Stopping,
}

/// Whether a service manager started us, and will not mind waiting for a card.
pub fn is_service() -> bool {
    std::env::var_os("NOTIFY_SOCKET").is_some()
}

/// A desktop's terminals may inherit `JOURNAL_STREAM` too, so it counts only in a service.
pub fn logs_to_journal() -> bool {
    is_service() && std::env::var_os("JOURNAL_STREAM").is_some()
}

#[cfg(target_os = "linux")]
mod platform {
    use sd_notify::NotifyState;

    use super::Notice;

    pub fn notify(notice: Notice) {
        let state = match notice {
            Notice::Ready => NotifyState::Ready,
            Notice::Alive => NotifyState::Watchdog,
            Notice::Status(text) => NotifyState::Status(text),
            Notice::Stopping => NotifyState::Stopping,
        };
        // If systemd cannot be told, it restarts us, which is the remedy.
        sd_notify::notify(&[state]).ok();
    }

    /// By the kernel's bound on its error, as `timedatectl` judges it.
    #[expect(unsafe_code, reason = "no safe wrapper of adjtimex is well kept")]
    pub fn clock_is_synchronised() -> bool {
        // SAFETY: zeros are a valid `timex`, and with `modes` zero the call only fills it in.
        let (outcome, status) = unsafe {
            let mut status: libc::timex = std::mem::zeroed();
            (libc::adjtimex(&raw mut status), status)
        };
        outcome >= 0 && status.maxerror < 16_000_000
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    pub fn notify(_notice: super::Notice) {}

    /// Other systems do not say.
    pub fn clock_is_synchronised() -> bool {
        true
    }
}
