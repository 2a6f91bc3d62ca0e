//! What runs: the schedule, the device, the source and the scene.

use std::sync::LazyLock;

use super::params;
use crate::{
    frame::{Face, Size},
    profile::{Profile, Rate},
    scene::Scene,
    schedule::{Goal, Schedule},
    source::{self, CameraInfo, Origin},
    ui::{bench::Bench, gui::Gui, keys, theme},
};

const SIZES: [Size; 5] = [
    Size::new(320, 180),
    Size::new(640, 360),
    Size::new(960, 540),
    Size::new(1280, 720),
    Size::new(1920, 1080),
];

static SCHEDULES: LazyLock<Vec<Schedule>> =
    LazyLock::new(|| keys::schedule_names().flat_map(Schedule::find).collect());

/// Asking the system takes too long for every frame, so each list is kept while its picker is open.
#[derive(Default)]
pub struct Controls {
    cameras: Option<Vec<CameraInfo>>,
    modes: Option<Vec<(Size, u32)>>,
}

fn names(names: Vec<&'static str>) -> Vec<(String, &'static str)> {
    names.into_iter().map(|name| (name.to_owned(), name)).collect()
}

impl Controls {
    pub fn build(&mut self, gui: &Gui, bench: &mut Bench) {
        let _busy = gui.begin_disabled(bench.lab.is_busy() || bench.session.is_starting());
        let is_stopped = bench.session.pipeline().is_none();
        let stopped = gui.begin_disabled(is_stopped);
        schedules(gui, bench);
        gui.separator();
        gui.field("Device");
        let profile = &bench.session.settings.profile;
        let picked = gui.pick("Device", &profile.name, || names(Profile::builtin_names()));
        gui.explain(&profile.description);
        picked.into_iter().for_each(|name| bench.set_profile(name));
        drop(stopped);

        self.source(gui, bench);
        self.mode(gui, bench);
        let _stopped = gui.begin_disabled(is_stopped);
        gui.field("Scene");
        if let Some(name) =
            gui.pick("Scene", bench.session.settings.scene.name(), || names(Scene::builtin_names()))
        {
            bench.set_scene(name);
        }
        params::build(gui, &mut bench.session);
    }

    fn source(&mut self, gui: &Gui, bench: &mut Bench) {
        let session = &mut bench.session;
        let current = session
            .outcome
            .as_ref()
            .map_or(session.settings.source.to_string(), |run| run.source.name.clone());
        let known = self.cameras.take();
        gui.field("Source");
        let picked = gui.pick("Source", &current, || {
            let cameras = self.cameras.insert(known.unwrap_or_else(source::cameras)).iter();
            let cameras = cameras
                .map(|camera| (camera.name.clone(), Some(Origin::Webcam(Some(camera.index)))));
            let file =
                cfg!(not(target_os = "android")).then(|| ("A video or a still…".to_owned(), None));
            cameras.chain([("demo".to_owned(), Some(Origin::Demo))]).chain(file).collect()
        });
        match picked {
            Some(Some(origin)) => session.set_source(origin),
            Some(None) => return bench.browse(),
            None => {}
        }
        if session.settings.source == Origin::Demo {
            gui.field("People");
            let people = session.settings.faces.unwrap_or(1).to_string();
            if let Some(people) = gui
                .pick("People", &people, || (1..=Face::MAX).map(|n| (n.to_string(), n)).collect())
            {
                session.restart(|settings| settings.faces = Some(people));
            }
        }
    }

    fn mode(&mut self, gui: &Gui, bench: &mut Bench) {
        let session = &mut bench.session;
        let current =
            session.outcome.as_ref().map(|run| format!("{}, {:.0} fps", run.size, run.source.fps));
        let known = self.modes.take();
        gui.field("Mode");
        let picked = gui.pick("Mode", &current.unwrap_or_default(), || {
            let mut options = vec![("The source's own".to_owned(), (None, None))];
            if let Origin::Webcam(index) = session.settings.source {
                let modes = self.modes.insert(
                    known.unwrap_or_else(|| source::camera_modes(index).unwrap_or_default()),
                );
                let option = |&(size, fps): &(Size, u32)| {
                    (format!("{size}, {fps} fps"), (Some(size), Some(Rate::nearest(fps.into()))))
                };
                options.extend(modes.iter().map(option));
            } else {
                options.extend(
                    SIZES.map(|size| (size.to_string(), (Some(size), session.settings.fps))),
                );
            }
            options
        });
        gui.explain("The size at which frames are processed, and the camera's rate.");
        if let Some(mode) = picked {
            session.restart(|settings| (settings.size, settings.fps) = mode);
        }
    }
}

fn schedules(gui: &Gui, bench: &mut Bench) {
    let current = bench.session.settings.schedule.clone();
    let columns = ((gui.room().x / (7.9 * gui.em())) as usize).clamp(1, 3);
    let (left, pitch) = (gui.cursor_pos()[0], gui.room().x / columns as f32 + 0.4 * gui.em());
    let own = (!SCHEDULES.iter().any(|known| known.name == current.name)).then_some(&current);
    for (index, schedule) in SCHEDULES.iter().chain(own).enumerate() {
        if index % columns != 0 {
            gui.same_line_with_pos(left + (index % columns) as f32 * pitch);
        }
        let clicked = gui.radio_button_bool(&schedule.name, schedule.name == current.name);
        gui.explain(&schedule.description);
        if gui.named(&schedule.name, clicked) && schedule.name != current.name {
            bench.set_schedule(&schedule.name);
        }
    }
    if let Some(goal) = current.auto {
        limits(gui, bench, goal);
    }
}

/// What `auto` is held to, and what it has chosen.
fn limits(gui: &Gui, bench: &mut Bench, old: Goal) {
    let limit = |name: &str, limit: &mut Option<f64>, values: [f64; 5]| {
        let option =
            |limit: Option<f64>| (limit.map_or("any".to_owned(), |limit| limit.to_string()), limit);
        let options = || [None].into_iter().chain(values.map(Some)).map(option).collect();
        gui.field(name);
        *limit = gui.pick(name, &option(*limit).0, options).unwrap_or(*limit);
    };
    let mut goal = old;
    gui.toggle("Aligned", &mut goal.aligned, "Every picture must get its own mask and landmarks.");
    limit("Least fps", &mut goal.min_fps, [15.0, 20.0, 24.0, 27.0, 29.0]);
    limit("Most ms", &mut goal.max_latency_ms, [40.0, 60.0, 80.0, 100.0, 150.0]);
    gui.explain("The highest mean latency.");
    if goal != old {
        bench.session.change(|pipeline| pipeline.set_schedule(Schedule::auto(goal)));
    }
    if let Some(pipeline) = bench.session.pipeline() {
        gui.text_disabled(format!("Now: {}", pipeline.plan().name));
    }
    if let Some(reason) = &bench.session.log.auto_reason {
        gui.paragraph(theme::VIOLET, reason);
    }
}
