//! A window with imgui in it.
//!
//! imgui works in physical pixels here, and panels measure in font sizes. Text then stays sharp at a
//! fractional display scale.

use std::{env, fs, path::PathBuf, time::Instant};

use anyhow::{Result, anyhow};
use imgui::{ConfigFlags, FontId};
use imgui_glow_renderer::{Renderer, SimpleTextureMap};
use winit::{dpi::LogicalSize, event::WindowEvent, event_loop::ActiveEventLoop, window::Window};

use super::{gui::Gui, input::Input, layout, theme};
use crate::{
    files::Output,
    gl::{ContextPool, Gl, GlWindow},
};

/// Names a file that is kept up to date with where each widget is, for tests that click on them.
const WIDGET_MAP: &str = "FRAMELAB_WIDGET_MAP";

pub struct Shell {
    imgui: imgui::Context,
    unscaled: imgui::Style,
    /// Made anew for each display scale.
    look: Option<Look>,
    input: Input,
    last_frame: Instant,
    is_occluded: bool,
    layout_is_fresh: bool,
    /// The file, and what it is to hold once the frame is on the screen.
    widget_map: Option<(PathBuf, String)>,
    window: GlWindow,
}

struct Look {
    scale: f64,
    renderer: Renderer,
    large_font: FontId,
}

impl Shell {
    /// Opens the window, and `sharers` contexts for the pipeline.
    pub fn open(
        event_loop: &ActiveEventLoop,
        sharers: usize,
        layout_file: Option<PathBuf>,
    ) -> Result<(Self, ContextPool)> {
        let attributes = Window::default_attributes()
            .with_title("framelab")
            .with_inner_size(first_size(event_loop))
            .with_min_inner_size(LogicalSize::new(320, 400));
        let (window, contexts) = GlWindow::open(event_loop, attributes, sharers)?;

        let mut imgui = imgui::Context::create();
        imgui.io_mut().config_flags |= ConfigFlags::DOCKING_ENABLE;
        imgui.io_mut().config_windows_move_from_title_bar_only = true;
        let saved = layout_file.as_ref().and_then(|file| fs::read_to_string(file).ok());
        let saved = saved.filter(|text| layout::is_complete(text));
        imgui.load_ini_settings(saved.as_deref().unwrap_or(&layout::initial()));
        // A layout that cannot be saved is no reason not to run.
        imgui.set_ini_filename(
            layout_file
                .filter(|file| file.parent().is_some_and(|dir| fs::create_dir_all(dir).is_ok())),
        );
        theme::apply(imgui.style_mut());

        let shell = Self {
            unscaled: *imgui.style(),
            imgui,
            look: None,
            input: Input::default(),
            last_frame: Instant::now(),
            is_occluded: false,
            layout_is_fresh: saved.is_none(),
            widget_map: env::var_os(WIDGET_MAP).map(|path| (path.into(), String::new())),
            window,
        };
        Ok((shell, contexts))
    }

    pub fn gl(&self) -> &Gl {
        self.window.gl()
    }

    pub fn handle(&mut self, event: &WindowEvent) {
        match event {
            WindowEvent::Resized(_) => self.window.fit_surface(),
            WindowEvent::Occluded(is_occluded) => self.is_occluded = *is_occluded,
            event => {
                let em =
                    theme::FONT_SIZE * self.look.as_ref().map_or(1.0, |look| look.scale as f32);
                self.input.handle(self.imgui.io_mut(), event, em);
            }
        }
    }

    pub fn request_redraw(&self) {
        if !self.is_occluded {
            self.window.window().request_redraw();
        }
    }

    /// Lets `panels` make the next frame. They return whether the layout is to be reset.
    pub fn build(&mut self, panels: impl FnOnce(&Gui) -> bool) -> Result<()> {
        let large_font = self.fit_scale()?;
        let (size, now) = (self.window.window().inner_size(), Instant::now());
        let io = self.imgui.io_mut();
        io.display_size = [size.width.max(1) as f32, size.height.max(1) as f32];
        io.update_delta_time(now - std::mem::replace(&mut self.last_frame, now));

        let ui = self.imgui.new_frame();
        let gui = Gui::new(ui, self.window.gl(), large_font, self.layout_is_fresh);
        self.layout_is_fresh = panels(&gui);
        self.input.show_cursor(self.window.window(), gui.mouse_cursor());
        self.widget_map.iter_mut().for_each(|(_, map)| *map = gui.widget_map());
        Ok(())
    }

    /// Shows the frame that was built.
    pub fn draw(&mut self) -> Result<()> {
        let look = self.look.as_mut().expect("`build` made it");
        self.window.begin_frame(theme::as_shown(theme::PANEL));
        let (gl, frame) = (self.window.gl(), self.imgui.render());
        gl.in_turn(|| look.renderer.render(gl.glow(), &SimpleTextureMap(), frame))
            .map_err(|error| anyhow!("cannot draw the window: {error}"))?;
        if self.layout_is_fresh {
            self.imgui.load_ini_settings(&layout::initial());
        }
        self.window.present()?;
        let mut map = self.widget_map.iter();
        map.try_for_each(|(path, map)| Output::new(path)?.commit_bytes(map.as_bytes()))
    }

    /// Makes fonts and sizes suit the display that the window is on.
    fn fit_scale(&mut self) -> Result<FontId> {
        let (scale, gl) = (self.window.window().scale_factor(), self.window.gl().glow());
        if let Some(mut stale) = self.look.take_if(|look| look.scale != scale) {
            stale.renderer.destroy(gl);
        }
        if let Some(look) = &self.look {
            return Ok(look.large_font);
        }
        *self.imgui.style_mut() = self.unscaled;
        self.imgui.style_mut().scale_all_sizes(scale as f32);
        let large_font = theme::load_fonts(self.imgui.fonts(), scale as f32);
        let gl = self.window.gl().glow_with_high_precision();
        let upload_fonts = || Renderer::new(&gl, &mut self.imgui, &mut SimpleTextureMap(), false);
        let renderer = self.window.gl().in_turn(upload_fonts)?;
        self.look = Some(Look { scale, renderer, large_font });
        Ok(large_font)
    }
}

/// Most of the screen, but no more than the panels can use.
fn first_size(event_loop: &ActiveEventLoop) -> LogicalSize<f64> {
    let screen = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
    let screen = screen.map(|screen| screen.size().to_logical::<f64>(screen.scale_factor()));
    let LogicalSize { width, height } = screen.unwrap_or(LogicalSize::new(1280.0, 720.0));
    let fit = |side: f64, least: f64, most: f64| (0.9 * side).clamp(least, most).min(side);
    LogicalSize::new(fit(width, 1280.0, 1680.0), fit(height, 720.0, 1000.0))
}
