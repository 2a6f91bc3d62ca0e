//! What is not docked: the top bar, notices and the help overlay.

use glam::Vec2;
use imgui::{Condition, StyleColor, WindowFlags};

use crate::ui::{bench::Bench, gui::Gui, keys::SHORTCUTS, notices::Notices, theme};

const FLOATING: WindowFlags = WindowFlags::NO_DECORATION
    .union(WindowFlags::ALWAYS_AUTO_RESIZE)
    .union(WindowFlags::NO_DOCKING)
    .union(WindowFlags::NO_MOVE)
    .union(WindowFlags::NO_SAVED_SETTINGS);

/// Returns whether the user wants the initial layout back.
pub fn build(gui: &Gui, bench: &mut Bench, is_narrow: bool) -> bool {
    let Some(_bar) = gui.begin_main_menu_bar() else { return false };
    let _flat = gui.push_style_color(StyleColor::Button, theme::WELL);
    let pause = if bench.pause.is_some() { "Resume" } else { "Pause" };
    if gui.action(
        pause,
        "Freezes the panels. The pipeline runs on, so its figures stay true. (Space)",
    ) {
        bench.toggle_pause();
    }
    let is_tracing = bench.session.log.is_tracing();
    let color =
        gui.push_style_color(StyleColor::Text, if is_tracing { theme::BAD } else { theme::TEXT });
    let trace = if is_tracing { "Stop trace" } else { "Start trace" };
    if gui.action(
        trace,
        "Writes a Chrome trace, for ui.perfetto.dev, from now until you stop it. (T)",
    ) {
        bench.toggle_trace();
    }
    drop(color);
    if gui.action("Save last 30 s", "Writes what has just happened as a Chrome trace. (L)") {
        bench.save_recent_trace();
    }
    if is_narrow {
        return false;
    }
    if gui.action(
        "Open…",
        "A video, still, scene, profile, schedule or model. Dropping it here works too.",
    ) {
        bench.browse();
    }
    let resets = gui.action("Reset layout", "");
    bench.shows_help ^= gui.action("Help", "Keys and gestures (?)");

    if let Some(gpu) = bench.session.outcome.as_ref().and_then(|outcome| outcome.gpu.as_ref()) {
        let start = gui.window_size()[0] - gui.calc_text_size(&gpu.driver.renderer)[0] - gui.em();
        if start > gui.cursor_pos()[0] {
            gui.set_cursor_pos([start, gui.cursor_pos()[1]]);
            gui.text_disabled(&gpu.driver.renderer);
            gui.explain(&gpu.driver.version);
        }
    }
    resets
}

pub fn notices(gui: &Gui, notices: &mut Notices) {
    let (screen, notices) = (Vec2::from(gui.io().display_size), notices.current());
    if notices.is_empty() {
        return;
    }
    let _background = gui.push_style_color(StyleColor::WindowBg, theme::CONTROL);
    let window =
        gui.window("Notices").position([screen.x / 2.0, screen.y - gui.em()], Condition::Always);
    window.position_pivot([0.5, 1.0]).flags(FLOATING).build(|| {
        let _wrap = gui.push_text_wrap_pos_with_pos((0.9 * screen.x).min(50.0 * gui.em()));
        notices.retain(|notice| {
            gui.text_colored(
                if notice.is_problem { theme::CAUTION } else { theme::GOOD },
                &notice.text,
            );
            !gui.named(&notice.text, gui.is_item_clicked())
        });
    });
}

pub fn help(gui: &Gui, is_open: &mut bool) {
    if !*is_open {
        return;
    }
    let _background = gui.push_style_color(StyleColor::WindowBg, theme::CONTROL);
    let middle = Vec2::from(gui.io().display_size) / 2.0;
    let window = gui.window("Help").position(middle.to_array(), Condition::Always);
    window.position_pivot([0.5; 2]).flags(FLOATING).build(|| {
        let gestures = [
            ("Wheel", "Zoom the timeline"),
            ("Click", "Put the timeline's cursor there"),
            ("Drag", "Move along the timeline, or dock a tab elsewhere"),
            ("Drop a file", "Open a video, still, scene, profile, schedule or model"),
        ];
        let keys = SHORTCUTS.iter().map(|shortcut| (shortcut.press.name(), shortcut.meaning));
        for (press, meaning) in
            keys.chain(gestures.map(|(name, meaning)| (name.to_owned(), meaning)))
        {
            gui.text_colored(theme::ACCENT, press);
            gui.same_line_with_pos(6.5 * gui.em());
            gui.text(meaning);
        }
        *is_open &= !gui.main_action("Close", "");
    });
}
