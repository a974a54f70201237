//! The GPS's links. Which sentences count is tested beside the parser.

use std::net::UdpSocket;

use odonto::daemon::gps::{Gps, Settings};

use super::eventually;

/// Sends fixes at this latitude, each with a new time, until the GPS reports it.
fn send_until_seen(gps: &Gps, latitude_deg: u8, mut send: impl FnMut(&[u8])) {
    let mut hundredths = 0;
    eventually("the fix", || {
        hundredths += 1;
        let body =
            format!("GNRMC,1200{:05.2},A,{latitude_deg}00.0,N,00530.0,W,8,90,010125,,", hundredths as f32 / 100.0);
        send(format!("${body}*{:02X}\r\n", body.bytes().fold(0, |sum, byte| sum ^ byte)).as_bytes());
        gps.position().ok().filter(|position| position.latitude_deg == f64::from(latitude_deg))
    });
}

fn wait_for_complaint(gps: &Gps, words: &str) {
    eventually(words, || gps.position().err().filter(|complaint| complaint.contains(words)));
}

#[test]
fn udp_waits_for_a_busy_port_and_goes_stale_in_silence() {
    let [squatter, ship] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let address = squatter.local_addr().unwrap();
    let gps = Gps::start(&Settings { udp: Some(address), max_age_s: 1.0, ..Settings::default() }).unwrap().unwrap();
    wait_for_complaint(&gps, "cannot listen");
    drop(squatter);
    send_until_seen(&gps, 56, |bytes| drop(ship.send_to(bytes, address)));
    wait_for_complaint(&gps, "nothing comes");
}

#[cfg(target_os = "linux")]
#[test]
fn a_serial_port_may_come_late_and_be_plugged_in_again() {
    use std::{fs, io::Write, os::unix::fs::symlink};

    use serialport::{SerialPort, TTYPort};

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("gps");
    let settings = Settings { serial_port: Some(path.display().to_string()), max_age_s: 1.0, ..Settings::default() };
    let gps = Gps::start(&settings).unwrap().unwrap();
    for latitude_deg in [56, 57] {
        wait_for_complaint(&gps, "cannot read the GPS");
        let (mut receiver, port) = TTYPort::pair().unwrap();
        symlink(port.name().unwrap(), &path).unwrap();
        send_until_seen(&gps, latitude_deg, |bytes| receiver.write_all(bytes).unwrap());
        fs::remove_file(&path).unwrap();
    }
}
