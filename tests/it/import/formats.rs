//! The readers.

use std::{
    fs,
    io::{self, Read, Write},
};

use flate2::{Compression, write::GzEncoder};
use framelab::import::trace::{Error, Pattern, Query, Trace};
use proptest::{prelude::*, test_runner::RngSeed};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::fixture;

const ATRACE: &str = "\
# tracer: nop
     GLThread 41-4711  ( 4690) [003] ...1   100.000000: tracing_mark_write: E|4690
     GLThread 41-4711  ( 4690) [003] ...1   100.000100: tracing_mark_write: B|4690|draw|all
  a-b [c] (d)-4712  (-----) [001] ...1   100.000200: tracing_mark_write: S|4690|job|1
           <...>-4711  [000] 100.000300: tracing_mark_write: B|4690|inner
          <idle>-0     (-----) [000] d..2   100.000350: sched_switch: prev_comm=swapper/0
     GLThread 41-4711  ( 4690) [002] ...1   100.000400: tracing_mark_write: E
     GLThread 41-4711  ( 4690) [002] ...1   100.000500: tracing_mark_write: F|4690|job|1
     GLThread 41-4711  ( 4690) [002] ...1   100.000600123: tracing_mark_write: E|4690
     GLThread 41-4711  ( 4690) [002] ...1   100.000700: tracing_mark_write: B|4690|unfinished
";

const CHROME: &str = r#"[
{"ph":"M","pid":4690,"tid":4711,"name":"thread_name","args":{"name":"GLThread 41"}},
{"ph":"E","pid":4690,"tid":4711,"ts":600.123},
{"ph":"B","pid":4690,"tid":"4711","ts":"100","name":"draw\u007call","args":null},
{"ph":"X","pid":4690,"tid":4711,"ts":300,"dur":1e2,"name":"inner","args":{"a":["}"]}},
{"ph":"S","pid":4690,"tid":1,"ts":200,"name":"job","id":"0x1"},
{"ph":"F","pid":4690,"tid":2,"ts":500,"name":"job","id":"0x1"},
{"ph":"X","pid":4690,"tid":4711,"ts":700,"name":"unfinished"}
]"#;

const BOTH_HOLD: [&str; 3] = [
    "4690/: 1 job 300000",
    "4690/GLThread 41: 1 draw|all 500123",
    "4690/GLThread 41: 1 inner 100000",
];

fn read(bytes: impl AsRef<[u8]>) -> Trace {
    Trace::read(bytes.as_ref(), &Query::default()).unwrap()
}

fn tallies(trace: &Trace) -> Vec<String> {
    let line = |tally: &framelab::import::trace::Tally| {
        let thread = &trace.threads[tally.thread];
        let name = thread.name.as_deref().unwrap_or_default();
        format!("{}/{name}: {} {} {}", thread.pid, tally.count, tally.name, tally.total)
    };
    trace.tallies.iter().map(line).collect()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The packets that the fixture holds compressed.
fn plain_packets() -> Vec<u8> {
    let bytes = fs::read(fixture("sdk.pftrace")).unwrap();
    let mut rest = &bytes[..];
    let mut plain = Vec::new();
    while !rest.is_empty() {
        for tag_bytes in [1, 2] {
            rest = &rest[tag_bytes..];
            prost::decode_length_delimiter(&mut rest).unwrap();
        }
        io::copy(&mut flate2::bufread::ZlibDecoder::new(&mut rest), &mut plain).unwrap();
    }
    plain
}

#[test]
fn every_way_to_save_a_text_trace_reads_the_same() {
    let page =
        format!("<!DOCTYPE html>\n<script>': tracing_mark_write: '\n{ATRACE}</script></html>");
    let system = serde_json::json!({"a": {"b": [1, "]"]}, "systemTraceEvents": ATRACE}).to_string();
    let object = format!(r#"{{"n": 1, "traceEvents": {CHROME}, "displayTimeUnit": "ns"}}"#);
    for text in [
        ATRACE,
        CHROME,
        &page,
        &system,
        &object,
        &format!("capturing trace... done\nTRACE:\n{ATRACE}"),
    ] {
        let windows = format!("\u{feff}\r\n{}", text.replace('\n', " \r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [
            text.as_bytes(),
            windows.as_bytes(),
            &utf16,
            &gzipped(&utf16),
            format!("\n{text}").as_bytes(),
            text.replace('\n', "\r").as_bytes(),
            // As an old `adb shell` gives it on Windows.
            text.replace('\n', "\r\r\n").as_bytes(),
        ] {
            let trace = read(bytes);
            assert_eq!(
                (tallies(&trace), trace.notices),
                (BOTH_HOLD.map(Into::into).into(), vec![]),
                "{text}"
            );
        }
    }
}

#[test]
fn track_events_and_atrace_meet_on_one_clock_and_one_thread() {
    let query = Query { patterns: ["Segment", "Face"].map(Pattern::new).into(), range: None };
    let plain = plain_packets();
    let mut zstd = Vec::new();
    prost::encoding::bytes::encode(
        133,
        &compress_to_vec(&plain[..], CompressionLevel::Fastest),
        &mut zstd,
    );
    let mut packet = Vec::new();
    prost::encoding::bytes::encode(1, &zstd, &mut packet);

    for bytes in [fs::read(fixture("sdk.pftrace")).unwrap(), gzipped(&plain), plain, packet] {
        let trace = Trace::read(&bytes[..], &query).unwrap();
        let expected = [
            "4690/: 60 job 3000000",
            "4690/: 60 old async 240000",
            "4690/Renderer: 60 Draw 1188000000",
            "4690/Renderer: 60 shown * 0",
            "4690/Segmenter: 60 Face 600000000",
            "4690/Segmenter: 60 Segment 1194000000",
            "4690/Segmenter: 60 old macro 1800000",
        ];
        assert_eq!(tallies(&trace), expected);
        assert!(trace.slices.chunks(2).all(|pair| pair[1].start == pair[0].end + 1000));
        assert_eq!(trace.threads[0].process.as_deref(), Some("com.example.effects"));
    }
}

#[test]
fn a_cut_off_trace_gives_what_it_holds_and_says_so() {
    let lines = |line: &dyn Fn(u32) -> String| (0..3000).map(line).collect::<String>();
    let atrace = lines(&|at| format!("t-1 [0] 1.{at:06}: tracing_mark_write: I|1|tick\n"));
    let chrome = "[".to_owned() + &lines(&|at| format!(r#"{{"ph":"i","name":"tick","ts":{at}}},"#));
    let app = fs::read(fixture("app.pftrace")).unwrap();
    for whole in [
        gzipped(atrace.as_bytes()),
        atrace.into(),
        chrome.into(),
        plain_packets(),
        gzipped(&app),
        app,
    ] {
        let count = |trace: &Trace| trace.tallies.iter().map(|tally| tally.count).sum::<u64>();
        let cut = read(&whole[..whole.len() * 3 / 4 - 3]);
        let share = count(&cut) as f64 / count(&read(&whole)) as f64;
        assert!((0.4..0.8).contains(&share), "{share}");
        assert_eq!(cut.notices, ["The trace is cut off. This is what it holds."]);
    }
}

#[test]
fn one_bad_event_costs_only_itself() {
    let trace = read(CHROME.replace(r#"{"ph":"E""#, r#"{"ph":"i","ts":NaN}, 7, {"ph":"E""#));
    assert_eq!(tallies(&trace), BOTH_HOLD);
    assert_eq!(trace.notices, ["Records that cannot be read were left out: 2."]);
}

#[test]
fn other_files_are_refused() {
    let error = |bytes: &[u8]| Trace::read(bytes, &Query::default()).unwrap_err();
    assert!(matches!((error(b""), error(b"PK\x03\x04")), (Error::Empty, Error::Zip)));
    for bytes in
        [&b"hello\n"[..], b"\x89PNG\r\n\x1a\n", br#"{"format": 1, "runs": []}"#, b"<html></html>"]
    {
        assert!(matches!(error(bytes), Error::NotATrace), "{bytes:?}");
    }
}

#[test]
fn a_file_that_cannot_be_read_or_unpacked_is_not_called_empty() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::IsADirectory.into())
        }
    }
    for source in [&mut Failing as &mut dyn Read, &mut &gzipped(ATRACE.as_bytes())[..11]] {
        let error = Trace::read(source, &Query::default()).unwrap_err();
        assert!(matches!(error, Error::Io(_)), "{error}");
    }
}

#[test]
fn what_is_past_a_limit_is_left_out_with_a_notice() {
    let mut packets = plain_packets();
    prost::encoding::bytes::encode(1, &vec![0; (16 << 20) + 1], &mut packets);
    assert_eq!(read(packets).notices, ["Records that cannot be read were left out: 1."]);

    let line = |tid| format!("t-{tid} [0] 1.0: tracing_mark_write: I|1|tick\n");
    let crowded = read((0..32_770).map(line).collect::<String>());
    assert_eq!(crowded.threads.len(), 32_768);
    assert_eq!(
        crowded.notices,
        ["There are too many threads or names, so slices were left out: 2."]
    );
}

#[test]
fn numbers_that_repeat_keep_names_apart_and_others_do_not() {
    let event = |name| format!(r#"{{"ph":"i","ts":1,"name":"{name}"}}"#);
    let names = (0..600).flat_map(|it| [format!("pass {}", it % 3), format!("frame {it} drawn")]);
    let trace = read(format!("[{}]", names.map(event).collect::<Vec<_>>().join(",")));
    let expected = ["600 frame * drawn", "200 pass 0", "200 pass 1", "200 pass 2"];
    assert_eq!(tallies(&trace), expected.map(|tally| format!("0/: {tally} 0")));
}

#[test]
fn a_trace_that_outgrows_the_buffers_is_still_paired_and_counted_exactly() {
    // As two CPUs' bundles: a thousand ends come before their begins.
    let mut text = Vec::new();
    for (second, mark) in (0..600).flat_map(|second| [(second, "E"), (second, "B|1|a")]) {
        for ms in 0..1000 {
            let fraction = 10 * ms + u32::from(mark == "E");
            writeln!(text, "t-1 [0] {second}.{fraction:04}: tracing_mark_write: {mark}").unwrap();
        }
    }
    writeln!(text, "t-1 [0] 0.5: tracing_mark_write: B|1|late").unwrap();
    let query = Query { patterns: vec![Pattern::new("a")], range: None };
    let trace = Trace::read(&text[..], &query).unwrap();
    assert_eq!(tallies(&trace), ["1/t: 600000 a 60000000000"]);
    assert!((0..).zip(&trace.slices).all(|(ms, slice)| slice.start == ms * 1_000_000));
    assert_eq!(
        trace.notices,
        [
            "Events that lie too far from their place were left out: 1.",
            "The figures stop at 197 s, to bound memory; --range reaches the rest."
        ]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_never_gives_a_slice_that_ends_before_it_begins(
        format in 0..3_usize,
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..20),
    ) {
        let mut bytes = [ATRACE.into(), CHROME.into(), plain_packets()[..2000].to_vec()][format].clone();
        damage.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
        let query = Query { patterns: vec![Pattern::new("*")], range: None };
        let slices = Trace::read(&bytes[..], &query).map(|trace| trace.slices).unwrap_or_default();
        prop_assert!(slices.iter().all(|slice| slice.start <= slice.end));
    }
}
