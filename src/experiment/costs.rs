//! What each stage costs, as a profile would say it, from the events of real runs.

use std::{collections::BTreeMap, time::Duration};

use cpu_time::ProcessTime;
use indexmap::IndexMap;

use crate::{
    frame::{Name, stages},
    pipeline::{Outcome, Settings},
    profile::{Cores, Cost, Millis, Profile, Unit},
    timeline::{Activity, Detail, Event, Sink, Slice, Stats, millis},
};

/// Less of a core than this is noise in the accounts.
const SPILL: f64 = 0.2;
/// The stages whose work grows with the faces.
const PER_FACE: [&str; 2] = [stages::FACE, stages::RENDER];

/// One stage's time for one frame.
#[derive(Clone, Copy, Debug)]
struct Sample {
    ms: f64,
    faces: usize,
}

#[derive(Debug, Default)]
struct Tally {
    samples: Vec<Sample>,
    /// What it held of an emulated device.
    held: Option<Unit>,
    wall: Duration,
    /// Its own thread's CPU time.
    cpu: Duration,
}

/// A [`Sink`] that keeps each stage's times, once a run has warmed up.
#[derive(Debug, Default)]
pub struct Costs {
    stages: IndexMap<Name, Tally>,
    /// The whole program's CPU time while stages were being timed, in the runs that have ended.
    cpu: Duration,
    /// The part of the program's CPU time that its own threads account for.
    known_cpu: Duration,
    run: Watch,
}

/// Where the run in progress stands.
#[derive(Debug, Default)]
struct Watch {
    /// The faces that an emulated device charges for.
    charged: Option<usize>,
    found: usize,
    presented: u64,
    /// The program's CPU clock when the timing began.
    since: Option<ProcessTime>,
}

impl Watch {
    /// The faces that the time of a stage depends on, if it `held` this of an emulated device.
    fn faces(&self, held: Option<Unit>) -> usize {
        held.and(self.charged).unwrap_or(self.found)
    }
}

impl Costs {
    /// Fewer frames than this say nothing about a stage, or about a number of faces.
    pub const FEWEST_FRAMES: usize = 10;

    /// Whether that run had a software renderer.
    pub fn draws_on_cpu(outcome: &Outcome) -> bool {
        outcome.gpu.as_ref().is_some_and(|gpu| gpu.driver.is_software())
    }

    /// Says that the events which follow are from a new run.
    pub fn begin_run(&mut self, settings: &Settings) {
        self.run = Watch { charged: settings.charged_faces(), ..Watch::default() };
    }

    /// Stops charging the program's CPU time to the stages.
    pub fn end_run(&mut self) {
        (self.cpu, self.run) = (self.program_cpu(), Watch::default());
    }

    /// Forgets the times so far. The run stays warm.
    pub fn clear(&mut self) {
        let run = Watch { since: self.run.since.map(|_| ProcessTime::now()), ..self.run };
        *self = Self { run, ..Self::default() };
    }

    /// Says that `cpu` of the program's time went into something other than a stage.
    pub fn set_aside(&mut self, cpu: Duration) {
        self.known_cpu += self.run.since.map_or(Duration::ZERO, |_| cpu);
    }

    /// How many frames have been timed.
    pub fn frames(&self) -> usize {
        self.drawing().map_or(0, |tally| tally.samples.len())
    }

    /// The stages' costs and this machine's cores, once enough frames have been timed.
    pub fn profile(&self, draws_on_cpu: bool) -> Option<Profile> {
        (self.frames() >= Self::FEWEST_FRAMES).then(|| {
            let cores = std::thread::available_parallelism().map_or(1, usize::from).min(Cores::MAX);
            let cost = |(&name, tally)| (name, self.cost(name, tally, cores, draws_on_cpu));
            let stages = self.stages.iter().map(cost).collect();
            Profile { cores: Cores::equal(cores).ok(), stages, ..Profile::default() }
        })
    }

    pub(super) fn drawing_is_emulated(&self) -> bool {
        self.drawing().is_some_and(|tally| tally.held.is_some())
    }

    pub(super) fn mean_faces(&self) -> f64 {
        let samples = self.drawing().into_iter().flat_map(|tally| &tally.samples);
        samples.map(|one| one.faces as f64).sum::<f64>() / self.frames() as f64
    }

    fn drawing(&self) -> Option<&Tally> {
        self.stages.get(&Name::from(stages::RENDER))
    }

    fn program_cpu(&self) -> Duration {
        self.cpu + self.run.since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    fn cost(&self, stage: Name, tally: &Tally, cores: usize, draws_on_cpu: bool) -> Cost {
        let per_face = PER_FACE.contains(&stage.as_str()).then(|| slope(&tally.samples)).flatten();
        let base =
            tally.samples.iter().map(|one| one.ms - per_face.unwrap_or(0.0) * one.faces as f64);
        let is_drawing = stage == stages::RENDER;
        let real_unit = if is_drawing && !draws_on_cpu { Unit::Gpu } else { Unit::Cpu };
        let threads = (draws_on_cpu && tally.held.is_none()).then(|| self.cores_used(tally));
        Cost {
            samples_ms: Millis::samples(base.collect()),
            per_face_ms: per_face.map(Millis::rounded),
            on: tally.held.unwrap_or(real_unit),
            // A stage that spills onto another core at all is in the way of whatever runs there.
            threads: threads
                .map(|used| ((used - SPILL).ceil() as usize).min(cores))
                .filter(|&used| used > 1),
            ..Cost::default()
        }
    }

    /// The cores that a stage keeps busy under a software renderer. The CPU time that no thread of
    /// ours accounts for is the renderer's threads', which work while a stage waits for them.
    fn cores_used(&self, tally: &Tally) -> f64 {
        let waited = |tally: &Tally| tally.wall.saturating_sub(tally.cpu).as_secs_f64();
        let renderer = self.program_cpu().saturating_sub(self.known_cpu);
        let share = waited(tally) / self.stages.values().map(waited).sum::<f64>().max(f64::EPSILON);
        (tally.cpu.as_secs_f64() + share * renderer.as_secs_f64()) / tally.wall.as_secs_f64()
    }

    fn add(&mut self, slice: &Slice) {
        let Activity::Stage(stage) = slice.activity else { return };
        let cpu = slice.cpu.unwrap_or_default();
        self.known_cpu += cpu;
        if !stages::is_upkeep(&stage) {
            let (tally, faces) =
                (self.stages.entry(stage).or_default(), self.run.faces(slice.held));
            tally.samples.push(Sample { ms: millis(slice.charged()), faces });
            tally.held = slice.held;
            tally.wall += slice.duration();
            tally.cpu += cpu;
        }
    }
}

impl Sink for Costs {
    fn record(&mut self, event: &Event) {
        match event {
            Event::Presented(_) => {
                self.run.presented += 1;
                if self.run.presented == Stats::WARM_UP {
                    self.run.since = Some(ProcessTime::now());
                }
            }
            Event::Slice(slice) if self.run.since.is_some() => self.add(slice),
            _ => {}
        }
    }

    fn record_detail(&mut self, detail: &Detail) {
        let Detail::Found(_, findings) = detail else { return };
        let Some(faces) = &findings.faces else { return };
        self.run.found = faces.len();
        // The face stage's slice came before its result.
        if self.run.since.is_some()
            && let Some(tally) = self.stages.get_mut(&Name::from(stages::FACE))
            && let Some(last) = tally.samples.last_mut()
        {
            last.faces = self.run.faces(tally.held);
        }
    }
}

/// What each face adds, by least squares, if the number of faces varies and the effect is clear.
/// Frames with no face are left out: a detector searches those, and rests while it has faces to track.
fn slope(samples: &[Sample]) -> Option<f64> {
    let mut frames = BTreeMap::<usize, usize>::new();
    samples.iter().for_each(|one| *frames.entry(one.faces).or_default() += 1);
    frames.retain(|&faces, &mut count| faces > 0 && count >= Costs::FEWEST_FRAMES);
    let points = || {
        let usable = samples.iter().filter(|one| frames.contains_key(&one.faces));
        usable.map(|one| (one.faces as f64, one.ms))
    };
    let count = points().count() as f64;
    let (faces, ms) =
        points().fold((0.0, 0.0), |sum, (x, y)| (sum.0 + x / count, sum.1 + y / count));
    let variance: f64 = points().map(|(x, _)| (x - faces).powi(2)).sum();
    let slope = points().map(|(x, y)| (x - faces) * (y - ms)).sum::<f64>() / variance;
    let residue: f64 = points().map(|(x, y)| (y - ms - slope * (x - faces)).powi(2)).sum();
    let standard_error = (residue / (count - 2.0) / variance).sqrt();
    // A steeper line would need a negative cost for no face.
    (frames.len() > 1 && slope > 3.0 * standard_error).then_some(slope.min(ms / faces))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        frame::{Face, Findings, Stamp},
        timeline::Presented,
    };

    fn samples(counts: &[usize], ms: impl Fn(usize) -> f64) -> Vec<Sample> {
        let noisy = |(nth, faces)| Sample { ms: ms(faces) + f64::from(nth % 2) - 0.5, faces };
        counts.iter().flat_map(|&faces| (0..20).map(move |nth| (nth, faces))).map(noisy).collect()
    }

    #[test]
    fn an_emulated_stage_goes_by_the_faces_charged_and_a_real_one_by_those_found() {
        let (mut costs, at) = (Costs::default(), Duration::ZERO);
        costs.begin_run(&Settings { faces: Some(5), ..Settings::default() });
        for id in 0..50 {
            let stage = |name: &str, ms, held| {
                let (name, end) = (Name::from(name), Duration::from_millis(ms));
                Event::Slice(Slice {
                    held,
                    ..Slice::new(name, Activity::Stage(name), None, at, end)
                })
            };
            let found = 1 + id % 2;
            let faces = Some(vec![Face { id: 0, landmarks: Vec::new() }; found as usize]);
            costs.record(&stage(stages::FACE, 2 + 4 * found, None));
            costs.record_detail(&Detail::Found(
                id,
                Findings { faces, ..Findings::default() }.into(),
            ));
            costs.record(&stage(stages::RENDER, 30, Some(Unit::Gpu)));
            let frame = Stamp { id, time: at, captured: at };
            costs.record(&Event::Presented(Presented {
                frame,
                at,
                mask_frame: None,
                detect_frame: None,
            }));
        }
        let face = &costs.profile(false).unwrap().stages[0];
        assert_eq!(
            [face.mean_ms(0), face.mean_ms(3), costs.mean_faces().round()],
            [2.0, 14.0, 5.0]
        );
        assert_eq!(costs.frames(), 40);
        costs.clear();
        assert_eq!(costs.profile(false), None);
    }

    #[test]
    fn a_cost_per_face_is_fitted_only_where_the_footage_shows_one() {
        let tracking = |faces| if faces == 0 { 40.0 } else { 2.0 + 5.0 * faces as f64 };
        assert!((slope(&samples(&[0, 1, 3], tracking)).unwrap() - 5.0).abs() < 1e-9);
        assert_eq!(slope(&samples(&[0, 2], tracking)), None);
        assert_eq!(slope(&samples(&[1, 5], |_| 7.0)), None);
        assert_eq!(slope(&[]), None);
    }
}
