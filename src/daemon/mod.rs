//! The live daemon: the stages on threads, under a budget, with proof of listening.

mod bandwidth;
pub mod budget;
mod costs;
mod feeder;
pub mod gps;
mod meters;
mod monitor;
mod outlets;
mod recorder;
mod reporter;
mod run;
pub mod system;
mod utc;
pub mod watch;

use std::{
    net::SocketAddr,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

pub use outlets::Observer;

use self::{outlets::Outlets, run::Run, utc::UtcKeeper};
use crate::{
    Result,
    output::{clips, journal},
    pipeline,
    source::{LiveSource, recording::Stream},
    timeline::Timeline,
};

pub struct Options {
    pub detection: pipeline::Settings,
    pub budget: budget::Settings,
    pub journal: journal::Settings,
    pub clips: clips::Settings,
    pub gps: gps::Settings,
    pub watch: watch::Settings,
    pub socket: PathBuf,
    /// Nothing is stored without one.
    pub state_dir: Option<PathBuf>,
    pub web: Option<SocketAddr>,
    /// All settings, as `start` reports them.
    pub config: serde_json::Value,
}

/// The audio of one run.
pub struct Input {
    pub source: Box<dyn LiveSource>,
    pub name: String,
    pub times: Times,
}

/// Where a run's UTC comes from.
pub enum Times {
    /// The system's clock.
    Live,
    /// The recordings.
    Recorded(Stream),
    /// It is made up, and begins now.
    Simulated,
}

impl Times {
    /// The timeline of a run whose first sample was at `origin_s`, and its keeper if it is live.
    fn begin(&self, run: &str, origin_s: f64) -> (Timeline, Option<UtcKeeper>) {
        if let Self::Recorded(stream) = self {
            return (stream.timeline(run), None);
        }
        let mut timeline = Timeline::new(run);
        let mut keeper =
            UtcKeeper::new(std::iter::repeat_with(system::read_clocks).flatten().next().expect("it never ends"));
        keeper.anchor(0.0, origin_s, &mut timeline);
        (timeline, matches!(self, Self::Live).then_some(keeper))
    }
}

/// Makes a run of each input in turn, until they end or `stop` is raised. Then lets subscribers drain.
pub fn serve(
    options: &Options,
    inputs: impl IntoIterator<Item = Result<Input>>,
    stop: &Arc<AtomicBool>,
    observer: Option<Observer>,
) -> Result<()> {
    let mut inputs = inputs.into_iter();
    // A wrong input or setting is refused before anything is bound or stored.
    let Some(mut input) = inputs.next().transpose()? else { return Ok(()) };
    pipeline::Pipeline::new(&options.detection, input.source.format())?;

    let mut id = new_run_id();
    let mut outlets = Outlets::open(options, id.clone())?;
    outlets.observer = observer;
    system::notify(system::Notice::Ready);
    let outcome = loop {
        let outcome = Run::start(input, id, options, &mut outlets, stop).and_then(Run::follow);
        match outcome.and_then(|()| if stop.load(Relaxed) { Ok(None) } else { inputs.next().transpose() }) {
            Ok(Some(next)) => (input, id) = (next, new_run_id()),
            outcome => break outcome.map(drop),
        }
    };
    outlets.close();
    outcome
}

/// Random, since a buoy may boot with the same wrong date each time.
fn new_run_id() -> Arc<str> {
    format!("{:012x}", rand::random::<u64>() >> 16).into()
}
