//! A profile of this machine, from runs in which one stage works at a time.

use std::ops::ControlFlow;

use anyhow::{Result, bail};

use super::{Costs, Phase, Progress, Recording};
use crate::{
    frame::{Name, stages},
    gl::ContextPool,
    pipeline::{Outputs, Pipeline, Settings},
    profile::{Cores, Profile, Rate},
    report::Report,
    schedule::Schedule,
    timeline::Stats,
};

/// Gathers what each stage costs, over one or more runs.
#[derive(Debug, Default)]
pub struct Calibration {
    costs: Costs,
    /// The first run's report, with a row for every run.
    report: Option<Report>,
    /// Those of an emulated device.
    cores: Option<Cores>,
    draws_on_cpu: bool,
}

impl Calibration {
    /// The schedule that it runs: `sync`, which here times `flow` as well.
    pub fn schedule() -> Schedule {
        Schedule { reproject: true, ..Schedule::single_threaded() }
    }

    /// Plays `recording` once, in real time. If `progress` cancels, what has played still counts.
    pub fn measure(
        &mut self,
        settings: &Settings,
        recording: &Recording,
        contexts: &ContextPool,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<()> {
        let settings = Settings { schedule: Self::schedule(), ..recording.settings(settings) };
        let phase = Phase::Running { schedule: settings.schedule.name.as_str().into(), repeat: 0 };
        let mut pipeline =
            Pipeline::start(&settings, recording.replay(), contexts, Outputs::default())?;
        self.costs.begin_run(&settings);
        pipeline.wait(&mut self.costs, |pipeline| {
            let done = pipeline.played() as f64 / recording.frames() as f64;
            if progress(Progress { phase, done }).is_break() {
                pipeline.stop();
            }
        })?;
        self.costs.end_run();

        let outcome = pipeline.outcome();
        self.draws_on_cpu = Costs::draws_on_cpu(&outcome);
        self.cores = settings.profile.cores.clone();
        let report = super::report(pipeline.settings(), &outcome);
        self.report = self.report.take().into_iter().chain([report]).reduce(Report::followed_by);
        Ok(())
    }

    /// The runs so far.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    /// The profile that those runs imply.
    pub fn profile(&self) -> Result<Profile> {
        let Some((report, profile)) =
            self.report.as_ref().zip(self.costs.profile(self.draws_on_cpu))
        else {
            bail!(
                "{} frames came after the first {}, and a profile needs {}; play more with --seconds",
                self.costs.frames(),
                Stats::WARM_UP,
                Costs::FEWEST_FRAMES
            );
        };
        Ok(Profile {
            description: self.describe(report, &profile),
            cores: self.cores.clone().or(profile.cores),
            camera_fps: report.settings.fps.map(Rate::nearest),
            ..profile
        })
    }

    fn describe(&self, report: &Report, profile: &Profile) -> String {
        let mut lines =
            vec![format!("From a `sync` run, {}, by `framelab calibrate`.", report.runs[0].kind)];
        lines.extend(report.heading());
        if self.draws_on_cpu && !self.costs.drawing_is_emulated() {
            lines.push(
                "The renderer is software, so drawing is charged to the CPU cores.".to_owned(),
            );
        }
        let face = profile.stages.get(&Name::from(stages::FACE));
        if face.is_some_and(|cost| cost.per_face_ms.is_none()) {
            lines.push(format!(
                "No cost for each face could be fitted, so costs are those of this footage, with \
                 {:.1} faces a frame, whatever --faces says.",
                self.costs.mean_faces()
            ));
        }
        lines.join("\n")
    }
}
