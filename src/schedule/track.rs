//! Stages that run together, and the order in which such groups must run.

use indexmap::IndexMap;

use super::{Pairing, Thread};
use crate::{
    frame::{Name, lanes},
    profile::{Placement, Profile},
};

/// The stages that run together on a frame, and the threads that take turns at them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Track {
    /// Its threads. For inline stages, the render thread.
    pub lanes: Vec<Name>,
    /// Its stages, in order.
    pub stages: Vec<Name>,
    /// Which of its results a picture gets.
    pub pairing: Pairing,
    /// It analyses one frame in this many.
    pub every: usize,
    /// Which cores its threads run on.
    pub cores: Placement,
    /// The plan's tracks whose results it needs. They all come before it.
    pub after: Vec<usize>,
    /// When in a frame's life it runs.
    pub phase: Phase,
}

/// When in a frame's life a track runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// As soon as the frame is in flight, and the tracks before it are done.
    Analysis,
    /// On the render thread, just before the compose, because it needs a worker's result.
    BeforeCompose,
    /// On the composed picture.
    AfterCompose,
}

impl Track {
    /// The name of its first thread.
    pub fn name(&self) -> Name {
        self.lanes[0]
    }

    /// Whether the render thread runs it.
    pub fn is_inline(&self) -> bool {
        self.name() == lanes::RENDER
    }

    /// Whether pictures are composed with its results.
    pub fn feeds_compose(&self) -> bool {
        self.phase != Phase::AfterCompose
    }

    /// Whether a result ever serves a later frame than its own.
    pub fn reuses_results(&self) -> bool {
        self.feeds_compose() && (self.pairing == Pairing::Latest || self.every > 1)
    }

    /// The track of the worker `name`, for those of its `stages` that run.
    pub(super) fn of_worker(
        name: Name,
        thread: &Thread,
        stages: Vec<Name>,
        profile: &Profile,
    ) -> Result<Self, String> {
        let first_that =
            |follows| stages.iter().find(|&&stage| profile.follows_render(stage) == follows);
        let phase = match (first_that(false), first_that(true)) {
            (Some(early), Some(late)) => {
                return Err(format!(
                    "`{early}` comes before `render` and `{late}` after it, so [threads.{name}] cannot run both"
                ));
            }
            (None, Some(_)) => Phase::AfterCompose,
            (_, None) => Phase::Analysis,
        };
        let Thread { pairing, every, cores, .. } = *thread;
        let lanes = thread.lanes(name).collect();
        Ok(Self { lanes, stages, pairing, every, cores, after: Vec::new(), phase })
    }

    /// The render thread's tracks for `stages`, which none of `workers` runs.
    pub(super) fn inline(stages: &[Name], workers: &[Self], profile: &Profile) -> [Self; 3] {
        let on_worker = |stage: &Name| workers.iter().any(|track| track.stages.contains(stage));
        let phase_of = |stage: Name| match profile.follows_render(stage) {
            true => Phase::AfterCompose,
            false if profile.prerequisites(stage).iter().any(on_worker) => Phase::BeforeCompose,
            false => Phase::Analysis,
        };
        [Phase::Analysis, Phase::BeforeCompose, Phase::AfterCompose].map(|phase| Self {
            lanes: vec![lanes::RENDER.into()],
            stages: stages.iter().copied().filter(|&stage| phase_of(stage) == phase).collect(),
            pairing: Pairing::Matched,
            every: 1,
            cores: Placement::Any,
            after: Vec::new(),
            phase,
        })
    }
}

/// Puts `tracks`, and the stages in each, in an order that respects the profile's `after`.
pub fn ordered(tracks: Vec<Track>, profile: &Profile) -> Result<Vec<Track>, String> {
    let stages = tracks.iter().flat_map(|track| &track.stages);
    let before: IndexMap<_, _> =
        stages.map(|&stage| (stage, profile.prerequisites(stage))).collect();
    // A stage of `track` that comes after one of `other`, and that one.
    let needs = |track: &Track, other: &Track| {
        track.stages.iter().filter(|_| track.stages != other.stages).find_map(|&stage| {
            Some((stage, *before[&stage].iter().find(|one| other.stages.contains(one))?))
        })
    };
    let mut tracks =
        sorted(tracks, |track, other| needs(track, other).is_some()).map_err(|stuck| {
            let waits = stuck.iter().filter_map(|track| {
                let (stage, needed) = stuck.iter().find_map(|other| needs(track, other))?;
                Some(format!("`{stage}` on `{}` needs `{needed}`", track.name()))
            });
            let waits = waits.collect::<Vec<_>>().join(", and ");
            format!(
                "its threads would wait for each other: {waits}. Put those stages on one thread"
            )
        })?;
    for index in 0..tracks.len() {
        let (earlier, rest) = tracks.split_at_mut(index);
        let track = &mut rest[0];
        // What came before the compose is done by the time that a follower starts.
        let is_needed = |other: &Track| {
            other.feeds_compose() == track.feeds_compose() && needs(track, other).is_some()
        };
        track.after = (0..index).filter(|&other| is_needed(&earlier[other])).collect();
        let comes_after = |stage: &Name, other: &Name| before[stage].contains(other);
        track.stages = sorted(track.stages.clone(), comes_after).expect("a profile has no circles");
    }
    Ok(tracks)
}

/// `items` with each after those that it `needs`, and otherwise as they were. The error is those that
/// wait in a circle, or for one.
fn sorted<T>(mut items: Vec<T>, needs: impl Fn(&T, &T) -> bool) -> Result<Vec<T>, Vec<T>> {
    let mut done = Vec::new();
    while let Some(free) =
        items.iter().position(|item| !items.iter().any(|other| needs(item, other)))
    {
        done.push(items.remove(free));
    }
    if items.is_empty() { Ok(done) } else { Err(items) }
}
