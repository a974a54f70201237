//! `odonto listen`.

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    process::ExitCode,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use clap::builder::PossibleValuesParser;
use itertools::Itertools;

use crate::{
    Error, Result,
    daemon::system,
    error::Context,
    event::{Event, MissedCause, Record, State},
    output::{logbook, socket::client::Client, table},
};

/// A daemon sends `health` every second, so this much silence means that it has hung.
const PATIENCE: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_millis(100);

/// Print or log a running daemon's events, reconnecting and resuming by itself
#[derive(clap::Args)]
pub struct Args {
    /// The daemon's socket [default: this user's, or else the system service's]
    #[arg(long, value_name = "PATH", env = "ODONTO_SOCKET")]
    socket: Option<PathBuf>,
    /// Append JSON Lines to this file, from where it ends. A new file gets all stored events
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only these types, with commas between [default: all but click]
    #[arg(long, value_name = "TYPES", value_delimiter = ',', value_parser = PossibleValuesParser::new(Event::TYPES))]
    types: Vec<String>,
    /// First replay the stored events after this one. 0 means all
    #[arg(long, value_name = "SEQ")]
    after_seq: Option<u64>,
    /// Print JSON Lines on a terminal too
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let stop = system::stop_flag()?;
    let (out, after_seq): (Box<dyn Write + Send>, _) = match &args.output {
        Some(path) => {
            let (file, last_seq) = logbook::open(path)?;
            (Box::new(file), args.after_seq.max(Some(last_seq)))
        }
        None => (Box::new(io::stdout()), args.after_seq),
    };
    let as_table = args.output.is_none() && !args.json && io::stdout().is_terminal();
    let out = Arc::new(Mutex::new(out));
    let mut listener = Listener { args, out: out.clone(), as_table, after_seq, state: State::Ok };
    let listening = thread::spawn(move || listener.follow());
    wait_for_either(&stop, &listening);
    if listening.is_finished() {
        listening.join().unwrap_or_else(|_| Err(Error::Internal("the listener crashed".into())))?;
    }
    // Held until the process ends, so that no line is cut short.
    std::mem::forget(out.lock());
    Ok(ExitCode::SUCCESS)
}

/// A read from the socket cannot be interrupted, so it has a thread of its own.
fn wait_for_either<T>(stop: &AtomicBool, listening: &thread::JoinHandle<T>) {
    while !stop.load(Relaxed) && !listening.is_finished() {
        thread::sleep(RETRY);
    }
}

struct Listener {
    args: Args,
    out: Arc<Mutex<Box<dyn Write + Send>>>,
    as_table: bool,
    after_seq: Option<u64>,
    state: State,
}

impl Listener {
    fn follow(&mut self) -> Result<()> {
        if self.as_table {
            self.write(&(table::header() + "\n"))?;
        }
        let mut complained = false;
        loop {
            let types = (!self.args.types.is_empty()).then(|| [&self.args.types[..], &["health".into()]].concat());
            match Client::connect(self.args.socket.as_deref(), types, self.after_seq, PATIENCE) {
                Ok(client) => complained &= !self.read_until_closed(client)?,
                Err(error) if !std::mem::replace(&mut complained, true) => tracing::warn!("{error}; waiting for one"),
                Err(_) => {}
            }
            thread::sleep(RETRY);
        }
    }

    /// Returns whether the daemon said anything.
    fn read_until_closed(&mut self, mut client: Client) -> Result<bool> {
        let mut heard = false;
        loop {
            let line = match client.next_line() {
                Ok(Some(line)) => line,
                Ok(None) => return Ok(heard),
                Err(error) => {
                    tracing::warn!("the daemon at {} does not answer: {error}", client.path.display());
                    return Ok(heard);
                }
            };
            if !std::mem::replace(&mut heard, true) {
                tracing::info!("connected to {}", client.path.display());
            }
            match serde_json::from_str(&line) {
                // Whatever is stored comes on reconnecting.
                Ok(Record { event: Event::Missed(missed), .. })
                    if missed.cause == MissedCause::SlowSubscriber
                        && missed.last_seq.is_some()
                        && self.after_seq.is_some() =>
                {
                    if self.wants("click") {
                        self.write(&line)?;
                    }
                    return Ok(heard);
                }
                Ok(record) => self.take(&record, &line)?,
                // From a newer daemon, perhaps. It is still worth keeping.
                Err(_) => self.write(&line)?,
            }
        }
    }

    fn take(&mut self, record: &Record, line: &str) -> Result<()> {
        match &record.event {
            Event::Missed(missed) if missed.cause == MissedCause::Refused => {
                tracing::warn!("the daemon refused us, so trying again: {}", missed.detail);
                thread::sleep(PATIENCE);
                return Ok(());
            }
            Event::Health(health) => {
                self.after_seq = self.after_seq.or(Some(health.last_seq).filter(|&seq| seq > 0));
                if std::mem::replace(&mut self.state, health.state) != health.state
                    && matches!(health.state, State::Degraded | State::NoInput)
                {
                    tracing::warn!(
                        "the daemon reports: {}",
                        health.faults.iter().map(|fault| &fault.detail).join("; ")
                    );
                }
            }
            _ => {}
        }
        // A log gets `health` and `watch` as thinned as the journal does.
        let routine = matches!(record.event, Event::Health(_) | Event::Watch(_)) && record.seq.is_none();
        let thinned = routine && self.args.output.is_some() && self.args.types.is_empty();
        if self.wants(record.event.type_name()) && !thinned {
            match self.as_table {
                true => table::row(record).map_or(Ok(()), |row| self.write(&(row + "\n")))?,
                false => self.write(line)?,
            }
        }
        self.after_seq = record.seq.or(self.after_seq);
        Ok(())
    }

    fn wants(&self, name: &str) -> bool {
        let by_default = self.args.types.is_empty() && name != "click";
        by_default || name == "missed" || self.args.types.iter().any(|wanted| wanted == name)
    }

    fn write(&self, line: &str) -> Result<()> {
        self.out
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .write_all(line.as_bytes())
            .context("cannot write an event")
    }
}
