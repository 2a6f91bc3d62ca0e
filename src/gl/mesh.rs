//! Vertex buffers.

use std::mem::offset_of;

use glam::{Vec2, Vec4};
use glow::HasContext;

use super::{
    Error, Gl, Result,
    group::{Name, Owner, ThreadBound},
};

/// One corner of a triangle. A vertex shader reads the fields at locations 0, 1 and 2.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// Where it is.
    pub position: Vec2,
    /// Where it samples.
    pub uv: Vec2,
    /// Its tint.
    pub color: Vec4,
}

/// The floats in each attribute, and where they start.
const ATTRIBUTES: [(i32, usize); 3] = [
    (2, offset_of!(Vertex, position)),
    (2, offset_of!(Vertex, uv)),
    (4, offset_of!(Vertex, color)),
];

/// Triangles in a vertex buffer, three vertices each.
pub struct Mesh {
    name: glow::Buffer,
    owner: Owner,
    vertices: usize,
    _bound: ThreadBound,
}

impl Mesh {
    /// Uploads `vertices`.
    pub fn new(gl: &Gl, vertices: &[Vertex]) -> Result<Self> {
        let bytes = bytemuck::cast_slice(vertices);
        // SAFETY: the context is current, and glow takes the length from the slice.
        let name = unsafe {
            let name = gl.raw.create_buffer().map_err(Error::failed_to("make a vertex buffer"))?;
            gl.raw.bind_buffer(glow::ARRAY_BUFFER, Some(name));
            gl.raw.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytes, glow::STATIC_DRAW);
            name
        };
        let owner = Owner::new(gl, Name::Buffer(name), bytes.len());
        Ok(Self { name, owner, vertices: vertices.len(), _bound: ThreadBound::default() })
    }

    /// Draws through the bound vertex array, and leaves that with no attributes again.
    pub(super) fn draw(&self, gl: &Gl) {
        self.owner.assert_usable(gl);
        let stride = size_of::<Vertex>() as i32;
        // SAFETY: the attributes lie inside `Vertex`, and the buffer holds this many of them.
        unsafe {
            gl.raw.bind_buffer(glow::ARRAY_BUFFER, Some(self.name));
            for (index, (floats, start)) in (0..).zip(ATTRIBUTES) {
                gl.raw.enable_vertex_attrib_array(index);
                gl.raw.vertex_attrib_pointer_f32(
                    index,
                    floats,
                    glow::FLOAT,
                    false,
                    stride,
                    start as i32,
                );
            }
            gl.draw_triangles(self.vertices);
            (0..).zip(ATTRIBUTES).for_each(|(index, _)| gl.raw.disable_vertex_attrib_array(index));
        }
    }
}
