//! Every choice that differs between EGL, GLX, WGL and CGL.
//!
//! | Platform | With a window | Headless | A worker draws on |
//! |---|---|---|---|
//! | Linux | EGL, then GLX | each EGL device | a 1×1 pbuffer, else no surface |
//! | Android | EGL | EGL | the same |
//! | Windows | EGL, then WGL | WGL, through a hidden window | the same |
//! | macOS | CGL | CGL | no surface |

#[cfg(target_os = "macos")]
mod macos;
#[cfg(windows)]
mod windows;

use std::{
    ffi::{CStr, c_void},
    num::NonZeroU32,
};

use glutin::{
    config::{Config, ConfigSurfaceTypes, ConfigTemplateBuilder},
    context::{
        ContextApi, ContextAttributesBuilder, NotCurrentContext, PossiblyCurrentContext, Version,
    },
    display::{Display, GetGlDisplay},
    error::{ErrorKind, Result},
    prelude::*,
    surface::{PbufferSurface, Surface, SurfaceAttributesBuilder, WindowSurface},
};

/// How to get a working driver.
pub(super) const DRIVER_FIX: &str = if cfg!(target_os = "linux") {
    "Install your GPU's driver, or Mesa: `apt install libegl1 libegl-mesa0 libgl1-mesa-dri`"
} else {
    "Update the graphics driver"
};

/// Set this variable to skip OpenGL ES, and run as macOS does.
const DESKTOP_GL_VARIABLE: &str = "FRAMELAB_DESKTOP_GL";

/// The APIs to try, in order.
const APIS: [ContextApi; 2] =
    [ContextApi::Gles(Some(Version::new(3, 0))), ContextApi::OpenGl(Some(Version::new(3, 3)))];

/// Makes a context, in the share group of `share` if there is one.
pub(super) fn create_context(
    config: &Config,
    share: Option<&NotCurrentContext>,
) -> Result<NotCurrentContext> {
    let first = match share {
        Some(share) => usize::from(!matches!(share.context_api(), ContextApi::Gles(_))),
        None => usize::from(std::env::var_os(DESKTOP_GL_VARIABLE).is_some()),
    };
    let create = |api| {
        let attributes = ContextAttributesBuilder::new().with_context_api(api);
        let attributes = share.into_iter().fold(attributes, ContextAttributesBuilder::with_sharing);
        // SAFETY: no window handle is passed, and `share` is alive.
        unsafe { config.display().create_context(config, &attributes.build(None)) }
    };
    create(APIS[first]).or_else(|error| APIS.get(first + 1).copied().map_or(Err(error), create))
}

/// One configuration for each GPU that works with no window, best first.
pub(super) fn headless_configs() -> super::Result<impl Iterator<Item = Result<Config>>> {
    let displays =
        headless_displays().map_err(|error| super::Error::NoDriver(error.to_string()))?;
    Ok(displays.map(|opened| {
        let (display, template) = opened?;
        let template = template.with_depth_size(0).with_stencil_size(0).build();
        // SAFETY: a window in the template outlives the configuration's use.
        let config = unsafe { display.find_configs(template) }?.min_by_key(Config::num_samples);
        config.ok_or_else(|| ErrorKind::BadConfig.into())
    }))
}

type Opened = Result<(Display, ConfigTemplateBuilder)>;

fn offscreen_template() -> ConfigTemplateBuilder {
    ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::PBUFFER)
}

#[cfg(all(unix, not(any(target_os = "android", target_os = "macos"))))]
fn headless_displays() -> Result<impl Iterator<Item = Opened>> {
    use glutin::api::egl;
    Ok(egl::device::Device::query_devices()?.map(|device| {
        // SAFETY: no native display is passed.
        let display = unsafe { egl::display::Display::with_device(&device, None) }?;
        Ok((Display::Egl(display), offscreen_template()))
    }))
}

#[cfg(any(target_os = "android", target_os = "macos"))]
fn headless_displays() -> Result<impl Iterator<Item = Opened>> {
    use glutin::display::DisplayApiPreference;
    use raw_window_handle::DisplayHandle;
    #[cfg(target_os = "android")]
    let (handle, api) = (DisplayHandle::android(), DisplayApiPreference::Egl);
    #[cfg(target_os = "macos")]
    let (handle, api) = (DisplayHandle::appkit(), DisplayApiPreference::Cgl);
    // SAFETY: these handles hold no pointer.
    let display = unsafe { Display::new(handle.as_raw(), api) }?;
    Ok(std::iter::once(Ok((display, offscreen_template()))))
}

#[cfg(windows)]
fn headless_displays() -> Result<impl Iterator<Item = Opened>> {
    let window = windows::hidden_window()?;
    let handle = raw_window_handle::DisplayHandle::windows().as_raw();
    let api = glutin::display::DisplayApiPreference::Wgl(Some(window));
    // SAFETY: the window lives as long as this thread, which makes every context at once.
    let display = unsafe { Display::new(handle, api) }?;
    Ok(std::iter::once(Ok((display, offscreen_template().compatible_with_native_window(window)))))
}

/// A context with no window that is current nowhere.
pub(super) struct Offscreen {
    context: PossiblyCurrentContext,
    pbuffer: Option<Surface<PbufferSurface>>,
}

// SAFETY: only a current context is tied to a thread, and that one is a `Current`.
unsafe impl Send for Offscreen {}

impl Offscreen {
    pub fn new(config: &Config, context: NotCurrentContext) -> Self {
        let attributes = SurfaceAttributesBuilder::<PbufferSurface>::new()
            .build(NonZeroU32::MIN, NonZeroU32::MIN);
        // SAFETY: a pbuffer refers to nothing outside the display. Wayland and macOS have none.
        let pbuffer = unsafe { config.display().create_pbuffer_surface(config, &attributes) }.ok();
        Self { context: context.treat_as_possibly_current(), pbuffer }
    }

    pub fn make_current(self) -> Result<Current> {
        match (&self.pbuffer, &self.context) {
            (Some(pbuffer), context) => context.make_current(pbuffer)?,
            #[cfg(not(target_os = "macos"))]
            (None, PossiblyCurrentContext::Egl(context)) => context.make_current_surfaceless()?,
            #[cfg(all(unix, not(any(target_os = "android", target_os = "macos"))))]
            (None, PossiblyCurrentContext::Glx(context)) => context.make_current_surfaceless()?,
            #[cfg(windows)]
            (None, PossiblyCurrentContext::Wgl(context)) => context.make_current_surfaceless()?,
            #[cfg(target_os = "macos")]
            (None, context) => macos::make_current(context),
        }
        Ok(Current { context: self.context, pbuffer: self.pbuffer })
    }
}

/// A context that is current on this thread.
pub(super) struct Current {
    pub context: PossiblyCurrentContext,
    pbuffer: Option<Surface<PbufferSurface>>,
}

impl Current {
    pub fn on_window(context: NotCurrentContext, surface: &Surface<WindowSurface>) -> Result<Self> {
        Ok(Self { context: context.make_current(surface)?, pbuffer: None })
    }

    /// The driver's function of this name, or null.
    pub fn function(&self, name: &CStr) -> *const c_void {
        self.context.display().get_proc_address(name)
    }

    /// `choose` gets each name with the driver's function, and returns one that does the same job.
    pub fn load_functions(
        &self,
        choose: impl Fn(&CStr, *const c_void) -> *const c_void,
    ) -> glow::Context {
        // SAFETY: the context is current, and the loader is its own display's.
        unsafe {
            glow::Context::from_loader_function_cstr(|name| choose(name, self.function(name)))
        }
    }

    pub fn release(self) -> Result<Offscreen> {
        #[cfg(target_os = "macos")]
        macos::clear_current();
        #[cfg(not(target_os = "macos"))]
        self.context.make_not_current_in_place()?;
        Ok(Offscreen { context: self.context, pbuffer: self.pbuffer })
    }
}
