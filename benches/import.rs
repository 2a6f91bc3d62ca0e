//! Times `analyze` on a 500 MB trace in each format, and reports its peak memory.
//!
//! The traces hold nothing but slices, which is the most work for their size. Each is written to a
//! temporary file, and read by a process of its own. `cargo bench --bench import -- json` runs one.

mod common;

use std::{
    env,
    fs::{self, File},
    io::{BufWriter, Write},
    process::Command,
    time::Instant,
};

use anyhow::{Result, ensure};
use framelab::import::{Observation, Request, trace::Trace};
use prost::encoding::{bytes, uint64};

const BYTES: u64 = 500_000_000;
const CHILD: &str = "--read";
const PID: u64 = 4690;
const PASSES: u64 = 20;
const CPUS: u64 = 4;

/// A begin, or with no name an end.
struct Mark {
    micros: u64,
    tid: u64,
    name: Option<String>,
}

type Format = (&'static str, fn(&[Mark], bool, &mut Vec<u8>) -> Result<()>);
const FORMATS: [Format; 4] =
    [("ftrace", ftrace), ("track-events", track_events), ("json", json), ("atrace", atrace)];

/// Five frames of a fork-join app, with numbered frames and a slice for every pass.
fn marks(batch: u64) -> Vec<Mark> {
    let mut marks = Vec::new();
    for frame in 5 * batch..5 * (batch + 1) {
        let mut mark = |offset, tid, name: Option<&str>| {
            marks.push(Mark {
                micros: 50_000 * frame + offset,
                tid,
                name: name.map(str::to_owned),
            });
        };
        mark(0, 1, Some("Invoke@-1/0"));
        mark(29_000, 1, None);
        mark(29_100, 2, Some(&format!("onDrawFrame {frame}")));
        for pass in 0..PASSES {
            mark(29_200 + 1000 * pass, 2, Some(&format!("filter pass {pass}")));
            mark(30_100 + 1000 * pass, 2, None);
        }
        mark(49_900, 2, None);
    }
    marks
}

fn marker(mark: &Mark) -> String {
    mark.name.as_ref().map_or(format!("E|{PID}\n"), |name| format!("B|{PID}|{name}\n"))
}

fn atrace(marks: &[Mark], _first: bool, out: &mut Vec<u8>) -> Result<()> {
    for mark in marks {
        let (tid, seconds, micros) = (mark.tid, mark.micros / 1_000_000, mark.micros % 1_000_000);
        let head = format!("        GLThread-{tid:<5} ( {PID}) [002] ...1 {seconds}.{micros:06}");
        write!(out, "{head}: tracing_mark_write: {}", marker(mark))?;
    }
    Ok(())
}

fn json(marks: &[Mark], first: bool, out: &mut Vec<u8>) -> Result<()> {
    out.extend(first.then_some(b'['));
    for Mark { micros, tid, name } in marks {
        let what =
            name.as_ref().map_or(r#""E""#.to_owned(), |name| format!(r#""B","name":"{name}""#));
        writeln!(out, r#"{{"ph":{what},"pid":{PID},"tid":{tid},"ts":{micros}.125}},"#)?;
    }
    Ok(())
}

/// A protobuf message of numbers and then of nested messages, each with its field's number.
fn message(numbers: &[(u32, u64)], nested: &[(u32, Vec<u8>)]) -> Vec<u8> {
    let mut out = Vec::new();
    numbers.iter().for_each(|(field, value)| uint64::encode(*field, value, &mut out));
    nested.iter().for_each(|(field, value)| bytes::encode(*field, value, &mut out));
    out
}

/// A bundle for each CPU, with the threads moving between them.
fn ftrace(marks: &[Mark], _first: bool, out: &mut Vec<u8>) -> Result<()> {
    for cpu in 0..CPUS {
        let event = |mark: &Mark| {
            let print = message(&[], &[(2, marker(mark).into())]);
            (2, message(&[(1, 1000 * mark.micros), (2, mark.tid)], &[(3, print)]))
        };
        let own = marks.iter().filter(|mark| mark.micros / 3000 % CPUS == cpu);
        let bundle = message(&[(1, cpu)], &own.map(event).collect::<Vec<_>>());
        bytes::encode(1, &message(&[], &[(1, bundle)]), out);
    }
    Ok(())
}

/// A packet for each event, with the passes' names interned.
fn track_events(marks: &[Mark], first: bool, out: &mut Vec<u8>) -> Result<()> {
    for tid in [1, 2].into_iter().filter(|_| first) {
        let track = message(&[(1, tid)], &[(4, message(&[(1, PID), (2, tid)], &[]))]);
        let name =
            |pass| (2, message(&[(1, pass + 1)], &[(2, format!("filter pass {pass}").into())]));
        let names = message(&[], &(0..PASSES).map(name).collect::<Vec<_>>());
        let defaults = message(&[], &[(11, message(&[(11, tid)], &[]))]);
        let packet = message(&[(10, tid), (13, 1)], &[(60, track), (12, names), (59, defaults)]);
        bytes::encode(1, &packet, out);
    }
    for Mark { micros, tid, name } in marks {
        let pass =
            name.as_ref().and_then(|it| it.strip_prefix("filter pass ")?.parse::<u64>().ok());
        let event = match (name, pass) {
            (None, _) => message(&[(9, 2)], &[]),
            (_, Some(pass)) => message(&[(9, 1), (10, pass + 1)], &[]),
            (Some(name), None) => message(&[(9, 1)], &[(23, name.as_str().into())]),
        };
        bytes::encode(1, &message(&[(8, 1000 * micros), (10, *tid), (13, 2)], &[(11, event)]), out);
    }
    Ok(())
}

fn analyze(path: &str) -> Result<()> {
    let start = Instant::now();
    let request = Request {
        frame: "onDrawFrame".parse().ok(),
        mappings: "segment=Invoke".parse().into_iter().collect(),
        ..Request::default()
    };
    let trace = Trace::read(File::open(path)?, &request.query()?)?;
    let observed = Observation::new(&trace, &request)?;
    let rate = fs::metadata(path)?.len() as f64 / 1e6 / start.elapsed().as_secs_f64();
    ensure!(observed.run().summary.fps == Some(20.0), "{:?}", observed.run());

    let peak = common::peak_memory_mb(std::process::id()).unwrap_or(f64::NAN);
    let slices = trace.tallies.iter().map(|tally| tally.count).sum::<u64>() as f64 / 1e6;
    println!("{slices:5.1} million slices {rate:5.0} MB/s {peak:5.0} MB at the peak");
    Ok(())
}

fn main() -> Result<()> {
    if let [flag, path] = &common::arguments()[..]
        && flag == CHILD
    {
        return analyze(path);
    }
    for (name, write) in FORMATS.into_iter().filter(|(name, _)| common::is_chosen(name)) {
        let file = tempfile::NamedTempFile::new()?;
        let (mut out, mut written) = (BufWriter::new(file.as_file()), 0);
        for batch in 0.. {
            let mut bytes = Vec::new();
            write(&marks(batch), batch == 0, &mut bytes)?;
            out.write_all(&bytes)?;
            written += bytes.len() as u64;
            if written >= BYTES {
                break;
            }
        }
        out.flush()?;
        let output = Command::new(env::current_exe()?).arg(CHILD).arg(file.path()).output()?;
        ensure!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
        print!("{name:13}{}", String::from_utf8_lossy(&output.stdout));
    }
    Ok(())
}
