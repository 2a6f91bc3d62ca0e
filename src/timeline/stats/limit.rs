//! What sets a run's rate.

use std::time::Duration;

use super::{LaneTally, StageTally, Stats};
use crate::{
    frame::{Name, lanes},
    profile::Unit,
    timeline::{KEEPS_UP, Summary},
};

/// A thread or a processor that is this busy sets the rate alone. Otherwise a chain of threads does.
const SATURATED: f64 = 0.95;
/// Overruns past this share of the time make an emulated run the host's result, not the device's.
const HOST_LIMIT: f64 = 0.02;
/// Threads that queue for cores for this share of the time are held back by them.
const CROWDED: f64 = 0.1;

/// These fields of a [`Summary`].
#[derive(Default)]
pub(super) struct Limit {
    pub bottleneck: Option<Name>,
    pub short_of_cores: bool,
    pub host_limited: bool,
}

impl Stats {
    /// What limits the run over `span`, in which the source `played` so many frames.
    pub(super) fn limit(&self, span: Duration, played: u64) -> Limit {
        let outside = |name: &str| Limit { bottleneck: Some(name.into()), ..Limit::default() };
        let shown = self.counted as f64;
        let keeps_up = self.paced && shown >= KEEPS_UP * played as f64;
        let fills_display =
            self.display_fps.is_some_and(|fps| shown >= KEEPS_UP * fps.get() * span.as_secs_f64());
        if fills_display && !keeps_up {
            return outside(Summary::DISPLAY);
        }
        // A pipeline that mostly waits for the camera drops frames only in rare hitches.
        if keeps_up || (self.paced && self.camera_wait > span / 2) {
            return outside(Summary::CAMERA);
        }
        let Some(lane) = self.limiting_lane() else { return Limit::default() };
        // Threads that queue for a processor all look idle, and the stage that holds it longest is to blame.
        let gpu_is_full =
            self.gpu_held.is_some_and(|held| held.div_duration_f64(span) >= SATURATED);
        let short_of_cores = !gpu_is_full
            && lane.busy_share() < SATURATED
            && self.core_wait.div_duration_f64(span) >= CROWDED;
        let scarce = gpu_is_full.then_some(Unit::Gpu).or(short_of_cores.then_some(Unit::Cpu));
        let is_to_blame = |stage: &&StageTally| match scarce {
            Some(_) => stage.held == scarce,
            None => stage.lane == lane.name,
        };
        let longest = self.stages.iter().filter(is_to_blame).max_by_key(|stage| stage.total);
        Limit {
            bottleneck: longest.map(|stage| stage.name),
            short_of_cores,
            host_limited: self.critical_overrun(lane).div_duration_f64(span) > HOST_LIMIT,
        }
    }

    /// The threads that can hold a frame up: the render thread and those that it waits for.
    fn gating_lanes(&self) -> impl Iterator<Item = &LaneTally> {
        self.lanes.iter().filter(|lane| {
            lane.name == lanes::RENDER
                || self.awaited.contains(&lane.name)
                || self.paces_admission(lane)
        })
    }

    /// Whether a worker sees every frame and never rests. The render thread may never wait for it, if
    /// another track takes longer over each frame but has more workers.
    fn paces_admission(&self, lane: &LaneTally) -> bool {
        let sees_all = |stage: &StageTally| {
            stage.lane == lane.name && stage.runs as f64 >= KEEPS_UP * self.counted as f64
        };
        lane.name != lanes::CAPTURE
            && lane.busy_share() >= SATURATED
            && self.stages.iter().any(sees_all)
    }

    fn limiting_lane(&self) -> Option<&LaneTally> {
        self.gating_lanes().max_by(|a, b| a.busy_share().total_cmp(&b.busy_share()))
    }

    /// The overrun that lengthened the run. A thread with time to spare absorbs its own.
    fn critical_overrun(&self, limit: &LaneTally) -> Duration {
        if limit.busy_share() >= SATURATED {
            limit.overrun
        } else {
            self.gating_lanes().map(|lane| lane.overrun).sum()
        }
    }
}
