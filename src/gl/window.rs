//! A window with a context of its own, beside the pool that the pipeline draws with.

use std::{num::NonZeroU32, sync::Arc};

use glutin::{
    config::{Config, ConfigTemplateBuilder},
    display::GetGlDisplay,
    prelude::*,
    surface::{Surface, SurfaceAttributesBuilder, SwapInterval, WindowSurface},
};
use glutin_winit::{ApiPreference, DisplayBuilder, GlWindow as _};
use winit::{
    event_loop::ActiveEventLoop,
    window::{Window, WindowAttributes},
};

use super::{
    ContextPool, Error, Gl, Result,
    group::Group,
    platform::{self, Current},
};

/// A window whose context is current on this thread, which must be the main one.
pub struct GlWindow {
    // Dropped in this order: the context, its surface, the surface's window.
    gl: Gl,
    surface: Surface<WindowSurface>,
    window: Window,
}

impl GlWindow {
    /// Opens a window, and a pool of up to `sharers` contexts that share with its own. Where none
    /// can share, or none is asked for, the pool holds one context in a group of its own.
    pub fn open(
        event_loop: &ActiveEventLoop,
        attributes: WindowAttributes,
        sharers: usize,
    ) -> Result<(Self, ContextPool)> {
        let no_driver = |error: &dyn std::fmt::Display| Error::NoDriver(error.to_string());
        let template = ConfigTemplateBuilder::new().with_depth_size(0).with_stencil_size(0);
        let (window, config) = DisplayBuilder::new()
            .with_preference(ApiPreference::PreferEgl)
            .with_window_attributes(Some(attributes))
            .build(event_loop, template, plainest)
            .map_err(|error| no_driver(&error))?;
        let window = window.expect("attributes were given");

        let context = platform::create_context(&config, None).map_err(|error| no_driver(&error))?;
        let group = Arc::<Group>::default();
        let pool = match ContextPool::sharers(&config, &context, sharers) {
            none if none.is_empty() => ContextPool::new(&config, 1)?,
            contexts => ContextPool::of(&config, contexts, Arc::clone(&group)),
        };

        let attributes = window
            .build_surface_attributes(SurfaceAttributesBuilder::new().with_srgb(Some(false)))
            .map_err(|error| no_driver(&error))?;
        // SAFETY: the window outlives the surface, by the order of the fields.
        let surface = unsafe { config.display().create_window_surface(&config, &attributes) }?;
        let gl = Gl::new(|| Ok(Current::on_window(context, &surface)?), group, None)?;
        // A swap that waits for the screen would keep the other contexts from their turns.
        let vsync = SwapInterval::Wait(NonZeroU32::MIN);
        let interval = if gl.turns.is_some() { SwapInterval::DontWait } else { vsync };
        // Without vsync the window still works, so a refusal is no error.
        let _ = surface.set_swap_interval(&gl.current().context, interval);
        Ok((Self { gl, surface, window }, pool))
    }

    /// The window's context.
    pub fn gl(&self) -> &Gl {
        &self.gl
    }

    /// The window itself.
    pub fn window(&self) -> &Window {
        &self.window
    }

    /// Makes the surface as large as the window, after it was resized.
    pub fn fit_surface(&self) {
        self.window.resize_surface(&self.surface, &self.gl.current().context);
    }

    /// Starts a frame: later draws by other libraries go to the window, cleared to `color`.
    pub fn begin_frame(&self, [red, green, blue]: [f32; 3]) {
        use glow::HasContext;
        // SAFETY: the context is current, and has a default framebuffer.
        unsafe {
            self.gl.raw.bind_framebuffer(glow::FRAMEBUFFER, None);
            self.gl.raw.clear_color(red, green, blue, 1.0);
            self.gl.in_turn(|| self.gl.raw.clear(glow::COLOR_BUFFER_BIT));
        }
        self.gl.rebinder.iter().for_each(|rebinder| rebinder.draw_nothing(&self.gl));
    }

    /// Shows what was drawn.
    pub fn present(&self) -> Result<()> {
        self.gl.collect();
        if self.gl.turns.is_some() {
            // The swap would wait for the picture too, while no other context could draw.
            self.gl.fence()?.wait(&self.gl)?;
        }
        Ok(self.gl.between_turns(|| self.surface.swap_buffers(&self.gl.current().context))?)
    }
}

/// Video needs no multisampling, and no more than 8 bits a channel.
fn plainest(configs: Box<dyn Iterator<Item = Config> + '_>) -> Config {
    let extras = |config: &Config| {
        (!config.hardware_accelerated(), config.num_samples(), config.alpha_size() != 8)
    };
    configs.min_by_key(extras).expect("glutin reports an error rather than no configuration")
}
