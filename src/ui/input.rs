//! winit's events as imgui's input.

use std::time::Instant;

use glam::Vec2;
use imgui::{Io, Key, MouseButton, MouseCursor};
use winit::{
    event::{self, KeyEvent, MouseScrollDelta, Touch, WindowEvent},
    keyboard::{KeyCode, PhysicalKey},
    window::{CursorIcon, Window},
};

use super::touch::{Fingers, Mouse};

/// What imgui takes for "no pointer".
const NOWHERE: [f32; 2] = [-f32::MAX; 2];
/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_PER_NOTCH: f64 = 60.0;

#[derive(Default)]
pub struct Input {
    fingers: Fingers,
    cursor: CursorIcon,
}

impl Input {
    pub fn handle(&mut self, io: &mut Io, event: &WindowEvent, em: f32) {
        match event {
            WindowEvent::CursorMoved { position, .. } => io.add_mouse_pos_event((*position).into()),
            WindowEvent::CursorLeft { .. } => io.add_mouse_pos_event(NOWHERE),
            WindowEvent::MouseInput { state, button, .. } => {
                let button = match button {
                    event::MouseButton::Left => MouseButton::Left,
                    event::MouseButton::Right => MouseButton::Right,
                    event::MouseButton::Middle => MouseButton::Middle,
                    _ => return,
                };
                io.add_mouse_button_event(button, state.is_pressed());
            }
            WindowEvent::MouseWheel { delta, .. } => io.add_mouse_wheel_event(match delta {
                MouseScrollDelta::LineDelta(x, y) => [*x, *y],
                MouseScrollDelta::PixelDelta(by) => {
                    [by.x, by.y].map(|pixels| (pixels / PIXELS_PER_NOTCH) as f32)
                }
            }),
            WindowEvent::Touch(touch) => self.touch(io, touch, em),
            WindowEvent::ModifiersChanged(modifiers) => {
                let held = modifiers.state();
                io.add_key_event(Key::ModCtrl, held.control_key());
                io.add_key_event(Key::ModShift, held.shift_key());
                io.add_key_event(Key::ModAlt, held.alt_key());
                io.add_key_event(Key::ModSuper, held.super_key());
            }
            WindowEvent::KeyboardInput { event, .. } => key(io, event),
            _ => {}
        }
    }

    fn touch(&mut self, io: &mut Io, touch: &Touch, em: f32) {
        let at = Vec2::from_array(touch.location.into());
        for mouse in self.fingers.touch(touch.id, touch.phase, at, em, Instant::now()) {
            match mouse {
                Mouse::Point(at) => io.add_mouse_pos_event(at.into()),
                Mouse::Press => io.add_mouse_button_event(MouseButton::Left, true),
                Mouse::Release => io.add_mouse_button_event(MouseButton::Left, false),
                Mouse::Wheel(notches) => io.add_mouse_wheel_event([0.0, notches]),
                Mouse::Leave => io.add_mouse_pos_event(NOWHERE),
            }
        }
    }

    pub fn show_cursor(&mut self, window: &Window, wanted: Option<MouseCursor>) {
        let icon = match wanted {
            Some(MouseCursor::TextInput) => CursorIcon::Text,
            Some(MouseCursor::ResizeNS) => CursorIcon::NsResize,
            Some(MouseCursor::ResizeEW) => CursorIcon::EwResize,
            Some(MouseCursor::ResizeNESW) => CursorIcon::NeswResize,
            Some(MouseCursor::ResizeNWSE) => CursorIcon::NwseResize,
            _ => CursorIcon::Default,
        };
        if std::mem::replace(&mut self.cursor, icon) != icon {
            window.set_cursor(icon);
        }
    }
}

/// Letters and digits arrive as text, so that shortcuts follow the user's keyboard layout.
fn key(io: &mut Io, event: &KeyEvent) {
    if event.state.is_pressed() {
        event
            .text
            .iter()
            .flat_map(|text| text.chars())
            .for_each(|typed| io.add_input_character(typed));
    }
    let PhysicalKey::Code(code) = event.physical_key else { return };
    let key = match code {
        KeyCode::ArrowLeft => Key::LeftArrow,
        KeyCode::ArrowRight => Key::RightArrow,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Delete => Key::Delete,
        KeyCode::Enter | KeyCode::NumpadEnter => Key::Enter,
        KeyCode::Escape => Key::Escape,
        KeyCode::Tab => Key::Tab,
        _ => return,
    };
    io.add_key_event(key, event.state.is_pressed());
}
