//! Tables of annotations as people save them.

use odonto::eval::annotations::parse_table;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

#[test]
fn a_table_of_clicks_gives_trains_and_buzzes() {
    let table = "Train,Time (s),Buzz,Bearing (deg)\nA,1.0,0,40\nB,1.1,,NaN\nA,1.5,1,41\nA,1.51,1,41\n";
    let sounds = parse_table(table.as_bytes()).unwrap().sounds;
    assert_eq!(
        (&sounds.trains[0].click_time_s[..], sounds.trains[1].click_bearing_deg[0]),
        (&[1.0, 1.5, 1.51][..], None)
    );
    let buzz = &sounds.buzzes[0];
    assert_eq!((buzz.train, buzz.start_s, buzz.end_s), (sounds.trains[0].id, 1.5, 1.51));
}

#[test]
fn an_ambiguous_table_is_refused_with_its_line_and_cause() {
    for (table, cause) in [
        ("1,0.5,9000\n", "no header"),
        ("id,time_s,freq_khz\n1,0.5,9\n", "freq_hz"),
        ("id,time_s,freq_hz\r\n\r\n1,0,5,9000,5\r\n", "line 3: it has more cells"),
        ("id;time_s;freq_hz\n1;0,5;9.000\n", "line 2: `freq_hz` is `9.000`: use one decimal mark"),
        ("id,time_s,freq_hz\n1,1,\"9,000\"\n", "too low"),
        ("id,time_s,freq_hz\n1,0.5,9000\n1,NaN,9000\n", "line 3: `time_s` is `NaN`"),
        ("id,time_s,freq_hz\n1,0.5\n", "`freq_hz` is ``"),
        ("id,time_s,freq_hz\n1,0.5,9000\n,0.6,9000\n", "`id` is empty"),
    ] {
        let message = parse_table(table.as_bytes()).unwrap_err();
        assert!(message.contains(cause), "{table:?} gave: {message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_dialect_reads_as_the_plain_one(
        points in vec((0..4_u8, 0.0..100.0, 1e3..5e4), 0..30),
        header in select(&[["id", "time_s", "freq_hz"], ["ID", "Time (s)", "Frequency (Hz)"], [" Whistle", "TIME", "Freq "]]),
        delimiter in select(&[",", ";", "\t"]),
        mark in select(&[".", ","]),
        newline in select(&["\n", "\r\n", "\r", "\n\n"]),
        title in select(&["", "\u{feff}", "Cruise 12, leg 2\n\n", "sep=;\n"]),
        is_quoted: bool,
        is_utf16: bool,
    ) {
        let rows: Vec<_> = points.iter().map(|(id, s, hz)| [id.to_string(), f64::to_string(s), f64::to_string(hz)]).collect();
        let plain = rows.iter().fold("id,time_s,freq_hz".to_owned(), |text, row| text + "\n" + &row.join(","));
        let quote = if is_quoted || delimiter == mark { "\"" } else { "" };
        let line = |[id, s, hz]: [String; 3]| [hz, "note".into(), id, s].map(|cell| format!("{quote}{}{quote}", cell.replace('.', mark)));
        let lines: Vec<_> = [header.map(String::from)].into_iter().chain(rows).map(|row| line(row).join(delimiter)).collect();
        let text = title.to_owned() + &lines.join(newline);
        let utf16 = "\u{feff}".encode_utf16().chain(text.trim_start_matches('\u{feff}').encode_utf16()).flat_map(u16::to_le_bytes);
        let bytes = if is_utf16 { utf16.collect() } else { text.clone().into_bytes() };
        prop_assert_eq!(parse_table(&bytes).unwrap(), parse_table(plain.as_bytes()).unwrap());
    }

    #[test]
    fn any_rows_give_a_message_or_ordered_contours(rows in "([0-9e.,;\"\r\né-]{0,6}|\n[12],[0-9]\\.[0-9],900){0,8}") {
        match parse_table(format!("id,time_s,freq_hz\n{rows}").as_bytes()) {
            Ok(table) => prop_assert!(table.sounds.whistles.iter().all(|w| w.time_s.is_sorted_by(|a, b| a < b))),
            Err(message) => prop_assert!(message.starts_with("line ") && !message.contains('\n'), "{message}"),
        }
    }
}
