//! Sliders that change the emulated device while it runs, and what every schedule would reach on it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use imgui::SliderFlags;

use super::stages::in_order;
use crate::{
    frame::Face,
    pipeline::Settings,
    profile::{Cores, Cost, Millis, Profile, Rate},
    schedule::Schedule,
    sim::Simulation,
    timeline::Summary,
    ui::{
        bench::Bench,
        glossary,
        gui::{Gui, figure},
        task::Task,
        theme,
    },
};

const NAME: &str = "what-if";
const MOST_MS: f64 = 150.0;
const MOST_CORES: usize = 12;
/// Measured costs move by themselves, so predictions are renewed this often even with nothing changed.
const RENEWAL: Duration = Duration::from_secs(1);
const SIMULATED: &str = "What each schedule would reach on this device. Click one to run it. A stage with \
                         no slider, such as flow before it has run, counts as free.";

#[derive(Default)]
pub struct WhatIf {
    predictions: Vec<(String, Summary)>,
    predicting: Task<Vec<(String, Summary)>>,
    /// The profile and the faces that were predicted for last, and when.
    predicted: Option<(Arc<Profile>, Option<usize>, Instant)>,
}

/// The profile, with the measured cost of each stage that runs and that it does not list. One that
/// emulates nothing stands for this machine, and gets its cores.
fn completed(profile: &Profile, measured: &Profile) -> Profile {
    let mut complete = profile.clone();
    for (name, cost) in &measured.stages {
        complete.stages.entry(*name).or_insert_with(|| cost.clone());
    }
    if !profile.emulates() {
        complete.cores = complete.cores.or(measured.cores.clone());
    }
    complete
}

impl WhatIf {
    pub fn build(&mut self, gui: &Gui, bench: &mut Bench) {
        let Some(outcome) = &bench.session.outcome else { return };
        let complete = completed(&bench.session.settings.profile, &bench.session.measured);
        if complete.stages.is_empty() {
            return gui.text_disabled("Measuring…");
        }
        let camera_fps = outcome.source.fps;
        self.predict(bench, &complete, camera_fps);

        let _stopped = gui.begin_disabled(bench.session.pipeline().is_none());
        sliders(gui, bench, &complete);
        let columns = [
            ("simulated", SIMULATED),
            ("fps", glossary::FPS),
            ("latency", glossary::LATENCY),
            ("mask age", glossary::MASK_AGE),
            ("limit", glossary::BOTTLENECK),
        ];
        gui.table(&columns, || {
            for (name, summary) in &self.predictions {
                gui.table_next_column();
                let row = gui.selectable_config(name).span_all_columns(true);
                let clicked = row.selected(*name == bench.session.settings.schedule.name).build();
                if gui.named(&format!("simulated: {name}"), clicked) {
                    bench.set_schedule(name);
                }
                let age = summary.mask_age_frames.map(|age| age.mean);
                gui.cell(
                    if summary.is_camera_limited() { theme::GOOD } else { theme::TEXT },
                    &figure(summary.fps, 1),
                );
                gui.cell(theme::TEXT, &figure(summary.latency_ms.map(|ms| ms.mean), 0));
                gui.cell(
                    if age > Some(0.0) { theme::CAUTION } else { theme::TEXT },
                    &figure(age, 1),
                );
                gui.cell(theme::DIM, summary.bottleneck.map_or("", |stage| stage.as_str()));
            }
        });
        if gui.action("Save as profile", "Writes these costs to a file, for --profile.") {
            let description = "Set in the window. Stages that were not moved there keep their profile's or their measured cost.";
            let profile = Profile {
                description: description.to_owned(),
                camera_fps: Some(Rate::nearest(camera_fps)),
                ..complete
            };
            bench.save_text("profile", "toml", move || Ok(profile.to_toml()));
        }
        if let Some(summary) = bench.session.outcome.as_ref().map(|outcome| &outcome.summary) {
            let latency = figure(summary.latency_ms.map(|ms| ms.mean), 0);
            gui.beside(11.0);
            gui.text(format!("running: {} fps, {latency} ms", figure(summary.fps, 1)));
        }
    }

    fn predict(&mut self, bench: &Bench, complete: &Profile, camera_fps: f64) {
        if let Some(Ok(predictions)) = self.predicting.poll() {
            self.predictions = predictions;
        }
        let Settings { profile, faces, seed, .. } = &bench.session.settings;
        let is_current = |(old, old_faces, when): &(_, _, Instant)| {
            Arc::ptr_eq(old, profile) && old_faces == faces && when.elapsed() < RENEWAL
        };
        if self.predicting.is_pending() || self.predicted.as_ref().is_some_and(is_current) {
            return;
        }
        self.predicted = Some((Arc::clone(profile), *faces, Instant::now()));
        let simulation = Simulation {
            faces: charged_faces(bench),
            seed: *seed,
            camera_fps,
            ..Simulation::new(complete.clone().into())
        };
        self.predicting = Task::spawn(move || {
            let predict = |schedule: Schedule| {
                Some((schedule.name.clone(), simulation.predict(&schedule).ok()?))
            };
            Ok(Schedule::presets().into_iter().filter_map(predict).collect())
        });
    }
}

fn charged_faces(bench: &Bench) -> usize {
    let session = &bench.session;
    let found = || {
        let kept = session.log.recent.reel.get(session.shown.as_ref()?.frame.frame.id)?;
        Some(kept.used.as_ref()?.faces.as_ref()?.len())
    };
    session.settings.charged_faces().or_else(found).unwrap_or(1)
}

fn sliders(gui: &Gui, bench: &mut Bench, complete: &Profile) {
    let unmoved = Profile {
        cores: complete.cores.clone(),
        ..Profile::clone(&bench.session.settings.profile)
    };
    let mut profile = unmoved.clone();
    for (name, cost) in in_order(&complete.stages) {
        let mut ms = cost.mean_ms(0);
        let per_face =
            cost.per_face_ms.map_or(String::new(), |ms| format!(" + {:.1} a face", ms.get()));
        let origin = if profile.stages.contains_key(name) { "" } else { ", measured" };
        gui.field(name);
        let slider = gui.slider_config(format!("##{name}"), 0.0, MOST_MS);
        if gui.named(
            &format!("cost: {name}"),
            slider.display_format(format!("%.1f ms{per_face}{origin}")).build(&mut ms),
        ) {
            let steady =
                Cost { ms: Some(Millis::nearest(ms)), samples_ms: Vec::new(), ..cost.clone() };
            profile.stages.insert(*name, steady);
        }
        gui.explain(
            "Holds the stage for this long. It cannot be made faster than this machine runs it.",
        );
    }

    let half = (gui.room().x - 5.0 * gui.em()) / 2.0;
    let mut faces = charged_faces(bench);
    gui.field("load");
    gui.set_next_item_width(half);
    let slider = gui.slider_config("##faces", 0, Face::MAX).flags(SliderFlags::ALWAYS_CLAMP);
    if gui.named("faces", slider.display_format("faces: %d").build(&mut faces)) {
        bench.session.change(|pipeline| {
            pipeline.set_faces(Some(faces));
            Ok(())
        });
    }
    gui.explain("The faces that costs are charged for.");

    let mut cores = profile.cores.as_ref().map_or(0, |cores| cores.speeds().len());
    gui.same_line();
    gui.set_next_item_width(-1.0);
    let slider = gui.slider_config("##cores", 0, MOST_CORES).flags(SliderFlags::ALWAYS_CLAMP);
    if gui.named(
        "cores",
        slider
            .display_format(if cores == 0 { "cores: any" } else { "cores: %d" })
            .build(&mut cores),
    ) {
        profile.cores = Cores::equal(cores).ok();
    }
    gui.explain("How many stages can hold a CPU core at once.");

    if profile != unmoved {
        let description = "The device as it is set under What if.".to_owned();
        let profile = Profile { name: NAME.to_owned(), description, fit: None, ..profile };
        bench.session.change(|pipeline| pipeline.set_profile(profile.into()));
    }
}
