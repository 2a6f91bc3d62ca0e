//! The answer at a glance: four figures, and the sentence that says what limits them.

use super::plots;
use crate::{
    experiment,
    pipeline::Outcome,
    ui::{
        bench::Bench,
        glossary,
        gui::{Gui, figure},
        session::FIGURES_WINDOW,
        theme,
    },
};

/// The profile that one click emulates.
const PHONE: &str = "mi-note2";

/// The run that the panels describe, or `None` after saying that there is none yet.
pub fn outcome<'a>(gui: &Gui, bench: &'a Bench) -> Option<&'a Outcome> {
    let outcome =
        bench.pause.as_ref().map_or(&bench.session.outcome, |pause| &pause.outcome).as_ref();
    if outcome.is_none() {
        gui.text_disabled("Starting…");
    }
    outcome
}

pub fn build(gui: &Gui, bench: &mut Bench) {
    let Some(outcome) = outcome(gui, bench) else { return };
    let run = experiment::run(&bench.session.settings, outcome);
    let summary = &run.summary;
    let age = summary.mask_age_frames.map(|age| age.mean);
    let keeps_up = if summary.is_camera_limited() { theme::GOOD } else { theme::TEXT };
    let trails = if age > Some(0.0) { theme::CAUTION } else { theme::TEXT };
    let tiles = [
        ("fps", figure(summary.fps, 1), keeps_up, glossary::FPS),
        (
            "ms latency",
            figure(summary.latency_ms.map(|ms| ms.mean), 0),
            theme::TEXT,
            glossary::LATENCY,
        ),
        ("mask age", figure(age, 1), trails, glossary::MASK_AGE),
        (
            "% GPU busy",
            figure(summary.gpu_busy.map(|share| 100.0 * share), 0),
            theme::TEXT,
            glossary::GPU_BUSY,
        ),
    ];
    let (left, pitch) = (gui.cursor_pos()[0], gui.room().x / (tiles.len() as f32 + 0.15));
    for (index, (unit, value, color, meaning)) in tiles.into_iter().enumerate() {
        if index > 0 {
            gui.same_line_with_pos(left + index as f32 * pitch);
        }
        gui.group(|| {
            gui.headline(color, &value);
            gui.text_disabled(unit);
        });
        gui.explain(meaning);
    }
    let setup = format!("{}, {}", run.schedule, run.kind);
    gui.text_disabled(format!("{setup}, last {} s", FIGURES_WINDOW.as_secs()));
    if summary.fps.is_some() {
        gui.named(&setup, ());
    }
    gui.explain(glossary::KIND);

    // At least as high as two lines, so that the plots stay still while the sentence changes.
    let below = gui.cursor_pos()[1] + 2.0 * gui.text_line_height_with_spacing();
    if summary.fps.is_some() {
        gui.paragraph(theme::TEXT, &run.verdict().replace('`', ""));
        gui.explain(glossary::BOTTLENECK);
    }
    if summary.fps.is_some() && !bench.session.settings.profile.emulates() {
        let why = format!(
            "Holds each stage to its cost on a phone ({PHONE}), where the schedules differ."
        );
        if gui.main_action("Emulate a phone", &why) {
            bench.set_profile(PHONE);
        }
    }
    gui.set_cursor_pos([left, gui.cursor_pos()[1].max(below)]);
    plots::build(gui, bench);
}
