//! Pixels back from the GPU: at once, or without waiting.

use glam::UVec2;
use glow::{HasContext, PixelPackData};

use super::{
    Error, Fence, Format, Gl, Result, Texture,
    group::{Name, Owner, ThreadBound},
};
use crate::frame::Size;

impl Texture {
    /// Replaces `rgba` with the contents, blocking until the GPU has drawn them.
    ///
    /// # Panics
    /// If the format is not [`Format::Rgba8`].
    pub fn read(&self, gl: &Gl, rgba: &mut Vec<u8>) -> Result<()> {
        rgba.resize(4 * self.size().area(), 0);
        self.read_part(gl, UVec2::ZERO, self.size(), rgba)
    }

    /// Like [`Texture::read`], for the rectangle of `size` that starts at `corner`.
    ///
    /// # Panics
    /// Also if `rgba` is too short for it.
    pub fn read_part(&self, gl: &Gl, corner: UVec2, size: Size, rgba: &mut [u8]) -> Result<()> {
        let rgba = &mut rgba[..4 * size.area()];
        // SAFETY: the slice was just cut for the rectangle.
        unsafe { read_pixels(gl, self, corner, size, PixelPackData::Slice(rgba)) }
    }
}

/// # Safety
/// `into` has room for four bytes for each texel of `size`.
unsafe fn read_pixels(
    gl: &Gl,
    texture: &Texture,
    corner: UVec2,
    size: Size,
    into: PixelPackData<'_>,
) -> Result<()> {
    assert_eq!(texture.format(), Format::Rgba8, "OpenGL ES reads back no other format");
    gl.bind_framebuffer(texture)?;
    let [x, y, width, height] = [corner.x, corner.y, size.width, size.height].map(|n| n as i32);
    // SAFETY: the context is current, and the caller vouches for the room.
    gl.between_turns(|| unsafe {
        gl.raw.read_pixels(x, y, width, height, glow::RGBA, glow::UNSIGNED_BYTE, into)
    });
    Ok(())
}

/// A copy of a texture that the GPU makes in its own time, into a pixel buffer.
pub struct Readback {
    buffer: glow::Buffer,
    owner: Owner,
    size: Size,
    copied: Option<Fence>,
    _bound: ThreadBound,
}

impl Readback {
    /// Room for one [`Format::Rgba8`] texture of this size.
    pub fn new(gl: &Gl, size: Size) -> Result<Self> {
        let bytes = 4 * size.area();
        // SAFETY: the context is current, and no data is passed.
        let buffer = unsafe {
            let buffer = gl.raw.create_buffer().map_err(Error::failed_to("make a pixel buffer"))?;
            gl.raw.bind_buffer(glow::PIXEL_PACK_BUFFER, Some(buffer));
            gl.raw.buffer_data_size(glow::PIXEL_PACK_BUFFER, bytes as i32, glow::STREAM_READ);
            gl.raw.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
            buffer
        };
        let owner = Owner::new(gl, Name::Buffer(buffer), bytes);
        gl.check("allocate a pixel buffer")?;
        Ok(Self { buffer, owner, size, copied: None, _bound: ThreadBound::default() })
    }

    /// The size that it has room for.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Starts to copy `texture`.
    ///
    /// # Panics
    /// If the texture has another size or format.
    pub fn start(&mut self, gl: &Gl, texture: &Texture) -> Result<()> {
        assert_eq!(texture.size(), self.size);
        let into = PixelPackData::BufferOffset(0);
        // SAFETY: the bound buffer was sized for this texture.
        self.bound(gl, || unsafe { read_pixels(gl, texture, UVec2::ZERO, self.size, into) })?;
        self.copied = Some(gl.fence()?);
        Ok(())
    }

    /// The RGBA bytes of the copy that was started, if one was. Waits for it to end.
    pub fn finish(&mut self, gl: &Gl) -> Result<Option<Vec<u8>>> {
        let Some(copied) = self.copied.take() else { return Ok(None) };
        copied.wait(gl)?;
        let bytes = 4 * self.size.area();
        // SAFETY: the range is the whole bound buffer, and it is copied before it is unmapped.
        self.bound(gl, || unsafe {
            let target = glow::PIXEL_PACK_BUFFER;
            let mapped = gl.between_turns(|| {
                gl.raw.map_buffer_range(target, 0, bytes as i32, glow::MAP_READ_BIT)
            });
            if mapped.is_null() {
                return Err(Error::failed_to("map a pixel buffer")("it returned none".to_owned()));
            }
            let rgba = std::slice::from_raw_parts(mapped, bytes).to_vec();
            gl.raw.unmap_buffer(target);
            Ok(Some(rgba))
        })
    }

    /// Left bound, the buffer would take the pixels that [`Texture::read`] asks for.
    fn bound<R>(&self, gl: &Gl, work: impl FnOnce() -> R) -> R {
        self.owner.assert_usable(gl);
        // SAFETY: the context is current, and the buffer is of its group.
        let bind = |buffer| unsafe { gl.raw.bind_buffer(glow::PIXEL_PACK_BUFFER, buffer) };
        bind(Some(self.buffer));
        let result = work();
        bind(None);
        result
    }
}
