//! One draw call, with all the state that it depends on.

use std::ops::Range;

use glow::HasContext;

use super::{Error, Gl, Mesh, Program, Result, Texture, Uniform};

/// How a texture is sampled. It is a property of the draw, because a texture's own parameters would
/// be shared with every other thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    /// The nearest texel, clamped to the edge.
    Nearest,
    /// Bilinear, clamped to the edge.
    Linear,
    /// Trilinear, clamped to the edge, for a texture [with mipmaps](Texture::with_mipmaps).
    Mipmapped,
}

impl Sampling {
    pub(super) const ALL: [Self; 3] = [Self::Nearest, Self::Linear, Self::Mipmapped];

    /// A sampler object for each of [`Sampling::ALL`], in the current context `raw`.
    pub(super) fn create_all(raw: &glow::Context) -> Result<[glow::Sampler; Self::ALL.len()]> {
        let [nearest, linear, mipmapped] = Self::ALL.map(|sampling| sampling.create(raw));
        Ok([nearest?, linear?, mipmapped?])
    }

    fn create(self, raw: &glow::Context) -> Result<glow::Sampler> {
        let filter = if self == Self::Nearest { glow::NEAREST } else { glow::LINEAR };
        let shrink = if self == Self::Mipmapped { glow::LINEAR_MIPMAP_LINEAR } else { filter };
        // SAFETY: the context is current.
        unsafe {
            let sampler = raw.create_sampler().map_err(Error::failed_to("make a sampler"))?;
            raw.sampler_parameter_i32(sampler, glow::TEXTURE_MAG_FILTER, filter as i32);
            raw.sampler_parameter_i32(sampler, glow::TEXTURE_MIN_FILTER, shrink as i32);
            for axis in [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T, glow::TEXTURE_WRAP_R] {
                raw.sampler_parameter_i32(sampler, axis, glow::CLAMP_TO_EDGE as i32);
            }
            Ok(sampler)
        }
    }
}

/// How a draw combines with what its target holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blend {
    /// Overwrites it.
    Replace,
    /// Goes over it, with premultiplied alpha. An alpha of 0 adds light.
    Over,
}

/// A draw call in the making. It borrows its inputs, so none of them can also be its target.
#[must_use = "nothing is drawn until `onto`"]
pub struct Draw<'a> {
    gl: &'a Gl,
    program: &'a Program,
    units: u32,
    mesh: Option<&'a Mesh>,
    blend: Blend,
    rows: Option<Range<u32>>,
}

impl Gl {
    /// Starts a draw that covers its target, unless it is given a mesh.
    pub fn draw<'a>(&'a self, program: &'a Program) -> Draw<'a> {
        program.bind(self);
        Draw { gl: self, program, units: 0, mesh: None, blend: Blend::Replace, rows: None }
    }
}

impl<'a> Draw<'a> {
    /// Sets a uniform, if the program reads it.
    pub fn uniform(self, name: &str, value: impl Uniform) -> Self {
        if let Some(location) = self.program.location(name) {
            value.set(self.gl, location);
        }
        self
    }

    /// Sets a sampler, if the program reads it.
    pub fn texture(mut self, name: &str, texture: &'a Texture, sampling: Sampling) -> Self {
        let Some(location) = self.program.location(name) else { return self };
        // SAFETY: the context is current, and the sampler is its own.
        unsafe {
            self.gl.raw.active_texture(glow::TEXTURE0 + self.units);
            self.gl.raw.bind_sampler(self.units, Some(self.gl.samplers[sampling as usize]));
        }
        // Binding anew is also what makes another context's writes visible in this one.
        texture.bind(self.gl);
        (self.units as i32).set(self.gl, location);
        self.units += 1;
        self
    }

    /// Draws these triangles.
    pub fn mesh(self, mesh: &'a Mesh) -> Self {
        Self { mesh: Some(mesh), ..self }
    }

    /// Blends with the target.
    pub fn blend(self, blend: Blend) -> Self {
        Self { blend, ..self }
    }

    /// Changes only these rows of the target.
    pub fn rows(self, rows: Range<u32>) -> Self {
        Self { rows: Some(rows), ..self }
    }

    /// Draws.
    pub fn onto(self, target: &mut Texture) -> Result<()> {
        let (raw, size) = (&self.gl.raw, target.size());
        self.gl.bind_framebuffer(target)?;
        // SAFETY: the context is current. With no mesh no attribute is enabled, so none is fetched.
        unsafe {
            raw.viewport(0, 0, size.width as i32, size.height as i32);
            match self.blend {
                Blend::Replace => raw.disable(glow::BLEND),
                Blend::Over => {
                    raw.enable(glow::BLEND);
                    raw.blend_func(glow::ONE, glow::ONE_MINUS_SRC_ALPHA);
                }
            }
            if let Some(rows) = &self.rows {
                raw.enable(glow::SCISSOR_TEST);
                raw.scissor(0, rows.start as i32, size.width as i32, rows.len() as i32);
            }
            raw.bind_vertex_array(Some(self.gl.vertex_array));
            self.gl.rebinder.iter().for_each(|rebinder| rebinder.before(self.gl, self.program));
            match self.mesh {
                Some(mesh) => mesh.draw(self.gl),
                None => self.gl.draw_triangles(3),
            }
            if self.rows.is_some() {
                raw.disable(glow::SCISSOR_TEST);
            }
        }
        Ok(())
    }
}
