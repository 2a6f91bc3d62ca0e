//! Fences, and the two ways in which a GL object crosses threads.

use std::{
    ops::{Deref, DerefMut},
    thread::{self, ThreadId},
    time::Duration,
};

use glow::HasContext;
use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::{
    Error, Format, Gl, Mesh, Program, Result, Texture,
    group::{FenceName, Name, Owner},
};
use crate::frame::Size;

/// Long enough for a heavy scene at 4K on a software renderer.
pub(super) const GPU_TIMEOUT: Duration = Duration::from_secs(20);

/// A point in one context's commands, that any context of the group can wait for.
pub struct Fence {
    name: FenceName,
    owner: Owner,
}

impl Gl {
    /// Marks the commands so far, and sends them to the GPU.
    pub fn fence(&self) -> Result<Fence> {
        // Every thread passes here once a job, which keeps the group tidy.
        self.collect();
        // SAFETY: the context is current. Another context would wait forever for an unflushed fence.
        let fence = unsafe {
            let fence = self.raw.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0);
            self.raw.flush();
            fence.map_err(Error::failed_to("make a fence"))?
        };
        if fence.0.is_null() {
            return Err(Error::failed_to("make a fence")("it returned none".to_owned()));
        }
        let name = FenceName::new(fence);
        Ok(Fence { name, owner: Owner::new(self, Name::Fence(name), 0) })
    }
}

impl Fence {
    /// Blocks this thread until the GPU has passed the fence.
    pub fn wait(&self, gl: &Gl) -> Result<()> {
        // glow takes the timeout as an `i32` of nanoseconds, which holds two seconds at most.
        for _ in 0..GPU_TIMEOUT.as_secs() {
            if self.passed_within(gl, 1_000_000_000)? {
                return Ok(());
            }
        }
        Err(Error::Timeout(GPU_TIMEOUT))
    }

    /// Whether the GPU has passed the fence.
    pub fn has_passed(&self, gl: &Gl) -> Result<bool> {
        self.passed_within(gl, 0)
    }

    fn passed_within(&self, gl: &Gl, nanoseconds: i32) -> Result<bool> {
        self.owner.assert_usable(gl);
        // SAFETY: the context is current, and the fence is of its group.
        match unsafe { gl.raw.client_wait_sync(self.name.raw(), 0, nanoseconds) } {
            glow::WAIT_FAILED => gl.check("wait for a fence").map(|()| false),
            status => Ok(status != glow::TIMEOUT_EXPIRED),
        }
    }

    /// Makes `gl`'s later commands wait for the fence. The thread goes on.
    fn precede(&self, gl: &Gl) {
        self.owner.assert_usable(gl);
        // SAFETY: the context is current, and the fence is of its group.
        unsafe { gl.raw.wait_sync(self.name.raw(), 0, glow::TIMEOUT_IGNORED) }
    }
}

/// An object that the contexts of a group share.
///
/// # Safety
/// Nothing but the need for a fence may keep the type from being `Send`.
pub unsafe trait Shareable {}

// SAFETY: a name, plain data and an `Owner`, which is `Send`.
unsafe impl Shareable for Texture {}
// SAFETY: as for `Texture`.
unsafe impl Shareable for Program {}
// SAFETY: as for `Texture`.
unsafe impl Shareable for Mesh {}
// SAFETY: it holds nothing else.
unsafe impl<T: Shareable> Shareable for Vec<T> {}
// SAFETY: as for `Vec`.
unsafe impl<T: Shareable> Shareable for Option<T> {}
// SAFETY: as for `Vec`.
unsafe impl<A: Shareable, B: Shareable> Shareable for (A, B) {}
// SAFETY: as for `Vec`.
unsafe impl<A: Shareable, B: Shareable, C: Shareable, D: Shareable> Shareable for (A, B, C, D) {}

/// An object on its way to another thread, with the fence behind its last change.
///
/// Without one, it does not get there:
///
/// ```compile_fail,E0277
/// fn send(texture: framelab::gl::Texture) {
///     std::thread::spawn(move || drop(texture));
/// }
/// ```
pub struct Handoff<T> {
    object: T,
    ready: Fence,
}

// SAFETY: the object comes out only through `receive`, which waits for the fence.
unsafe impl<T: Shareable> Send for Handoff<T> {}

impl<T: Shareable> Handoff<T> {
    /// Takes `object` from the context that made it.
    pub fn new(gl: &Gl, object: T) -> Result<Self> {
        Ok(Self { object, ready: gl.fence()? })
    }

    /// Gives the object to this thread's context.
    pub fn receive(self, gl: &Gl) -> T {
        self.ready.precede(gl);
        self.object
    }
}

/// A texture that threads take turns to write and read.
///
/// Readers wait for the last writer, and a writer waits for every reader since. The waits happen on
/// the GPU. Whose turn it is, is the caller's business: a use out of turn is an error, never a wait.
#[derive(Default)]
pub struct SharedTexture {
    content: RwLock<Content>,
    /// The newest read by each thread. A context runs in order, so that covers its older reads.
    reads: Mutex<Vec<(ThreadId, Fence)>>,
}

#[derive(Default)]
struct Content {
    texture: Option<Texture>,
    written: Option<Fence>,
}

// SAFETY: the texture is reached only through `Reading` and `Writing`, which lock and wait for fences.
unsafe impl Send for SharedTexture {}
// SAFETY: as for `Send`. Readers only bind the texture, which changes nothing in it.
unsafe impl Sync for SharedTexture {}

impl SharedTexture {
    /// Starts to overwrite the texture, which takes this size and format.
    pub fn write<'a>(&'a self, gl: &'a Gl, size: Size, format: Format) -> Result<Writing<'a>> {
        let mut content =
            self.content.try_write().ok_or(Error::OutOfTurn("written while in use"))?;
        let reads = std::mem::take(&mut *self.reads.lock());
        for fence in reads.into_iter().map(|(_, fence)| fence).chain(content.written.take()) {
            fence.precede(gl);
        }
        Texture::reuse(gl, &mut content.texture, size, format)?;
        Ok(Writing { gl, content })
    }

    /// Starts to read the texture.
    pub fn read<'a>(&'a self, gl: &'a Gl) -> Result<Reading<'a>> {
        let content = self.content.try_read().ok_or(Error::OutOfTurn("read during a write"))?;
        content.written.as_ref().ok_or(Error::OutOfTurn("read before a write"))?.precede(gl);
        Ok(Reading { gl, content, reads: &self.reads })
    }
}

/// A turn at writing a [`SharedTexture`]. Dropping it leaves the fence that readers wait for.
pub struct Writing<'a> {
    gl: &'a Gl,
    content: RwLockWriteGuard<'a, Content>,
}

impl Deref for Writing<'_> {
    type Target = Texture;

    fn deref(&self) -> &Texture {
        self.content.texture.as_ref().expect("`write` made it")
    }
}

impl DerefMut for Writing<'_> {
    fn deref_mut(&mut self) -> &mut Texture {
        self.content.texture.as_mut().expect("`write` made it")
    }
}

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        // With no fence, readers are refused.
        self.content.written = self.gl.fence().ok();
    }
}

/// A turn at reading a [`SharedTexture`]. Dropping it leaves a fence that the next writer waits for.
pub struct Reading<'a> {
    gl: &'a Gl,
    content: RwLockReadGuard<'a, Content>,
    reads: &'a Mutex<Vec<(ThreadId, Fence)>>,
}

impl Deref for Reading<'_> {
    type Target = Texture;

    fn deref(&self) -> &Texture {
        self.content.texture.as_ref().expect("it has been written")
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        // A context that cannot make a fence is lost, and reads nothing any more.
        let Ok(fence) = self.gl.fence() else { return };
        let (mut reads, thread) = (self.reads.lock(), thread::current().id());
        reads.retain(|(reader, _)| *reader != thread);
        reads.push((thread, fence));
    }
}
