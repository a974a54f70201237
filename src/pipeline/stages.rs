//! The four stages, each made of one detector or tracker for every sensor.

use cpu_time::ThreadTime;

use super::{Settings, Work, work::SensorWork};
use crate::{
    array::{ClickDelays, Sensor, WhistleBearings},
    click,
    event::{Event, Ids},
    load::Load,
    whistle,
};

/// In the order in which they run. Each front end is followed by its tracker, so that two threads get even shares.
pub const STAGE_NAMES: [&str; 4] = ["peaks", "whistles", "clicks", "trains"];

/// One sensor's part of a stage.
type Step = Box<dyn FnMut(&mut SensorWork, &mut Load) + Send>;

pub(super) struct Stage {
    pub index: usize,
    /// `None` where the detector is off.
    steps: Vec<Option<Step>>,
}

impl Stage {
    pub fn run(&mut self, batch: &mut [Work]) {
        for work in batch {
            let started = work.cpu.map(|_| ThreadTime::now());
            for (step, sensor) in self.steps.iter_mut().zip(&mut work.sensors) {
                if let Some(step) = step {
                    step(sensor, &mut work.load);
                }
            }
            if let (Some(cpu), Some(started)) = (&mut work.cpu, started) {
                cpu[self.index] = started.elapsed();
            }
        }
    }
}

pub(super) fn build(settings: &Settings, sensors: &[Sensor]) -> Vec<Stage> {
    let mut stages: Vec<_> = (0..STAGE_NAMES.len()).map(|index| Stage { index, steps: Vec::new() }).collect();
    for (number, sensor) in sensors.iter().enumerate() {
        let ids = |kind: usize| Ids::new(2 * number + kind, 2 * sensors.len());
        let steps = [
            peaks(settings, sensor),
            whistles(settings, sensor, ids(0)),
            clicks(settings, sensor),
            trains(settings, sensor, ids(1)),
        ];
        stages.iter_mut().zip(steps).for_each(|(stage, step)| stage.steps.push(step));
    }
    stages
}

fn peaks(settings: &Settings, sensor: &Sensor) -> Option<Step> {
    let mut front_end = whistle::FrontEnd::new(&settings.whistle, sensor.format())?;
    Some(Box::new(move |work, load| match &work.block {
        Some(block) => front_end.process(block, load, &mut work.peaks),
        None => front_end.flush(load, &mut work.peaks),
    }))
}

fn whistles(settings: &Settings, sensor: &Sensor, ids: Ids) -> Option<Step> {
    let mut tracker = whistle::Tracker::new(&settings.whistle, sensor.format(), ids)?;
    let mut bearings = WhistleBearings::new(sensor);
    Some(Box::new(move |work, load| {
        tracker.process(&work.peaks, load, &mut work.events);
        if work.block.is_none() {
            tracker.flush(load, &mut work.events);
        }
        let Some(bearings) = &mut bearings else { return };
        if let Some(block) = &work.block {
            bearings.hear(block);
        }
        for event in &mut work.events {
            if let Event::Whistle(whistle) = event {
                bearings.locate(whistle);
            }
        }
    }))
}

fn clicks(settings: &Settings, sensor: &Sensor) -> Option<Step> {
    let mut detector = click::Detector::new(&settings.click, sensor.format(), sensor.max_delay_s())?;
    let mut delays = ClickDelays::new(sensor);
    Some(Box::new(move |work, load| {
        match &work.block {
            Some(block) => detector.process(block, load, &mut work.clicks),
            None => detector.flush(load, &mut work.clicks),
        }
        let Some(delays) = &mut delays else { return };
        if let Some(block) = &work.block {
            delays.hear(block);
        }
        delays.measure(&mut work.clicks.found);
    }))
}

fn trains(settings: &Settings, sensor: &Sensor, ids: Ids) -> Option<Step> {
    let mut tracker = click::Tracker::new(&settings.click, sensor.format(), ids)?;
    let (sensor, calibration) = (sensor.clone(), settings.calibration.clone());
    Some(Box::new(move |work, load| {
        if work.single_clicks {
            work.events.extend(work.clicks.found.iter().map(|click| {
                let mut event = click.event(sensor.format());
                event.channel = sensor.channels[click.channel];
                event.level_db_re_1upa = calibration.in_water_db(event.channel, event.level_dbfs);
                if let Some(delay) = click.delay {
                    sensor.locate_click(delay, &mut event);
                }
                Event::Click(event)
            }));
        }
        tracker.process(&work.clicks, load, &mut work.events);
        if work.block.is_none() {
            tracker.flush(&mut work.events);
        }
        for event in &mut work.events {
            if let Event::ClickTrain(train) = event {
                train.click_channel.iter_mut().for_each(|channel| *channel = sensor.channels[*channel]);
                let levels = train.click_channel.iter().zip(&train.click_level_dbfs);
                let in_water: Option<Vec<_>> =
                    levels.map(|(&channel, &level)| calibration.in_water_db(channel, level)).collect();
                train.click_level_db_re_1upa = in_water.filter(|levels| !levels.is_empty());
                sensor.locate_train(train);
            }
        }
    }))
}
