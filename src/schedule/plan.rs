//! A schedule applied to the stages of one run: its threads, and how many buffers they need.

use std::time::Duration;

use super::{Ingest, Pairing, Schedule, Thread, Track, track};
use crate::{
    files::UnknownName,
    frame::{Name, lanes, stages},
    profile::Profile,
};

/// What planning needs to know about a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StageInfo {
    /// Its name.
    pub name: Name,
    /// Whether it carries state from frame to frame.
    pub tracks_state: bool,
}

impl StageInfo {
    /// A stage known by its name alone. The built-in trackers are known to carry state.
    pub fn named(name: Name) -> Self {
        Self {
            name,
            tracks_state: [stages::FACE, stages::GESTURE, stages::FLOW].contains(&name.as_str()),
        }
    }

    /// Leaves those of `all` that are `chosen`, and those that run regardless. Each name must be `known`.
    pub fn keep_chosen(
        all: &mut Vec<Self>,
        chosen: &[Name],
        known: &[&str],
    ) -> Result<(), UnknownName> {
        let is_known = |name: &&Name| known.contains(&name.as_str()) || stages::is_fixed(name);
        if let Some(unknown) = chosen.iter().find(|name| !is_known(name)) {
            return Err(UnknownName::new("stage", unknown, known));
        }
        all.retain(|Self { name, .. }| {
            chosen.contains(name) || name == stages::FLOW || stages::is_fixed(name)
        });
        Ok(())
    }
}

/// Why a schedule cannot run these stages.
#[derive(Debug, thiserror::Error)]
#[error("schedule `{schedule}`: {cause}")]
pub struct PlanError {
    schedule: String,
    cause: String,
}

/// What the scheduler carries out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The schedule's name.
    pub name: Name,
    /// How many frames the render thread holds back.
    pub delay: usize,
    /// Which thread uploads.
    pub ingest: Ingest,
    /// The most frames between admission and presentation.
    pub in_flight: usize,
    /// Whether stale results are moved by optical flow.
    pub reproject: bool,
    /// The time between the display's refreshes, if that can hold a frame up.
    pub refresh: Option<Duration>,
    /// The workers' tracks and then the render thread's, but each after those that it needs.
    pub tracks: Vec<Track>,
}

impl Plan {
    /// Gives each of `stages` its thread, in an order that `profile` allows. A thread with none of them
    /// is left out, and so is `flow` unless the schedule reprojects.
    pub fn new(
        schedule: &Schedule,
        stages: &[StageInfo],
        profile: &Profile,
    ) -> Result<Self, PlanError> {
        let refuse = |cause| PlanError { schedule: schedule.name.clone(), cause };
        schedule.check().map_err(refuse)?;
        let runs =
            |name: Name| !stages::is_fixed(&name) && (schedule.reproject || name != stages::FLOW);
        let mut inline: Vec<Name> =
            stages.iter().map(|stage| stage.name).filter(|&name| runs(name)).collect();

        let mut tracks = Vec::new();
        for (&name, thread) in &schedule.threads {
            check_stages(name, thread, stages).map_err(refuse)?;
            let stages: Vec<_> =
                thread.stages.iter().copied().filter(|stage| inline.contains(stage)).collect();
            inline.retain(|stage| !stages.contains(stage));
            tracks.push(Track::of_worker(name, thread, stages, profile).map_err(refuse)?);
        }
        tracks.extend(Track::inline(&inline, &tracks, profile));
        tracks.retain(|track| !track.stages.is_empty());
        let tracks = track::ordered(tracks, profile).map_err(refuse)?;

        let ahead = match schedule.ingest {
            Ingest::Render => 0,
            Ingest::Capture => longest_chain(&tracks),
        };
        // Those, and one being composed.
        let in_flight = schedule.in_flight.unwrap_or(schedule.delay.max(ahead) + 1);
        let refresh = profile.display_fps.map(|fps| Duration::from_secs_f64(fps.get().recip()));
        let Schedule { delay, ingest, reproject, .. } = *schedule;
        Ok(Self {
            name: schedule.name.as_str().into(),
            delay,
            ingest,
            in_flight,
            reproject,
            refresh,
            tracks,
        })
    }

    /// The worker threads.
    pub fn workers(&self) -> impl Iterator<Item = Name> {
        self.tracks
            .iter()
            .filter(|track| !track.is_inline())
            .flat_map(|track| track.lanes.iter().copied())
    }

    /// The thread that uploads.
    pub fn ingest_lane(&self) -> Name {
        match self.ingest {
            Ingest::Render => lanes::RENDER.into(),
            Ingest::Capture => lanes::CAPTURE.into(),
        }
    }

    /// The GL contexts that its threads need.
    pub fn contexts(&self) -> usize {
        1 + self.workers().count() + usize::from(self.ingest == Ingest::Capture)
    }

    /// The camera buffers: one for each frame in flight, one for each thread that may still be reading
    /// a frame that has been shown, and one for each frame that waits to be admitted or followed up.
    pub fn camera_depth(&self) -> usize {
        let stragglers =
            self.tracks.iter().map(|track| match (track.feeds_compose(), track.pairing) {
                (true, Pairing::Matched) => 0,
                (true, Pairing::Latest) => track.lanes.len(),
                (false, _) => track.lanes.len() + 1,
            });
        self.in_flight + stragglers.sum::<usize>() + usize::from(self.ingest == Ingest::Capture)
    }

    /// A track's result buffers. If it is matched: one for each frame in flight that it analyses, and
    /// one for a result that is being reused. If not: one that is being composed with, one for each
    /// worker, and one for each later frame in flight, or else for the next frame's result.
    pub fn result_depth(&self, track: &Track) -> usize {
        let (workers, every) = (track.lanes.len(), track.every);
        match track.pairing {
            _ if !track.feeds_compose() => workers,
            Pairing::Matched => self.in_flight.div_ceil(every) + usize::from(every > 1),
            Pairing::Latest => 1 + workers + (self.in_flight - 1).div_ceil(every).max(1),
        }
    }

    /// Whether every picture is sure to get its own results.
    pub fn is_aligned(&self) -> bool {
        !self.reproject && !self.tracks.iter().any(Track::reuses_results)
    }

    /// Whether a stage may have to make do with another thread's result for an earlier frame.
    pub fn has_stale_inputs(&self) -> bool {
        self.tracks
            .iter()
            .flat_map(|track| &track.after)
            .any(|&needed| self.tracks[needed].reuses_results())
    }
}

/// The most frames that can be with matched workers at once, or waiting behind one that is.
fn longest_chain(tracks: &[Track]) -> usize {
    /// However seldom a worker runs, it is taken to need no more camera periods than this.
    const LONGEST_TURN: usize = 4;
    let mut chains: Vec<usize> = Vec::new();
    for track in tracks {
        let awaited =
            track.feeds_compose() && track.pairing == Pairing::Matched && !track.is_inline();
        let before = track.after.iter().map(|&needed| chains[needed]).max().unwrap_or(0);
        let frames = track.lanes.len() * track.every.min(LONGEST_TURN);
        chains.push(before + if awaited { frames } else { 0 });
    }
    chains.into_iter().max().unwrap_or(0)
}

fn check_stages(name: Name, thread: &Thread, stages: &[StageInfo]) -> Result<(), String> {
    let mut known = vec![stages::SEGMENT, stages::FACE, stages::GESTURE, stages::FLOW];
    for stage in stages.iter().filter(|stage| !stages::is_fixed(&stage.name)) {
        if thread.workers > 1 && stage.tracks_state && thread.stages.contains(&stage.name) {
            let stage = stage.name;
            return Err(format!(
                "`{stage}` tracks state from frame to frame, so [threads.{name}] can have only one worker"
            ));
        }
        if !known.contains(&stage.name.as_str()) {
            known.push(stage.name.as_str());
        }
    }
    match thread.stages.iter().find(|stage| !known.contains(&stage.as_str())) {
        Some(unknown) => Err(UnknownName::new("stage", unknown, &known).to_string()),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(schedule: &Schedule, stages: &[&str]) -> Result<Plan, PlanError> {
        let stages: Vec<_> = stages.iter().map(|&name| StageInfo::named(name.into())).collect();
        Plan::new(schedule, &stages, &Profile::default())
    }

    #[test]
    fn buffers_are_as_deep_as_the_schedule_needs() {
        for (preset, cameras, results) in
            [("sync", 1, 1), ("double-buffer", 2, 2), ("async", 3, 3), ("pipelined", 4, 3)]
        {
            let plan = plan(&Schedule::find(preset).unwrap(), &["segment", "face"]).unwrap();
            assert_eq!(plan.camera_depth(), cameras, "{preset}");
            assert!(
                plan.tracks.iter().all(|track| plan.result_depth(track) == results),
                "{preset}"
            );
        }
    }

    #[test]
    fn unlisted_stages_run_inline_and_idle_threads_are_left_out() {
        let plan = plan(&Schedule::find("double-buffer").unwrap(), &["segment", "flow", "encode"])
            .unwrap();
        let tracks: Vec<_> = plan
            .tracks
            .iter()
            .map(|track| format!("{} {:?}", track.name(), track.stages))
            .collect();
        assert_eq!(tracks, [r#"segment [u!("segment")]"#, r#"render [u!("encode")]"#]);
    }

    #[test]
    fn a_tracker_gets_one_worker_and_a_slip_gets_a_suggestion() {
        let mut schedule = Schedule::find("double-buffer").unwrap();
        schedule.threads[1].workers = 2;
        assert!(plan(&schedule, &["face"]).unwrap_err().to_string().contains("only one worker"));
        schedule.threads[0].stages = vec!["segmnet".into()];
        assert!(plan(&schedule, &[]).unwrap_err().to_string().contains("Did you mean `segment`?"));
    }
}
