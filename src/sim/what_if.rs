//! The same device with one thing changed.

use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::Simulation;
use crate::{
    files::{Document, UnknownName},
    frame::Name,
    profile::{Factor, Profile, Seconds, Throttle},
    schedule::{PlanError, Schedule, StageInfo},
};

/// Real costs are never exact, so a prediction should hold over this range of them.
const NEARBY_COSTS: [f64; 7] = [1.0, 1.005, 1.01, 1.015, 1.02, 1.025, 1.03];
/// Latency that moves this many times over that range has jumped, and not just grown with the costs.
const JUMP: f64 = 1.06;
/// A longer run tells no more about that.
const EDGE_FRAMES: u64 = 3000;

/// The range of a schedule's mean latency, with every cost from 1.00 to 1.03 times the profile's.
///
/// Where the pipeline's period is a simple multiple of the camera's, each frame waits in the mailbox for
/// the same time, and the slightest change of cost changes that time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnifeEdge {
    /// The lowest.
    pub min_latency_ms: f64,
    /// The highest.
    pub max_latency_ms: f64,
}

impl KnifeEdge {
    /// Whether the range is too wide for one figure to stand for it.
    pub fn is_sharp(self) -> bool {
        self.max_latency_ms > self.min_latency_ms * JUMP
    }
}

impl Simulation {
    /// How far latency moves with slightly higher costs. `None` if the run is too short to tell.
    pub fn knife_edge(&self, schedule: &Schedule) -> Result<Option<KnifeEdge>, PlanError> {
        let short = Self { frames: self.frames.min(EDGE_FRAMES), ..self.clone() };
        let mut latencies = Vec::new();
        for factor in NEARBY_COSTS {
            let summary = short.scaled(|_| factor).predict(schedule)?;
            latencies.extend(summary.latency_ms.map(|ms| ms.mean));
        }
        latencies.sort_by(f64::total_cmp);
        let ends = latencies.first().zip(latencies.last());
        Ok(ends
            .map(|(&min_latency_ms, &max_latency_ms)| KnifeEdge { min_latency_ms, max_latency_ms }))
    }

    /// The same load with `faces` or one of the profile's values changed. The run stays as many seconds long.
    pub fn with(&self, setting: &Setting) -> Result<Self, String> {
        if setting.key == Setting::FACES {
            let faces = setting.value.as_integer().and_then(|faces| faces.try_into().ok());
            let faces = faces.filter(|&faces| faces <= Profile::MAX_FACES).ok_or_else(|| {
                format!("`faces` must be a whole number from 0 to {}", Profile::MAX_FACES)
            })?;
            return Ok(Self { faces, ..self.clone() });
        }
        let profile = setting.apply(&self.profile)?;
        let mut changed = Self { profile: Arc::new(profile), ..self.clone() };
        if let Some(fps) = changed.profile.camera_fps.filter(|_| setting.key == "camera_fps") {
            changed.camera_fps = fps.get();
            changed.frames = (self.frames as f64 * fps.get() / self.camera_fps).ceil() as u64;
        }
        let known = |name: &Name| self.profile.stages.contains_key(name);
        let added = changed.profile.stages.keys().filter(|name| !known(name));
        changed.stages.extend(added.copied().map(StageInfo::named));
        Ok(changed)
    }

    /// The same load with each stage's cost multiplied by its `factor`.
    pub(super) fn scaled(&self, factor: impl Fn(Name) -> f64) -> Self {
        self.with_throttles(|stage, points| {
            let times = |point: &Throttle| throttle(point.at_s, point.times.get() * factor(stage));
            // A cost is as listed until its first point, so that stretch needs points of its own.
            let first = points.first().map(|first| first.at_s);
            let lead_in = [Seconds::nearest(0.0)].into_iter().chain(first);
            lead_in.map(|at| throttle(at, factor(stage))).chain(points.iter().map(times)).collect()
        })
    }

    /// The same load with each stage's course over time replaced.
    pub(super) fn with_throttles(
        &self,
        course: impl Fn(Name, &[Throttle]) -> Vec<Throttle>,
    ) -> Self {
        let mut profile = Profile::clone(&self.profile);
        for (&stage, cost) in &mut profile.stages {
            cost.throttle = course(stage, &cost.throttle);
        }
        Self { profile: Arc::new(profile), buffer_events: false, ..self.clone() }
    }
}

fn throttle(at_s: Seconds, times: f64) -> Throttle {
    Throttle { at_s, times: Factor::nearest(times) }
}

/// A new value for one of a profile's keys, as in `segment.ms=35`, `segment.on=npu` or `cores=2`.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// `KEY`, or `STAGE.KEY`.
    pub key: String,
    /// The value, as a file would have it.
    pub value: Value,
}

impl Setting {
    /// The key that sets the number of faces, which is no part of a profile.
    pub const FACES: &str = "faces";

    fn of_number(key: &str, number: f64) -> Self {
        let whole = number as i64;
        Self {
            key: key.into(),
            value: if whole as f64 == number { whole.into() } else { number.into() },
        }
    }

    /// The value, if it is a number.
    pub fn number(&self) -> Option<f64> {
        self.value.as_float().or(self.value.as_integer().map(|whole| whole as f64))
    }

    /// `profile` with this change. It is read back as a file, so the same rules hold.
    fn apply(&self, profile: &Profile) -> Result<Profile, String> {
        let refuse = |cause| format!("cannot set `{}` to {}: {cause}", self.key, self.value);
        let mut file: Table = profile.to_toml().parse().expect("it was just written");
        let (table, key) = match self.key.rsplit_once('.') {
            None => (&mut file, self.key.as_str()),
            Some((stage, key)) => (stage_table(profile, &mut file, stage).map_err(refuse)?, key),
        };
        // `ms` has no effect beside samples, which keep their shape and take the new mean.
        if let ("ms", Some(to), Some(Value::Array(samples))) =
            (key, self.number(), table.get_mut("samples_ms"))
        {
            let mean =
                samples.iter().filter_map(Value::as_float).sum::<f64>() / samples.len() as f64;
            let moved = |ms: f64| if mean > 0.0 { ms * to / mean } else { to };
            *samples =
                samples.iter().filter_map(Value::as_float).map(|ms| moved(ms).into()).collect();
        }
        table.insert(key.into(), self.value.clone());
        Profile::parse(&Document::named(&profile.name, file.to_string()))
            .map_err(|error| refuse(error.message))
    }
}

/// A stage's table. Only a built-in stage is added, since any other new name is more likely a slip.
fn stage_table<'a>(
    profile: &Profile,
    file: &'a mut Table,
    stage: &str,
) -> Result<&'a mut Table, String> {
    let stage = stage.strip_prefix("stages.").unwrap_or(stage);
    let subtable = |table: &'a mut Table, key: &str| {
        table.entry(key).or_insert(Table::new().into()).as_table_mut().expect("it is a table")
    };
    let known = profile.known_stages();
    if !known.contains(&stage) {
        return Err(UnknownName::new("stage", stage, &known).to_string());
    }
    Ok(subtable(subtable(file, "stages"), stage))
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, value) =
            text.split_once('=').ok_or("write a key and a value, as in segment.ms=35")?;
        let (key, value) = (key.trim(), value.trim());
        Ok(match value.parse() {
            Ok(number) => Self::of_number(key, number),
            // A word needs no quotes here.
            Err(_) => {
                Self { key: key.into(), value: value.parse().unwrap_or_else(|_| value.into()) }
            }
        })
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}

/// A range of values for one of a profile's numbers, as in `segment.ms=10..80` or `cores=2..8:2`.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep(Vec<Setting>);

impl Sweep {
    const MAX_POINTS: usize = 1000;
    /// With no step given, the round step that gives at most this many is taken.
    const DEFAULT_STEPS: f64 = 20.0;

    /// Its points, from first to last.
    pub fn points(&self) -> &[Setting] {
        &self.0
    }

    fn round_step(from: f64, to: f64) -> f64 {
        let least = (to - from) / Self::DEFAULT_STEPS;
        let decade = 10_f64.powf(least.log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|digit| digit * decade);
        let step = steps.into_iter().find(|&step| step >= least).unwrap_or(10.0 * decade);
        // Whole ends may be counts, such as cores.
        if from.fract() == 0.0 && to.fract() == 0.0 { step.max(1.0) } else { step }
    }
}

impl FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse().ok().filter(|value: &f64| value.is_finite());
        let parsed = text.rsplit_once('=').and_then(|(key, range)| {
            let (from, rest) = range.split_once("..")?;
            let (from, mut rest) = (number(from)?, rest.splitn(2, ':'));
            let to = number(rest.next()?)?;
            let step = rest.next().map_or(Some(Self::round_step(from, to)), number)?;
            (from < to && step > 0.0).then_some((key.trim(), from, to, step))
        });
        let (key, from, to, step) = parsed.ok_or(
            "write a key and a rising range, as in segment.ms=10..80, or 10..80:5 for steps of 5",
        )?;
        let steps = ((to - from) / step - 1e-9).ceil();
        if steps >= Self::MAX_POINTS as f64 {
            return Err(format!("that is over {} points; take larger steps", Self::MAX_POINTS));
        }
        // Rounded, so that 0.1 + 0.2 is reported as 0.3.
        let values =
            (0..steps as usize).map(|nth| ((from + nth as f64 * step) * 1e9).round() / 1e9);
        Ok(Self(values.chain([to]).map(|value| Setting::of_number(key, value)).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn phone_with(setting: &str) -> Result<Simulation, String> {
        Simulation::new(Profile::find("mi-note2").unwrap().into()).with(&setting.parse()?)
    }

    #[test]
    fn any_number_of_a_profile_can_be_set() {
        let cost = |setting, stage: &str| {
            phone_with(setting).unwrap().profile.stages[&Name::from(stage)].mean_ms(2)
        };
        assert_eq!(cost("segment.ms=35.5", "segment"), 35.5);
        assert_eq!(cost("stages.face.per_face_ms = 1", "face"), 4.0);
        assert_eq!(cost("ingest.ms=2", "ingest"), 2.0);
        assert_eq!(
            phone_with("cores=2").unwrap().profile.cores.as_ref().unwrap().speeds().len(),
            2
        );
        assert_eq!(
            phone_with("segment.on=npu").unwrap().profile.stages[0].on,
            crate::profile::Unit::Npu
        );
        assert_eq!(phone_with("faces=4").unwrap().faces, 4);
        let faster = phone_with("camera_fps=60").unwrap();
        assert_eq!((faster.camera_fps, faster.frames), (60.0, 600));
    }

    #[test]
    fn setting_the_cost_of_a_sampled_stage_moves_its_samples() {
        let text = "format = 1\n[stages.a]\nsamples_ms = [10, 30]";
        let profile = Profile::parse(&Document::named("p", text)).unwrap();
        let changed = "a.ms=10".parse::<Setting>().unwrap().apply(&profile).unwrap();
        let samples: Vec<_> = changed.stages[0].samples_ms.iter().map(|ms| ms.get()).collect();
        assert_eq!(samples, [5.0, 15.0]);
    }

    #[test]
    fn a_setting_is_checked_as_a_file_is() {
        for (setting, expected) in [
            ("segment.ms=-1", "from 0 to 10000, not -1"),
            ("segment.ms=nan", "not NaN"),
            ("segment.ms=1e9", "not 1000000000"),
            ("faces=101", "from 0 to 100"),
            ("cores=0", "from 1 to 120 cores"),
            ("segmnet.ms=1", "Did you mean `segment`?"),
            ("face.per_face=1", "Did you mean `per_face_ms`?"),
            ("segment.ms", "as in segment.ms=35"),
        ] {
            let error = phone_with(setting).unwrap_err();
            assert!(error.contains(expected), "{setting}: {error}");
        }
    }

    #[test]
    fn a_sweep_takes_round_steps_and_includes_both_ends() {
        let values = |text: &str| {
            text.parse()
                .map(|Sweep(points)| points.iter().filter_map(Setting::number).collect::<Vec<_>>())
        };
        assert_eq!(values("a=10..80").unwrap().len(), 15);
        assert_eq!(values("cores=1..4").unwrap(), [1.0, 2.0, 3.0, 4.0]);
        assert_eq!(values("a=0.1..0.45:0.1").unwrap(), [0.1, 0.2, 0.3, 0.4, 0.45]);
        for wrong in ["a=8..1", "a=1..1", "a=1..2:0", "a=1..inf", "a=1..2:1e-9", "a=1", "1..2"] {
            assert!(values(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn scaling_keeps_a_throttle_s_course() {
        let text = "format = 1\n[stages.render]\nms = 10\nthrottle = [{ at_s = 5, times = 2 }]";
        let profile = Profile::parse(&Document::named("p", text)).unwrap();
        let summary = Simulation::new(profile.into()).scaled(|_| 1.5).predict(&Schedule::default());
        let ms = summary.unwrap().stages[&Name::from("render")].ms;
        assert!((ms.mean - 22.75).abs() < 0.1 && ms.max == 30.0, "{ms:?}");
    }
}
