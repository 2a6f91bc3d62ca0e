//! Textures.

use std::sync::Arc;

use glow::HasContext;

use super::{
    Error, Gl, Result,
    group::{Name, Owner, ThreadBound},
};
use crate::frame::Size;

/// What a texel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// One byte.
    R8,
    /// Two bytes.
    Rg8,
    /// Three bytes.
    Rgb8,
    /// Four bytes. The only format that can be read back.
    Rgba8,
    /// Four half floats, uploaded as `f32`s. Can be filtered, but not drawn to.
    Rgba16F,
    /// Four floats. Can be neither filtered nor drawn to.
    Rgba32F,
}

impl Format {
    /// GL's internal format, upload format and upload type, and the bytes in an uploaded texel.
    fn describe(self) -> (u32, u32, u32, usize) {
        match self {
            Self::R8 => (glow::R8, glow::RED, glow::UNSIGNED_BYTE, 1),
            Self::Rg8 => (glow::RG8, glow::RG, glow::UNSIGNED_BYTE, 2),
            Self::Rgb8 => (glow::RGB8, glow::RGB, glow::UNSIGNED_BYTE, 3),
            Self::Rgba8 => (glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE, 4),
            Self::Rgba16F => (glow::RGBA16F, glow::RGBA, glow::FLOAT, 16),
            Self::Rgba32F => (glow::RGBA32F, glow::RGBA, glow::FLOAT, 16),
        }
    }

    fn stored_bytes(self) -> usize {
        if self == Self::Rgba16F { 8 } else { self.describe().3 }
    }
}

/// A 2D texture, or a cube of texels. Drawing to it gives it an FBO in the drawing context.
pub struct Texture {
    name: glow::Texture,
    owner: Arc<Owner>,
    size: Size,
    /// `None` for a 2D texture.
    depth: Option<u32>,
    format: Format,
    _bound: ThreadBound,
}

impl Texture {
    /// A 2D texture with undefined contents.
    pub fn new(gl: &Gl, size: Size, format: Format) -> Result<Self> {
        Self::allocate(gl, size, None, format)
    }

    /// A 2D texture that holds `texels`.
    pub fn with_texels(gl: &Gl, size: Size, format: Format, texels: &[u8]) -> Result<Self> {
        let mut texture = Self::new(gl, size, format)?;
        texture.upload(gl, texels);
        Ok(texture)
    }

    /// A 3D texture that holds `side`³ `texels`, x fastest.
    pub fn volume(gl: &Gl, side: u32, format: Format, texels: &[u8]) -> Result<Self> {
        let mut texture = Self::allocate(gl, Size::new(side, side), Some(side), format)?;
        texture.upload(gl, texels);
        Ok(texture)
    }

    /// The 2D texture in `slot`, made anew unless it has this size and format.
    pub fn reuse<'a>(
        gl: &Gl,
        slot: &'a mut Option<Self>,
        size: Size,
        format: Format,
    ) -> Result<&'a mut Self> {
        let fitting = slot.take().filter(|old| (old.size, old.format) == (size, format));
        Ok(slot.insert(fitting.map_or_else(|| Self::new(gl, size, format), Ok)?))
    }

    /// The same, filled with `texels`.
    pub fn refill<'a>(
        gl: &Gl,
        slot: &'a mut Option<Self>,
        size: Size,
        format: Format,
        texels: &[u8],
    ) -> Result<&'a Self> {
        let texture = Self::reuse(gl, slot, size, format)?;
        texture.upload(gl, texels);
        Ok(texture)
    }

    fn allocate(gl: &Gl, size: Size, depth: Option<u32>, format: Format) -> Result<Self> {
        let driver = gl.driver();
        let limit = depth.map_or(driver.max_texture_side, |_| driver.max_volume_side);
        let side = size.width.max(size.height);
        if side > limit {
            return Err(Error::TooLarge { side, limit });
        }
        // SAFETY: the context is current.
        let name =
            unsafe { gl.raw.create_texture() }.map_err(Error::failed_to("make a texture"))?;
        let bytes = size.area() * depth.unwrap_or(1) as usize * format.stored_bytes();
        let owner = Arc::new(Owner::new(gl, Name::Texture(name), bytes));
        let texture = Self { name, owner, size, depth, format, _bound: ThreadBound::default() };

        let (internal, layout, kind, _) = format.describe();
        let (target, internal) = (texture.bind(gl), internal as i32);
        let (width, height) = (size.width as i32, size.height as i32);
        // SAFETY: the texture is bound, and no texels are passed.
        unsafe {
            match depth.map(|depth| depth as i32) {
                None => {
                    gl.raw.tex_image_2d(target, 0, internal, width, height, 0, layout, kind, None)
                }
                Some(depth) => gl
                    .raw
                    .tex_image_3d(target, 0, internal, width, height, depth, 0, layout, kind, None),
            }
            // Without these the texture would be incomplete until it had mipmaps.
            gl.raw.tex_parameter_i32(target, glow::TEXTURE_MAX_LEVEL, 0);
            gl.raw.tex_parameter_i32(target, glow::TEXTURE_MIN_FILTER, glow::LINEAR as i32);
        }
        gl.check("allocate a texture")?;
        Ok(texture)
    }

    /// Replaces the contents.
    ///
    /// # Panics
    /// If `texels` is not exactly as long as the texture.
    pub fn upload(&mut self, gl: &Gl, texels: &[u8]) {
        let (_, layout, kind, texel_bytes) = self.format.describe();
        assert_eq!(texels.len(), self.size.area() * self.depth.unwrap_or(1) as usize * texel_bytes);
        let (target, texels) = (self.bind(gl), glow::PixelUnpackData::Slice(texels));
        let (width, height) = (self.size.width as i32, self.size.height as i32);
        // SAFETY: the texture is bound, and the length was checked for tightly packed rows.
        gl.between_turns(|| unsafe {
            match self.depth.map(|depth| depth as i32) {
                None => {
                    gl.raw.tex_sub_image_2d(target, 0, 0, 0, width, height, layout, kind, texels)
                }
                Some(depth) => gl.raw.tex_sub_image_3d(
                    target, 0, 0, 0, 0, width, height, depth, layout, kind, texels,
                ),
            }
        })
    }

    /// Adds mipmaps of what it holds now.
    pub fn with_mipmaps(self, gl: &Gl) -> Result<Self> {
        let (target, last) = (self.bind(gl), self.size.width.max(self.size.height).ilog2());
        // SAFETY: the context is current, and the texture is bound.
        unsafe {
            gl.raw.tex_parameter_i32(target, glow::TEXTURE_MAX_LEVEL, last as i32);
            gl.in_turn(|| gl.raw.generate_mipmap(target));
        }
        gl.check("make mipmaps").map(|()| self)
    }

    /// Fills a 2D texture with one colour.
    pub fn clear(&mut self, gl: &Gl, color: [f32; 4]) -> Result<()> {
        gl.bind_framebuffer(self)?;
        // SAFETY: the context is current, and a colour buffer takes four values.
        gl.in_turn(|| unsafe {
            gl.raw.clear_buffer_f32_slice(glow::COLOR, 0, &color);
            // A driver may put a clear off until the next flush, which would be out of turn.
            gl.raw.flush();
        });
        Ok(())
    }

    /// The width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// What a texel holds.
    pub fn format(&self) -> Format {
        self.format
    }

    /// GL's name for the texture, for libraries that draw by themselves.
    pub fn name(&self, gl: &Gl) -> glow::Texture {
        self.owner.assert_usable(gl);
        self.name
    }

    pub(super) fn owner(&self) -> &Arc<Owner> {
        &self.owner
    }

    /// Binds to the active unit, and returns the binding point.
    pub(super) fn bind(&self, gl: &Gl) -> u32 {
        let target = self.depth.map_or(glow::TEXTURE_2D, |_| glow::TEXTURE_3D);
        // SAFETY: the context is current, and `name` checks the share group.
        unsafe { gl.raw.bind_texture(target, Some(self.name(gl))) };
        target
    }
}
