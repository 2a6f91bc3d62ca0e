//! What is really in each frame: the stages' results when no frame is dropped and nothing is late.

use std::{ops::ControlFlow, time::Duration};

use anyhow::{Context, Result};

use super::{
    Phase, Progress,
    showing::{MASK_CAP, weight},
};
use crate::{
    frame::{Findings, FrameId, Name, Picture, Size, stages},
    gl::{Format, Gl, Texture, Uploader},
    pipeline::Settings,
    source::{Delivery, Source},
    vision::{Canvas, Stage},
};

/// Runs stages on one picture after another, on the calling thread and outside any pipeline.
///
/// Stages that track keep their state, so a picture that does not follow the last wants a new examiner.
/// Use one with a single context, and drop it first.
pub struct Examiner {
    stages: Vec<(Name, Box<dyn Stage>)>,
    canvas: Canvas,
    uploader: Uploader,
    camera: Option<Texture>,
}

impl Examiner {
    /// Builds those of `wanted` that `settings` have an implementation of.
    pub fn new(settings: &Settings, wanted: &[Name]) -> Result<Self> {
        let mut stages = Vec::new();
        for spec in settings.stage_specs()?.iter().filter(|spec| wanted.contains(&spec.name())) {
            let name = spec.name();
            stages.push((name, spec.build().with_context(|| format!("cannot start `{name}`"))?));
        }
        Ok(Self { stages, canvas: Canvas::default(), uploader: Uploader::default(), camera: None })
    }

    /// What is in `picture`, once it is scaled to `size` as a pipeline would scale it.
    pub fn examine(
        &mut self,
        gl: &Gl,
        picture: &Picture,
        size: Size,
        id: FrameId,
        time: Duration,
    ) -> Result<Findings> {
        let camera = Texture::reuse(gl, &mut self.camera, size, Format::Rgba8)?;
        self.uploader.upload(gl, picture, camera)?;
        let mut findings = Findings::default();
        for (name, stage) in &mut self.stages {
            stage
                .run(&mut self.canvas.view(gl, camera, id, time), &mut findings)
                .with_context(|| format!("`{name}` failed on frame {id}"))?;
        }
        Ok(findings)
    }
}

/// The mask and the faces of every frame, from one pass in order.
#[derive(Clone, Debug, Default)]
pub struct Reference {
    findings: Vec<Findings>,
    /// After how many frames the source repeats itself, if it does.
    period: Option<u64>,
}

impl Reference {
    /// The stages among `ran` whose results can be misaligned.
    pub fn stages(ran: &[Name]) -> Vec<Name> {
        let is_placed = |stage: &Name| [stages::SEGMENT, stages::FACE].contains(&stage.as_str());
        ran.iter().copied().filter(is_placed).collect()
    }

    /// Examines the first `frames` of `source` at `size`, as far as a memory cap allows. `None` if
    /// `progress` cancels.
    pub fn of(
        source: &mut dyn Source,
        frames: u64,
        size: Size,
        mut examiner: Examiner,
        gl: &Gl,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Option<Self>> {
        let (mut findings, mut bytes) = (Vec::new(), 0);
        while (findings.len() as u64) < frames && bytes < MASK_CAP && !examiner.stages.is_empty() {
            let id = findings.len() as FrameId;
            let done = id as f64 / frames as f64;
            if progress(Progress { phase: Phase::Reference, done }).is_break() {
                return Ok(None);
            }
            match source.next()? {
                Delivery::Picture { picture, .. } => {
                    let time = Duration::from_secs_f64(id as f64 / source.info().fps);
                    bytes +=
                        weight(findings.push_mut(examiner.examine(gl, &picture, size, id, time)?));
                }
                Delivery::NotYet => {}
                Delivery::End => break,
            }
        }
        Ok(Some(Self { findings, period: None }))
    }

    /// Says that the source starts again after `period` frames.
    pub(super) fn looping_after(self, period: u64) -> Self {
        Self { period: Some(period), ..self }
    }

    /// What is in `frame`, if the pass got that far.
    pub fn at(&self, frame: FrameId) -> Option<&Findings> {
        self.findings.get(self.period.map_or(frame, |period| frame % period) as usize)
    }
}
