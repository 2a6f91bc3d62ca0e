//! The app's figures. Its work is replayed as timeline events, so that each figure means what it does in
//! any other report.

use std::{collections::BTreeMap, time::Duration};

use super::{infer::Inferred, trace::Nanos, work::Work, workers::Worker};
use crate::{
    frame::{Blocker, Name, Stamp, lanes, stages},
    report::{Excerpt, Kind, Run},
    schedule::{Pairing, Thread},
    timeline::{Activity, Event, Presented, Sink, Slice, Stats, Summary},
};

/// If the stages that hold a frame up fill less of its time than this, something else sets the rate.
const EXPLAINED: f64 = 0.75;

/// `keeps_up` says whether the app shows every frame of the camera's.
pub fn run(work: &Work, inferred: &Inferred, keeps_up: bool, notices: &mut Vec<String>) -> Run {
    let mut replay = Replay::new(work);
    let threads = || inferred.workers.iter().zip(&inferred.schedule.threads);
    let load = |worker: &Worker| {
        worker.jobs.iter().map(|job| job.cost as f64).sum::<f64>() as u64 / worker.width as u64
    };
    let awaited = threads().filter(|(_, (_, thread))| thread.pairing == Pairing::Matched);
    let slowest = awaited.max_by_key(|(worker, _)| load(worker)).map(|(_, (&name, _))| name);
    let render_waits = slowest.map_or(Blocker::Frame, Blocker::Thread);
    replay.add(&work.inline_stages(), &[lanes::RENDER.into()], render_waits, true);
    let ingest = Name::from(stages::INGEST);
    if work.stages.contains_key(&ingest) && !work.is_inline(ingest) {
        replay.add(&[ingest], &[lanes::CAPTURE.into()], Blocker::Camera, true);
    }
    for (worker, (&name, thread)) in threads() {
        let Thread { pairing, .. } = thread;
        let lanes: Vec<_> = thread.lanes(name).collect();
        replay.add(&worker.stages, &lanes, Blocker::Frame, *pairing == Pairing::Matched);
    }
    let explained = replay.explained();
    let mut sinks = (Stats::new(keeps_up), Excerpt::default());
    replay.play(&mut sinks);

    let summary = sinks.0.summary();
    let is_explained = keeps_up || explained >= EXPLAINED;
    if !is_explained && work.stages.len() > 1 {
        notices.push(format!(
            "The mapped stages fill only {:.0}% of each frame's time. Either some work is not mapped, \
             or the camera is slow, as in dim light: give --fps, or --map capture=SLICE.",
            100.0 * explained
        ));
    }
    let (first, last) = (work.frames[0].end, work.frames[work.frames.len() - 1].end);
    let captured = work.captures.iter().filter(|at| (first..last).contains(at)).count() as u64;
    let summary = Summary {
        dropped: work.camera_fps().map(|_| captured.saturating_sub(summary.frames - 1)),
        camera_fps: work.camera_fps(),
        // A slice on a CPU thread tells neither when the camera took a frame nor when the GPU was done.
        latency_ms: None,
        bottleneck: summary.bottleneck.filter(|_| is_explained),
        ..summary
    };
    Run {
        excerpt: Some(sinks.1.into()),
        inferred: Some(inferred.schedule.clone()),
        ..Run::new(&inferred.schedule.name, Kind::Measured, None, summary)
    }
}

struct Replay<'a> {
    work: &'a Work,
    origin: Nanos,
    slices: Vec<Slice>,
    /// When stages that can hold a frame up were running.
    critical: Vec<(Duration, Duration)>,
}

impl<'a> Replay<'a> {
    fn new(work: &'a Work) -> Self {
        let starts = work.stages.values().map(|tasks| tasks[0].start);
        let origin = starts.fold(work.frames[0].end, Nanos::min);
        Self { work, origin, slices: Vec::new(), critical: Vec::new() }
    }

    fn time(&self, at: Nanos) -> Duration {
        Duration::from_nanos(at.saturating_sub(self.origin).max(0).cast_unsigned())
    }

    /// Lays the runs of `stages` out on `lanes`, with waits between them.
    fn add(&mut self, stages: &[Name], lanes: &[Name], waits_for: Blocker, is_critical: bool) {
        let work = self.work;
        let tasks =
            stages.iter().flat_map(|it| work.stages[it].iter().map(move |task| (*it, task)));
        let mut tasks: Vec<_> = tasks.collect();
        tasks.sort_by_key(|(_, task)| task.end);
        let mut free: BTreeMap<Name, Duration> =
            lanes.iter().map(|&it| (it, Duration::ZERO)).collect();
        for (stage, task) in tasks {
            let (&lane, free) =
                free.iter_mut().min_by_key(|(_, free)| **free).expect("it has a lane");
            // A run that other slices interrupt becomes one piece, of its own time alone.
            let start = self.time(task.end - task.cost).max(*free);
            let end = start + Duration::from_nanos(task.cost.cast_unsigned());
            let since = std::mem::replace(free, end);
            self.slices.push(Slice::new(lane, Activity::Wait(waits_for), None, since, start));
            self.slices.push(Slice::new(lane, Activity::Stage(stage), None, start, end));
            self.critical.extend(is_critical.then_some((start, end)));
        }
    }

    /// The share of the time in which a stage that can hold a frame up was running.
    fn explained(&mut self) -> f64 {
        let window = self.work.window();
        let (from, to) = (self.time(window.start), self.time(window.end));
        self.critical.sort_unstable();
        let (mut covered, mut reached) = (Duration::ZERO, from);
        for &(start, end) in &self.critical {
            covered += end.min(to).saturating_sub(start.max(reached));
            reached = reached.max(end);
        }
        covered.div_duration_f64(to - from)
    }

    fn play(mut self, sink: &mut impl Sink) {
        let mut slices = std::mem::take(&mut self.slices);
        slices.sort_unstable_by_key(|slice| slice.end);
        let mut slices = slices.into_iter().peekable();
        for (id, frame) in (0..).zip(&self.work.frames) {
            let at = self.time(frame.end);
            while let Some(slice) = slices.next_if(|slice| slice.end <= at) {
                sink.record(&Event::Slice(slice));
            }
            let frame = Stamp { id, time: at, captured: at };
            sink.record(&Event::Presented(Presented {
                frame,
                at,
                mask_frame: None,
                detect_frame: None,
            }));
        }
    }
}
