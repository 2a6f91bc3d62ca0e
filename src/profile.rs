//! A device, as what each stage costs on it.

mod cores;
mod number;
mod order;

pub use cores::{Cores, Placement};
use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
pub use number::{Factor, Millis, Rate, Seconds};
use serde::{Deserialize, Serialize};

use crate::{
    files::{self, Document},
    frame::{Name, stages},
};

static BUILTINS: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/profiles");

/// From this similarity on, one name is taken for a form of another.
const ALIKE: f64 = 0.88;

/// A device to emulate or simulate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The file's name, without its extension.
    #[serde(skip)]
    pub name: String,
    /// What the device is, and where its numbers come from.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// Its CPU cores. With none given, there is one for every thread.
    pub cores: Option<Cores>,
    /// Its camera's rate.
    pub camera_fps: Option<Rate>,
    /// Its display's refresh rate. With none given, the display never holds a frame up.
    pub display_fps: Option<Rate>,
    /// How well it reproduced the trace that it was made from, if it was.
    pub fit: Option<Fit>,
    /// What each stage costs. A stage that is not listed costs what it really takes.
    #[serde(default)]
    pub stages: IndexMap<Name, Cost>,
}

impl Profile {
    /// The name of the profile that emulates nothing.
    pub const NATIVE: &str = "native";
    /// The most stages that a profile may list.
    pub const MAX_STAGES: usize = 64;
    /// The most faces that costs are charged for: far more than any detector tracks.
    pub const MAX_FACES: usize = 100;

    /// The profile that emulates nothing.
    pub fn native() -> Self {
        Self::find(Self::NATIVE).expect("it is built in")
    }

    /// The built-in of this name, or else the file at this path.
    pub fn find(name_or_path: &str) -> anyhow::Result<Self> {
        Ok(Self::parse(&Document::find("profile", name_or_path, &BUILTINS)?)?)
    }

    /// The names of the built-in profiles.
    pub fn builtin_names() -> Vec<&'static str> {
        Document::names(&BUILTINS)
    }

    /// Reads a profile's text.
    pub fn parse(document: &Document) -> Result<Self, files::Error> {
        let profile = Self { name: document.name.clone(), ..document.parse()? };
        profile.check().map_err(|message| document.error(None, message))?;
        Ok(profile)
    }

    fn check(&self) -> Result<(), String> {
        if self.stages.len() > Self::MAX_STAGES {
            return Err(format!("it lists more than {} stages", Self::MAX_STAGES));
        }
        for (name, cost) in &self.stages {
            if stages::is_upkeep(name) {
                return Err(format!("`{name}` is framelab's own work, not a device's; rename it"));
            }
            // It would otherwise be taken for a stage of its own, and leave the real one free.
            if let Some(meant) = stages::COSTED
                .iter()
                .find(|known| name != *known && name.trim().eq_ignore_ascii_case(known))
            {
                return Err(format!("write [stages.{name}] as [stages.{meant}]"));
            }
            cost.check().map_err(|message| format!("[stages.{name}] {message}"))?;
        }
        self.check_order()
    }

    /// A warning for each stage of its own that is probably meant as one of those that it leaves out.
    pub fn doubts(&self) -> impl Iterator<Item = String> {
        let left_out =
            || stages::COSTED.into_iter().filter(|it| !self.stages.contains_key(&Name::from(it)));
        let own = self.stages.keys().filter(|name| !stages::COSTED.contains(&name.as_str()));
        own.filter_map(move |name| {
            let meant = left_out().find(|known| strsim::jaro_winkler(name, known) > ALIKE)?;
            Some(format!(
                "`{name}` is a stage of its own, which presets run on the render thread. If it is \
                 `{meant}`, write [stages.{meant}]"
            ))
        })
    }

    /// Whether the profile changes what anything costs.
    pub fn emulates(&self) -> bool {
        !self.stages.is_empty() || self.display_fps.is_some()
    }

    /// The profile as a file.
    pub fn to_toml(&self) -> String {
        files::to_toml(self)
    }
}

/// A trace's frame rate, beside the one that simulating its profile and schedule gave.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fit {
    /// The rate in the trace.
    pub observed_fps: Rate,
    /// The simulated rate.
    pub modelled_fps: Rate,
}

impl Fit {
    /// A model that is off by more than this share does not fit.
    const TOLERANCE: f64 = 0.1;

    /// Why not to trust predictions from this profile, if the model does not fit.
    pub fn warning(self) -> Option<String> {
        let (observed, modelled) = (self.observed_fps.get(), self.modelled_fps.get());
        ((modelled / observed - 1.0).abs() > Self::TOLERANCE).then(|| {
            format!(
                "The model does not fit the trace that this profile was made from: observed \
                 {observed:.1} fps, modelled {modelled:.1}. A GL slice measures submission, not the \
                 GPU's work; wall time already includes contention, which the model adds again; and \
                 work that no stage was mapped to is missing. Treat every prediction with caution."
            )
        })
    }
}

/// What one stage costs for one frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cost {
    /// The cost with no face. Either this or `samples_ms` is needed.
    pub ms: Option<Millis>,
    /// What each face adds.
    pub per_face_ms: Option<Millis>,
    /// The standard deviation of normal noise on the cost.
    pub jitter_ms: Option<Millis>,
    /// Measured costs to draw from, in place of `ms`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples_ms: Vec<Millis>,
    /// What the stage holds while it runs.
    #[serde(default, skip_serializing_if = "files::is_default")]
    pub on: Unit,
    /// How many cores it holds at once. The cost is the time that it takes with all of them.
    pub threads: Option<usize>,
    /// Which cores it runs on, unless the schedule places its thread.
    #[serde(default, skip_serializing_if = "files::is_default")]
    pub cores: Placement,
    /// The stages that must be done with a frame first. After `render`, it works on the finished picture.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<Name>,
    /// How the cost changes over a run, as when the device heats up. Straight lines join the points.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub throttle: Vec<Throttle>,
}

impl Cost {
    /// A steady cost on a CPU core.
    pub fn of(ms: Millis) -> Self {
        Self { ms: Some(ms), ..Self::default() }
    }

    /// The mean cost in milliseconds with this many faces, before throttling.
    pub fn mean_ms(&self, faces: usize) -> f64 {
        let base = match self.samples_ms.len() {
            0 => Millis::or_zero(self.ms),
            count => self.samples_ms.iter().map(|ms| ms.get()).sum::<f64>() / count as f64,
        };
        base + Millis::or_zero(self.per_face_ms) * faces as f64
    }

    fn check(&self) -> Result<(), &'static str> {
        if self.ms.is_none() && self.per_face_ms.is_none() && self.samples_ms.is_empty() {
            return Err("has no cost; add `ms` or `samples_ms`");
        }
        if self.jitter_ms.is_some() && !self.samples_ms.is_empty() {
            return Err("has both `jitter_ms` and `samples_ms`; samples carry their own spread");
        }
        if self.threads.is_some_and(|threads| !(1..=Cores::MAX).contains(&threads)) {
            return Err("needs from 1 to 120 for `threads`");
        }
        if self.on != Unit::Cpu && (self.threads > Some(1) || self.cores != Placement::Any) {
            return Err("is not on the CPU, so `threads` and `cores` do not apply; remove them");
        }
        if !self.throttle.is_sorted_by_key(|point| point.at_s) {
            return Err("has `throttle` points out of order; sort them by `at_s`");
        }
        Ok(())
    }
}

/// One point of a cost's course over time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Throttle {
    /// When, in source time.
    pub at_s: Seconds,
    /// The cost then, as a multiple of the listed one.
    pub times: Factor,
}

/// A kind of processor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// One of the cores.
    #[default]
    Cpu,
    /// The one GPU.
    Gpu,
    /// The one NPU.
    Npu,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Profile, String> {
        Profile::parse(&Document::named("p", format!("format = 1\n{text}")))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn every_builtin_survives_being_saved() {
        for name in Profile::builtin_names() {
            let profile = Profile::find(name).unwrap();
            assert_eq!(Profile::parse(&Document::named(name, profile.to_toml())).unwrap(), profile);
            assert_eq!(profile.emulates(), name != Profile::NATIVE);
        }
    }

    #[test]
    fn the_stages_are_limited() {
        let stages =
            |count| (0..count).map(|nth| format!("stages.s{nth}.ms = 1\n")).collect::<String>();
        assert_eq!(parse(&stages(64)).unwrap().stages.len(), 64);
        assert!(parse(&stages(65)).unwrap_err().contains("more than 64 stages"));
    }

    #[test]
    fn nonsense_is_refused_with_the_cause() {
        for (text, expected) in [
            (
                "[stages.face]\nms = -1",
                "p:3: a cost in milliseconds must be from 0 to 10000, not -1",
            ),
            ("[stages.face]\nms = nan", "not NaN"),
            ("[stages.face]\nsamples_ms = [1, 1e9]", "not 1000000000"),
            ("[stages.face]\nper_face = 1", "Did you mean `per_face_ms`?"),
            ("[stages.face]\nms = 1\non = \"GPU\"", "Did you mean `gpu`?"),
            ("[stages.face]", "has no cost"),
            ("[stages.Face]\nms = 1", "as [stages.face]"),
            ("cores = 0", "p:2: a device has from 1 to 120 cores"),
            ("cores = 9999999999", "from 1 to 120 cores"),
            ("cores = [1, 0]", "speeds from 0.01 to 100"),
            ("camera_fps = 0", "a frame rate must be"),
            ("[stages.face]\nms = 1\nthreads = 0", "from 1 to 120 for `threads`"),
            ("[stages.face]\nms = 1\nthreads = 2\non = \"npu\"", "is not on the CPU"),
            ("[stages.a]\nms = 1\nafter = [\"fcae\"]", "Did you mean `face`?"),
            ("[stages.a]\nms = 1\nafter = [\"a\"]", "[stages.a] would wait for itself"),
            ("[stages.a]\nms = 1\nafter = [\"b\"]\n[stages.b]\nms = 1\nafter = [\"a\"]", "itself"),
            ("[stages.ingest]\nms = 1\nafter = [\"face\"]", "comes first"),
            ("[stages.face]\nms = 1\nafter = [\"render\"]", "draws with its result"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.contains(expected), "{text}: {error}");
        }
    }
}
