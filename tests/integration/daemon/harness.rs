//! A daemon in a folder of its own, and subscribers to it. Waits are long, so that a slow machine only takes longer.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::net::UnixStream,
    path::PathBuf,
    process::{Child, ChildStdin, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use odonto::{
    audio::Format,
    event::{Event, Health, Record},
    output::records,
};
use tempfile::TempDir;

use crate::support::odonto;

const PATIENCE: Duration = Duration::from_secs(120);
pub const MONO: Format = Format { rate_hz: 96_000, channels: 1 };
pub const EVERYTHING: &str = r#"{"format":"json","after_seq":0}"#;
/// For tests that compare detections: however slow the machine is, nothing is shed.
pub const NO_SHEDDING: [&str; 4] = ["--set", "budget.frame_us=1e6", "--set", "budget.max_lag_ms=1e6"];

pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "gave up waiting for {what}"),
        }
        thread::sleep(Duration::from_millis(5));
    }
}

/// A child that does not outlive its test.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")))
    }

    pub fn signal(&self, name: &str) {
        assert!(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.0.id())).status().unwrap().success());
    }

    /// Waits for it to end by itself, with status 0.
    pub fn succeeds(mut self) {
        drop(self.0.stdin.take());
        let status = wait_for("the process to end", || self.0.try_wait().unwrap());
        assert!(status.success(), "{status}");
    }

    pub fn terminate(self) {
        self.signal("TERM");
        self.succeeds();
    }

    pub fn stdin(&mut self) -> &mut ChildStdin {
        self.0.stdin.as_mut().unwrap()
    }

    pub fn feed(&mut self, samples: &[f32]) {
        self.stdin().write_all(&samples.iter().flat_map(|sample| sample.to_le_bytes()).collect::<Vec<_>>()).unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub struct Site(TempDir);

impl Site {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// odonto with this folder as its home, and its log in the file `log`.
    pub fn odonto(&self, args: &[&str]) -> Command {
        let mut command = odonto();
        command.args(args).current_dir(self.0.path()).stdin(Stdio::piped());
        command.envs(["HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"].map(|name| (name, self.0.path())));
        command.stderr(fs::File::options().create(true).append(true).open(self.path("log")).unwrap());
        command
    }

    /// `odonto run` on floats from a pipe, with the default socket and state directory.
    pub fn on_pipe(&self, format: Format) -> Command {
        let (rate, channels) = (format.rate_hz.to_string(), format.channels.to_string());
        let mut command = self.odonto(&["run", "--input", "-", "--rate", &rate, "--channels", &channels]);
        command.env("ODONTO_INPUT__SAMPLE_FORMAT", "f32le");
        command
    }

    pub fn socket(&self) -> PathBuf {
        self.path("odonto.sock")
    }

    pub fn connect(&self) -> UnixStream {
        let stream = wait_for("the socket", || UnixStream::connect(self.socket()).ok());
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    pub fn subscribe(&self, request: &str) -> Subscriber {
        let mut stream = self.connect();
        stream.write_all(format!("{request}\n").as_bytes()).ok();
        Subscriber { reader: BufReader::new(stream), seen: Vec::new() }
    }

    /// Starts a daemon, and returns once a subscriber to everything is being served.
    pub fn start(&self, command: &mut Command) -> (Process, Subscriber) {
        let daemon = Process::start(command);
        let mut subscriber = self.subscribe(EVERYTHING);
        subscriber.until(|_| true);
        (daemon, subscriber)
    }

    pub fn stored(&self) -> Vec<Record> {
        records::read(&self.path("odonto")).unwrap().map(Result::unwrap).collect()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }
}

pub struct Subscriber {
    pub reader: BufReader<UnixStream>,
    pub seen: Vec<Record>,
}

impl Subscriber {
    fn next(&mut self) -> Option<&Record> {
        let mut line = String::new();
        self.reader.read_line(&mut line).ok().filter(|&bytes| bytes > 0)?;
        self.seen.push(serde_json::from_str(&line).unwrap());
        self.seen.last()
    }

    pub fn until(&mut self, wanted: impl Fn(&Event) -> bool) -> Record {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let record = self.next().expect("the daemon closed the socket");
            if wanted(&record.event) {
                return record.clone();
            }
            assert!(Instant::now() < deadline, "gave up waiting; the last event was {record:?}");
        }
    }

    pub fn until_health(&mut self, wanted: impl Fn(&Health) -> bool) -> Health {
        healths(&[self.until(|event| matches!(event, Event::Health(health) if wanted(health)))])[0].clone()
    }

    /// Everything, once the daemon has closed the socket.
    pub fn all(mut self) -> Vec<Record> {
        while self.next().is_some() {}
        self.seen
    }
}

/// Feeds a daemon on a pipe to the end, and returns all that its subscriber got.
pub fn play((mut daemon, subscriber): (Process, Subscriber), samples: &[f32]) -> Vec<Record> {
    let reading = thread::spawn(|| subscriber.all());
    daemon.feed(samples);
    daemon.succeeds();
    reading.join().unwrap()
}

pub fn detections(records: &[Record]) -> Vec<Event> {
    let is_detection = |event: &&Event| ["whistle", "click_train", "buzz", "revision"].contains(&event.type_name());
    records.iter().map(|record| &record.event).filter(is_detection).cloned().collect()
}

pub fn healths(records: &[Record]) -> Vec<&Health> {
    records
        .iter()
        .filter_map(|record| if let Event::Health(health) = &record.event { Some(&**health) } else { None })
        .collect()
}

pub fn with_seq(records: Vec<Record>) -> Vec<Record> {
    records.into_iter().filter(|record| record.seq.is_some()).collect()
}
