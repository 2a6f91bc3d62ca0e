//! The figures of one run. What was not measured is `None`, never 0.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{KEEPS_UP, Spread};
use crate::frame::Name;

/// What [`Stats`](super::Stats) makes of a run. docs/metrics.md defines each figure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// Distinct source frames presented.
    pub frames: u64,
    /// Source frames played but never presented.
    pub dropped: Option<u64>,
    /// Distinct source frames presented per second.
    pub fps: Option<f64>,
    /// The rate that the camera really delivered.
    pub camera_fps: Option<f64>,
    /// The share of the time in which the GPU works.
    pub gpu_busy: Option<f64>,
    /// The time from one presented frame to the next.
    pub frame_ms: Option<Spread>,
    /// From capture until the GPU has finished the composed frame.
    pub latency_ms: Option<Spread>,
    /// The frame shown, minus the frame that its mask was computed from.
    pub mask_age_frames: Option<Spread>,
    /// The share of frame times that are over 1.5 times the median.
    pub jank: Option<f64>,
    /// The rate at the 99th percentile of frame time.
    pub one_percent_low_fps: Option<f64>,
    /// The CPU time of all stages for each frame presented. Under a profile, the device's.
    pub cpu_ms_per_frame: Option<f64>,
    /// The stage that sets the rate, or `camera` or `display`.
    pub bottleneck: Option<Name>,
    /// Whether the rate is held back by threads that queue for a modelled device's cores.
    #[serde(default)]
    pub short_of_cores: bool,
    /// Whether real work overran the profile's costs enough to lengthen the period by over 2%.
    pub host_limited: bool,
    /// Each stage that ran.
    pub stages: IndexMap<Name, StageSummary>,
    /// Each thread that worked.
    pub threads: IndexMap<Name, ThreadSummary>,
    /// The GPU's time for each draw, in milliseconds, as measured on this machine.
    pub passes: IndexMap<Name, Spread>,
    /// The schedules that were in force, in turn: the first hundred.
    #[serde(default)]
    pub schedules: Vec<Stint>,
}

impl Summary {
    /// The bottleneck of a pipeline that keeps up.
    pub const CAMERA: &str = "camera";
    /// The bottleneck of one that could show more frames than the display takes.
    pub const DISPLAY: &str = "display";

    /// Whether the pipeline shows every frame that the camera delivers.
    pub fn is_camera_limited(&self) -> bool {
        // A profile may have a stage of that name too.
        let rates = self.fps.zip(self.camera_fps);
        let is_stage = |name| {
            self.stages.contains_key(&name) && rates.is_some_and(|(fps, of)| fps < KEEPS_UP * of)
        };
        self.bottleneck.is_some_and(|name| name == Self::CAMERA && !is_stage(name))
    }
}

/// A stretch of a run under one schedule.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stint {
    /// When it began, in seconds on the run's clock.
    pub from_s: f64,
    /// The schedule's name.
    pub schedule: Name,
    /// Why `auto` changed to it, if it did.
    pub reason: Option<Name>,
}

/// What one stage takes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageSummary {
    /// The thread that ran it, or the first of several.
    pub thread: Name,
    /// From its start to its end.
    pub ms: Spread,
    /// The thread's CPU time in it.
    pub cpu_ms: Option<Spread>,
}

/// How one thread spends its time. The two shares add up to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadSummary {
    /// In stages.
    pub busy: f64,
    /// Blocked.
    pub wait: f64,
}
