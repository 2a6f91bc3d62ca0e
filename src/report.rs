//! What a command prints: one shape for measured, emulated and simulated runs.

mod advice;
mod excerpt;
mod page;
mod sweep;
mod table;
mod verdict;

use std::{fmt, sync::Arc};

pub use advice::Advice;
pub use excerpt::{Excerpt, WorstFrame};
use serde::{Deserialize, Serialize};
pub use sweep::{Curve, Point, Sweep};
use sysinfo::{CpuRefreshKind, RefreshKind, System};
pub use table::printable;
pub(crate) use table::{Column, Grid, shortened, with_faces};

use crate::{
    files::FORMAT, profile::Profile, schedule::Schedule, sim::KnifeEdge, timeline::Summary,
};

/// The results of one command. Displaying it gives the table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The version of this shape.
    pub format: u32,
    /// Where it ran.
    pub environment: Environment,
    /// What all of its runs have in common.
    pub settings: Settings,
    /// The runs.
    pub runs: Vec<Run>,
    /// How simulated figures move with one of the profile's numbers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sweeps: Vec<Sweep>,
    /// What `advise` makes of the runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<Advice>,
}

impl Report {
    /// A report in the current format.
    pub fn new(environment: Environment, settings: Settings, runs: Vec<Run>) -> Self {
        Self { format: FORMAT, environment, settings, runs, sweeps: Vec::new(), advice: None }
    }

    /// This report, with the runs of `more` after its own.
    pub fn followed_by(mut self, more: Self) -> Self {
        self.runs.extend(more.runs);
        self
    }

    /// The report as `--json` prints it.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string")
    }
}

/// The machine and the program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    /// framelab's version.
    pub framelab: String,
    /// The operating system and the architecture.
    pub platform: Option<String>,
    /// The processor.
    pub cpu: Option<String>,
    /// The threads that it can run at once.
    pub cores: Option<usize>,
    /// `GL_RENDERER`.
    pub gl_renderer: Option<String>,
    /// `GL_VERSION`.
    pub gl_version: Option<String>,
    /// How draws were timed.
    pub gpu_timing: Option<String>,
    /// What ran the models.
    pub executor: Option<String>,
}

impl Environment {
    /// This machine, with nothing said about GL or models.
    pub fn host() -> Self {
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        Self {
            framelab: env!("CARGO_PKG_VERSION").to_owned(),
            platform: Some(format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH)),
            cpu: system
                .iter()
                .flat_map(System::cpus)
                .next()
                .map(|cpu| cpu.brand().trim().to_owned()),
            cores: std::thread::available_parallelism().ok().map(usize::from),
            ..Self::default()
        }
    }
}

/// What was asked for. What does not apply to a command is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The source's name.
    pub source: Option<String>,
    /// The scene's name.
    pub scene: Option<String>,
    /// The profile's name.
    pub profile: String,
    /// The processing size, as in `640x360`.
    pub size: Option<String>,
    /// The camera's nominal rate.
    pub fps: Option<f64>,
    /// `camera` or `every-frame`.
    pub pace: String,
    /// The vision back end.
    pub vision: Option<String>,
    /// The user's own segmentation model.
    pub segment_model: Option<String>,
    /// The stages that ran.
    pub stages: Vec<String>,
    /// Whether per-pixel passes were fused.
    pub fused: Option<bool>,
    /// `thread` or `inline`.
    pub loader: Option<String>,
    /// Whether GL contexts were shared.
    pub shared_contexts: Option<bool>,
    /// The seed for jitter.
    pub seed: u64,
    /// For an app's trace, the slices that were taken for its frames and stages.
    pub slices: Option<Vec<String>>,
}

/// One schedule's results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The schedule's name.
    pub schedule: String,
    /// How the figures came about.
    pub kind: Kind,
    /// The faces that costs were charged for, unless that was as many as were found.
    pub faces: Option<usize>,
    /// The figures that come from the timeline.
    #[serde(flatten)]
    pub summary: Summary,
    /// For a live camera, how many of the dropped frames it sent damaged.
    pub damaged: Option<u64>,
    /// How far results trail the picture.
    pub misalignment: Misalignment,
    /// The most that textures and buffers held at once, in MiB.
    pub gpu_memory_mb: Option<f64>,
    /// For a simulated run whose latency jumps when costs rise by up to 3%, the range that it covers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub knife_edge: Option<KnifeEdge>,
    /// What the schedule does, where its name may not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// For an app's trace, the schedule that it appears to use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inferred: Option<Schedule>,
    /// Every repeat in order, if there were several. The figures above are the median one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repeats: Vec<Run>,
    /// What a page shows of it.
    #[serde(skip)]
    pub excerpt: Option<Arc<Excerpt>>,
}

impl Run {
    /// A run of which no more is known than its timeline.
    pub fn new(schedule: &str, kind: Kind, faces: Option<usize>, summary: Summary) -> Self {
        Self {
            schedule: schedule.to_owned(),
            kind,
            faces,
            summary,
            damaged: None,
            misalignment: Misalignment::default(),
            gpu_memory_mb: None,
            knife_edge: None,
            description: None,
            inferred: None,
            repeats: Vec::new(),
            excerpt: None,
        }
    }

    /// The one of `repeats` with the median rate, or the slower of the middle two. Its figures belong
    /// together, as averages would not.
    pub fn median(repeats: Vec<Self>) -> Option<Self> {
        let mut by_rate: Vec<_> = repeats.iter().collect();
        by_rate
            .sort_by(|a, b| a.summary.fps.unwrap_or(0.0).total_cmp(&b.summary.fps.unwrap_or(0.0)));
        let median = Self::clone(by_rate.get(repeats.len().checked_sub(1)? / 2)?);
        Some(if repeats.len() > 1 { Self { repeats, ..median } } else { median })
    }

    /// Half the range of a figure over the repeats, if there were several.
    pub fn spread(&self, figure: impl Fn(&Self) -> Option<f64>) -> Option<f64> {
        let figures = || self.repeats.iter().filter_map(&figure);
        Some((figures().reduce(f64::max)? - figures().reduce(f64::min)?) / 2.0)
    }
}

/// How a figure came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Real work on this machine.
    Measured,
    /// Real work, held back to a profile's costs.
    Emulated,
    /// A profile's costs on a virtual clock.
    Simulated,
}

impl Kind {
    /// The kind of a real run under `profile`.
    pub fn of_real_run(profile: &Profile) -> Self {
        if profile.emulates() { Self::Emulated } else { Self::Measured }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&word(self))
    }
}

/// How far the results used are from those of the frame shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Misalignment {
    /// The mean of 1 − IoU between the two masks.
    pub mask: Option<f64>,
    /// The mean offset of face landmarks, in eye distances.
    pub sticker: Option<f64>,
}

/// The word that stands for a choice in files and on the command line.
pub fn word(choice: &impl Serialize) -> String {
    serde_json::to_value(choice)
        .ok()
        .and_then(|word| word.as_str().map(str::to_owned))
        .expect("a choice is a unit variant")
}
