//! Position and course from an NMEA 0183 receiver, on a serial port or by UDP.

mod fix;

use std::{
    io::{self, ErrorKind},
    net::{SocketAddr, UdpSocket},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::fix::Navigator;
use crate::{
    Result,
    error::{Context, require, require_within},
    event::Position,
};

/// How long a read waits, and the pause before a port that failed is opened again.
const PATIENCE: Duration = Duration::from_millis(500);

/// The GPS receiver. Set `serial_port` or `udp` to have its position on every event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The receiver's port, such as "/dev/ttyUSB0" or "COM3".
    #[schemars(example = &"/dev/ttyUSB0")]
    pub serial_port: Option<String>,
    /// The port's speed. 4800 is the NMEA 0183 standard; many USB receivers use 9600.
    pub baud: u32,
    /// The local address at which the ship's NMEA arrives, such as "0.0.0.0:10110".
    #[schemars(example = &"0.0.0.0:10110")]
    pub udp: Option<SocketAddr>,
    /// An older fix is not used. Receivers report each second, and a ship at 10 knots moves 25 m in 5 s.
    pub max_age_s: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { serial_port: None, baud: 4800, udp: None, max_age_s: 5.0 }
    }
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        require(self.serial_port.is_none() || self.udp.is_none(), "gps.udp", "cannot go with gps.serial_port")?;
        require_within("gps.baud", self.baud, 300..=921_600)?;
        require_within("gps.max_age_s", self.max_age_s, 0.1..=3600.0)
    }
}

/// Reads the receiver on a thread of its own, until it is dropped.
pub struct Gps {
    navigator: Arc<Mutex<Navigator>>,
}

impl Gps {
    /// `None` if no receiver is configured. One that is absent is waited for.
    pub fn start(settings: &Settings) -> Result<Option<Self>> {
        let link = match (&settings.serial_port, settings.udp) {
            (Some(port), _) => Link::Serial { port: port.clone(), baud: settings.baud },
            (None, Some(address)) => Link::Udp(address),
            (None, None) => return Ok(None),
        };
        let navigator = Arc::new(Mutex::new(Navigator::new(Duration::from_secs_f64(settings.max_age_s))));
        let shared = Arc::downgrade(&navigator);
        thread::Builder::new()
            .name("gps".into())
            .spawn(move || link.follow(&shared))
            .context("cannot start the GPS")?;
        Ok(Some(Self { navigator }))
    }

    /// The latest fix if it is fresh, or else why there is none.
    pub fn position(&self) -> Result<Position, String> {
        lock(&self.navigator).position(Instant::now())
    }
}

enum Link {
    Serial { port: String, baud: u32 },
    Udp(SocketAddr),
}

/// Waits for some bytes, and returns how many came.
type Receive = Box<dyn FnMut(&mut [u8]) -> io::Result<usize>>;

impl Link {
    fn follow(&self, shared: &Weak<Mutex<Navigator>>) {
        while let Err(error) = self.read(shared) {
            let Some(navigator) = shared.upgrade() else { return };
            lock(&navigator).lose_link(match self {
                Self::Serial { port, .. } => format!("cannot read the GPS on {port}: {error}"),
                Self::Udp(address) => format!("cannot listen for the GPS on UDP {address}: {error}"),
            });
            thread::sleep(PATIENCE);
        }
    }

    /// Returns when the link fails, or when no one wants it any more.
    fn read(&self, shared: &Weak<Mutex<Navigator>>) -> io::Result<()> {
        let mut receive = self.open()?;
        let mut bytes = [0; 4096];
        loop {
            let count = match receive(&mut bytes) {
                Err(error) if is_silence(&error) => 0,
                received => received?,
            };
            let Some(navigator) = shared.upgrade() else { return Ok(()) };
            lock(&navigator).hear(&bytes[..count], Instant::now());
        }
    }

    fn open(&self) -> io::Result<Receive> {
        match self {
            Self::Serial { port, baud } => {
                let mut port = serialport::new(port, *baud).timeout(PATIENCE).open()?;
                // What waited in the driver is of unknown age.
                port.clear(serialport::ClearBuffer::Input)?;
                Ok(Box::new(move |bytes| match port.read(bytes)? {
                    0 => Err(ErrorKind::UnexpectedEof.into()),
                    count => Ok(count),
                }))
            }
            Self::Udp(address) => {
                let socket = UdpSocket::bind(address)?;
                socket.set_read_timeout(Some(PATIENCE))?;
                Ok(Box::new(move |bytes| socket.recv(bytes)))
            }
        }
    }
}

fn is_silence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

fn lock(navigator: &Mutex<Navigator>) -> MutexGuard<'_, Navigator> {
    navigator.lock().unwrap_or_else(PoisonError::into_inner)
}
