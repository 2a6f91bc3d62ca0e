//! Which stage is worth optimising, and how far.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{frame::Name, schedule::Schedule, sim::Simulation, timeline::Summary};

/// A cost is never taken below this share of itself.
const LEAST: f64 = 0.01;
/// A smaller gain in rate is not worth naming.
const WORTHWHILE: f64 = 1.01;
/// The same for what is left to gain once another stage is the limit.
const CLEARLY: f64 = 1.05;

/// What speeding up the stage that sets the rate would win.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpeedUp {
    /// The stage.
    pub stage: Name,
    /// What it takes.
    pub from_ms: f64,
    /// What it would take when something else becomes the limit.
    pub to_ms: f64,
    /// The rate now.
    pub from_fps: f64,
    /// The rate then.
    pub to_fps: f64,
    /// The rate if it took no time, where that is clearly higher still.
    #[serde(default)]
    pub most_fps: Option<f64>,
    /// The limit from there on: a stage, or `camera`.
    pub next_limit: Option<Name>,
    /// Whether the pipeline keeps up already, so that all of this is for a faster camera.
    pub beyond_camera: bool,
}

impl SpeedUp {
    pub(super) fn find(simulation: &Simulation, schedule: &Schedule) -> Option<Self> {
        let beyond_camera = simulation.predict(schedule).ok()?.is_camera_limited();
        let simulation =
            Simulation { paced: simulation.paced && !beyond_camera, ..simulation.clone() };
        let now = simulation.predict(schedule).ok()?;
        let stage = now.bottleneck.filter(|stage| now.stages.contains_key(stage))?;
        let at = |share| {
            simulation.scaled(|name| if name == stage { share } else { 1.0 }).predict(schedule).ok()
        };

        let (mut relieved, mut limiting) = (LEAST, 1.0);
        while limiting - relieved > 0.001 {
            let middle = f64::midpoint(relieved, limiting);
            let still_limits = at(middle)?.bottleneck == Some(stage);
            *(if still_limits { &mut limiting } else { &mut relieved }) = middle;
        }
        let then = at(relieved)?;
        let ms = |summary: &Summary| summary.stages.get(&stage).map(|stage| stage.ms.mean);
        Some(Self {
            stage,
            from_ms: ms(&now)?,
            to_ms: ms(&then)?,
            from_fps: now.fps?,
            to_fps: then.fps?,
            most_fps: at(LEAST)?.fps.filter(|&most| then.fps.is_some_and(|to| most > to * CLEARLY)),
            next_limit: then.bottleneck.filter(|&limit| limit != stage),
            beyond_camera,
        })
    }
}

impl fmt::Display for SpeedUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stage, from_ms, to_ms, from_fps, to_fps, .. } = self;
        if self.beyond_camera {
            write!(f, "With a faster camera, `{stage}` would hold it to {from_fps:.1} fps. ")?;
        } else {
            write!(f, "`{stage}` holds it to {from_fps:.1} fps. ")?;
        }
        let Some(limit) = self.next_limit else {
            return write!(f, "It stays the limit however fast it gets.");
        };
        let is_outside = [Summary::CAMERA, Summary::DISPLAY].contains(&limit.as_str());
        let next = if is_outside { format!("the {limit}") } else { format!("`{limit}`") };
        match *to_fps < from_fps * WORTHWHILE {
            true if is_outside => write!(f, "That is nearly all that {next} allows."),
            true => write!(f, "But {next} is right behind it, so speed up both."),
            false => write!(
                f,
                "Speeding it up by {:.0}%, from {from_ms:.1} to {to_ms:.1} ms, gives {to_fps:.1} fps; \
                 then {next} is the limit.",
                100.0 * (1.0 - to_ms / from_ms)
            ),
        }?;
        let Some(most) = self.most_fps else { return Ok(()) };
        write!(
            f,
            " `{stage}` still counts past that: with no time at all, it would give {most:.1} fps."
        )
    }
}
