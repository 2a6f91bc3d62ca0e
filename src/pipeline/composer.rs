//! The render thread's own job: a camera frame and its results in, a picture out.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::{
    Gpu, Shared,
    analyzer::upload_mask,
    board::Work,
    changeover::Changeover,
    meter::{Meter, Then},
    outputs::Outlet,
};
use crate::{
    frame::{Findings, FrameId, Motion, Name, Stamp, lanes, stages},
    gl::{Format, Gl, GpuTimer, SharedTexture},
    scene::{Inputs, Scene},
    schedule::Plan,
    timeline::{Activity, Detail, Event, Presented, Slice},
    vision::flow,
};

/// What the GPU does ahead of a frame's first draw, such as scaling the camera's picture.
const EARLIER_WORK: &str = "(earlier work)";

/// A finished picture.
pub struct Composed {
    presented: Presented,
    picture: Arc<SharedTexture>,
}

pub struct Composer<'a> {
    shared: &'a Shared,
    scenes: Changeover<'a>,
    timer: GpuTimer,
    /// As many as the screen keeps, and one to draw to.
    pictures: Vec<Arc<SharedTexture>>,
    /// Holds a mask that flow has moved.
    moved_mask: Arc<SharedTexture>,
    outlet: Outlet<'a>,
}

/// The results that a compose was given, and the frames that they are from.
#[derive(Default)]
struct Gathered<'a> {
    findings: Findings,
    mask: Option<&'a SharedTexture>,
    mask_frame: Option<FrameId>,
    faces_frame: Option<FrameId>,
    hands_frame: Option<FrameId>,
    motion: Option<Motion>,
}

impl<'a> Gathered<'a> {
    fn from(work: &'a Work) -> Self {
        let mut all = Self::default();
        for pick in &work.picks {
            let buffer = &work.buffers.results[pick.track][pick.result];
            let found = Arc::clone(&buffer.findings.lock());
            if found.mask.is_some() {
                (all.findings.mask, all.mask_frame) = (found.mask.clone(), Some(pick.frame));
                all.mask = Some(&buffer.mask);
            }
            if found.faces.is_some() {
                (all.findings.faces, all.faces_frame) = (found.faces.clone(), Some(pick.frame));
            }
            if found.hands.is_some() {
                (all.findings.hands, all.hands_frame) = (found.hands.clone(), Some(pick.frame));
            }
            all.motion = found.motion.clone().or(all.motion);
        }
        all
    }

    /// Moves stale results onto the frame shown, if flow has run. A moved mask goes into `spare`.
    fn reproject(&mut self, gl: &Gl, spare: &'a SharedTexture) -> Result<()> {
        let Some(motion) = &self.motion else { return Ok(()) };
        let _span = tracing::info_span!("reproject").entered();
        let Findings { mask, faces, hands, .. } = &mut self.findings;
        if let Some((faces, from)) = faces.as_mut().zip(self.faces_frame) {
            faces.retain_mut(|face| flow::carry_landmarks(motion, from, &mut face.landmarks));
        }
        if let Some((hands, from)) = hands.as_mut().zip(self.hands_frame) {
            hands.retain_mut(|hand| flow::carry_landmarks(motion, from, &mut hand.landmarks));
        }
        let stale = mask.as_ref().zip(self.mask_frame);
        if let Some(moved) = stale.and_then(|(mask, from)| flow::carry_mask(motion, from, mask)) {
            upload_mask(gl, mask.insert(moved), spare)?;
            self.mask = Some(spare);
        }
        Ok(())
    }

    /// Whether it has what `scene` uses, as far as `plan` will ever deliver that.
    fn serves(&self, scene: &Scene, plan: &Plan) -> bool {
        let is_planned =
            |stage: &Name| plan.tracks.iter().any(|track| track.stages.contains(stage));
        let frames = [self.mask_frame, self.faces_frame, self.hands_frame];
        let is_missing = |stage: &Name| {
            stages::VISION.iter().zip(frames).any(|(name, from)| stage == name && from.is_none())
        };
        !scene.stages().iter().any(|stage| is_planned(stage) && is_missing(stage))
    }
}

impl<'a> Composer<'a> {
    pub fn new(shared: &'a Shared, gl: &Gl, scene: Arc<Scene>) -> Result<Self> {
        let timer = GpuTimer::new(gl);
        shared.journal.changed("gpu timing", timer.method());
        shared.gpu.get_or_init(|| Gpu { driver: gl.driver().clone(), timing: timer.method() });
        Ok(Self {
            shared,
            scenes: Changeover::new(shared, gl, &scene)?,
            timer,
            pictures: Vec::new(),
            moved_mask: Arc::default(),
            outlet: Outlet::new(&shared.receivers),
        })
    }

    /// Draws `frame`, and returns when the GPU has finished it.
    pub fn compose(
        &mut self,
        gl: &Gl,
        meter: &mut Meter,
        frame: Stamp,
        camera: usize,
        work: &Work,
    ) -> Result<Composed> {
        let (journal, picture) = (&self.shared.journal, self.spare_picture());
        let (mut results, moved_mask) = (Gathered::from(work), Arc::clone(&self.moved_mask));
        let mask = results.findings.mask.as_ref().map(|mask| mask.size);
        self.scenes.begin(gl, meter, frame, mask, |it| results.serves(it, &work.buffers.plan))?;
        let draw = || {
            results.reproject(gl, &moved_mask)?;
            self.draw(gl, frame, &work.buffers.cameras[camera], &results, &picture)?;
            Ok((results, self.timer.finish(gl)?))
        };
        let ((results, draws), at) = meter.stage(stages::RENDER.into(), frame, Then::Done, draw)?;

        for draw in draws {
            let (start, end) = (journal.time_of(draw.start), journal.time_of(draw.end));
            journal.event(Event::Slice(Slice::new(
                lanes::GPU.into(),
                Activity::Draw(draw.name),
                Some(frame.id),
                start,
                end,
            )));
        }
        let detect_frame = results.faces_frame.or(results.hands_frame);
        let presented = Presented { frame, at, mask_frame: results.mask_frame, detect_frame };
        journal.detail(Detail::Used(frame.id, results.findings.into()));
        journal.event(Event::Presented(presented));
        Ok(Composed { presented, picture })
    }

    fn draw(
        &mut self,
        gl: &Gl,
        frame: Stamp,
        camera: &SharedTexture,
        results: &Gathered,
        picture: &SharedTexture,
    ) -> Result<()> {
        let (camera, mask) =
            (camera.read(gl)?, results.mask.map(|mask| mask.read(gl)).transpose()?);
        let inputs = Inputs {
            camera: &camera,
            mask: mask.as_deref(),
            faces: results.findings.faces.as_deref().unwrap_or_default(),
            hands: results.findings.hands.as_deref().unwrap_or_default(),
            time: frame.time,
        };
        let mut target = picture.write(gl, self.shared.size, Format::Rgba8)?;
        self.timer.set_apart(gl, EARLIER_WORK.into())?;
        let compositor = &mut self.scenes.current;
        compositor
            .compose(gl, &inputs, &mut target, &mut self.timer)
            .with_context(|| format!("cannot draw `{}`", compositor.scene().name()))
    }

    fn spare_picture(&mut self) -> Arc<SharedTexture> {
        match self.pictures.iter().find(|picture| Arc::strong_count(picture) == 1) {
            Some(spare) => Arc::clone(spare),
            None => Arc::clone(self.pictures.push_mut(Arc::default())),
        }
    }

    /// Gives a picture to the outputs, and works ahead.
    pub fn show(
        &mut self,
        gl: &Gl,
        meter: &mut Meter,
        Composed { presented, picture }: &Composed,
    ) -> Result<()> {
        if !self.outlet.is_empty() {
            let show = || self.outlet.show(gl, *presented, picture);
            meter.stage(stages::OUTPUT.into(), presented.frame, Then::Done, show)?;
        }
        self.scenes.rehearse(gl, meter, presented.frame, picture)
    }

    /// Gives the outputs the last picture.
    pub fn finish(mut self, gl: &Gl) -> Result<()> {
        self.outlet.deliver(gl).map(drop)
    }
}
