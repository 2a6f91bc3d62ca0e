//! What a user chooses about a run, and the defaults for the rest.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Result, ensure};

use crate::{
    frame::{Face, Name, Size, stages},
    profile::{Profile, Rate},
    scene::Scene,
    schedule::Schedule,
    source::{self, Origin, Request, Source},
    vision::{StageSpec, flow, keyed, models::ModelStore, neural},
};

const LARGEST_WEBCAM_DEFAULT: Size = Size::new(1280, 720);

/// Everything that decides a run. The default is ten seconds of the demo.
#[derive(Clone)]
pub struct Settings {
    /// Where frames come from.
    pub source: Origin,
    /// The processing size, if not the source's.
    pub size: Option<Size>,
    /// The camera's rate, if not the profile's or the source's.
    pub fps: Option<Rate>,
    /// How much of the source to play.
    pub length: Length,
    /// When frames are delivered.
    pub pace: Pace,
    /// What is drawn.
    pub scene: Arc<Scene>,
    /// Whether the scene is read again when one of its files is saved.
    pub watch_scene: bool,
    /// Whether runs of per-pixel passes become one draw.
    pub fuse: bool,
    /// Where shaders are compiled and assets uploaded.
    pub loader: Loading,
    /// Which thread does what.
    pub schedule: Schedule,
    /// Whether contexts may be shared. If not, everything runs on one thread.
    pub shared_contexts: bool,
    /// The device to emulate.
    pub profile: Arc<Profile>,
    /// The faces that costs are charged for, if not those found, and the people in the demo.
    pub faces: Option<usize>,
    /// The seed for the profile's jitter.
    pub seed: u64,
    /// The vision back end, if not the one that suits the source.
    pub vision: Option<Vision>,
    /// The folder with the models, if not the user's cache folder.
    pub models: Option<PathBuf>,
    /// A segmentation model to run in place of MediaPipe's.
    pub segment_model: Option<PathBuf>,
    /// Stages of your own. One with a built-in's name replaces it.
    pub custom_stages: Vec<StageSpec>,
    /// The stages to run, if not the custom ones and those that the scene uses or the profile lists.
    pub stages: Option<Vec<Name>>,
    /// Stages to run besides those, when `stages` is `None`.
    pub also_run: Vec<Name>,
    /// Whether `tracing` spans on the pipeline's threads join the timeline, in place of going to the
    /// program's own subscriber.
    pub trace_spans: bool,
    /// A stage that does real work on one frame for this long has hung, and ends the run.
    pub hang_limit: Duration,
}

/// How much of the source to play. A clip loops to fill it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    /// A clip once, and [`Length::DEFAULT_SECONDS`] of anything else.
    Once,
    /// This many source frames.
    Frames(u64),
    /// This much source time.
    Seconds(f64),
    /// Until it is stopped.
    Endless,
}

impl Length {
    /// How long a source with no end of its own plays.
    pub const DEFAULT_SECONDS: f64 = 10.0;

    /// The number of frames after which to stop a source like this.
    pub fn frames(self, source: &source::Info) -> Option<u64> {
        match self {
            Self::Once if source.endless => Self::Seconds(Self::DEFAULT_SECONDS).frames(source),
            Self::Once | Self::Endless => None,
            Self::Frames(frames) => Some(frames),
            Self::Seconds(seconds) => Some(Self::frames_in(seconds, source.fps)),
        }
    }

    /// The frames that fill `seconds`, and at least one.
    pub fn frames_in(seconds: f64, fps: f64) -> u64 {
        ((seconds * fps).round() as u64).max(1)
    }
}

/// When frames are delivered.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    clap::ValueEnum,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Pace {
    /// In real time. What is not taken is dropped.
    #[default]
    Camera,
    /// As fast as they are taken. Nothing is dropped.
    EveryFrame,
}

/// Where shaders are compiled and assets uploaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loading {
    /// On the loader thread, ahead of need.
    #[default]
    Thread,
    /// On the render thread.
    Inline,
}

/// What finds masks, faces and hands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Vision {
    /// MediaPipe's models, for cameras and footage.
    Neural,
    /// A chroma keyer and a blob detector, for the demo and green screens.
    Keyed,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            source: Origin::Demo,
            size: None,
            fps: None,
            length: Length::Once,
            pace: Pace::default(),
            scene: Scene::find(Scene::DEFAULT).expect("it is built in").into(),
            watch_scene: true,
            fuse: true,
            loader: Loading::default(),
            schedule: Schedule::find(Schedule::DEFAULT).expect("it is built in"),
            shared_contexts: true,
            profile: Profile::native().into(),
            faces: None,
            seed: 0,
            vision: None,
            models: None,
            segment_model: None,
            custom_stages: Vec::new(),
            stages: None,
            also_run: Vec::new(),
            trace_spans: false,
            hang_limit: Duration::from_secs(60),
        }
    }
}

impl Settings {
    /// Opens the source. On macOS, call it on the main thread.
    pub fn open_source(&self) -> Result<Box<dyn Source>> {
        let request = Request {
            size: self.size,
            fps: self.fps.or(self.profile.camera_fps).map(Rate::get),
            people: self.faces.map(|faces| faces.clamp(1, Face::MAX)),
            looping: self.length != Length::Once,
            patient: self.length == Length::Endless,
        };
        source::open(&self.source, &request)
    }

    /// The processing size for this source.
    pub fn size_for(&self, source: &source::Info) -> Size {
        let excess = source.size.area() as f32 / LARGEST_WEBCAM_DEFAULT.area() as f32;
        let own = if source.live && excess > 1.0 {
            source.size.scaled(excess.sqrt().recip())
        } else {
            source.size
        };
        self.size.unwrap_or(own)
    }

    /// The back end that runs.
    pub fn vision(&self) -> Vision {
        let drawn = self.source == Origin::Demo && self.segment_model.is_none();
        self.vision.unwrap_or(if drawn { Vision::Keyed } else { Vision::Neural })
    }

    /// The faces that costs are charged for, unless that is as many as are found.
    pub fn charged_faces(&self) -> Option<usize> {
        self.faces.or((self.source == Origin::Demo).then_some(1))
    }

    /// The GL contexts that the schedule's threads and the loader need at most.
    pub fn contexts(&self) -> usize {
        if self.shared_contexts {
            self.schedule.contexts() + usize::from(self.has_loader_thread())
        } else {
            1
        }
    }

    pub(super) fn has_loader_thread(&self) -> bool {
        self.shared_contexts && self.loader == Loading::Thread
    }

    /// Every stage that has an implementation: the back end's, `flow`, then the custom ones.
    pub fn stage_specs(&self) -> Result<Vec<StageSpec>> {
        let mut specs = match self.vision() {
            Vision::Neural => neural::stages(
                &ModelStore::new(self.models.clone())?,
                self.segment_model.as_deref(),
            )?,
            Vision::Keyed => {
                ensure!(
                    self.segment_model.is_none(),
                    "the keyed back end runs no model; use `--vision neural`"
                );
                keyed::stages()
            }
        };
        specs.push(flow::stage());
        for custom in &self.custom_stages {
            ensure!(
                !stages::is_fixed(&custom.name()),
                "`{}` is the pipeline's own stage; rename yours",
                custom.name()
            );
            match specs.iter_mut().find(|spec| spec.name() == custom.name()) {
                Some(replaced) => *replaced = custom.clone(),
                None => specs.push(custom.clone()),
            }
        }
        Ok(specs)
    }

    /// The stages that run whatever the scene is.
    pub(super) fn demanded_stages(&self) -> Vec<Name> {
        let custom = self.custom_stages.iter().map(StageSpec::name);
        let by_default =
            || self.profile.stages.keys().chain(&self.also_run).copied().chain(custom).collect();
        self.stages.clone().unwrap_or_else(by_default)
    }

    /// Makes sure that the models are there, if any would run with `scene`.
    pub(super) fn fetch_models_for(&self, scene: &Scene) -> Result<()> {
        if self.needs_models_for(scene) {
            ModelStore::new(self.models.clone())?.ensure()
        } else {
            Ok(())
        }
    }

    /// Whether a start with these settings, or a change to them, begins with a download.
    pub fn lacks_models(&self) -> bool {
        let missing = || ModelStore::new(self.models.clone())?.count_missing();
        self.needs_models_for(&self.scene) && missing().is_ok_and(|count| count > 0)
    }

    fn needs_models_for(&self, scene: &Scene) -> bool {
        let for_scene = if self.stages.is_none() { scene.stages() } else { Vec::new() };
        let is_own = |stage: &Name| {
            (stage == stages::SEGMENT && self.segment_model.is_some())
                || self.custom_stages.iter().any(|spec| spec.name() == *stage)
        };
        let needs_model = |stage: &Name| stages::VISION.contains(&stage.as_str()) && !is_own(stage);
        self.vision() == Vision::Neural
            && self.demanded_stages().iter().chain(&for_scene).any(needs_model)
    }
}
