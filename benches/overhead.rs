//! What measuring costs: recording an event, and writing a trace.
//!
//! `cargo bench --bench overhead`

mod common;

// The journal is private, and this is what it imports.
#[path = "../src/pipeline/journal.rs"]
#[expect(dead_code, reason = "only recording is timed")]
mod journal;

use std::{
    hint::black_box,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use common::median;
use cpu_time::ThreadTime;
use framelab::{
    experiment::{RunFiles, RunLabel, RunPaths},
    frame::{self, Size},
    pipeline::{self, Length, Outputs, Pace, Settings},
    report::Kind,
    timeline::{self, Activity, Event, Sink, Slice},
};

/// About what a pipeline records between two pumps.
const BATCH: u32 = 100;
const PAIRS: usize = 15;

fn main() -> Result<()> {
    let journal = journal::Journal::new();
    let (lane, activity) = ("render".into(), Activity::Stage("render".into()));
    let batch = |_| {
        let start = Instant::now();
        for frame in 0..BATCH {
            let slice =
                Slice::new(lane, activity, Some(frame.into()), Duration::ZERO, journal.now());
            journal.event(black_box(Event::Slice(slice)));
        }
        let nanos = start.elapsed().as_nanos() as f64 / f64::from(BATCH);
        journal.drain(&mut ());
        nanos
    };
    println!(
        "Recording an event, with its clock reading: {:.0} ns",
        median((0..10_000).map(batch).collect())
    );

    // The pairs below cannot resolve less than a machine's noise, so the writing is also timed by itself.
    let (mut events, folder) = (Vec::new(), tempfile::tempdir()?);
    let summary = pipeline::run(&settings(false), Outputs::default(), &mut events)?.summary;
    let (mut files, start) = (files(Some(folder.path().join("trace.json")))?, ThreadTime::now());
    events.iter().for_each(|event| files.record(event));
    files.commit()?;
    let ms = timeline::millis(start.elapsed()) / summary.frames as f64;
    let share = 100.0 * ms / summary.frame_ms.context("no frame was counted")?.p50;
    println!(
        "Writing a frame's events: {ms:.3} ms of CPU off the pipeline's threads, or {share:.2}% of a frame"
    );

    let mut changes = Vec::new();
    for pair in 0..PAIRS {
        // They take turns to go first, so that a drifting machine favours neither.
        let traced_first = pair % 2 == 0;
        let (first, second) = (frame_ms(traced_first)?, frame_ms(!traced_first)?);
        changes.push(100.0 * (if traced_first { first / second } else { second / first } - 1.0));
    }
    let (low, high) = changes
        .iter()
        .fold((f64::MAX, f64::MIN), |(low, high), &change| (low.min(change), high.max(change)));
    println!(
        "Median frame time with a trace: {:+.2}% (median of {PAIRS} pairs, from {low:+.1}% to {high:+.1}%)",
        median(changes)
    );
    Ok(())
}

/// The demo under `mv_night`, flat out and with nothing emulated, so that no wait hides a cost.
fn settings(traced: bool) -> Settings {
    Settings {
        size: Some(Size::new(640, 360)),
        length: Length::Frames(80),
        pace: Pace::EveryFrame,
        trace_spans: traced,
        ..Settings::default()
    }
}

fn files(trace: Option<PathBuf>) -> Result<RunFiles> {
    let mut files = RunFiles::create(&RunPaths { trace, ..RunPaths::default() })?;
    files.begin_run(
        &RunLabel { schedule: "", kind: Kind::Measured, faces: None, repeat: 0 },
        &Default::default(),
    );
    Ok(files)
}

fn frame_ms(traced: bool) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let mut files = files(traced.then(|| folder.path().join("trace.json")))?;
    let outcome = pipeline::run(&settings(traced), Outputs::default(), &mut files)?;
    files.commit()?;
    Ok(outcome.summary.frame_ms.context("no frame was counted")?.p50)
}
