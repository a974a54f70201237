//! A simulated day of dense activity through the whole daemon, as fast as it goes. Fails if memory grows.

use std::{thread, time::Duration};

use odonto::{
    event::{Event, Record},
    output::socket::client::Client,
};

use crate::meter::{megabytes, odonto};

const HOURS: usize = 24;
/// What the allocator may add, after two hours have warmed it up.
const SLACK_MB: f64 = 3.0;

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let line = format!("demo busy --speed 1000000 --duration {} --socket socket --state-dir .", HOURS * 3600 + 600);
    let mut daemon = odonto(&line).args(["--set", "journal.max_megabytes=200"]).current_dir(&folder).spawn().unwrap();
    thread::sleep(Duration::from_secs(1));
    let types = Some(vec!["health".into()]);
    let mut client =
        Client::connect(Some(&folder.path().join("socket")), types, None, Duration::from_secs(60)).unwrap();
    let mut hourly = Vec::new();
    while let Some(line) = client.next_line().unwrap() {
        if let Event::Health(health) = serde_json::from_str::<Record>(&line).unwrap().event
            && health.time_s >= (hourly.len() + 1) as f64 * 3600.0
        {
            let (resident, peak) = (megabytes(&daemon, "VmRSS").unwrap(), megabytes(&daemon, "VmHWM").unwrap());
            hourly.push(peak);
            println!("hour {:2}: {resident:.1} MB, peak {peak:.1} MB, p99.9 {} µs", hourly.len(), health.frame_us.p999);
        }
    }
    assert!(daemon.wait().unwrap().success());
    assert!(hourly[HOURS - 1] < hourly[1] + SLACK_MB, "memory grew");
}
