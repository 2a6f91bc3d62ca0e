//! The instances of the stages on one thread.

use std::{
    collections::hash_map::{Entry, HashMap},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};

use super::{
    Shared,
    buffers::ResultBuffer,
    meter::{Meter, Then},
};
use crate::{
    frame::{Face, Feature, Findings, Mask, Name, Stamp},
    gl::{Format, Gl, SharedTexture},
    schedule::Plan,
    timeline::Detail,
    vision::{Canvas, Stage},
};

/// Runs a track's stages on one thread.
pub struct Analyzer<'a> {
    shared: &'a Shared,
    stages: HashMap<Name, Box<dyn Stage>>,
    /// This thread's FBOs and textures, one set for each of its result buffers.
    canvases: HashMap<usize, Canvas>,
}

/// What one analysis reads and writes.
pub struct Analysis<'a> {
    pub plan: &'a Plan,
    pub track: usize,
    pub frame: Stamp,
    pub camera: &'a SharedTexture,
    pub result: (usize, &'a ResultBuffer),
}

impl<'a> Analyzer<'a> {
    pub fn new(shared: &'a Shared) -> Self {
        Self { shared, stages: HashMap::new(), canvases: HashMap::new() }
    }

    /// Builds those of `lane`'s stages that have a use, and returns their names.
    pub fn prepare(&mut self, lane: Name, plan: &Plan) -> Result<Vec<Name>> {
        let Shared { roster, journal, .. } = self.shared;
        let wanted = roster.wanted(plan.tracks.iter().filter(|track| track.lanes.contains(&lane)));
        self.stages.retain(|name, _| wanted.contains(name));
        for spec in wanted.iter().filter_map(|&name| roster.spec(name)) {
            let name = spec.name();
            if let Entry::Vacant(place) = self.stages.entry(name) {
                let stage = journal.watch(lane, name, || spec.build());
                place.insert(stage.with_context(|| format!("cannot start `{name}`"))?);
            }
        }
        Ok(wanted)
    }

    pub fn analyze(
        &mut self,
        gl: &Gl,
        meter: &mut Meter,
        lane: Name,
        analysis: Analysis,
    ) -> Result<()> {
        let Analysis { plan, track, frame, camera, result: (index, result) } = analysis;
        let (track, mut wanted) = (&plan.tracks[track], self.prepare(lane, plan)?);
        wanted.retain(|stage| track.stages.contains(stage));
        meter.cores = track.cores;
        let (camera, canvas) = (camera.read(gl)?, self.canvases.entry(index).or_default());
        let mut findings = Findings::default();
        for name in &wanted {
            let work = || {
                let Some(stage) = self.stages.get_mut(name) else { return Ok(()) };
                let mask_before = findings.mask.clone();
                stage.run(&mut canvas.view(gl, &camera, frame.id, frame.time), &mut findings)?;
                if let Some(faces) = &findings.faces {
                    faces.iter().try_for_each(check_face)?;
                    self.shared.emulator.found_faces(faces.len());
                }
                match &findings.mask {
                    Some(mask) if findings.mask != mask_before => {
                        upload_mask(gl, mask, &result.mask)
                    }
                    _ => Ok(()),
                }
            };
            let then = if track.is_inline() || wanted.last() != Some(name) {
                Then::More
            } else {
                Then::Done
            };
            meter
                .stage(*name, frame, then, work)
                .with_context(|| format!("`{name}` failed on frame {}", frame.id))?;
        }
        let findings = Arc::new(findings);
        self.shared.journal.detail(Detail::Found(frame.id, Arc::clone(&findings)));
        *result.findings.lock() = findings;
        Ok(())
    }
}

/// Stickers look features up by their place among the landmarks.
fn check_face(face: &Face) -> Result<()> {
    let (count, least) = (face.landmarks.len(), Feature::ALL.len());
    ensure!(count >= least, "its face has {count} landmarks; give {least} features or a full mesh");
    Ok(())
}

pub fn upload_mask(gl: &Gl, mask: &Mask, texture: &SharedTexture) -> Result<()> {
    let Mask { size, alpha } = mask;
    ensure!(
        size.is_supported() && alpha.len() == size.area(),
        "its {size} mask has {} bytes",
        alpha.len()
    );
    texture.write(gl, *size, Format::R8)?.upload(gl, alpha);
    Ok(())
}
