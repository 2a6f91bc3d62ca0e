//! Shader programs and their uniforms.

use std::collections::HashMap;

use glam::{Affine2, Mat3, Mat4, Vec2, Vec3, Vec4};
use glow::{HasContext, UniformLocation};

use super::{
    Error, Gl, Result,
    group::{Name, Owner, ThreadBound},
};

/// `highp` everywhere: it is what desktops do anyway, and `mediump` is slower on llvmpipe.
const EMBEDDED_HEADER: &str = "#version 300 es\nprecision highp float;\nprecision highp int;\n\
                               precision highp sampler2D;\nprecision highp sampler3D;\n#line 1\n";
const DESKTOP_HEADER: &str = "#version 330 core\n#line 1\n";

/// A linked program. Sources are GLSL ES 3.00 without the `#version` and `precision` lines.
pub struct Program {
    pub(super) name: glow::Program,
    owner: Owner,
    uniforms: HashMap<String, UniformLocation>,
    _bound: ThreadBound,
}

impl Program {
    /// A program that covers its target. `fragment` may read `in vec2 uv`, from 0 to 1 with y down.
    pub fn full_screen(gl: &Gl, fragment: &str) -> Result<Self> {
        Self::new(gl, include_str!("../../shaders/pipeline/full_screen.vert"), fragment)
    }

    /// Compiles and links. A failure carries the driver's log, with lines counted from each source's
    /// first.
    pub fn new(gl: &Gl, vertex: &str, fragment: &str) -> Result<Self> {
        // SAFETY: the context is current.
        let name =
            unsafe { gl.raw.create_program() }.map_err(Error::failed_to("make a program"))?;
        let owner = Owner::new(gl, Name::Program(name), 0);
        attach(gl, name, glow::VERTEX_SHADER, vertex)?;
        attach(gl, name, glow::FRAGMENT_SHADER, fragment)?;
        // SAFETY: the context is current, and the program is its own.
        let uniforms = unsafe {
            gl.raw.link_program(name);
            if !gl.raw.get_program_link_status(name) {
                return Err(Error::Shader(gl.raw.get_program_info_log(name)));
            }
            (0..gl.raw.get_active_uniforms(name))
                .filter_map(|index| {
                    let uniform = gl.raw.get_active_uniform(name, index)?.name;
                    let location = gl.raw.get_uniform_location(name, &uniform)?;
                    Some((uniform.trim_end_matches("[0]").to_owned(), location))
                })
                .collect()
        };
        Ok(Self { name, owner, uniforms, _bound: ThreadBound::default() })
    }

    /// Whether the program reads this uniform.
    pub fn uses(&self, uniform: &str) -> bool {
        self.uniforms.contains_key(uniform)
    }

    pub(super) fn location(&self, uniform: &str) -> Option<&UniformLocation> {
        self.uniforms.get(uniform)
    }

    pub(super) fn bind(&self, gl: &Gl) {
        self.owner.assert_usable(gl);
        // SAFETY: the context is current, and the program is of its group.
        unsafe { gl.raw.use_program(Some(self.name)) }
    }
}

fn attach(gl: &Gl, program: glow::Program, kind: u32, source: &str) -> Result<()> {
    let header = if gl.driver().is_embedded { EMBEDDED_HEADER } else { DESKTOP_HEADER };
    // SAFETY: the context is current. An attached shader lives on until its program is deleted.
    unsafe {
        let shader = gl.raw.create_shader(kind).map_err(Error::failed_to("make a shader"))?;
        gl.raw.shader_source(shader, &[header, source].concat());
        gl.raw.compile_shader(shader);
        let failed = !gl.raw.get_shader_compile_status(shader);
        let log = failed.then(|| gl.raw.get_shader_info_log(shader));
        gl.raw.attach_shader(program, shader);
        gl.raw.delete_shader(shader);
        log.map_or(Ok(()), |log| Err(Error::Shader(log)))
    }
}

/// A value that a uniform can take.
pub trait Uniform {
    /// Sets the uniform at `location` of the program in use.
    fn set(&self, gl: &Gl, location: &UniformLocation);
}

macro_rules! uniforms {
    ($($type:ty: |$value:ident| $call:ident($($argument:expr),+);)+) => {$(
        impl Uniform for $type {
            fn set(&self, gl: &Gl, location: &UniformLocation) {
                let $value = self;
                // SAFETY: the context is current, and glow takes the count from the slice.
                unsafe { gl.raw.$call(Some(location), $($argument),+) }
            }
        }
    )+};
}

uniforms! {
    bool: |value| uniform_1_i32(i32::from(*value));
    i32: |value| uniform_1_i32(*value);
    f32: |value| uniform_1_f32(*value);
    Vec2: |value| uniform_2_f32(value.x, value.y);
    Vec3: |value| uniform_3_f32(value.x, value.y, value.z);
    Vec4: |value| uniform_4_f32_slice(&value.to_array());
    Affine2: |value| uniform_matrix_3x2_f32_slice(false, &value.to_cols_array());
    Mat3: |value| uniform_matrix_3_f32_slice(false, &value.to_cols_array());
    Mat4: |value| uniform_matrix_4_f32_slice(false, &value.to_cols_array());
}
