use super::*;
use crate::{
    event::{Buzz, ChannelHealth, ClickTrain, End, Fault, FaultKind, Gap, Interference, Revision, State, Whistle},
    load::Shedding,
};

/// A run whose `health` is sound until a test changes it.
struct Run {
    keeper: Watchkeeper,
    health: Health,
}

impl Run {
    fn of(start: Start) -> Self {
        let channel = ChannelHealth { used: true, live: true, ..ChannelHealth::default() };
        let health = Health {
            state: State::Ok,
            channels: vec![channel; 2],
            whistle_noise_dbfs: Some(-70.0),
            click_noise_dbfs: Some(-65.0),
            ..Health::default()
        };
        let mut keeper = Watchkeeper::new(&Settings::default());
        keeper.observe(&Event::Start(Box::new(start)));
        Self { keeper, health }
    }

    /// A run that has just become quiet.
    fn quiet() -> Self {
        let mut run = Self::of(start());
        assert_eq!(run.listen(1800).state, WatchState::Counting);
        assert_eq!(run.listen(1).state, WatchState::Quiet);
        run
    }

    fn listen(&mut self, seconds: usize) -> Watch {
        let second = |_| {
            self.health.time_s += 1.0;
            self.keeper.observe(&Event::Health(Box::new(self.health.clone()))).unwrap()
        };
        (0..seconds).map(second).reduce(|_, last| last).unwrap()
    }
}

fn start() -> Start {
    let (whistle_band_hz, click_band_hz) = (Some([5e3, 50e3]), Some([2e3, 86_450.0]));
    Start { live: true, sample_rate_hz: 192_000, channels: 2, whistle_band_hz, click_band_hz, ..Start::default() }
}

fn whistle(end_s: f64, interference: Option<Interference>) -> Event {
    Event::Whistle(Whistle { time_s: vec![end_s - 0.5, end_s], interference, ..Whistle::default() })
}

fn revision(interference: Option<Interference>) -> Event {
    Event::Revision(Revision { id: 1, time_s: 1790.0, interference, harmonic_of: None })
}

fn faults(kind: FaultKind) -> Vec<Fault> {
    vec![Fault { kind, detail: "a fault".into() }]
}

#[test]
fn the_claim_names_the_band_and_rounds_down() {
    assert_eq!(Run::quiet().listen(59).claim, "no toothed whale detected in 2–86.4 kHz for 30 minutes");
    let mut recording = Run::of(Start { live: false, click_band_hz: Some([100e3, 150e3]), ..start() });
    let watch = recording.listen(2);
    assert_eq!(watch.claim, "not live: no toothed whale detected in 5–50 and 100–150 kHz for 1 second");
    assert!(!watch.live);
}

#[test]
fn an_animal_or_its_echo_resets_the_clock_at_once() {
    let train = ClickTrain { click_time_s: vec![1799.0], ..ClickTrain::default() };
    let last_word = ClickTrain { is_final: true, ..ClickTrain::default() };
    let buzz = Buzz { start_s: 1799.0, end_s: 1800.0, ..Buzz::default() };
    let whistles = [whistle(1800.0, None), whistle(1800.0, Some(Interference::Echo)), revision(None)];
    for event in whistles.into_iter().chain([Event::ClickTrain(train), Event::ClickTrain(last_word), Event::Buzz(buzz)])
    {
        let mut run = Run::quiet();
        let watch = run.keeper.observe(&event).unwrap();
        assert_eq!((watch.state, watch.quiet_s, watch.reset_by), (WatchState::Animal, 0.0, Reset::Animal));
        assert_eq!(run.keeper.observe(&event), None, "a chorus must not flood subscribers");
        assert_eq!(run.listen(1800).state, WatchState::Counting);
        assert_eq!(run.listen(1).state, WatchState::Quiet);
    }
}

#[test]
fn a_late_report_counts_from_when_it_came() {
    let mut run = Run::quiet();
    run.keeper.observe(&whistle(1500.0, None));
    let watch = run.listen(21);
    assert_eq!((watch.quiet_s, watch.last_animal_s), (20.0, Some(1500.0)));
}

#[test]
fn interference_takes_no_time_and_a_revision_gives_none_back() {
    let mut run = Run::quiet();
    assert_eq!(run.keeper.observe(&whistle(1800.0, Some(Interference::Sonar))), None);
    assert_eq!(run.listen(1).state, WatchState::Quiet);
    run.keeper.observe(&whistle(1801.0, None));
    run.keeper.observe(&revision(Some(Interference::Sonar)));
    assert_eq!(run.listen(21).quiet_s, 20.0);
}

#[test]
fn a_gap_a_restart_and_the_end_each_stop_the_clock_at_once() {
    let gap = Event::Gap(Gap { start_s: 1801.0, duration_s: 0.001, cause: GapCause::Overrun });
    let (restart, end) = (Event::Start(Box::new(start())), Event::End(End::default()));
    for (event, reset) in [(gap, Reset::Gap), (restart, Reset::Start), (end, Reset::NoInput)] {
        let watch = Run::quiet().keeper.observe(&event).unwrap();
        assert_eq!((watch.state, watch.quiet_s, watch.reset_by), (WatchState::NotListening, 0.0, reset));
    }
}

#[test]
fn one_second_of_doubt_resets_the_clock() {
    type Change = fn(&mut Health);
    let doubts: [(Change, Reset); 15] = [
        (|health| health.time_s -= 1.0, Reset::NoInput),
        (|health| health.state = State::NoInput, Reset::NoInput),
        (|health| health.channels.clear(), Reset::NoInput),
        (|health| (health.channels[0].live, health.channels[1].used) = (false, false), Reset::NoLiveChannel),
        (|health| health.deaf_s = 0.1, Reset::NoLiveChannel),
        (|health| health.dropped_samples = 1, Reset::Gap),
        (|health| health.faults = faults(FaultKind::InvalidSamples), Reset::Gap),
        (|health| health.faults = faults(FaultKind::Resampled), Reset::WrongRate),
        (|health| health.shedding = Shedding::FewerPeaks, Reset::Shedding),
        (|health| health.shed.clicks = 1, Reset::Shedding),
        (|health| health.lag_ms = 3000.0, Reset::Lag),
        (|health| health.channels[1].clipped_samples = 5000, Reset::Masking),
        (|health| health.whistle_noise_dbfs = Some(-59.0), Reset::Masking),
        (|health| health.click_noise_dbfs = Some(-54.0), Reset::Masking),
        (|health| health.click_noise_dbfs = Some(-90.0), Reset::SignalLost),
    ];
    for (doubt, reset) in doubts {
        let mut run = Run::quiet();
        let sound = run.health.clone();
        doubt(&mut run.health);
        let watch = run.listen(1);
        assert_eq!((watch.state, watch.quiet_s, watch.reset_by), (WatchState::NotListening, 0.0, reset));
        let Health { time_s, deaf_s, dropped_samples, shed, .. } = run.health;
        run.health = Health { time_s, deaf_s, dropped_samples, shed, ..sound };
        let watch = run.listen(61);
        assert_eq!((watch.state, watch.quiet_s, watch.reset_by), (WatchState::Counting, 60.0, reset));
    }
}

#[test]
fn faults_that_leave_the_array_listening_do_not_reset_it() {
    let mut run = Run::quiet();
    (run.health.state, run.health.channels[0].live) = (State::Degraded, false);
    run.health.channels[1].clipped_samples = 20;
    run.health.faults = [FaultKind::DeadChannel, FaultKind::Gps, FaultKind::Storage].map(faults).concat();
    assert_eq!(run.listen(5).state, WatchState::Quiet);
}

#[test]
fn noise_that_was_always_there_masks_until_it_goes() {
    let mut run = Run::of(start());
    run.health.click_noise_dbfs = Some(-25.0);
    let watch = run.listen(7 * 3600);
    assert_eq!((watch.state, watch.reset_by), (WatchState::NotListening, Reset::Masking));
    run.health.click_noise_dbfs = Some(-65.0);
    assert_eq!(run.listen(2).state, WatchState::Counting);
}

#[test]
fn noise_that_creeps_up_or_comes_early_masks() {
    let mut run = Run::quiet();
    for rise_db in 1..=15 {
        run.health.whistle_noise_dbfs = Some(f64::from(rise_db) - 70.0);
        assert_eq!(run.listen(900).state == WatchState::Quiet, rise_db <= 10, "{rise_db} dB");
    }
    let mut run = Run::of(start());
    run.listen(4);
    run.health.whistle_noise_dbfs = Some(-55.0);
    assert_eq!(run.listen(3600).state, WatchState::NotListening);
}

#[test]
fn a_lost_signal_never_becomes_normal() {
    let mut run = Run::quiet();
    run.health.click_noise_dbfs = Some(-100.0);
    assert_eq!(run.listen(7 * 3600).state, WatchState::NotListening);
}

#[test]
fn nothing_is_claimed_with_no_detector() {
    let watch = Run::of(Start { whistle_band_hz: None, click_band_hz: None, ..start() }).listen(2000);
    assert_eq!((watch.state, watch.reset_by), (WatchState::NotListening, Reset::NoDetector));
}
