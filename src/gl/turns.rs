//! The way around a driver whose [contexts race](super::Driver::has_racing_contexts).
//!
//! A draw changes its context's lists, and binding a texture or moving texels reads those of every
//! context. So draws take turns, and the readers go between them. But the driver also compiles inside a
//! draw call, for up to a second with a scene's shaders. So that the others can go on meanwhile, our
//! draws are split in three: bind, compile and draw.

use std::ffi::c_void;

use glow::HasContext;
use parking_lot::RwLock;

use super::{Gl, platform::Current, sync::GPU_TIMEOUT};

/// The driver's lists belong to a display, not to a share group, so one lock serves the process.
static LISTS: RwLock<()> = RwLock::new(());

type MultiDrawArrays = unsafe extern "system" fn(u32, *const i32, *const i32, i32);

pub(super) struct Turns {
    /// Unlike `glDrawArrays`, it binds a draw's textures even for no vertices.
    multi_draw_arrays: MultiDrawArrays,
}

impl Turns {
    pub fn new(current: &Current) -> Option<Self> {
        let function = current.function(c"glMultiDrawArraysEXT");
        // SAFETY: this is the function's signature, and a null pointer becomes `None`.
        let function =
            unsafe { std::mem::transmute::<*const c_void, Option<MultiDrawArrays>>(function) };
        Some(Self { multi_draw_arrays: function? })
    }
}

impl Gl {
    /// Makes `calls` while no other context makes any, if the driver needs that. Draws and uploads
    /// through [`Gl::glow`] belong in here. Those of this module take their own turns.
    pub fn in_turn<R>(&self, calls: impl FnOnce() -> R) -> R {
        // A context that has hung in its turn is no reason to hang too.
        let _turn = self.turns.as_ref().and_then(|_| LISTS.try_write_for(GPU_TIMEOUT));
        calls()
    }

    /// Makes `calls` that draw nothing, while no context draws, if the driver needs that.
    pub(super) fn between_turns<R>(&self, calls: impl FnOnce() -> R) -> R {
        let _pause = self.turns.as_ref().and_then(|_| LISTS.try_read_for(GPU_TIMEOUT));
        calls()
    }

    /// Draws triangles with the state that is bound.
    ///
    /// # Safety
    /// Every enabled attribute has this many `vertices`.
    pub(super) unsafe fn draw_triangles(&self, vertices: usize) {
        // SAFETY: the context is current, and the caller vouches for the vertices.
        unsafe {
            if let Some(turns) = &self.turns {
                // No vertex only binds the textures, and one vertex only compiles.
                self.between_turns(|| (turns.multi_draw_arrays)(glow::TRIANGLES, &0, &0, 1));
                self.raw.draw_arrays(glow::TRIANGLES, 0, vertices.min(1) as i32);
            }
            self.in_turn(|| self.raw.draw_arrays(glow::TRIANGLES, 0, vertices as i32));
        }
    }
}
