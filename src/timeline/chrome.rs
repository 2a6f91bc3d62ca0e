//! The timeline as Chrome trace JSON, which Perfetto and chrome://tracing open.
//!
//! Live, simulated and last-30-seconds traces all come from here, so they agree on what they share.

use std::{
    collections::VecDeque,
    io::{self, Write},
    time::Duration,
};

use serde_json::{Value, json};

use super::{Activity, Detail, Event, Presented, Sink, Slice, history::track_buffers, millis};
use crate::{
    frame::{BufferState, BufferStatus, Name, lanes, stages},
    profile::Unit,
};

/// Perfetto takes a thread whose id is its process's for the main one, so the ranges stay apart.
const FIRST_THREAD: usize = 100_000;
/// Enough stage slices to reach back from a frame to the oldest mask that it may use.
const RECENT_SLICES: usize = 256;
/// Where the host's real draws go while a profile's stage holds the GPU lane.
const HOST_GPU: &str = "host gpu";

/// Streams events to `W`. After an error it writes no more, and `finish` reports it.
pub struct ChromeTrace<W: Write> {
    out: W,
    result: io::Result<()>,
    separator: &'static str,
    runs: usize,
    arrows: u64,
    threads_before: usize,
    run: Run,
}

/// What is remembered of the run being written.
#[derive(Default)]
struct Run {
    /// They go with the first event, since a trace may begin long after its run did.
    settings: Option<Value>,
    lanes: Vec<Name>,
    recent: VecDeque<Slice>,
    buffers: Vec<BufferStatus>,
    last_presented: Option<Duration>,
    gpu_is_emulated: bool,
}

fn micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

impl<W: Write> ChromeTrace<W> {
    /// Starts an empty trace. Call [`ChromeTrace::begin_run`] before the first event.
    pub fn new(mut out: W) -> Self {
        let result = out.write_all(b"[");
        Self {
            out,
            result,
            separator: "\n",
            runs: 0,
            arrows: 0,
            threads_before: 0,
            run: Run::default(),
        }
    }

    /// Puts later events in a process of their own, called `title`, which carries `settings`.
    pub fn begin_run(&mut self, title: &str, settings: Value) {
        self.runs += 1;
        self.threads_before += std::mem::take(&mut self.run).lanes.len();
        self.write(json!({"ph": "M", "name": "process_name", "args": {"name": title}}));
        self.run.settings = Some(settings);
    }

    /// Closes the JSON and flushes.
    pub fn finish(mut self) -> io::Result<()> {
        self.result?;
        self.out.write_all(b"\n]\n")?;
        self.out.flush()
    }

    fn write(&mut self, mut entry: Value) {
        entry["pid"] = self.runs.into();
        if self.result.is_ok() {
            let separator = std::mem::replace(&mut self.separator, ",\n");
            self.result = write!(self.out, "{separator}{entry}");
        }
    }

    fn write_on(&mut self, lane: Name, mut entry: Value) {
        let known = self.run.lanes.iter().position(|known| *known == lane);
        let thread = FIRST_THREAD + self.threads_before + known.unwrap_or(self.run.lanes.len());
        if known.is_none() {
            self.run.lanes.push(lane);
            self.write(
                json!({"ph": "M", "name": "thread_name", "tid": thread, "args": {"name": lane}}),
            );
        }
        entry["tid"] = thread.into();
        self.write(entry);
    }

    fn write_slice(
        &mut self,
        lane: Name,
        name: &str,
        category: &str,
        slice: (Duration, Duration),
        args: Value,
    ) {
        let (ts, dur) = (micros(slice.0), micros(slice.1.saturating_sub(slice.0)));
        self.write_on(
            lane,
            json!({"ph": "X", "name": name, "cat": category, "ts": ts, "dur": dur, "args": args}),
        );
    }

    fn add_slice(&mut self, slice: &Slice) {
        let times = (slice.start, slice.end);
        let mut args = slice.frame.map_or(json!({}), |frame| json!({"frame": frame}));
        match slice.activity {
            Activity::Wait(blocker) => {
                self.write_slice(slice.lane, "wait", "wait", times, json!({"on": blocker.label()}))
            }
            Activity::Draw(pass) => {
                let lane = if self.run.gpu_is_emulated { HOST_GPU.into() } else { slice.lane };
                self.write_slice(lane, &pass, "draw", times, args);
            }
            Activity::Stage(stage) => {
                if slice.held == Some(Unit::Gpu) {
                    self.run.gpu_is_emulated = true;
                    self.write_slice(
                        lanes::GPU.into(),
                        &format!("{stage} (gpu)"),
                        "gpu",
                        times,
                        args.clone(),
                    );
                }
                slice.cpu.into_iter().for_each(|cpu| args["cpu_ms"] = millis(cpu).into());
                self.write_slice(slice.lane, &stage, "stage", times, args);
                self.link_to_source(slice);
            }
        }
    }

    /// Draws the arrow by which a frame reaches a thread: from capture to ingest, and from there on.
    fn link_to_source(&mut self, slice: &Slice) {
        let is = |slice: &Slice, stage: &str| matches!(slice.activity, Activity::Stage(name) if name == stage);
        let same_frame = || self.run.recent.iter().filter(|earlier| earlier.frame == slice.frame);
        let from = if is(slice, stages::INGEST) { stages::CAPTURE } else { stages::INGEST };
        let arrived =
            same_frame().any(|earlier| earlier.lane == slice.lane) && !is(slice, stages::RENDER);
        if let Some(source) =
            same_frame().find(|earlier| is(earlier, from)).copied().filter(|_| !arrived)
        {
            self.write_arrow(&source, slice);
        }
        if slice.frame.is_some() {
            self.run.recent.truncate(RECENT_SLICES);
            self.run.recent.push_front(*slice);
        }
    }

    fn write_arrow(&mut self, from: &Slice, to: &Slice) {
        self.arrows += 1;
        // An arrow's end attaches to the slice that encloses it.
        for (phase, slice) in [("s", from), ("f", to)] {
            let ts = micros(slice.start + slice.duration() / 2);
            let end = json!({"ph": phase, "bp": "e", "name": "frame", "cat": "frame", "id": self.arrows, "ts": ts});
            self.write_on(slice.lane, end);
        }
    }

    fn add_presented(&mut self, shown: &Presented) {
        let last = |frame, wanted: &[&str]| {
            let is_wanted = |slice: &&Slice| matches!(slice.activity, Activity::Stage(name) if wanted.contains(&name.as_str()));
            self.run.recent.iter().filter(is_wanted).find(|slice| slice.frame == frame).copied()
        };
        let results = [
            last(shown.mask_frame, &[stages::SEGMENT]),
            last(shown.detect_frame, &[stages::FACE, stages::GESTURE]),
        ];
        if let Some(render) = last(Some(shown.frame.id), &[stages::RENDER]) {
            results.iter().flatten().for_each(|result| self.write_arrow(result, &render));
        }

        let interval =
            self.run.last_presented.replace(shown.at).map(|before| shown.at.saturating_sub(before));
        let fps = interval
            .filter(|interval| !interval.is_zero())
            .map(|interval| interval.as_secs_f64().recip());
        let mask_age = shown.mask_age().map(|age| age as f64);
        for (name, value) in [
            ("fps", fps),
            ("latency_ms", Some(millis(shown.latency()))),
            ("mask_age_frames", mask_age),
        ] {
            value.into_iter().for_each(|value| self.write_counter(name, shown.at, value));
        }
    }

    fn write_counter(&mut self, name: &str, at: Duration, value: f64) {
        self.write(json!({"ph": "C", "name": name, "ts": micros(at), "args": {"value": value}}));
    }

    fn buffers_in_use(&self) -> usize {
        self.run.buffers.iter().filter(|buffer| buffer.state != BufferState::Free).count()
    }
}

impl<W: Write> Sink for ChromeTrace<W> {
    fn record(&mut self, event: &Event) {
        if let Some(settings) = self.run.settings.take() {
            let ts = micros(event.at());
            self.write(
                json!({"ph": "i", "s": "p", "name": "settings", "ts": ts, "args": settings}),
            );
        }
        let in_use = self.buffers_in_use();
        track_buffers(&mut self.run.buffers, event);
        if self.buffers_in_use() != in_use {
            self.write_counter("buffers_in_use", event.at(), self.buffers_in_use() as f64);
        }
        match event {
            Event::Captured(frame) => {
                let mark = json!({"ph": "i", "s": "t", "name": "captured", "ts": micros(frame.captured), "args": {"frame": frame.id}});
                self.write_on(lanes::CAPTURE.into(), mark);
            }
            Event::Slice(slice) => self.add_slice(slice),
            Event::Presented(shown) => self.add_presented(shown),
            Event::Changed(change) => {
                let name = format!("{}: {}", change.setting, change.value);
                self.write(json!({"ph": "i", "s": "p", "name": name, "ts": micros(change.at)}));
            }
            Event::Buffer(..) => {}
        }
    }

    fn record_detail(&mut self, detail: &Detail) {
        let Detail::Span(span) = detail else { return };
        self.write_slice(
            span.lane,
            &span.name,
            "span",
            (span.start, span.end),
            span.fields.clone(),
        );
    }
}
