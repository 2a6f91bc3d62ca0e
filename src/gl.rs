//! Safe OpenGL for several threads at once.
//!
//! Contexts in one share group see the same textures, but not in the same order: without a fence, a
//! reader may get a half-written texture, and a writer may overwrite one that is still being read.
//! Software renderers hide both mistakes and phones do not, so the types rule them out. A [`Gl`] and
//! the objects made with it cannot leave their thread. The only ways across are [`Handoff`], which
//! moves an object once, and [`SharedTexture`], which is written and read many times. Both carry
//! their fences.
//!
//! Every texture holds its picture top row first, so nothing is flipped until it reaches a window.
#![allow(unsafe_code)]

mod context;
mod draw;
mod group;
mod high_precision;
mod mesh;
mod platform;
mod pool;
mod program;
mod quirks;
mod readback;
mod rebinder;
mod sync;
mod texture;
mod timer;
mod turns;
mod upload;
mod window;

pub use context::{Driver, Gl};
pub use draw::{Blend, Draw, Sampling};
pub use group::Usage;
pub use mesh::{Mesh, Vertex};
pub use pool::ContextPool;
pub use program::{Program, Uniform};
pub use readback::Readback;
pub use sync::{Fence, Handoff, Reading, Shareable, SharedTexture, Writing};
pub use texture::{Format, Texture};
pub use timer::{GpuSpan, GpuTimer};
pub use upload::Uploader;
pub use window::GlWindow;

/// What can go wrong in GL.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No display, configuration or context could be made.
    #[error("no OpenGL ES 3.0 or OpenGL 3.3 driver works here ({0}). {fix}", fix = platform::DRIVER_FIX)]
    NoDriver(String),
    /// A context or a surface stopped working.
    #[error("the GL context failed: {0}")]
    Context(#[from] glutin::error::Error),
    /// The pool stayed empty.
    #[error("all {0} GL contexts are in use; choose a schedule with fewer threads")]
    PoolEmpty(usize),
    /// A thread asked for a second context.
    #[error("this thread already has a GL context")]
    AlreadyCurrent,
    /// The driver refused a call.
    #[error("the GL driver failed to {action}: {cause}")]
    Driver {
        /// What was asked of it.
        action: &'static str,
        /// What it answered.
        cause: String,
    },
    /// A texture is past the driver's limit.
    #[error("a side of {side} is past this GL driver's limit of {limit}; use a smaller size")]
    TooLarge {
        /// The longest side asked for.
        side: u32,
        /// The longest that is allowed.
        limit: u32,
    },
    /// A shader did not compile or link. Holds the driver's log.
    #[error("{0}")]
    Shader(String),
    /// A fence did not signal.
    #[error("the GPU did not finish within {} s; the driver may have hung", .0.as_secs())]
    Timeout(std::time::Duration),
    /// A shared texture was used out of turn.
    #[error("a shared texture was {0}")]
    OutOfTurn(&'static str),
}

impl Error {
    /// Names the `action` that one of glow's errors came from.
    fn failed_to(action: &'static str) -> impl FnOnce(String) -> Self {
        move |cause| Self::Driver { action, cause }
    }
}

/// The result of a GL call.
pub type Result<T> = std::result::Result<T, Error>;
