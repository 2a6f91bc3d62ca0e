//! The per-frame half of a scene: it only issues draws.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

use super::{
    Prepared, Scene, Uploads,
    assets::Content,
    geometry::{self, Moment},
    pass::Source,
    prepare::{Objects, Recipe},
    uploads::Fresh,
};
use crate::{
    frame::{Face, Hand, Name, Size},
    gl::{Blend, Draw, Format, Gl, GpuTimer, Mesh, Program, Sampling, Texture},
};

/// What `elapsed` is when `previous` holds no earlier frame.
const NEVER: f32 = 1e6;
/// Constant passes can be slow. They are drawn this many pixels at a time, so that another context's
/// draws never wait for long.
const BAND_PIXELS: u32 = 1 << 13;
/// After a context's first few meshes, Mesa lays vertices out anew and compiles their shader again.
const MESH_REHEARSALS: usize = 6;

/// What a frame is composed from.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// The camera's picture, at the scene's size.
    pub camera: &'a Texture,
    /// The portrait mask, in red, at any size. `None` is an empty mask.
    pub mask: Option<&'a Texture>,
    /// The faces.
    pub faces: &'a [Face],
    /// The hands.
    pub hands: &'a [Hand],
    /// Source time.
    pub time: Duration,
}

impl<'a> Inputs<'a> {
    /// A picture at time 0 in which nothing was found.
    pub fn of(camera: &'a Texture) -> Self {
        Self { camera, mask: None, faces: &[], hands: &[], time: Duration::ZERO }
    }
}

/// Draws a scene.
pub struct Compositor {
    recipe: Recipe,
    programs: Vec<Program>,
    surfaces: Vec<Option<Texture>>,
    assets: Vec<Option<Texture>>,
    empty_mask: Texture,
    /// The uploads for the frame at this time.
    fresh: Option<(Duration, Fresh)>,
    last_time: Option<Duration>,
    /// The draws that this context has not tried out yet.
    unrehearsed: Vec<usize>,
}

impl Compositor {
    /// Takes a prepared scene into this thread's context.
    pub fn new(gl: &Gl, prepared: Prepared) -> Self {
        let mut compositor = Self::of(prepared.recipe, prepared.objects.receive(gl));
        if prepared.thread == thread::current().id() {
            compositor.unrehearsed.clear();
        }
        compositor
    }

    pub(super) fn of(recipe: Recipe, (programs, surfaces, assets, empty_mask): Objects) -> Self {
        let draws = &recipe.plan.draws;
        let unrehearsed = (0..draws.len()).filter(|step| !draws[*step].is_constant).collect();
        let (fresh, last_time) = (None, None);
        Self { recipe, programs, surfaces, assets, empty_mask, fresh, last_time, unrehearsed }
    }

    pub(super) fn into_parts(self) -> (Recipe, Objects) {
        (self.recipe, (self.programs, self.surfaces, self.assets, self.empty_mask))
    }

    /// The scene that it draws.
    pub fn scene(&self) -> &Arc<Scene> {
        &self.recipe.scene
    }

    /// The names of the draws that a frame takes at most. A fused one lists its passes.
    pub fn draws(&self) -> Vec<Name> {
        let draws = self.recipe.plan.draws.iter();
        draws.filter(|draw| !draw.is_constant).map(|draw| draw.name).collect()
    }

    /// Whether a parameter has been edited that it has baked in.
    pub fn is_outdated(&self) -> bool {
        let now = self.recipe.scene.params.lock();
        let mut params = self.recipe.params.iter().zip(now.iter());
        params.any(|(then, now)| !then.is_edited && then.value != now.value)
    }

    /// Whether the frame at `time` needs [`Uploads`] that are worth making ahead.
    pub fn needs_uploads(&self, time: Duration) -> bool {
        !self.is_supplied(time) && self.recipe.scene.has_uploads()
    }

    fn is_supplied(&self, time: Duration) -> bool {
        self.fresh.as_ref().is_some_and(|(supplied, _)| *supplied == time)
    }

    /// Takes what another thread has uploaded for this scene's frame at `time`. Without that,
    /// [`Compositor::compose`] does the uploads itself.
    pub fn supply(&mut self, gl: &Gl, time: Duration, uploads: Uploads) {
        self.fresh = Some((time, uploads.0.receive(gl)));
    }

    /// Draws one frame into `target`, which is [`Format::Rgba8`] and has the scene's size.
    pub fn compose(
        &mut self,
        gl: &Gl,
        inputs: &Inputs,
        target: &mut Texture,
        timer: &mut GpuTimer,
    ) -> Result<()> {
        let size = self.recipe.options.size;
        let sizes = [inputs.camera.size(), target.size()];
        ensure!(sizes == [size; 2], "the scene was prepared for {size}, not {sizes:?}");
        if !self.is_supplied(inputs.time) {
            self.fresh = Some((inputs.time, self.recipe.scene.fresh(gl, size, inputs.time)?));
        }
        for step in 0..self.programs.len() {
            if !self.recipe.plan.draws[step].is_constant {
                self.with_target(step, Some(target), |this, target| {
                    this.issue(gl, step, inputs, target, timer)
                })?;
            }
        }
        self.recipe.plan.swaps.iter().for_each(|&(one, other)| self.surfaces.swap(one, other));
        self.last_time = Some(inputs.time);
        Ok(())
    }

    /// Tries out draws on one pixel, until `time` has passed. `camera` is any picture of the scene's size.
    ///
    /// Many drivers finish compiling a program only when a context first draws with it. A call a frame,
    /// while the last scene is still shown, spreads that over many frames.
    pub fn rehearse(&mut self, gl: &Gl, camera: &Texture, time: Duration) -> Result<()> {
        let (start, cover) = (Instant::now(), Mesh::new(gl, &geometry::cover())?);
        let mut pixel = Texture::new(gl, Size::new(1, 1), Format::Rgba8)?;
        while let Some(step) = self.unrehearsed.pop() {
            let mesh = self.recipe.plan.draws[step].overlay(&self.recipe.scene).map(|_| &cover);
            for _ in 0..mesh.map_or(1, |_| MESH_REHEARSALS) {
                self.begin(gl, step, &Inputs::of(camera), mesh).onto(&mut pixel)?;
            }
            gl.fence()?;
            if start.elapsed() >= time {
                break;
            }
        }
        Ok(())
    }

    /// Whether this context has tried out every draw.
    pub fn is_rehearsed(&self) -> bool {
        self.unrehearsed.is_empty()
    }

    pub(super) fn draw_constants(&mut self, gl: &Gl) -> Result<()> {
        for step in 0..self.programs.len() {
            let draw = &self.recipe.plan.draws[step];
            let (Size { width, height }, true) = (draw.size, draw.is_constant) else { continue };
            let rows = BAND_PIXELS.div_ceil(width);
            self.with_target(step, None, |this, target| {
                (0..height).step_by(rows as usize).try_for_each(|top| {
                    // It reads no camera, so any texture can stand in.
                    let draw = this.begin(gl, step, &Inputs::of(&this.empty_mask), None);
                    draw.rows(top..top + rows).onto(target)?;
                    Ok(gl.fence()?.wait(gl)?)
                })
            })?;
        }
        for (texture, surface) in self.surfaces.iter_mut().zip(&self.recipe.plan.surfaces) {
            texture.take_if(|_| surface.is_scratch);
        }
        Ok(())
    }

    /// Lends `work` the texture that a draw goes to: a surface, or else the `frame`.
    fn with_target(
        &mut self,
        step: usize,
        frame: Option<&mut Texture>,
        work: impl FnOnce(&Self, &mut Texture) -> Result<()>,
    ) -> Result<()> {
        let plan = &self.recipe.plan;
        let Some(surface) = plan.target(&plan.draws[step]) else {
            return work(self, frame.expect("no constant draw goes to the frame"));
        };
        let mut target = self.surfaces[surface].take().expect("only scratch is dropped");
        let result = work(self, &mut target);
        self.surfaces[surface] = Some(target);
        result
    }

    fn issue(
        &self,
        gl: &Gl,
        step: usize,
        inputs: &Inputs,
        target: &mut Texture,
        timer: &mut GpuTimer,
    ) -> Result<()> {
        let Recipe { scene, options, plan, .. } = &self.recipe;
        let (draw, made) = (&plan.draws[step], &mut None);
        let overlay = draw.overlay(scene);
        let mesh = match overlay {
            Some((_, pass)) if pass.follows_findings() => {
                let Inputs { faces, hands, time, .. } = *inputs;
                let moment =
                    Moment { size: options.size, seconds: time.as_secs_f64(), faces, hands };
                *made = scene.mesh(gl, pass, &moment)?;
                made.as_ref()
            }
            Some((index, _)) => self.fresh.as_ref().and_then(|(_, fresh)| fresh.1[index].as_ref()),
            None => None,
        };
        if overlay.is_none() || mesh.is_some() {
            timer.time(gl, draw.name, || self.begin(gl, step, inputs, mesh).onto(target))?;
        }
        Ok(())
    }

    /// A draw with all its state set.
    fn begin<'a>(
        &'a self,
        gl: &'a Gl,
        step: usize,
        inputs: &Inputs<'a>,
        mesh: Option<&'a Mesh>,
    ) -> Draw<'a> {
        let (scene, bindings) = (&self.recipe.scene, &self.recipe.bindings[step]);
        // A frame that is composed again, as the first one is, has no earlier frame to go by.
        let earlier = self.last_time.filter(|last| *last < inputs.time);
        let elapsed = earlier.map_or(NEVER, |last| (inputs.time - last).as_secs_f32());
        let mut draw = gl.draw(&self.programs[step]);
        draw = draw.uniform("time", inputs.time.as_secs_f32()).uniform("elapsed", elapsed);
        for (name, source) in &bindings.samplers {
            let (texture, sampling) = self.texture(*source, inputs);
            draw = draw.texture(name, texture, sampling);
        }
        for (name, index) in &bindings.params {
            draw = scene.params.lock()[*index].value.set(draw, name);
        }
        for (name, index) in &bindings.triggers {
            draw = draw
                .uniform(name, geometry::is_triggered(&scene.passes[*index].when, inputs.hands));
        }
        match mesh {
            Some(mesh) => draw.mesh(mesh).blend(Blend::Over),
            None => draw,
        }
    }

    fn texture<'a>(&'a self, source: Source, inputs: &Inputs<'a>) -> (&'a Texture, Sampling) {
        let (texture, sampling) = match source {
            Source::Camera => (Some(inputs.camera), Sampling::Linear),
            Source::Mask => (inputs.mask.or(Some(&self.empty_mask)), Sampling::Linear),
            Source::Pass(_) | Source::Previous(_) => {
                let surface = self.recipe.plan.surface(source);
                (surface.and_then(|surface| self.surfaces[surface].as_ref()), Sampling::Linear)
            }
            Source::Asset(index) => match self.recipe.scene.assets[index].content {
                Content::Image(_) => (self.assets[index].as_ref(), Sampling::Mipmapped),
                Content::Curve(_) => (self.assets[index].as_ref(), Sampling::Nearest),
                Content::Cube(..) => (self.assets[index].as_ref(), Sampling::Linear),
                Content::Animation(_) => {
                    let picture =
                        self.fresh.as_ref().and_then(|(_, fresh)| fresh.0[index].as_ref());
                    (picture.or(self.assets[index].as_ref()), Sampling::Linear)
                }
            },
        };
        (texture.expect("the plan gives every source a texture"), sampling)
    }
}
