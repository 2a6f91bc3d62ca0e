//! Statistics in memory that does not grow with the run.

mod limit;

use std::time::Duration;

use self::limit::Limit;
use super::{
    Activity, Event, Presented, Sink, Slice, StageSummary, Summary, ThreadSummary, course::Course,
    distribution::Distribution, millis,
};
use crate::{
    frame::{Blocker, Name, Stamp, lanes, stages},
    profile::{Rate, Unit},
};

/// A frame time past this multiple of the median is a visible hitch.
const JANK_FACTOR: f64 = 1.5;

/// Tallies a stream of events into a [`Summary`].
#[derive(Clone, Debug)]
pub struct Stats {
    /// The refresh rate of a display that can hold frames up.
    pub display_fps: Option<Rate>,
    paced: bool,
    /// Presented frames that are still to be left out.
    warm_up: u64,
    first_captured: Option<Stamp>,
    last_captured: Option<Stamp>,
    frames: u64,
    last: Option<Presented>,
    /// The last frame that was left out. Everything below counts from it.
    origin: Option<Presented>,
    counted: u64,
    frame_ms: Distribution,
    latency_ms: Distribution,
    mask_age: Distribution,
    stages: Vec<StageTally>,
    lanes: Vec<LaneTally>,
    passes: Vec<(Name, Distribution)>,
    cpu: Option<Duration>,
    gpu_held: Option<Duration>,
    gpu_drawing: Option<Duration>,
    camera_wait: Duration,
    /// The time that all threads together have queued for a core.
    core_wait: Duration,
    /// The workers that the render thread has waited for.
    awaited: Vec<Name>,
    course: Course,
}

#[derive(Clone, Debug)]
struct StageTally {
    name: Name,
    lane: Name,
    ms: Distribution,
    cpu_ms: Distribution,
    total: Duration,
    runs: u64,
    held: Option<Unit>,
}

#[derive(Clone, Debug, Default)]
struct LaneTally {
    name: Name,
    busy: Duration,
    wait: Duration,
    overrun: Duration,
}

impl LaneTally {
    fn busy_share(&self) -> f64 {
        self.busy.div_duration_f64((self.busy + self.wait).max(Duration::from_nanos(1)))
    }
}

/// The item that `is_it` accepts, which `new` makes if there is none. The lists are short.
#[inline]
fn entry<T>(list: &mut Vec<T>, is_it: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> &mut T {
    match list.iter().position(is_it) {
        Some(index) => &mut list[index],
        None => list.push_mut(new()),
    }
}

impl Stats {
    /// The presented frames that a run's statistics leave out.
    pub const WARM_UP: u64 = 10;

    /// For a whole run. It is `paced` if a camera sets the times at which frames arrive.
    pub fn new(paced: bool) -> Self {
        Self {
            display_fps: None,
            paced,
            warm_up: Self::WARM_UP,
            first_captured: None,
            last_captured: None,
            frames: 0,
            last: None,
            origin: None,
            counted: 0,
            frame_ms: Distribution::of_times(),
            latency_ms: Distribution::of_times(),
            mask_age: Distribution::of_counts(),
            stages: Vec::new(),
            lanes: Vec::new(),
            passes: Vec::new(),
            cpu: None,
            gpu_held: None,
            gpu_drawing: None,
            camera_wait: Duration::ZERO,
            core_wait: Duration::ZERO,
            awaited: Vec::new(),
            course: Course::default(),
        }
    }

    /// For a stretch from the middle of a run, which needs no warming up.
    pub fn warm(paced: bool) -> Self {
        Self { warm_up: 1, ..Self::new(paced) }
    }

    fn add_presented(&mut self, shown: Presented) {
        let before = self.last.replace(shown);
        let distinct = before.is_none_or(|before| before.frame.id != shown.frame.id);
        self.frames += u64::from(distinct);
        if self.warm_up > 0 {
            self.warm_up -= 1;
            self.origin = (self.warm_up == 0).then_some(shown);
        } else if let Some(before) = before {
            self.counted += u64::from(distinct);
            self.frame_ms.add_time(shown.at.saturating_sub(before.at));
            self.latency_ms.add_time(shown.latency());
            shown.mask_age().into_iter().for_each(|age| self.mask_age.add(age));
        }
    }

    fn add_slice(&mut self, slice: &Slice) {
        let Some(origin) = self.origin.filter(|origin| slice.end >= origin.at) else { return };
        let counted = slice.end.saturating_sub(slice.start.max(origin.at));
        match slice.activity {
            Activity::Stage(name) => self.add_stage(name, slice, counted),
            Activity::Draw(name) => {
                *self.gpu_drawing.get_or_insert_default() += counted;
                let pass = entry(
                    &mut self.passes,
                    |pass| pass.0 == name,
                    || (name, Distribution::of_times()),
                );
                pass.1.add_time(slice.duration());
            }
            Activity::Wait(blocker) => {
                self.lane(slice.lane).wait += counted;
                match blocker {
                    Blocker::Camera if slice.lane == lanes::RENDER => self.camera_wait += counted,
                    Blocker::Core => self.core_wait += counted,
                    Blocker::Thread(worker) => {
                        _ = entry(&mut self.awaited, |known| *known == worker, || worker)
                    }
                    _ => {}
                }
            }
        }
    }

    fn add_stage(&mut self, name: Name, slice: &Slice, counted: Duration) {
        let lane = self.lane(slice.lane);
        lane.busy += counted;
        lane.overrun += slice.overrun;
        let took = slice.charged();
        let counted = took.saturating_sub(slice.duration() - counted);

        let new = || {
            let (ms, cpu_ms) = (Distribution::of_times(), Distribution::of_times());
            StageTally {
                name,
                lane: slice.lane,
                ms,
                cpu_ms,
                total: Duration::ZERO,
                runs: 0,
                held: slice.held,
            }
        };
        let stage = entry(&mut self.stages, |stage| stage.name == name, new);
        // `segment-2` gives way to `segment`, but after a switch the newer thread counts.
        if stage.lane != slice.lane && !slice.lane.starts_with(stage.lane.as_str()) {
            stage.lane = slice.lane;
        }
        stage.total += counted;
        stage.runs += 1;
        stage.ms.add_time(took);
        slice.cpu.into_iter().for_each(|cpu| stage.cpu_ms.add_time(cpu));

        match (slice.held, slice.cpu) {
            (Some(Unit::Cpu), _) => {
                *self.cpu.get_or_insert_default() += counted * slice.held_count as u32
            }
            (Some(Unit::Gpu), _) => *self.gpu_held.get_or_insert_default() += counted,
            (None, Some(cpu)) if name != stages::CAPTURE && slice.lane != lanes::UI => {
                *self.cpu.get_or_insert_default() += cpu
            }
            _ => {}
        }
    }

    fn lane(&mut self, name: Name) -> &mut LaneTally {
        entry(
            &mut self.lanes,
            |lane| lane.name == name,
            || LaneTally { name, ..LaneTally::default() },
        )
    }

    /// The source frames played so far.
    pub fn played(&self) -> u64 {
        self.first_captured
            .zip(self.last_captured)
            .map_or(0, |(first, last)| last.id - first.id + 1)
    }

    /// The figures so far.
    pub fn summary(&self) -> Summary {
        let (captures, played) = (self.first_captured.zip(self.last_captured), self.played());
        let camera_fps =
            captures.filter(|(first, last)| self.paced && last.captured > first.captured);
        let counts = Summary {
            frames: self.frames,
            dropped: captures.map(|_| played.saturating_sub(self.frames)),
            camera_fps: camera_fps.map(|(first, last)| {
                (played - 1) as f64 / (last.captured - first.captured).as_secs_f64()
            }),
            schedules: self.course.stints.clone(),
            ..Summary::default()
        };
        let Some((origin, last)) =
            self.origin.zip(self.last).filter(|(origin, last)| last.at > origin.at)
        else {
            return counts;
        };
        let span = last.at - origin.at;
        let Limit { bottleneck, short_of_cores, host_limited } =
            self.limit(span, last.frame.id - origin.frame.id);
        let frame_ms = self.frame_ms.spread();
        Summary {
            fps: Some(self.counted as f64 / span.as_secs_f64()),
            gpu_busy: self
                .gpu_held
                .or(self.gpu_drawing)
                .map(|busy| busy.div_duration_f64(span).min(1.0)),
            frame_ms,
            latency_ms: self.latency_ms.spread(),
            mask_age_frames: self.mask_age.spread(),
            jank: self.frame_ms.share_over_median(JANK_FACTOR),
            one_percent_low_fps: frame_ms.filter(|ms| ms.p99 > 0.0).map(|ms| 1000.0 / ms.p99),
            cpu_ms_per_frame: self.cpu.map(|cpu| millis(cpu) / self.counted.max(1) as f64),
            bottleneck,
            short_of_cores,
            host_limited,
            stages: self.stages.iter().filter_map(StageTally::summary).collect(),
            threads: self.lanes.iter().filter_map(LaneTally::summary).collect(),
            passes: self
                .passes
                .iter()
                .filter_map(|(name, ms)| Some((*name, ms.spread()?)))
                .collect(),
            ..counts
        }
    }
}

impl StageTally {
    fn summary(&self) -> Option<(Name, StageSummary)> {
        Some((
            self.name,
            StageSummary { thread: self.lane, ms: self.ms.spread()?, cpu_ms: self.cpu_ms.spread() },
        ))
    }
}

impl LaneTally {
    fn summary(&self) -> Option<(Name, ThreadSummary)> {
        let busy = self.busy_share();
        (busy > 0.0).then_some((self.name, ThreadSummary { busy, wait: 1.0 - busy }))
    }
}

impl Sink for Stats {
    fn record(&mut self, event: &Event) {
        match event {
            Event::Captured(frame) => {
                self.first_captured.get_or_insert(*frame);
                self.last_captured = Some(*frame);
            }
            Event::Slice(slice) => self.add_slice(slice),
            Event::Presented(shown) => self.add_presented(*shown),
            Event::Changed(change) => self.course.add(change),
            Event::Buffer(..) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A 50 fps camera, of which every second frame takes 30 ms on a worker and then 10 on the GPU.
    fn fork_join(shown: u64, overrun_ms: u64) -> Summary {
        let (mut stats, ms) = (Stats::new(true), Duration::from_millis);
        let [render, segment] = ["render", "segment"].map(Name::from);
        for id in (0..2 * shown).step_by(2) {
            let stamp = |id| Stamp { id, time: ms(20 * id), captured: ms(20 * id) };
            let slice = |lane, activity, start, end| {
                Slice::new(lane, activity, Some(id), ms(20 * id + start), ms(20 * id + end))
            };
            let at = ms(20 * id + 40);
            for event in [
                Event::Captured(stamp(id)),
                Event::Captured(stamp(id + 1)),
                Event::Slice(Slice {
                    overrun: ms(overrun_ms),
                    ..slice(segment, Activity::Stage(segment), 0, 30)
                }),
                Event::Slice(slice(render, Activity::Wait(Blocker::Thread(segment)), 0, 30)),
                Event::Slice(slice(segment, Activity::Wait(Blocker::Frame), 30, 40)),
                Event::Slice(Slice {
                    held: Some(Unit::Gpu),
                    ..slice(render, Activity::Stage(render), 30, 40)
                }),
                Event::Presented(Presented {
                    frame: stamp(id),
                    at,
                    mask_frame: Some(id),
                    detect_frame: None,
                }),
            ] {
                stats.record(&event);
            }
        }
        stats.summary()
    }

    #[test]
    fn figures_follow_their_definitions() {
        let run = fork_join(60, 0);
        assert_eq!(
            (run.frames, run.dropped, run.fps, run.gpu_busy),
            (60, Some(60), Some(25.0), Some(0.25))
        );
        assert!((run.camera_fps.unwrap() - 50.0).abs() < 1e-9);
        assert_eq!((run.latency_ms.unwrap().p95, run.mask_age_frames.unwrap().max), (40.0, 0.0));
        assert_eq!(run.threads[&Name::from("render")], ThreadSummary { busy: 0.25, wait: 0.75 });
        assert_eq!((run.bottleneck, run.host_limited), (Some("segment".into()), false));
        assert_eq!((run.jank, run.cpu_ms_per_frame), (Some(0.0), None));
        assert!(fork_join(60, 1).host_limited);
    }

    #[test]
    fn a_run_that_never_warms_up_has_counts_and_no_rates() {
        let run = fork_join(10, 0);
        assert_eq!((run.frames, run.fps, run.latency_ms, run.bottleneck), (10, None, None, None));
    }
}
