//! The live page's server. The page itself is tested in a browser, from `tests/browser`.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;
use odonto::{
    audio::{Block, Blocker, Format},
    eval::{Scene, Tonal},
    event::{Event, Record, Start, Watch, Whistle},
    output::web::Page,
};
use serde_json::Value;

const FORMAT: Format = Format { rate_hz: 48_000, channels: 2 };

fn record(page: &mut Page, event: Event) {
    page.record(&Record::new("run".into(), event));
}

fn start(page: &mut Page, source: &str) {
    let start = Start { source: source.into(), sample_rate_hz: FORMAT.rate_hz, channels: 2, ..Start::default() };
    record(page, Event::Start(Box::new(start)));
}

fn running_page() -> Page {
    let mut page = Page::start(([127, 0, 0, 1], 0).into()).unwrap();
    start(&mut page, "first");
    page
}

fn whistle(id: u64) -> Event {
    Event::Whistle(Whistle { id, time_s: vec![1.0, 1.5], freq_hz: vec![8e3, 9e3], ..Whistle::default() })
}

fn address(page: &Page) -> String {
    page.url()["http://".len()..].trim_end_matches('/').into()
}

/// Sends a request. HTTP/1.0 gets an answer that is not in chunks.
fn request(page: &Page, line: &str, headers: &str) -> BufReader<TcpStream> {
    let mut socket = TcpStream::connect(address(page)).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    socket.write_all(format!("{line} HTTP/1.0\r\n{headers}\r\n\r\n").as_bytes()).unwrap();
    BufReader::new(socket)
}

fn head(answer: &mut impl BufRead) -> String {
    answer.lines().map(Result::unwrap).take_while(|line| !line.is_empty()).join("\n")
}

/// Returns once the server has taken the subscription.
fn subscribe(page: &Page, path: &str) -> impl Iterator<Item = Value> + use<> {
    let mut answer = request(page, &format!("GET {path}"), "Host: localhost");
    assert!(head(&mut answer).contains("text/event-stream"));
    answer.lines().filter_map(|line| serde_json::from_str(line.unwrap().strip_prefix("data: ")?).ok())
}

#[test]
fn only_this_site_may_read_and_none_may_write() {
    let page = running_page();
    let own = address(&page);
    let cases = [
        ("GET /", format!("Host: {own}"), "200"),
        ("GET /", "Host: [::1]:8740\r\nSec-Fetch-Site: cross-site".into(), "200"),
        ("GET /events", format!("Host: {own}\r\nOrigin: http://{own}"), "200"),
        ("GET /events", "Host: rebound.example:8740".into(), "403"),
        ("GET /events", "Host: localhost.example".into(), "403"),
        ("GET /events", "Accept: */*".into(), "403"),
        ("GET /events", format!("Host: {own}\r\nOrigin: http://127.0.0.1:1"), "403"),
        ("GET /events", format!("Host: {own}\r\nOrigin: null"), "403"),
        ("GET /sound", format!("Host: {own}\r\nSec-Fetch-Site: cross-site"), "403"),
        ("POST /events", format!("Host: {own}"), "405"),
        ("GET /../Cargo.toml", format!("Host: {own}"), "404"),
    ];
    for (line, headers, status) in cases {
        let head = head(&mut request(&page, line, &headers));
        assert_eq!(head.split(' ').nth(1), Some(status), "{line} with {headers}");
        assert!(head.contains("content-security-policy: default-src 'self'"), "{head}");
    }
}

#[test]
fn a_reload_gets_this_runs_detections_and_no_old_state() {
    let mut page = running_page();
    record(&mut page, whistle(1));
    start(&mut page, "second");
    record(&mut page, whistle(2));
    record(&mut page, Event::Watch(Watch { time_s: 1.0, ..Watch::default() }));
    let events = subscribe(&page, "/events");
    record(&mut page, Event::Watch(Watch { time_s: 2.0, ..Watch::default() }));
    let (start, history, whistle, watch) = events.take(4).collect_tuple().unwrap();
    assert_eq!((&start["source"], &history["type"]), (&"second".into(), &"history".into()));
    assert_eq!((&whistle["id"], &watch["time_s"]), (&2.into(), &2.0.into()));
}

#[test]
fn audio_is_drawn_only_once_someone_looks() {
    let mut blocks: Vec<Block> = Vec::new();
    let mut audio = Scene::new(FORMAT, 1.0).with(Tonal::tone(0.0, 1.0, 10e3).snr_db(40.0)).render();
    audio.iter_mut().skip(1).step_by(2).for_each(|sample| *sample = 0.0);
    Blocker::new(FORMAT).push(&audio, |block| blocks.push(block));

    let mut page = running_page();
    blocks[..10].iter().for_each(|block| page.audio(block));
    let mut strips = subscribe(&page, "/sound");
    page.audio(&blocks[10]);
    let strip = strips.next().unwrap();
    assert_eq!((&strip["end_s"], &strip["first_column"]), (&0.352.into(), &20.into()));
    assert!(strip["peak_dbfs"][0].is_f64() && strip["peak_dbfs"][1].is_null(), "{strip}");
    let loudest_row = BASE64_STANDARD.decode(strip["levels"].as_str().unwrap()).unwrap().iter().position_max().unwrap();
    assert_eq!(loudest_row as f64 * strip["row_hz"].as_f64().unwrap(), 10e3);
    assert_eq!(subscribe(&page, "/sound").next(), Some(strip), "a reload gets what was drawn");
}

#[test]
fn connections_past_the_limit_wait_for_a_place() {
    let page = running_page();
    let mut viewers = (0..32).map(|_| subscribe(&page, "/events")).collect_vec();
    let mut late = request(&page, "GET /", "Host: localhost");
    late.get_ref().set_read_timeout(Some(Duration::from_millis(200))).unwrap();
    assert!(late.read(&mut [0]).is_err());
    viewers.pop();
    late.get_ref().set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    assert!(head(&mut late).contains("200"));
}

#[test]
fn an_address_in_use_is_one_clear_error() {
    let page = running_page();
    let error = Page::start(address(&page).parse().unwrap()).err().unwrap().to_string();
    assert!(error.contains(&address(&page)) && error.contains("--web"), "{error}");
}
