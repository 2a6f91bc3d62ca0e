//! Which thread does what, and when.
//!
//! A [`Schedule`] is data, as a user writes it. A [`Plan`] is a schedule applied to the stages of one
//! run. The [`Scheduler`] carries a plan out. It is a pure state machine with no threads, clock or GL,
//! so the real pipeline and the simulator obey the very same rules, and tests can try any order of
//! events.

mod pacing;
mod plan;
mod pool;
#[cfg(test)]
mod properties;
mod scheduler;
mod track;

use include_dir::{Dir, include_dir};
use indexmap::{IndexMap, IndexSet};
pub use plan::{Plan, PlanError, StageInfo};
pub use scheduler::{Input, Job, Pick, Scheduler, Step};
use serde::{Deserialize, Serialize};
pub use track::{Phase, Track};

use crate::{
    files::{self, Document},
    frame::{Name, lanes, stages},
    profile::Placement,
};

static PRESETS: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/src/schedule/presets");

/// Which thread runs each stage, and how long the render thread waits for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    /// The preset's name, or the file's without its extension.
    #[serde(skip)]
    pub name: String,
    /// What it does, in a sentence.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// How many frames the render thread holds back.
    #[serde(default)]
    pub delay: usize,
    /// Which thread uploads.
    #[serde(default, skip_serializing_if = "files::is_default")]
    pub ingest: Ingest,
    /// The most frames between admission and presentation, when the capture thread uploads.
    pub in_flight: Option<usize>,
    /// Whether stale results are moved onto the frame shown, by optical flow.
    #[serde(default, skip_serializing_if = "files::is_default")]
    pub reproject: bool,
    /// The worker threads. A stage that none lists runs on the render thread.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub threads: IndexMap<Name, Thread>,
    /// For `auto`: what the schedules that stand in for this one, as costs move, should achieve.
    #[serde(skip)]
    pub auto: Option<Goal>,
}

/// What a schedule must achieve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    /// The lowest rate, to the nearest tenth.
    pub min_fps: Option<f64>,
    /// The highest mean latency, to the nearest tenth of a millisecond.
    pub max_latency_ms: Option<f64>,
    /// Whether every picture must get its own results.
    pub aligned: bool,
    /// The most worker threads.
    pub max_workers: Option<usize>,
}

/// Which thread uploads camera frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ingest {
    /// The render thread, at the top of its loop.
    #[default]
    Render,
    /// The capture thread, on arrival. A frame is then composed as soon as it can be.
    Capture,
}

/// One worker thread, or several that take turns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thread {
    /// Its stages, in the order in which they run.
    pub stages: Vec<Name>,
    /// Which of its results a picture gets.
    #[serde(default)]
    pub pairing: Pairing,
    /// How many threads take turns.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub workers: usize,
    /// It analyses one frame in this many, and the others reuse its results.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub every: usize,
    /// Which of the device's cores it runs on.
    #[serde(default, skip_serializing_if = "files::is_default")]
    pub cores: Placement,
}

fn one() -> usize {
    1
}

fn is_one(count: &usize) -> bool {
    *count == 1
}

/// Which of a worker's results a picture gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pairing {
    /// Its own. The render thread waits for them.
    #[default]
    Matched,
    /// The newest that are ready.
    Latest,
}

impl Schedule {
    /// The presets, from the simplest to the most elaborate.
    pub const PRESETS: &[&str] = &[
        "sync",
        "detect-thread",
        "segment-thread",
        "double-buffer",
        "fork-join",
        "async",
        "pipelined",
        "reproject",
    ];
    /// The preset that runs unless another is asked for.
    pub const DEFAULT: &str = "double-buffer";
    /// The name of the schedule that chooses for itself.
    pub const AUTO: &str = "auto";
    /// The name of a schedule that framelab made, and that is like no preset.
    pub(crate) const CUSTOM: &str = "custom";
    /// The most worker threads that `auto` starts, unless its goal says otherwise.
    pub const AUTO_WORKERS: usize = 8;
    /// The most worker threads in all.
    pub const MAX_WORKERS: usize = 24;
    /// The most that `in_flight` may be, and one more than `delay` may.
    pub const MAX_IN_FLIGHT: usize = 32;
    /// The most that `every` may be.
    pub const MAX_EVERY: usize = 1000;

    /// The preset of this name, `auto` with no limits, or else the file at this path.
    pub fn find(name_or_path: &str) -> anyhow::Result<Self> {
        let schedule = Self::parse(&Document::find("schedule", name_or_path, &PRESETS)?)?;
        Ok(Self { auto: (name_or_path == Self::AUTO).then(Goal::default), ..schedule })
    }

    /// The schedule that follows the measured costs, and moves to whatever serves `goal` best.
    pub fn auto(goal: Goal) -> Self {
        Self { auto: Some(goal), ..Self::find(Self::AUTO).expect("it is built in") }
    }

    /// The most GL contexts that its threads need.
    pub fn contexts(&self) -> usize {
        let workers = match self.auto {
            Some(goal) => goal.max_workers.unwrap_or(Self::AUTO_WORKERS),
            None => self.threads.values().map(|thread| thread.workers).sum(),
        };
        1 + workers + usize::from(self.auto.is_some() || self.ingest == Ingest::Capture)
    }

    /// Every preset.
    pub fn presets() -> Vec<Self> {
        Self::PRESETS.iter().map(|name| Self::find(name).expect("it is built in")).collect()
    }

    /// Everything on one thread: the only schedule where contexts cannot be shared.
    pub fn single_threaded() -> Self {
        Self::find("sync").expect("it is built in")
    }

    /// Reads a schedule's text.
    pub fn parse(document: &Document) -> Result<Self, files::Error> {
        let schedule = Self { name: document.name.clone(), ..document.parse()? };
        schedule.check().map_err(|message| document.error(None, message))?;
        Ok(schedule)
    }

    /// The schedule as a file.
    pub fn to_toml(&self) -> String {
        files::to_toml(self)
    }

    fn check(&self) -> Result<(), String> {
        let most = Self::MAX_IN_FLIGHT;
        if self.delay >= most {
            return Err(format!("`delay` must be under {most}"));
        }
        if let Some(in_flight) = self.in_flight {
            if !(self.delay + 1..=most).contains(&in_flight) {
                return Err(format!("`in_flight` must be above `delay`, and at most {most}"));
            }
            if self.ingest == Ingest::Render && in_flight != self.delay + 1 {
                return Err(
                    "`in_flight` needs `ingest = \"capture\"`; otherwise it is `delay` + 1".into(),
                );
            }
        }
        let workers =
            self.threads.values().fold(0_usize, |sum, thread| sum.saturating_add(thread.workers));
        if workers > Self::MAX_WORKERS {
            return Err(format!("it has more than {} workers in all", Self::MAX_WORKERS));
        }
        let (mut lanes, mut stages) = (lanes::RESERVED.map(Name::from).into(), IndexSet::new());
        for (&name, thread) in &self.threads {
            thread
                .check(name, &mut lanes, &mut stages)
                .map_err(|message| format!("[threads.{name}] {message}"))?;
        }
        Ok(())
    }
}

impl Thread {
    /// One matched worker for these stages.
    pub fn running(stages: Vec<Name>) -> Self {
        Self { stages, pairing: Pairing::Matched, workers: 1, every: 1, cores: Placement::Any }
    }

    /// The names of its workers, if it is called `name`: `segment`, `segment-2` and so on.
    pub fn lanes(&self, name: Name) -> impl Iterator<Item = Name> {
        (1..=self.workers)
            .map(move |nth| if nth == 1 { name } else { format!("{name}-{nth}").into() })
    }

    /// Adds its lanes and stages to those that are taken.
    fn check(
        &self,
        name: Name,
        taken_lanes: &mut IndexSet<Name>,
        taken_stages: &mut IndexSet<Name>,
    ) -> Result<(), String> {
        if self.workers == 0 || !(1..=Schedule::MAX_EVERY).contains(&self.every) {
            return Err(format!(
                "needs at least 1 for `workers`, and 1 to {} for `every`",
                Schedule::MAX_EVERY
            ));
        }
        if self.stages.is_empty() {
            return Err("has no stages; list some, or remove it".into());
        }
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err("needs a name that can be printed".into());
        }
        for lane in self.lanes(name) {
            if !taken_lanes.insert(lane) {
                return Err(format!("would start a second thread named `{lane}`; rename it"));
            }
        }
        for &stage in &self.stages {
            if stages::is_fixed(&stage) {
                return Err(format!(
                    "cannot run `{stage}`, which never moves to a worker; remove it"
                ));
            }
            if !taken_stages.insert(stage) {
                return Err(format!("lists `{stage}` a second time; a stage runs on one thread"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_is_listed_and_survives_being_saved() {
        let mut listed = [Schedule::PRESETS, &[Schedule::AUTO]].concat();
        listed.sort_unstable();
        assert_eq!(listed, Document::names(&PRESETS));
        for preset in Schedule::presets() {
            assert_eq!(
                Schedule::parse(&Document::named(&preset.name, preset.to_toml())).unwrap(),
                preset
            );
        }
    }

    #[test]
    fn nonsense_is_refused_with_the_cause() {
        for (text, expected) in [
            ("delay = -1", "s:2: invalid value"),
            ("delay = 99", "must be under 32"),
            ("ingest = \"capture\"\nin_flight = 33", "at most 32"),
            ("[threads.a]\nstages = [\"face\"]\nevery = 1001", "1 to 1000 for `every`"),
            ("in_flight = 3", "needs `ingest = \"capture\"`"),
            ("[threads.a]\nstages = [\"face\"]\npairing = \"match\"", "Did you mean `matched`?"),
            ("[threads.a]\nstages = [\"face\"]\nworkers = 0", "at least 1"),
            ("[threads.a]\nstages = [\"face\"]\nworkers = 9999999999", "more than 24 workers"),
            ("[threads.a]\nstages = [\"face\"]\n[threads.b]\nstages = [\"face\"]", "a second time"),
            ("[threads.a]\nstages = [\"render\"]", "never moves"),
            ("[threads.render]\nstages = [\"face\"]", "second thread named `render`"),
        ] {
            let error = Schedule::parse(&Document::named("s", format!("format = 1\n{text}")))
                .unwrap_err()
                .to_string();
            assert!(error.contains(expected), "{text}: {error}");
        }
    }

    #[test]
    fn an_unknown_name_gets_the_nearest() {
        let error = Schedule::find("doublebuffer").unwrap_err().to_string();
        assert!(error.contains("Did you mean `double-buffer`?"), "{error}");
    }
}
