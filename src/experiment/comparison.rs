//! The same frames under several schedules.

use std::ops::ControlFlow;

use anyhow::{Context, Result};

use super::{Examiner, Phase, Progress, Recording, Reference, RunFiles, Showing};
use crate::{
    frame::Name,
    gl::ContextPool,
    pipeline::{self, Outputs, Pace, Pipeline, Settings},
    report::{Excerpt, Report, Run},
    schedule::Schedule,
    timeline::{Detail, Event, Sink},
};

/// What to compare.
///
/// ```no_run
/// use std::ops::ControlFlow;
///
/// use framelab::{experiment::*, gl::ContextPool, pipeline::Settings, schedule::Schedule};
///
/// let comparison = Comparison::new(Settings::default(), Schedule::presets());
/// let go_on = &mut |_| ControlFlow::Continue(());
/// let recording = Recording::open(&comparison.settings, go_on)?.unwrap();
/// let contexts = ContextPool::headless(comparison.contexts())?;
/// let compared = comparison.run(&recording, &contexts, &mut RunFiles::default(), go_on)?;
/// println!("{}", compared.report().unwrap());
/// # anyhow::Ok(())
/// ```
#[derive(Clone)]
pub struct Comparison {
    /// Everything but the schedule.
    pub settings: Settings,
    /// The schedules, in the order of the report.
    pub schedules: Vec<Schedule>,
    /// How often each runs. They take turns, so that a machine that warms up slows them all alike.
    pub repeats: usize,
    /// Whether each schedule's first run keeps what it showed, for a replay.
    pub keeps_showings: bool,
}

/// One run of one schedule.
#[derive(Clone, Debug)]
pub struct Trial {
    /// Its report, which has one run.
    pub report: Report,
    /// What it showed, and when, if that was kept.
    pub showing: Showing,
}

/// What a comparison came to, as far as it got.
#[derive(Debug, Default)]
pub struct Compared {
    /// For each schedule that ran, its repeats in order.
    pub trials: Vec<Vec<Trial>>,
    /// What is in each frame. It is empty where misalignment has no meaning.
    pub reference: Reference,
    /// What the user should be told.
    pub notices: Vec<String>,
    /// What ended it early, unless that was the caller.
    pub failure: Option<anyhow::Error>,
}

impl Compared {
    /// A row for each schedule. `None` if no run finished.
    pub fn report(&self) -> Option<Report> {
        let row = |repeats: &Vec<Trial>| {
            Run::median(repeats.iter().flat_map(|trial| trial.report.runs.clone()).collect())
        };
        let mut report = self.trials.first()?.first()?.report.clone();
        report.runs = self.trials.iter().filter_map(row).collect();
        Some(report)
    }
}

impl Comparison {
    /// Each of `schedules` once.
    pub fn new(settings: Settings, schedules: Vec<Schedule>) -> Self {
        Self { settings, schedules, repeats: 1, keeps_showings: true }
    }

    /// The GL contexts that the most demanding schedule needs.
    pub fn contexts(&self) -> usize {
        self.each(&self.settings).map(|settings| settings.contexts()).max().unwrap_or(1)
    }

    fn each(&self, settings: &Settings) -> impl Iterator<Item = Settings> {
        self.schedules.iter().cloned().map(|schedule| Settings { schedule, ..settings.clone() })
    }

    /// Plays `recording` under each schedule, in real time. No context may be current on this thread.
    ///
    /// `progress` is called every few hundredths of a second, and may cancel. That, or a run that
    /// fails, leaves the runs that had finished. A schedule that cannot run at all is an error.
    pub fn run(
        &self,
        recording: &Recording,
        contexts: &ContextPool,
        files: &mut RunFiles,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Compared> {
        let mut compared = Compared::default();
        compared.notices.extend(recording.notice());
        let mut entrants: Vec<_> = self.each(&recording.settings(&self.settings)).collect();
        let mut stages = Vec::new();
        for settings in &entrants {
            stages.extend(pipeline::stages(settings, contexts)?);
        }
        if entrants.len() > 1 && (!self.settings.shared_contexts || contexts.capacity() == 1) {
            entrants.truncate(1);
            entrants[0].schedule = Schedule::single_threaded();
            compared.notices.push("GL contexts are not shared, so only `sync` can run.".to_owned());
        }
        let Some(reference) = self.reference(recording, &stages, contexts, progress)? else {
            return Ok(compared);
        };
        compared.reference = reference;

        let total = entrants.len() * self.repeats;
        let mut stand = Stand { recording, contexts, files, compared };
        for turn in 0..total {
            let (entrant, repeat) = (turn % entrants.len(), turn / entrants.len());
            let settings = &entrants[entrant];
            let phase = Phase::Running { schedule: settings.schedule.name.as_str().into(), repeat };
            let progress =
                |share| progress(Progress { phase, done: (turn as f64 + share) / total as f64 });
            match stand.trial(settings, repeat, self.keeps_showings && repeat == 0, progress) {
                Ok(Some(trial)) if repeat == 0 => stand.compared.trials.push(vec![trial]),
                Ok(Some(trial)) => stand.compared.trials[entrant].push(trial),
                ended => {
                    let name = &settings.schedule.name;
                    stand.compared.failure =
                        ended.with_context(|| format!("`{name}` failed")).err();
                    break;
                }
            }
        }
        Ok(stand.compared)
    }

    fn reference(
        &self,
        recording: &Recording,
        stages: &[Name],
        contexts: &ContextPool,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Option<Reference>> {
        if self.settings.pace == Pace::EveryFrame {
            return Ok(Some(Reference::default()));
        }
        let (gl, period) = (contexts.lease()?, recording.period());
        let examiner = Examiner::new(&self.settings, &Reference::stages(stages))?;
        let replay = &mut *recording.replay();
        let reference = Reference::of(replay, period, recording.size(), examiner, &gl, progress)?;
        Ok(reference.map(|reference| reference.looping_after(period)))
    }
}

/// What the runs of a comparison share.
struct Stand<'a> {
    recording: &'a Recording,
    contexts: &'a ContextPool,
    files: &'a mut RunFiles,
    compared: Compared,
}

impl Stand<'_> {
    /// One run. `None` if `progress`, which is told the share that has played, cancels it.
    fn trial(
        &mut self,
        settings: &Settings,
        repeat: usize,
        keeps_showing: bool,
        mut progress: impl FnMut(f64) -> ControlFlow<()>,
    ) -> Result<Option<Trial>> {
        let Self { recording, contexts, files, compared } = self;
        let mut pipeline =
            Pipeline::start(settings, recording.replay(), contexts, Outputs::default())?;
        files.begin_real_run(pipeline.settings(), &pipeline.outcome(), repeat);

        let needs_showing = keeps_showing || settings.pace == Pace::Camera;
        let (mut showing, mut excerpt) = (needs_showing.then(Showing::default), Excerpt::default());
        let (mut cancelled, notices) = (false, Notices(&mut compared.notices));
        pipeline.wait(&mut ((&mut showing, &mut excerpt), (files, notices)), |pipeline| {
            let share = pipeline.played() as f64 / recording.frames() as f64;
            if !cancelled && progress(share).is_break() {
                cancelled = true;
                pipeline.stop();
            }
        })?;
        if cancelled {
            return Ok(None);
        }
        let mut report = super::report(pipeline.settings(), &pipeline.outcome());
        drop(pipeline);

        let showing = showing.unwrap_or_default();
        let (reference, size) = (&compared.reference, recording.size());
        if let Some(worst) = reference.worst(&showing) {
            let picture = recording.picture(worst.presented.frame.id);
            excerpt.worst = reference.illustrate(&contexts.lease()?, worst, picture, size)?;
        }
        let run = &mut report.runs[0];
        (run.misalignment, run.excerpt) = (reference.judge(&showing, size), Some(excerpt.into()));
        Ok(Some(Trial {
            report,
            showing: if keeps_showing { showing } else { Showing::default() },
        }))
    }
}

/// Keeps each notice once.
struct Notices<'a>(&'a mut Vec<String>);

impl Sink for Notices<'_> {
    fn record(&mut self, _event: &Event) {}

    fn record_detail(&mut self, detail: &Detail) {
        if let Detail::Notice(text) = detail
            && !self.0.contains(text)
        {
            self.0.push(text.clone());
        }
    }
}
