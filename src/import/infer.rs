//! Which schedule a trace shows.
//!
//! A trace does not say whose result a picture used, so that is read from the timing:
//!
//! - A worker whose jobs drift against the frames is not waited for: `latest`.
//! - One whose jobs end just as an idle render thread starts to draw is waited for: `matched`.
//! - A matched worker that is busy during the drawing is on a later frame: a delay.
//!
//! Some schedules leave the same timing, as when a worker is always done early. Frame numbers on the
//! slices settle that. Without them the reference design is assumed, and a notice says so.

use std::ops::Range;

use foldhash::HashMap;

use super::{
    Request,
    trace::Nanos,
    work::{Task, Work},
    workers::{Worker, median},
};
use crate::{
    frame::{Name, lanes, stages},
    profile::Unit,
    schedule::{Ingest, Pairing, Schedule, Thread},
};

/// Jobs keep step with frames if their counts agree within this share, beyond those in flight.
const DRIFT: f64 = 0.02;
/// A thread that wakes another is seen to do so within this share of a frame, or a millisecond.
const PROMPT: f64 = 0.04;
/// By chance, few jobs would end just before a draw. This share is no chance.
const OFTEN: f64 = 0.25;
const MOSTLY: f64 = 0.5;
const ALWAYS: f64 = 0.9;
/// A job and a draw with the same number belong together if they are this few frames apart.
const NEAR_FRAMES: f64 = 8.0;
/// A draw waits for a job if its end varies this much less against the job's end than its own start.
const TIED: f64 = 0.8;

pub struct Inferred {
    pub schedule: Schedule,
    /// One for each of the schedule's threads.
    pub workers: Vec<Worker>,
}

/// What the timing shows of one worker.
struct Evidence {
    /// It runs once in this many frames, if it keeps step with them.
    every: Option<usize>,
    /// `None` where both pairings would look the same.
    pairing: Option<Pairing>,
    holds_up_draws: bool,
    runs_during_draws: bool,
    /// How many frames ahead of the drawing it is, by the frame numbers.
    lead: Option<usize>,
    /// Whether the drawing uses its result, and not the other way round.
    feeds_draws: bool,
}

impl Inferred {
    /// Also takes waits that no slice marks out of `work`'s render times.
    pub fn new(work: &mut Work, request: &Request, notices: &mut Vec<String>) -> Self {
        let workers = Worker::all(work);
        let feeds_draws = |worker: &Worker| {
            let mut selectors = worker.stages.iter().flat_map(|&it| request.selectors_of(it));
            !selectors.any(|selector| selector.after.contains(&stages::RENDER.into()))
        };
        for worker in workers.iter().filter(|worker| feeds_draws(worker)) {
            notices.extend(remove_unmarked_wait(work, worker));
        }
        let timing = Timing::new(work);
        let evidence: Vec<_> = workers.iter().map(|it| timing.of(it, feeds_draws(it))).collect();

        // An app tends to treat its workers alike.
        let shown =
            |pairing| evidence.iter().any(|it| it.feeds_draws && it.pairing == Some(pairing));
        let never_waits = shown(Pairing::Latest) && !shown(Pairing::Matched);
        let mut schedule = Schedule::default();
        for (worker, seen) in workers.iter().zip(&evidence) {
            let (name, every) = (thread_name(&worker.stages), seen.every.unwrap_or(1));
            let likely = if never_waits || every > 1 { Pairing::Latest } else { Pairing::Matched };
            let pairing = seen.pairing.unwrap_or(likely);
            let stages = worker.stages.clone();
            let thread =
                Thread { pairing, every, workers: worker.width, ..Thread::running(stages) };
            schedule.threads.insert(name, thread);
        }
        schedule.reproject = work.stages.contains_key(&Name::from(stages::FLOW));

        let matched = workers.iter().zip(&evidence).zip(schedule.threads.values());
        let matched: Vec<_> = matched
            .filter(|((_, seen), thread)| seen.feeds_draws && thread.pairing == Pairing::Matched)
            .map(|(both, _)| both)
            .collect();
        let ingest = Name::from(stages::INGEST);
        let from_capture = match work.stages.contains_key(&ingest) {
            true => !work.is_inline(ingest),
            false => schedule.reproject || matched.iter().any(|(worker, _)| worker.width > 1),
        };
        let delay = if from_capture { Some(0) } else { timing.delay(&matched) };
        schedule.ingest = if from_capture { Ingest::Capture } else { Ingest::Render };
        schedule.delay = delay.unwrap_or(1).min(Schedule::MAX_IN_FLIGHT - 1);
        schedule.name = preset_like(&schedule, work).unwrap_or_else(|| Schedule::CUSTOM.to_owned());

        // With one worker's pairing shown, a doubt about another that is never late changes no figure.
        let undecided = !shown(Pairing::Latest) && !shown(Pairing::Matched);
        // Taking turns on the GPU looks just like waiting for a result.
        let takes_turns = |(worker, seen): &(&Worker, &Evidence)| {
            let shares = |&stage: &Name| request.unit_of(stage) == Unit::Gpu;
            seen.lead.is_none() && !seen.runs_during_draws && worker.stages.iter().any(shares)
        };
        let is_doubtful = undecided || delay.is_none() || matched.iter().any(takes_turns);
        if is_doubtful && evidence.iter().any(|seen| seen.feeds_draws) {
            notices.push(format!(
                "The timing does not show which frame's results a picture gets, so `{}` is assumed. \
                 Frame numbers in the slices' names would settle it.",
                schedule.name
            ));
        }
        Self { schedule, workers }
    }
}

/// The share of `items` that pass `test`, or 0 of none.
fn share<T>(items: impl Iterator<Item = T>, test: impl Fn(T) -> bool) -> f64 {
    let (passed, all) = items.fold((0, 0), |sums, it| (sums.0 + u32::from(test(it)), sums.1 + 1));
    f64::from(passed) / f64::from(all.max(1_u32))
}

/// The render thread's course, which workers are held against.
struct Timing<'a> {
    work: &'a Work,
    /// When each frame was drawn, and its number.
    draws: Vec<(Range<Nanos>, Option<u32>)>,
    /// When the render thread's stages ended, in order.
    inline_ends: Vec<Nanos>,
    prompt: Nanos,
}

impl<'a> Timing<'a> {
    fn new(work: &'a Work) -> Self {
        let number = |task: &Task| work.frames.get(work.frame_at(task.end))?.number;
        let mut draws: Vec<_> = match work.stages.get(&Name::from(stages::RENDER)) {
            Some(tasks) => {
                tasks.iter().map(|it| (it.core.clone(), it.number.or(number(it)))).collect()
            }
            None => work.frames.iter().map(|frame| (frame.end..frame.end, frame.number)).collect(),
        };
        draws.sort_by_key(|(draw, _)| draw.start);
        let inline = work.inline_stages();
        let mut inline_ends: Vec<_> =
            inline.iter().flat_map(|stage| &work.stages[stage]).map(|task| task.core.end).collect();
        inline_ends.sort_unstable();
        Self { work, draws, inline_ends, prompt: (PROMPT * work.period()).max(1e6) as Nanos }
    }

    fn of(&self, worker: &Worker, feeds_draws: bool) -> Evidence {
        let jobs = self.work.counted(&worker.jobs);
        let (count, frames) = (jobs.clone().count() as f64, self.work.counted_frames() as f64);
        let stride = (frames / count.max(1.0)).round().clamp(1.0, Schedule::MAX_EVERY as f64);
        let slack = DRIFT * count + worker.width as f64 + 1.0;
        let holds_up_draws = share(jobs.clone(), |job| self.sets_off_a_draw(job)) >= OFTEN;
        // A worker that never rests skips frames because it is slow, not by rule.
        let busy = jobs.clone().map(|job| job.cost as f64).sum::<f64>() / worker.width as f64;
        let is_flat_out =
            stride > 1.0 && !holds_up_draws && busy > ALWAYS * frames * self.work.period();
        let keeps_step = (count - frames / stride).abs() <= slack && !is_flat_out;

        let numbered = self.by_number(worker);
        let pairing = match numbered.as_deref() {
            _ if !keeps_step => Some(Pairing::Latest),
            _ if !feeds_draws => Some(Pairing::Matched),
            Some(pairs) => {
                let in_time =
                    share(pairs.iter(), |(job, draw)| job.end - self.prompt <= draw.start);
                Some(if in_time >= ALWAYS { Pairing::Matched } else { Pairing::Latest })
            }
            None => holds_up_draws.then_some(Pairing::Matched),
        };
        // The frames that were drawn between a job's start and its own frame's draw.
        let lead = |(job, draw): &(&Task, Range<Nanos>)| {
            let ended_by = |time| self.draws.partition_point(|(draw, _)| draw.end <= time);
            ended_by(draw.start).saturating_sub(ended_by(job.start))
        };
        Evidence {
            every: keeps_step.then_some(stride as usize),
            pairing,
            holds_up_draws,
            runs_during_draws: share(jobs, |job| self.overlaps_a_draw(job)) >= MOSTLY,
            lead: numbered.and_then(|pairs| median(pairs.iter().map(lead))),
            feeds_draws,
        }
    }

    /// Whether the render thread was idle when `job` ended, and then drew at once.
    fn sets_off_a_draw(&self, job: &Task) -> bool {
        // The woken thread's slice can begin a moment before the waker's ends.
        let from = job.end - self.prompt / 4;
        let next = self.draws.get(self.draws.partition_point(|(draw, _)| draw.start < from));
        next.is_some_and(|(draw, _)| {
            let ended = self.inline_ends.partition_point(|&end| end <= draw.start);
            let was_idle = self.inline_ends[..ended].last().is_none_or(|&end| end < from);
            was_idle && draw.start - job.end <= self.prompt
        })
    }

    fn overlaps_a_draw(&self, job: &Task) -> bool {
        let begun = self.draws.partition_point(|(draw, _)| draw.start < job.end - self.prompt / 2);
        self.draws[..begun].last().is_some_and(|(draw, _)| draw.end > job.start + self.prompt / 2)
    }

    /// Each job with its own frame's draw, if both carry the frame's number.
    fn by_number<'w>(&self, worker: &'w Worker) -> Option<Vec<(&'w Task, Range<Nanos>)>> {
        let draws: HashMap<_, _> =
            self.draws.iter().filter_map(|(draw, number)| Some(((*number)?, draw))).collect();
        let pair = |job: &'w Task| {
            let draw = *draws.get(&job.number?)?;
            let is_near =
                ((draw.start - job.start).abs() as f64) < NEAR_FRAMES * self.work.period();
            is_near.then(|| (job, draw.clone()))
        };
        let pairs: Vec<_> = worker.jobs.iter().filter_map(pair).collect();
        let are_distinct = draws.len() as f64 >= MOSTLY * self.draws.len() as f64;
        (are_distinct && pairs.len() as f64 > MOSTLY * worker.jobs.len() as f64).then_some(pairs)
    }

    /// How many frames are held back for the `matched` workers, if the trace shows that.
    fn delay(&self, matched: &[(&Worker, &Evidence)]) -> Option<usize> {
        let frames_spanned = |worker: &Worker| {
            let length = median(worker.jobs.iter().map(|job| job.end - job.start)).unwrap_or(0);
            (length as f64 / self.work.period()).round().max(1.0) as usize
        };
        let numbered = matched.iter().filter_map(|(_, seen)| seen.lead).max();
        let ahead = matched.iter().filter(|(_, seen)| seen.runs_during_draws);
        let is_joined = matched.is_empty() || matched.iter().any(|(_, seen)| seen.holds_up_draws);
        numbered
            .or(ahead.map(|(worker, _)| frames_spanned(worker)).max())
            .or(is_joined.then_some(0))
    }
}

/// A frame slice often includes a wait that has no slice of its own. It shows in that the slice ends a
/// steady time after the worker's job does, however long the slice is.
fn remove_unmarked_wait(work: &mut Work, worker: &Worker) -> Option<String> {
    let mut ends: Vec<_> = worker.jobs.iter().map(|job| job.end).collect();
    ends.sort_unstable();
    let woken = |draw: &Task| {
        let before = &ends[..ends.partition_point(|&end| end < draw.core.end)];
        before.last().copied().filter(|&end| end > draw.core.start)
    };
    let draws = work.counted(work.stages.get(&Name::from(stages::RENDER))?);
    let pairs: Vec<_> =
        draws.clone().filter_map(|draw| Some((draw.core.clone(), woken(draw)?))).collect();
    let variation = |lengths: Vec<Nanos>| {
        let middle = median(lengths.iter().copied())?;
        median(lengths.iter().map(|length| (length - middle).abs())).map(|typical| typical as f64)
    };
    let whole = variation(pairs.iter().map(|(draw, _)| draw.end - draw.start).collect())?;
    let tail = variation(pairs.iter().map(|(draw, woken)| draw.end - woken).collect())?;
    let is_tied = tail < TIED * whole && whole > PROMPT / 10.0 * work.period();
    if !is_tied || share(draws, |draw| woken(draw).is_some()) < ALWAYS {
        return None;
    }
    for draw in &mut work.stages[&Name::from(stages::RENDER)] {
        let start = woken(draw).unwrap_or(draw.core.start);
        (draw.cost, draw.core.start) = (draw.cost - (start - draw.core.start), start);
    }
    Some(format!(
        "The render thread appears to wait for `{}` within its slice, so that time is not counted as \
         `render`. A slice around the wait, and --map wait=SLICE, would make this exact.",
        worker.stages[worker.stages.len() - 1]
    ))
}

fn thread_name(stages: &[Name]) -> Name {
    match stages[0].as_str() {
        stages::FACE | stages::GESTURE if stages.contains(&stages::FACE.into()) => "detect".into(),
        taken if lanes::RESERVED.contains(&taken) || taken == "detect" => {
            format!("{taken} worker").into()
        }
        _ => stages[0],
    }
}

/// The first preset that does the same with the app's stages.
fn preset_like(schedule: &Schedule, work: &Work) -> Option<String> {
    let outline = |schedule: &Schedule| {
        let thread = |thread: &Thread| {
            let mut stages = thread.stages.clone();
            stages.retain(|stage| work.stages.contains_key(stage));
            stages.sort_unstable();
            (stages, thread.pairing == Pairing::Latest, thread.workers, thread.every)
        };
        let mut threads: Vec<_> = schedule.threads.values().map(thread).collect();
        threads.retain(|(stages, ..)| !stages.is_empty());
        threads.sort_unstable();
        (threads, schedule.delay, schedule.ingest, schedule.reproject)
    };
    Schedule::presets().into_iter().find(|it| outline(it) == outline(schedule)).map(|it| it.name)
}
