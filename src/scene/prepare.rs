//! Everything slow about a scene, done ahead on any context.

use std::{
    sync::Arc,
    thread::{self, ThreadId},
    time::Duration,
};

use anyhow::{Result, ensure};

use super::{
    Compositor, Options, Param, Scene,
    assets::{Asset, CURVE_ROW, Content},
    link::{Bindings, link},
    plan::Plan,
};
use crate::{
    frame::Size,
    gl::{self, Format, Gl, Handoff, Program, Texture},
};

/// A software renderer would take more from the machine's memory, until the system killed it.
const MAX_SURFACE_GIB: u64 = 4;

/// The part of a prepared scene that is not GL's.
pub(super) struct Recipe {
    pub scene: Arc<Scene>,
    pub options: Options,
    /// As they were when it was compiled.
    pub params: Vec<Param>,
    pub plan: Plan,
    /// By draw.
    pub bindings: Vec<Bindings>,
}

/// The programs by draw, the surfaces, the assets' textures and an empty mask.
pub(super) type Objects = (Vec<Program>, Vec<Option<Texture>>, Vec<Option<Texture>>, Texture);

/// A scene that is compiled, uploaded and drawn once, on its way to the thread that will draw it.
pub struct Prepared {
    pub(super) recipe: Recipe,
    pub(super) objects: Handoff<Objects>,
    /// The one whose context has tried out its draws.
    pub(super) thread: ThreadId,
}

/// Plans, compiles and uploads `scene`, and draws what never changes in it.
pub fn prepare(gl: &Gl, scene: &Arc<Scene>, options: Options) -> Result<Prepared> {
    let params = scene.params();
    let plan = Plan::new(scene, &params, options);
    let bytes: u64 = plan.surfaces.iter().map(|surface| 4 * surface.size.area() as u64).sum();
    ensure!(
        bytes <= MAX_SURFACE_GIB << 30,
        "at {}, the passes of `{}` need more than the limit of {MAX_SURFACE_GIB} GiB to draw to; \
         use a smaller size, or give passes a `scale`",
        options.size,
        scene.name()
    );
    let linked = plan.draws.iter().map(|draw| link(gl, scene, &params, &plan, draw));
    let (programs, bindings) = linked.collect::<Result<(Vec<_>, Vec<_>)>>()?;

    let mut surfaces = Vec::new();
    for surface in &plan.surfaces {
        let mut texture = Texture::new(gl, surface.size, Format::Rgba8)?;
        texture.clear(gl, [0.0; 4])?;
        surfaces.push(Some(texture));
    }
    let mut assets = Vec::new();
    for (index, Asset { origin, content }) in scene.assets.iter().enumerate() {
        let texture = scene.uses_asset(index).then(|| upload(gl, content)).transpose();
        assets.push(texture.map_err(|error| origin.error(error))?);
    }
    let empty = Texture::with_texels(gl, options.mask, Format::R8, &vec![0; options.mask.area()])?;

    let recipe = Recipe { scene: Arc::clone(scene), options, params, plan, bindings };
    let mut compositor = Compositor::of(recipe, (programs, surfaces, assets, empty));
    compositor.draw_constants(gl)?;
    let camera = Texture::new(gl, options.size, Format::Rgba8)?;
    compositor.rehearse(gl, &camera, Duration::MAX)?;
    gl.check("prepare a scene")?;
    let (recipe, objects) = compositor.into_parts();
    Ok(Prepared { recipe, objects: Handoff::new(gl, objects)?, thread: thread::current().id() })
}

/// An asset's texture. An animation's only stands in while draws are rehearsed.
fn upload(gl: &Gl, content: &Content) -> gl::Result<Texture> {
    Ok(match content {
        Content::Image(image) => {
            Texture::with_texels(gl, image.size, Format::Rgba8, &image.bytes)?.with_mipmaps(gl)?
        }
        Content::Curve(texels) => {
            let size = Size::new(CURVE_ROW as u32, (texels.len() / CURVE_ROW) as u32);
            Texture::with_texels(gl, size, Format::Rgba32F, bytemuck::cast_slice(texels))?
        }
        Content::Cube(side, texels) => {
            Texture::volume(gl, *side, Format::Rgba16F, bytemuck::cast_slice(texels))?
        }
        Content::Animation(animation) => Texture::new(gl, animation.size(), Format::Rgba8)?,
    })
}
