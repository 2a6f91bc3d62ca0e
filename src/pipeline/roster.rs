//! The stages of a run.

use anyhow::Result;
use parking_lot::Mutex;

use super::Settings;
use crate::{
    frame::{Name, stages},
    schedule::{StageInfo, Track},
    vision::StageSpec,
};

/// Which stages there are, and which of them have a use now.
///
/// Plans have a place for every stage, and threads skip those that nothing uses. A change of scene
/// then needs no change of plan, and so no drain.
pub struct Roster {
    specs: Vec<StageSpec>,
    demanded: Mutex<Vec<Name>>,
    for_scenes: Mutex<Vec<Name>>,
}

impl Roster {
    pub fn new(settings: &Settings) -> Result<Self> {
        let (demanded, for_scenes) =
            (settings.demanded_stages().into(), settings.scene.stages().into());
        let roster = Self { specs: settings.stage_specs()?, demanded, for_scenes };
        roster.plannable(settings)?;
        settings.fetch_models_for(&settings.scene)?;
        Ok(roster)
    }

    /// The stages that a plan needs a place for. One that only the profile knows is a cost and no more.
    pub fn plannable(&self, settings: &Settings) -> Result<Vec<StageInfo>> {
        let built = self
            .specs
            .iter()
            .map(|spec| StageInfo { name: spec.name(), tracks_state: spec.tracks_state() });
        let cost_only = settings
            .profile
            .stages
            .keys()
            .filter(|&&name| self.spec(name).is_none() && !stages::is_fixed(&name));
        let mut all: Vec<_> = built.chain(cost_only.map(|&name| StageInfo::named(name))).collect();
        if let Some(chosen) = &settings.stages {
            let known: Vec<_> = all.iter().map(|stage| stage.name.as_str()).collect();
            StageInfo::keep_chosen(&mut all, chosen, &known)?;
        }
        Ok(all)
    }

    pub fn adopt(&self, settings: &Settings) {
        *self.demanded.lock() = settings.demanded_stages();
    }

    /// Says what the scene on show, and the one that is about to be, use.
    pub fn set_scene_stages(&self, stages: Vec<Name>) {
        *self.for_scenes.lock() = stages;
    }

    /// Whether a planned stage has a use. `flow` is only planned when it has one.
    pub fn is_wanted(&self, stage: Name) -> bool {
        stage == stages::FLOW
            || self.demanded.lock().contains(&stage)
            || self.for_scenes.lock().contains(&stage)
    }

    /// Those of the tracks' stages that have a use.
    pub fn wanted<'a>(&self, tracks: impl IntoIterator<Item = &'a Track>) -> Vec<Name> {
        let planned = tracks.into_iter().flat_map(|track| &track.stages);
        planned.copied().filter(|&stage| self.is_wanted(stage)).collect()
    }

    pub fn spec(&self, name: Name) -> Option<&StageSpec> {
        self.specs.iter().find(|spec| spec.name() == name)
    }
}
