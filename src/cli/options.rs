//! The options that several commands share.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Once,
};

use anyhow::Result;
use clap::{Args, builder::RangedU64ValueParser};

use super::{Exit, notice};
use crate::{
    frame::{Name, Size},
    pipeline::{Length, Loading, Pace, Settings, Vision},
    profile::{Millis, Profile, Rate, Seconds},
    scene::Scene,
    schedule::{Goal, Schedule},
    source::{self, Origin},
};

/// Reads one value of `--faces`.
pub fn face_count() -> RangedU64ValueParser<usize> {
    (0..=Profile::MAX_FACES as u64).into()
}

#[derive(Args)]
pub struct Models {
    /// The folder with the models [default: the user's cache folder]
    #[arg(long, value_name = "DIR", env = "FRAMELAB_MODELS")]
    pub models: Option<PathBuf>,
}

/// The device, and how much of the camera's output it gets.
#[derive(Args)]
#[command(next_help_heading = "Device and length")]
pub struct Device {
    /// The device's profile: a built-in, such as mi-note2 or ideal, or a file
    #[arg(long, value_name = "NAME|PATH", default_value = Profile::NATIVE)]
    pub profile: String,
    /// The camera's rate [default: the profile's, else the source's]
    #[arg(long, value_name = "N")]
    pub fps: Option<Rate>,
    /// Plays this many source frames. A clip loops to fill them
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub frames: Option<u64>,
    /// Plays this much source time. A clip loops to fill it
    #[arg(long, value_name = "S", conflicts_with = "frames", value_parser = positive_seconds)]
    pub seconds: Option<f64>,
    /// When frames are delivered
    #[arg(long, value_enum, default_value_t)]
    pub pace: Pace,
    /// The seed for the profile's jitter
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

fn positive_seconds(text: &str) -> Result<f64, String> {
    Some(text.parse::<Seconds>()?.get())
        .filter(|seconds| *seconds > 0.0)
        .ok_or("it must be above 0".to_owned())
}

impl Device {
    /// The files that its profile and `schedules` may be.
    pub fn inputs<'a>(&'a self, schedules: impl IntoIterator<Item = &'a String>) -> Vec<PathBuf> {
        let schedules = schedules.into_iter().map(|name| name.trim());
        schedules.chain([self.profile.as_str()]).map(PathBuf::from).collect()
    }

    /// Reads the profile. What is doubtful in it is told once, however many runs there are.
    pub fn find_profile(&self) -> Result<Profile> {
        static TOLD: Once = Once::new();
        let profile = Profile::find(&self.profile)?;
        TOLD.call_once(|| {
            profile.doubts().for_each(|doubt| super::notice(&format!("warning: {doubt}")))
        });
        Ok(profile)
    }

    /// The length that was asked for, if one was.
    pub fn length(&self) -> Option<Length> {
        self.frames.map(Length::Frames).or(self.seconds.map(Length::Seconds))
    }

    /// That, or else the length of a run that has no window.
    pub fn length_or_default(&self) -> Length {
        self.length().unwrap_or(Length::Seconds(Length::DEFAULT_SECONDS))
    }
}

/// What a schedule must achieve, for `advise` and `--schedule auto`.
#[derive(Args)]
#[command(next_help_heading = "Limits, for advise and --schedule auto")]
pub struct Limits {
    /// The lowest frame rate to accept
    #[arg(long, value_name = "N")]
    min_fps: Option<Rate>,
    /// The highest mean latency to accept
    #[arg(long, value_name = "MS")]
    max_latency: Option<Millis>,
    /// Accepts only schedules that give every picture its own mask and detections
    #[arg(long)]
    aligned: bool,
    /// The most worker threads to start
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::from(0..=Schedule::MAX_WORKERS as u64))]
    max_workers: Option<usize>,
}

impl Limits {
    pub fn goal(&self) -> Goal {
        Goal {
            min_fps: self.min_fps.map(Rate::get),
            max_latency_ms: self.max_latency.map(Millis::get),
            aligned: self.aligned,
            max_workers: self.max_workers,
        }
    }

    /// The schedules that `--schedule` names, with these limits on `auto`. If it names none: every
    /// preset, and `auto` too if there are limits.
    pub fn schedules(&self, names: &[String]) -> Result<Vec<Schedule>> {
        let (goal, limited) = (self.goal(), self.goal() != Goal::default());
        if names.is_empty() {
            return Ok(Schedule::presets()
                .into_iter()
                .chain(limited.then(|| Schedule::auto(goal)))
                .collect());
        }
        let find = |name: &String| {
            let schedule = Schedule::find(name.trim())?;
            Ok(Schedule { auto: schedule.auto.and(Some(goal)), ..schedule })
        };
        let schedules: Vec<_> = names.iter().map(find).collect::<Result<_>>()?;
        if limited && schedules.iter().all(|schedule| schedule.auto.is_none()) {
            let message =
                "--min-fps, --max-latency, --aligned and --max-workers need `--schedule auto`";
            return Err(Exit::WrongCall(message.into()).into());
        }
        Ok(schedules)
    }

    /// The same for one name.
    pub fn schedule(&self, name: &str) -> Result<Schedule> {
        Ok(self.schedules(&[name.to_owned()])?.remove(0))
    }
}

/// The real work of a run.
#[derive(Args)]
#[command(next_help_heading = "Work")]
pub struct Work {
    /// Where frames come from. A path is a video or a still [default: the first webcam, else the demo]
    #[arg(long, value_name = "webcam[:N]|demo|PATH")]
    pub source: Option<Origin>,
    /// The processing size [default: the source's own, and a webcam's at most 720p]
    #[arg(long, value_name = "WxH")]
    pub size: Option<Size>,
    /// What is drawn: a built-in scene or a file
    #[arg(long, value_name = "NAME|PATH", default_value = Scene::DEFAULT)]
    pub scene: String,
    /// Draws every pass separately
    #[arg(long)]
    pub no_fuse: bool,
    /// Where shaders are compiled and assets uploaded
    #[arg(long, value_enum, default_value_t)]
    pub loader: Loading,
    /// What finds masks, faces and hands [default: keyed for the demo, else neural]
    #[arg(long, value_enum)]
    pub vision: Option<Vision>,
    /// The stages to run [default: those that the scene uses or the profile lists]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub stages: Option<Vec<String>>,
    /// A segmentation model of your own
    #[arg(long, value_name = "FILE.tflite")]
    pub segment_model: Option<PathBuf>,
    #[command(flatten)]
    pub models: Models,
    /// Runs everything on one thread, as where GL contexts cannot be shared
    #[arg(long)]
    pub no_shared_contexts: bool,
}

impl Work {
    /// The settings for this work on `device`, with the default schedule.
    pub fn settings(&self, device: &Device) -> Result<Settings> {
        Ok(Settings {
            scene: Scene::find(&self.scene)?.into(),
            profile: device.find_profile()?.into(),
            source: self.source.clone().unwrap_or_else(default_source),
            size: self.size,
            fps: device.fps,
            length: device.length().unwrap_or(Length::Once),
            pace: device.pace,
            fuse: !self.no_fuse,
            loader: self.loader,
            shared_contexts: !self.no_shared_contexts,
            seed: device.seed,
            vision: self.vision,
            models: self.models.models.clone(),
            segment_model: self.segment_model.clone(),
            stages: self.stages.as_deref().map(stage_names),
            ..Settings::default()
        })
    }
}

/// The values of `--stages`, however loosely they were typed.
pub fn stage_names(typed: &[String]) -> Vec<Name> {
    typed.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).map(Name::from).collect()
}

fn default_source() -> Origin {
    if source::cameras().is_empty() {
        notice("There is no webcam, so this is the demo.");
        return Origin::Demo;
    }
    Origin::Webcam(None)
}

/// The files that `settings` read, apart from the profile and the schedule.
pub fn inputs(settings: &Settings) -> Vec<PathBuf> {
    let clip = if let Origin::File(path) = &settings.source { Some(path.clone()) } else { None };
    settings.scene.files().into_iter().chain(clip).chain(settings.segment_model.clone()).collect()
}

/// Refuses outputs that would replace an input, or one another.
pub fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a Option<PathBuf>>,
    inputs: &[PathBuf],
) -> Result<(), Exit> {
    let mut taken: Vec<_> =
        inputs.iter().filter_map(|input| fs::canonicalize(input).ok()).collect();
    // A device, such as /dev/null, can take any number of outputs.
    for output in
        outputs.into_iter().flatten().filter(|output| output.is_file() || !output.exists())
    {
        let Some(place) = place_of(output) else { continue };
        if taken.contains(&place) {
            let message = format!(
                "{} is already an input or an output; choose another name",
                output.display()
            );
            return Err(Exit::WrongCall(message));
        }
        taken.push(place);
    }
    Ok(())
}

/// Where a file is or will be, whatever links lead there.
fn place_of(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    fs::canonicalize(&path)
        .ok()
        .or_else(|| Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?)))
}
