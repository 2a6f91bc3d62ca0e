//! imgui's `Ui`, with the few widgets that every panel uses.

use std::{cell::RefCell, ops::Deref};

use glam::Vec2;
use imgui::{
    FontId, ItemHoveredFlags, StyleColor, TableColumnFlags, TableColumnSetup, TableFlags, Ui,
};
use serde_json::{Value, json};

use super::{
    painter::{Painter, Rect},
    theme::{self, Color},
};
use crate::gl::Gl;

/// What stands for a figure that was not measured.
const UNKNOWN: &str = "–";

/// A figure with `decimals` places, or a dash.
pub fn figure(value: Option<f64>, decimals: usize) -> String {
    value.map_or(UNKNOWN.to_owned(), |value| format!("{value:.decimals$}"))
}

/// One frame of the window, in the making.
pub struct Gui<'a> {
    ui: &'a Ui,
    pub gl: &'a Gl,
    large_font: FontId,
    /// Whether the initial layout has just been loaded.
    pub layout_is_fresh: bool,
    widgets: RefCell<Vec<(String, Vec2)>>,
}

impl Deref for Gui<'_> {
    type Target = Ui;

    fn deref(&self) -> &Ui {
        self.ui
    }
}

impl<'a> Gui<'a> {
    pub fn new(ui: &'a Ui, gl: &'a Gl, large_font: FontId, layout_is_fresh: bool) -> Self {
        Self { ui, gl, large_font, layout_is_fresh, widgets: RefCell::default() }
    }

    /// The unit of every size.
    pub fn em(&self) -> f32 {
        self.current_font_size()
    }

    /// What is left of the panel.
    pub fn room(&self) -> Vec2 {
        Vec2::from(self.content_region_avail()).max(Vec2::ONE)
    }

    pub fn pointer(&self) -> Vec2 {
        self.io().mouse_pos.into()
    }

    /// Notes where the last widget is, and passes `result` on.
    pub fn named<R>(&self, name: &str, result: R) -> R {
        if self.is_item_visible() {
            let centre = Vec2::from(self.item_rect_min()).midpoint(self.item_rect_max().into());
            self.widgets.borrow_mut().push((name.to_owned(), centre.round()));
        }
        result
    }

    /// The number of this frame and the middle of each named widget, as JSON.
    pub fn widget_map(&self) -> String {
        let widgets = self.widgets.borrow();
        let places = Value::from_iter(widgets.iter().map(|(name, at)| (name, at.to_array())));
        json!({"frame": self.frame_count(), "widgets": places}).to_string()
    }

    /// Explains the last widget, while the pointer is on it.
    pub fn explain(&self, text: &str) {
        if !text.is_empty()
            && self.is_item_hovered_with_flags(ItemHoveredFlags::ALLOW_WHEN_DISABLED)
        {
            self.tip(text);
        }
    }

    pub fn tip(&self, text: &str) {
        self.tooltip(|| {
            let _wrap = self.push_text_wrap_pos_with_pos(22.0 * self.em());
            self.text(text);
        });
    }

    pub fn action(&self, label: &str, explanation: &str) -> bool {
        let clicked = self.named(label, self.button(label));
        self.explain(explanation);
        clicked
    }

    /// The button that the user most likely wants.
    pub fn main_action(&self, label: &str, explanation: &str) -> bool {
        let _color =
            self.push_style_color(StyleColor::Button, self.style_color(StyleColor::ButtonActive));
        self.action(label, explanation)
    }

    pub fn toggle(&self, label: &str, value: &mut bool, explanation: &str) {
        self.named(label, self.checkbox(label, value));
        self.explain(explanation);
    }

    /// Stays on this line if `ems` more fit there.
    pub fn beside(&self, ems: f32) {
        let right = self.window_pos()[0] + self.content_region_max()[0];
        if self.item_rect_max()[0] + (ems + 0.5) * self.em() <= right {
            self.same_line();
        }
    }

    /// Starts a row with `label` on the left, whose widget takes the rest.
    pub fn field(&self, label: &str) {
        self.align_text_to_frame_padding();
        self.text_disabled(label);
        let after_label = self.item_rect_size()[0] + 1.2 * self.em();
        self.same_line_with_pos(after_label.max(5.0 * self.em()));
        self.set_next_item_width(-1.0);
    }

    /// A drop-down list, whose `options` are asked for only while it is open.
    pub fn pick<T>(
        &self,
        name: &str,
        current: &str,
        options: impl FnOnce() -> Vec<(String, T)>,
    ) -> Option<T> {
        let Some(_list) = self.begin_combo_with_flags(
            format!("##{name}"),
            current,
            imgui::ComboBoxFlags::HEIGHT_LARGE,
        ) else {
            return self.named(name, None);
        };
        let mut picked = None;
        for (index, (label, option)) in options().into_iter().enumerate() {
            // Two cameras of one make have one name.
            let _id = self.push_id_usize(index);
            let clicked = self.selectable_config(&label).selected(label == current).build();
            if self.named(&format!("{name}: {label}"), clicked) {
                picked = Some(option);
            }
        }
        picked
    }

    pub fn heading(&self, text: &str) {
        self.spacing();
        self.text_colored(theme::ACCENT, text);
    }

    pub fn paragraph(&self, color: Color, text: &str) {
        let _color = self.push_style_color(StyleColor::Text, color);
        self.text_wrapped(text);
    }

    pub fn headline(&self, color: Color, text: &str) {
        let _font = self.push_font(self.large_font);
        self.text_colored(color, text);
    }

    /// A table whose first column takes the spare width. Each column has a title and an explanation.
    pub fn table(&self, columns: &[(&str, &str)], rows: impl FnOnce()) {
        self.table_of(columns, None, rows);
    }

    /// A table `lines` high, which scrolls sideways where it does not fit.
    pub fn wide_table(&self, columns: &[(&str, &str)], lines: usize, rows: impl FnOnce()) {
        let style = self.clone_style();
        let height =
            lines as f32 * (self.em() + 2.0 * style.cell_padding[1]) + style.scrollbar_size;
        self.table_of(columns, Some(height), rows);
    }

    fn table_of(&self, columns: &[(&str, &str)], height: Option<f32>, rows: impl FnOnce()) {
        let mut flags =
            TableFlags::ROW_BG | TableFlags::SIZING_FIXED_FIT | TableFlags::NO_SAVED_SETTINGS;
        flags.set(TableFlags::SCROLL_X, height.is_some());
        let size = [0.0, height.unwrap_or(0.0)];
        let Some(_table) =
            self.begin_table_with_sizing(columns[0].0, columns.len(), flags, size, 0.0)
        else {
            return;
        };
        let mut first = TableColumnSetup::new(columns[0].0);
        first.flags.set(TableColumnFlags::WIDTH_STRETCH, height.is_none());
        self.table_setup_column_with(first);
        for (title, explanation) in columns {
            self.table_next_column();
            self.text_disabled(title);
            self.explain(explanation);
        }
        rows();
    }

    pub fn cell(&self, color: Color, text: &str) {
        self.table_next_column();
        self.text_colored(color, text);
    }

    /// Takes `size` of the panel for drawing on. It counts as the last widget.
    pub fn canvas(&self, name: &str, size: Vec2) -> (Painter<'_>, Rect) {
        let area = Rect::at(self.cursor_screen_pos().into(), size.max(Vec2::ONE));
        self.named(name, self.invisible_button(name, area.size().to_array()));
        (Painter::new(self.ui), area)
    }
}
