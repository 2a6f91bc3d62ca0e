//! A context that is current on this thread.

use std::{
    cell::{Cell, RefCell},
    sync::{Arc, Weak},
};

use glow::HasContext;

use super::{
    Error, Result, Sampling, Texture, Usage,
    group::{Group, Owner},
    platform::Current,
    pool::ContextPool,
    rebinder::Rebinder,
    turns::Turns,
};

thread_local! {
    /// A second context would silently take the first one's calls.
    static HAS_CONTEXT: Cell<bool> = const { Cell::new(false) };
}

/// What a driver says about itself.
#[derive(Clone, Debug)]
pub struct Driver {
    /// `GL_RENDERER`.
    pub renderer: String,
    /// `GL_VERSION`.
    pub version: String,
    /// OpenGL ES, as opposed to desktop OpenGL.
    pub is_embedded: bool,
    /// The longest side of a 2D texture.
    pub max_texture_side: u32,
    /// The longest side of a 3D texture.
    pub max_volume_side: u32,
}

impl Driver {
    fn query(raw: &glow::Context) -> Self {
        // SAFETY: the context is current, and these queries exist in every version that we accept.
        unsafe {
            Self {
                renderer: raw.get_parameter_string(glow::RENDERER),
                version: raw.get_parameter_string(glow::VERSION),
                is_embedded: raw.version().is_embedded,
                max_texture_side: raw.get_parameter_i32(glow::MAX_TEXTURE_SIZE) as u32,
                max_volume_side: raw.get_parameter_i32(glow::MAX_3D_TEXTURE_SIZE) as u32,
            }
        }
    }

    /// Whether the CPU does the drawing.
    pub fn is_software(&self) -> bool {
        ["llvmpipe", "softpipe", "SwiftShader", "Software Renderer", "Basic Render Driver"]
            .iter()
            .any(|name| self.renderer.contains(name))
    }
}

/// This thread's GL context. Holding one proves that it is current, which is what makes the calls
/// in this module sound.
pub struct Gl {
    pub(super) raw: glow::Context,
    pub(super) group: Arc<Group>,
    pub(super) vertex_array: glow::VertexArray,
    pub(super) samplers: [glow::Sampler; Sampling::ALL.len()],
    /// FBOs are not shared, so each context has its own for every texture that it draws to.
    framebuffers: RefCell<Vec<(Weak<Owner>, glow::Framebuffer)>>,
    /// Only for a driver that needs one.
    pub(super) rebinder: Option<Rebinder>,
    /// Likewise.
    pub(super) turns: Option<Turns>,
    driver: Driver,
    current: Option<Current>,
    home: Option<ContextPool>,
}

impl Gl {
    /// Wraps the context that `make_current` binds. It returns to `home` when this is dropped.
    pub(super) fn new(
        make_current: impl FnOnce() -> Result<Current>,
        group: Arc<Group>,
        home: Option<ContextPool>,
    ) -> Result<Self> {
        if HAS_CONTEXT.get() {
            return Err(Error::AlreadyCurrent);
        }
        let current = make_current()?;
        let raw = current.load_functions(|_, function| function);
        let driver = Driver::query(&raw);
        if raw.version().major < 3 {
            return Err(Error::NoDriver(format!("found only {}", driver.version)));
        }
        // SAFETY: the context is current. Our rows are tightly packed, and the lengths that
        // transfers check rely on that.
        let vertex_array = unsafe {
            raw.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            raw.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
            raw.disable(glow::DITHER);
            raw.create_vertex_array().map_err(Error::failed_to("make a vertex array"))?
        };
        let samplers = Sampling::create_all(&raw)?;
        HAS_CONTEXT.set(true);
        let turns = driver.has_racing_contexts().then(|| Turns::new(&current)).flatten();
        let mut gl = Self {
            raw,
            group,
            vertex_array,
            samplers,
            framebuffers: RefCell::default(),
            rebinder: None,
            turns,
            driver,
            current: Some(current),
            home,
        };
        gl.rebinder = gl.driver.loses_bound_shaders().then(|| Rebinder::new(&gl)).transpose()?;
        Ok(gl)
    }

    /// The driver behind this context.
    pub fn driver(&self) -> &Driver {
        &self.driver
    }

    /// What this context's share group holds now.
    pub fn usage(&self) -> Usage {
        self.group.usage()
    }

    /// The bare context, for libraries that draw by themselves.
    pub fn glow(&self) -> &glow::Context {
        &self.raw
    }

    /// Fails if any call since the last check has failed.
    pub fn check(&self, action: &'static str) -> Result<()> {
        // SAFETY: the context is current, or else it is gone and these calls do nothing.
        let (code, answers) = unsafe {
            (self.raw.get_error(), self.raw.get_parameter_i32(glow::MAX_TEXTURE_SIZE) > 0)
        };
        let cause = match if answers { code } else { glow::CONTEXT_LOST } {
            glow::NO_ERROR => return Ok(()),
            glow::OUT_OF_MEMORY => "out of memory".to_owned(),
            glow::CONTEXT_LOST => "the context was lost".to_owned(),
            code => format!("error {code:#06x}"),
        };
        Err(Error::Driver { action, cause })
    }

    pub(super) fn current(&self) -> &Current {
        self.current.as_ref().expect("it is taken only on drop")
    }

    /// Binds this context's FBO for `texture`, making it on first use.
    pub(super) fn bind_framebuffer(&self, texture: &Texture) -> Result<()> {
        let mut framebuffers = self.framebuffers.borrow_mut();
        let owner = Arc::downgrade(texture.owner());
        // SAFETY: the context is current, the FBO is its own, and `name` checks the share group.
        unsafe {
            if let Some((_, known)) = framebuffers.iter().find(|(of, _)| of.ptr_eq(&owner)) {
                self.raw.bind_framebuffer(glow::FRAMEBUFFER, Some(*known));
                return Ok(());
            }
            let made = self.raw.create_framebuffer().map_err(Error::failed_to("make an FBO"))?;
            framebuffers.push((owner, made));
            self.raw.bind_framebuffer(glow::FRAMEBUFFER, Some(made));
            self.raw.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                glow::TEXTURE_2D,
                Some(texture.name(self)),
                0,
            );
            match self.raw.check_framebuffer_status(glow::FRAMEBUFFER) {
                glow::FRAMEBUFFER_COMPLETE => Ok(()),
                status => Err(Error::Driver {
                    action: "draw to a texture",
                    cause: format!("status {status:#06x} for {:?}", texture.format()),
                }),
            }
        }
    }

    /// Deletes dropped objects, and the FBOs that would keep their storage alive.
    pub(super) fn collect(&self) {
        let mut framebuffers = self.framebuffers.borrow_mut();
        for (_, orphan) in framebuffers.extract_if(.., |(of, _)| of.strong_count() == 0) {
            // SAFETY: the context is current, and the FBO is its own.
            unsafe { self.raw.delete_framebuffer(orphan) }
        }
        self.group.collect(&self.raw);
    }
}

impl Drop for Gl {
    fn drop(&mut self) {
        // SAFETY: the context is still current, and these objects are its own.
        unsafe {
            let framebuffers = self.framebuffers.get_mut().drain(..);
            framebuffers.for_each(|(_, framebuffer)| self.raw.delete_framebuffer(framebuffer));
            self.samplers.iter().for_each(|sampler| self.raw.delete_sampler(*sampler));
            self.raw.delete_vertex_array(self.vertex_array);
        }
        self.rebinder = None;
        self.group.collect(&self.raw);
        HAS_CONTEXT.set(false);
        // A context that cannot be released is broken, and stays out of the pool.
        if let (Some(Ok(context)), Some(home)) =
            (self.current.take().map(Current::release), &self.home)
        {
            home.give_back(context);
        }
    }
}
