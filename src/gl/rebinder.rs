//! The way around a driver that [loses its bound shaders](super::Driver::loses_bound_shaders).
//!
//! It binds them anew only when a draw's program differs from the last one's. So an empty draw with
//! another program goes between any two with the same.

use std::cell::Cell;

use glow::HasContext;

use super::{Gl, Program, Result};

pub(super) struct Rebinder {
    empty: Program,
    last: Cell<Option<glow::Program>>,
}

impl Rebinder {
    pub fn new(gl: &Gl) -> Result<Self> {
        let vertex = "void main() { gl_Position = vec4(0.0, 0.0, 0.0, 1.0); }";
        Ok(Self { empty: Program::new(gl, vertex, "void main() {}")?, last: Cell::default() })
    }

    /// Call it just before a draw with `program`, which it leaves in use.
    pub fn before(&self, gl: &Gl, program: &Program) {
        if self.last.get() == Some(program.name) {
            self.draw_nothing(gl);
            program.bind(gl);
        }
        self.last.set(Some(program.name));
    }

    pub fn draw_nothing(&self, gl: &Gl) {
        self.empty.bind(gl);
        self.last.set(None);
        // SAFETY: the context is current, and the program reads no attribute.
        unsafe {
            gl.raw.bind_vertex_array(Some(gl.vertex_array));
            gl.draw_triangles(3);
        }
    }
}
