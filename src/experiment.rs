//! Real runs, turned into reports and files.
//!
//! Nothing here touches a terminal. Long calls report [`Progress`] to a callback, which may cancel them,
//! so that they serve a window's background thread as well as the command line.

mod calibration;
mod comparison;
mod costs;
mod files;
mod misalignment;
mod recording;
mod reference;
mod review;
mod showing;

use std::fmt;

pub use calibration::Calibration;
pub use comparison::{Compared, Comparison, Trial};
pub use costs::Costs;
pub use files::{RunFiles, RunLabel, RunPaths};
pub use misalignment::mask_error;
pub use recording::Recording;
pub use reference::{Examiner, Reference};
pub use review::Review;
pub use showing::{Showing, ShownFrame};

use crate::{
    frame::{Name, stages},
    nn,
    pipeline::{Loading, Outcome, Settings, Vision},
    report::{self, Environment, Kind, Report, Run, word},
};

/// How far an experiment has got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// What it is doing.
    pub phase: Phase,
    /// The share of that which is done, from 0 to 1. All the runs of a comparison count as one phase.
    pub done: f64,
}

/// A part of an experiment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The source goes into memory.
    Recording,
    /// Every frame is analysed, outside the timed runs.
    Reference,
    /// A timed run.
    Running {
        /// Its schedule.
        schedule: Name,
        /// Which repeat, from 0.
        repeat: usize,
    },
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Recording => f.write_str("recording the source"),
            Self::Reference => f.write_str("analysing every frame, for reference"),
            Self::Running { schedule, repeat: 0 } => write!(f, "running {schedule}"),
            Self::Running { schedule, repeat } => {
                write!(f, "running {schedule}, repeat {}", repeat + 1)
            }
        }
    }
}

/// The report of one run.
pub fn report(settings: &Settings, outcome: &Outcome) -> Report {
    Report::new(
        environment(settings, outcome),
        described(settings, outcome),
        vec![run(settings, outcome)],
    )
}

/// One run's row of a report.
pub fn run(settings: &Settings, outcome: &Outcome) -> Run {
    let (kind, faces) = (Kind::of_real_run(&settings.profile), settings.charged_faces());
    let gpu_memory_mb = Some(outcome.gpu_bytes as f64 / f64::from(1 << 20));
    let run = Run::new(&outcome.schedule, kind, faces, outcome.summary.clone());
    Run { gpu_memory_mb, damaged: outcome.damaged, ..run }
}

fn environment(settings: &Settings, outcome: &Outcome) -> Environment {
    let gpu = outcome.gpu.as_ref();
    let ran_models = settings.vision() == Vision::Neural
        && outcome.stages.iter().any(|stage| stages::VISION.contains(&stage.as_str()));
    Environment {
        gl_renderer: gpu.map(|gpu| gpu.driver.renderer.clone()),
        gl_version: gpu.map(|gpu| gpu.driver.version.clone()),
        gpu_timing: gpu.map(|gpu| gpu.timing.to_owned()),
        executor: ran_models
            .then(|| format!("framelab's CPU executor ({})", nn::InstructionSet::best())),
        ..Environment::host()
    }
}

/// The settings as a report and a trace record them.
pub fn described(settings: &Settings, outcome: &Outcome) -> report::Settings {
    report::Settings {
        source: Some(outcome.source.name.clone()),
        scene: Some(settings.scene.name().to_owned()),
        profile: settings.profile.name.clone(),
        size: Some(outcome.size.to_string()),
        fps: Some(outcome.source.fps),
        pace: word(&settings.pace),
        vision: Some(word(&settings.vision())),
        segment_model: settings
            .segment_model
            .as_ref()
            .and_then(|path| Some(path.file_name()?.display().to_string())),
        stages: outcome.stages.iter().map(ToString::to_string).collect(),
        fused: Some(settings.fuse),
        loader: Some(word(if settings.shared_contexts {
            &settings.loader
        } else {
            &Loading::Inline
        })),
        shared_contexts: Some(settings.shared_contexts),
        seed: settings.seed,
        slices: None,
    }
}
