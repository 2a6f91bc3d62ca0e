//! What each thread and the GPU did, and what they waited for.
//!
//! At a useful zoom a scrolling view would be a blur. So the live view holds still, as an oscilloscope's
//! does, and is triggered anew by a presented frame twice a second.

mod lanes;

use std::{ops::Range, time::Duration};

use glam::{Vec2, vec2};
use imgui::MouseButton;

use self::lanes::{Block, Kind, Lane};
use crate::{
    frame::{Blocker, FrameId},
    timeline::{Event, History, millis},
    ui::{
        bench::Bench,
        gui::Gui,
        painter::{Painter, Rect},
        theme,
    },
};

/// The narrowest and the widest view, in seconds.
const SPANS: Range<f64> = 0.002..30.0;
/// A view wider than this scrolls.
const WIDEST_STILL: f64 = 2.5;
const TRIGGER_INTERVAL: f64 = 0.5;
/// Slices are recorded when they end, so the very newest stretch has gaps.
const SETTLING: Duration = Duration::from_millis(150);
/// No more blocks than this are drawn in all lanes together. imgui aborts if a panel outgrows its
/// 16-bit indices.
const MOST_BLOCKS: f32 = 4800.0;

pub struct Timeline {
    /// In seconds, as is `span`.
    end: f64,
    span: f64,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { end: 0.0, span: 0.3 }
    }
}

/// Maps times to pixels.
struct Axis {
    area: Rect,
    start: f64,
    span: f64,
}

fn time(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds.max(0.0))
}

impl Axis {
    fn x(&self, time: Duration) -> f32 {
        self.area.min.x
            + ((time.as_secs_f64() - self.start) / self.span) as f32 * self.area.size().x
    }

    fn seconds(&self, x: f32) -> f64 {
        self.start + f64::from((x - self.area.min.x) / self.area.size().x) * self.span
    }

    /// The visible part of a block in `row`.
    fn place(&self, row: Rect, block: &Block) -> Rect {
        let left = self.x(block.time.start).max(row.min.x).floor();
        row.columns(left, (self.x(block.time.end).min(row.max.x).floor() - 1.0).max(left + 1.0))
    }
}

impl Timeline {
    pub fn build(&mut self, gui: &Gui, bench: &mut Bench) {
        self.toolbar(gui, bench);
        let em = gui.em();
        let (painter, whole) = gui.canvas("Lanes", gui.room());
        let area = Rect { min: whole.min + vec2(4.8, 1.2) * em, max: whole.max }.non_empty();
        self.follow(bench);
        self.interact(gui, bench, &self.axis(area));

        let (axis, history) = (self.axis(area), &bench.recent().history);
        let lanes = lanes::during(history, &(time(axis.start)..time(self.end)));
        let pitch = (area.size().y / lanes.len().max(1) as f32).min(2.6 * em);
        let row = |index: usize| {
            let top = area.min + vec2(0.0, (index as f32 * pitch).floor());
            Rect::at(top, vec2(area.size().x, (0.88 * pitch).floor()))
        };
        let rows: Vec<_> =
            lanes.iter().enumerate().map(|(index, lane)| (row(index), lane)).collect();
        let hovered = rows.iter().filter(|_| gui.is_item_hovered()).find_map(|(row, lane)| {
            lane.blocks.iter().find(|block| axis.place(*row, block).contains(gui.pointer()))
        });
        let at_cursor = bench.pause.as_ref().and_then(|pause| Some(pause.frame()?.frame.id));
        let lit = hovered.and_then(|block| block.frame).or(at_cursor);

        ruler(gui, &painter, &axis);
        let grain = (area.size().x * lanes.len() as f32 / MOST_BLOCKS).floor();
        for (row, lane) in &rows {
            painter.text(vec2(whole.min.x, row.centre().y), vec2(0.0, 0.5), theme::DIM, &lane.name);
            paint_lane(&painter, &axis, *row, lane, lit, grain);
        }
        painter.within(area, || {
            lit.into_iter().for_each(|frame| paint_path(gui, &painter, &axis, &rows, frame));
            paint_changes(gui, &painter, &axis, history);
            if bench.pause.is_some() {
                painter.rule(area, axis.x(bench.cursor()), theme::TEXT);
            }
        });
        hovered.into_iter().for_each(|block| gui.tip(&describe(block, history)));
    }

    fn axis(&self, area: Rect) -> Axis {
        Axis { area, start: self.end - self.span, span: self.span }
    }

    fn toolbar(&mut self, gui: &Gui, bench: &mut Bench) {
        if gui.action("Previous", "Steps a frame back. (Left)") {
            bench.paused().step(-1);
        }
        gui.same_line();
        if gui.action("Next", "Steps a frame on. (Right)") {
            bench.paused().step(1);
        }
        gui.same_line();
        if gui.action(
            "Slowest",
            "Goes to the longest frame time of the last 30 s, and then to the next. (S)",
        ) {
            bench.paused().next_slowest();
        }
        for (label, factor) in [("Zoom out", 2.0), ("Zoom in", 0.5)] {
            gui.beside(5.0);
            if gui.action(label, "The wheel zooms too.") {
                self.zoom(
                    factor,
                    bench.cursor().as_secs_f64().clamp(self.end - self.span, self.end),
                );
            }
        }
        gui.beside(22.0);
        gui.text_disabled("A colour is a frame. Red is a thread that is held up.");
    }

    fn zoom(&mut self, factor: f64, around: f64) {
        let span = (self.span * factor).clamp(SPANS.start, SPANS.end);
        (self.end, self.span) = (around + (self.end - around) * span / self.span, span);
    }

    /// Moves the view to the present, or to a cursor that has jumped out of it.
    fn follow(&mut self, bench: &mut Bench) {
        if let Some(pause) = &mut bench.pause {
            let (cursor, now) =
                (pause.cursor.as_secs_f64(), pause.recent.history.now().as_secs_f64());
            let comfortable = self.end - 0.6 * self.span..self.end - 0.05 * self.span;
            if std::mem::take(&mut pause.has_jumped) && !comfortable.contains(&cursor) {
                self.end = cursor + 0.2 * self.span;
            }
            self.end = self.end.clamp(now - History::LENGTH.as_secs_f64(), now + self.span / 2.0);
            return;
        }
        let history = &bench.recent().history;
        let settled = history.now().saturating_sub(SETTLING);
        if self.span > WIDEST_STILL {
            self.end = history.now().as_secs_f64();
        } else if !(0.0..TRIGGER_INTERVAL).contains(&(settled.as_secs_f64() - self.end)) {
            let lately = history.since(time(settled.as_secs_f64() - TRIGGER_INTERVAL / 2.0));
            let trigger = lately.filter_map(Event::presented).rfind(|shown| shown.at <= settled);
            self.end = trigger.map_or(settled, |shown| shown.at).as_secs_f64();
        }
    }

    fn interact(&mut self, gui: &Gui, bench: &mut Bench, axis: &Axis) {
        let (io, under_pointer) = (gui.io(), axis.seconds(gui.pointer().x));
        if gui.is_item_hovered() && io.mouse_wheel != 0.0 {
            let around = if bench.pause.is_some() { under_pointer } else { self.end };
            self.zoom(0.8f64.powf(io.mouse_wheel.into()), around);
        }
        if gui.is_item_activated() {
            let pause = bench.paused();
            (pause.cursor, pause.has_jumped) =
                (time(under_pointer).min(pause.recent.history.now()), false);
        }
        if gui.is_item_active() && gui.is_mouse_dragging(MouseButton::Left) {
            self.end -= f64::from(io.mouse_delta[0] / axis.area.size().x) * self.span;
        }
    }
}

/// Grid lines at round distances from the view's start.
fn ruler(gui: &Gui, painter: &Painter, axis: &Axis) {
    let least = 1000.0 * axis.span * f64::from(5.0 * gui.em() / axis.area.size().x);
    let unit = 10f64.powf(least.log10().floor());
    let step_ms = [1.0, 2.0, 5.0]
        .map(|times| times * unit)
        .into_iter()
        .find(|&step| step >= least)
        .unwrap_or(10.0 * unit);
    let pixels = (step_ms / 1000.0 / axis.span) as f32 * axis.area.size().x;
    for index in 0..=(axis.area.size().x / pixels) as u32 {
        let (x, ms) = (axis.area.min.x + index as f32 * pixels, f64::from(index) * step_ms);
        painter.rule(axis.area, x, theme::CONTROL);
        let text = if step_ms < 1000.0 {
            format!("{ms:.*} ms", usize::from(step_ms < 1.0))
        } else {
            format!("{} s", ms / 1000.0)
        };
        if x + painter.measure(&text).x < axis.area.max.x {
            painter.text(vec2(x, axis.area.min.y - 2.0), Vec2::Y, theme::DIM, &text);
        }
    }
}

/// Whether a thread that waits for this has a frame that it could otherwise be working on.
fn holds_up(blocker: Blocker) -> bool {
    !matches!(blocker, Blocker::Camera | Blocker::Frame)
}

/// A block that would add no more than `grain` pixels is left out.
fn paint_lane(
    painter: &Painter,
    axis: &Axis,
    row: Rect,
    lane: &Lane,
    lit: Option<FrameId>,
    grain: f32,
) {
    let mut painted_until = f32::MIN;
    for block in &lane.blocks {
        let area = axis.place(row, block);
        if let Kind::Wait(blocker) = block.kind
            && !holds_up(blocker)
        {
            painter.label(
                area,
                theme::faded(theme::DIM, 0.55),
                &[&format!("waits for {}", blocker.label()), blocker.label()],
            );
            continue;
        }
        if area.max.x <= painted_until + grain || area.min.x >= row.max.x {
            continue;
        }
        painted_until = area.max.x;
        let area = area.columns(area.min.x.min(area.max.x - grain), area.max.x);
        let is_dimmed = lit.is_some() && block.frame != lit;
        let color = theme::faded(
            block.frame.map_or(theme::DIM, theme::of_frame),
            if is_dimmed { 0.3 } else { 1.0 },
        );
        let (ink, number) = (
            if is_dimmed { theme::TEXT } else { theme::INK },
            block.frame.map(|frame| frame.to_string()).unwrap_or_default(),
        );
        match block.kind {
            Kind::Wait(blocker) => {
                painter.fill(area, theme::faded(theme::BAD, 0.16));
                painter
                    .fill(Rect { min: area.point(Vec2::Y) - vec2(0.0, 2.0), ..area }, theme::BAD);
                let (on, short) =
                    (blocker.label(), String::from_iter(blocker.label().chars().take(3)));
                painter.label(area, theme::BAD, &[&format!("waits for {on}"), on, &short]);
            }
            Kind::Work(name) => {
                painter.fill(area, color);
                painter.label(area, ink, &[&format!("{name} {number}"), &name, &number]);
            }
            Kind::Shown(shown) => {
                painter.fill(area, color);
                let mask = shown.mask_frame.filter(|&mask| mask != shown.frame.id);
                painter.label(
                    area,
                    ink,
                    &[
                        &mask.map_or(number.clone(), |mask| format!("{number}, mask {mask}")),
                        &number,
                    ],
                );
            }
        }
    }
}

/// Marks where settings changed. A dragged slider makes hundreds of changes, so there is a line for
/// each column of pixels, and a caption only where the next leaves room.
fn paint_changes(gui: &Gui, painter: &Painter, axis: &Axis, history: &History) {
    let (mut ruled, mut free_until) = (axis.area.max.x, f32::INFINITY);
    for change in history.since(time(axis.start)).rev().filter_map(Event::change) {
        let x = axis.x(change.at).floor();
        if x >= ruled {
            continue;
        }
        ruled = x;
        painter.rule(axis.area, x, theme::VIOLET);
        let text = format!("{}: {}", change.setting, change.value);
        if x + painter.measure(&text).x + gui.em() < free_until {
            painter.caption(vec2(x + 2.0, axis.area.min.y), Vec2::ZERO, theme::VIOLET, &text);
            free_until = x;
        }
    }
}

/// Links each of a frame's blocks to the one that ended last before it began.
fn paint_path(gui: &Gui, painter: &Painter, axis: &Axis, rows: &[(Rect, &Lane)], frame: FrameId) {
    let own =
        rows.iter().flat_map(|(row, lane)| lane.blocks.iter().map(move |block| (*row, block)));
    let own: Vec<_> = own.filter(|(_, block)| block.frame == Some(frame)).collect();
    for (row, block) in &own {
        let earlier = own.iter().filter(|(_, other)| other.time.end <= block.time.start);
        if let Some((from_row, from)) =
            earlier.max_by_key(|(_, other)| other.time.end).filter(|(other, _)| other != row)
        {
            let ends = [
                vec2(axis.x(from.time.end), from_row.centre().y),
                vec2(axis.x(block.time.start), row.centre().y),
            ];
            painter.path(ends, theme::TEXT, 0.1 * gui.em());
            painter.dot(ends[1], 0.17 * gui.em(), theme::TEXT);
        }
    }
}

fn describe(block: &Block, history: &History) -> String {
    let length = millis(block.time.end.saturating_sub(block.time.start));
    let mut text = match block.kind {
        Kind::Work(name) => format!("{name}: {length:.2} ms"),
        Kind::Wait(blocker) => format!("Waits {length:.2} ms for {}", blocker.label()),
        Kind::Shown(_) => format!("On show for {length:.1} ms"),
    };
    text.extend(block.cpu.map(|cpu| format!("\n{:.2} ms of this machine's CPU", millis(cpu))));
    if let Some(frame) = block.frame {
        let mut later = history.since(block.time.start).filter_map(Event::presented);
        text += &match later.find(|shown| shown.frame.id == frame) {
            Some(shown) => format!(
                "\n{}\n{:.1} ms after capture",
                super::video::mask_note(&shown).1,
                millis(shown.latency())
            ),
            None => format!("\nframe {frame}"),
        };
    }
    text
}
