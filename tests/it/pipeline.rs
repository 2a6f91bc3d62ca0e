//! The threaded pipeline, judged by the pixels that it presents.
//!
//! The source shows a bar that stands in a different column on every frame. The scene puts the camera's
//! picture in red and the mask in green, so each output says by itself which frames it was made from.

mod device;
#[cfg(target_os = "linux")]
mod endurance;
mod faults;
mod preview;
mod reproject;

use std::{
    fs,
    sync::{Arc, mpsc},
};

use framelab::{
    files::Document,
    frame::{Findings, Layout, Picture, Size},
    gl::{ContextPool, Usage},
    pipeline::{Length, Outcome, Outputs, Pace, Pipeline, Settings},
    profile::Profile,
    scene::Scene,
    schedule::Schedule,
    source::{Delivery, Info, Source},
    timeline::{Activity, Detail, Event, Presented, Sink},
    vision::{Stage, StageSpec, View},
};

const COLUMNS: u64 = 64;
const COLUMN_WIDTH: u64 = 4;
const SIZE: Size = Size::new((COLUMNS * COLUMN_WIDTH) as u32, 8);
const FRAMES: u64 = 40;
const MATCHED: [&str; 6] =
    ["sync", "detect-thread", "segment-thread", "double-buffer", "fork-join", "pipelined"];

struct Bars(Info, u64);

impl Bars {
    fn new() -> Self {
        Self(Info { name: "bars".into(), size: SIZE, fps: 250.0, live: false, endless: true }, 0)
    }
}

impl Source for Bars {
    fn info(&self) -> &Info {
        &self.0
    }

    fn next(&mut self) -> anyhow::Result<Delivery> {
        let pixel =
            |x| if x / COLUMN_WIDTH == self.1 % COLUMNS { [255; 4] } else { [0, 200, 0, 255] };
        let row: Vec<u8> = (0..u64::from(SIZE.width)).flat_map(pixel).collect();
        self.1 += 1;
        let picture = Picture::new(SIZE, Layout::Rgba, row.repeat(SIZE.height as usize)).into();
        Ok(Delivery::Picture { picture, captured: None, skipped: 0 })
    }
}

/// What one output's pixels say: the column of the picture's bar, and of the mask's.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Seen {
    picture: Option<u64>,
    mask: Option<u64>,
}

impl Seen {
    fn in_picture(picture: &Picture) -> Self {
        let bar = |channel: u64| {
            let width = u64::from(picture.size().width) / COLUMNS;
            let level =
                |column| picture.bytes()[(4 * (column * width + width / 2) + channel) as usize];
            let lit: Vec<_> = (0..COLUMNS).filter(|&column| level(column) > 128).collect();
            assert!(lit.len() <= 1, "the picture is torn between frames {lit:?}");
            lit.first().copied()
        };
        Self { picture: bar(0), mask: bar(1) }
    }

    fn aligned(frame: u64) -> Self {
        Self { picture: Some(frame % COLUMNS), mask: Some(frame % COLUMNS) }
    }
}

fn scene(shader: &str) -> Arc<Scene> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("pass.glsl"), shader).unwrap();
    let path = folder.path().join("scene.toml");
    fs::write(&path, "format = 1\n[[pass]]\nshader = \"pass.glsl\"").unwrap();
    Scene::find(path.to_str().unwrap()).unwrap().into()
}

fn pairing_scene() -> Arc<Scene> {
    scene(
        "uniform sampler2D mask;\nvec4 apply(vec4 color) { return vec4(color.r, here(mask).r, 0.0, 1.0); }",
    )
}

fn profile(text: &str) -> Arc<Profile> {
    Profile::parse(&Document::named("test", format!("format = 1\n{text}"))).unwrap().into()
}

/// Every frame, with a segmentation that is slow and uneven enough for workers to overtake each other.
fn settings(schedule: &str) -> Settings {
    Settings {
        schedule: Schedule::find(schedule).unwrap(),
        scene: pairing_scene(),
        profile: profile("[stages.segment]\nsamples_ms = [3, 12]\n[stages.face]\nms = 1"),
        length: Length::Frames(FRAMES),
        pace: Pace::EveryFrame,
        ..Settings::default()
    }
}

struct Played {
    shown: Vec<(Presented, Seen)>,
    events: Vec<Event>,
    notices: Vec<String>,
    outcome: Outcome,
    result: anyhow::Result<()>,
}

#[derive(Default)]
pub struct Notices(pub Vec<String>);

impl Sink for Notices {
    fn record(&mut self, _event: &Event) {}

    fn record_detail(&mut self, detail: &Detail) {
        if let Detail::Notice(text) = detail {
            self.0.push(text.clone());
        }
    }
}

impl Played {
    fn on(pool: &ContextPool, settings: &Settings, meanwhile: impl FnMut(&mut Pipeline)) -> Self {
        let (send, shown) = mpsc::channel();
        let tap = move |frame: &Presented, picture: &Arc<Picture>| {
            send.send((*frame, Seen::in_picture(picture))).unwrap()
        };
        let mut pipeline =
            Pipeline::start(settings, Box::new(Bars::new()), pool, Outputs::tap(tap)).unwrap();
        let mut sinks = (Vec::new(), Notices::default());
        let result = pipeline.wait(&mut sinks, meanwhile);
        Self {
            shown: shown.try_iter().collect(),
            events: sinks.0,
            notices: sinks.1.0,
            outcome: pipeline.outcome(),
            result,
        }
    }

    fn new(settings: &Settings) -> Self {
        Self::on(&ContextPool::headless(settings.contexts()).unwrap(), settings, |_| ())
    }

    /// What the pixels say, once it is checked that the timeline says the same.
    fn seen(&self) -> Vec<Seen> {
        self.result.as_ref().unwrap();
        for (frame, seen) in &self.shown {
            let claimed = Seen {
                picture: Some(frame.frame.id % COLUMNS),
                mask: frame.mask_frame.map(|id| id % COLUMNS),
            };
            assert_eq!(*seen, claimed);
        }
        self.shown.iter().map(|(_, seen)| *seen).collect()
    }

    fn threads_of(&self, stage: &str) -> Vec<&'static str> {
        let lane = |event: &Event| match event {
            Event::Slice(slice) if slice.activity == Activity::Stage(stage.into()) => {
                Some(slice.lane.as_str())
            }
            _ => None,
        };
        Vec::from_iter(
            self.events.iter().filter_map(lane).collect::<std::collections::BTreeSet<_>>(),
        )
    }
}

#[test]
fn matched_schedules_pair_every_picture_with_its_own_mask() {
    for schedule in MATCHED {
        let settings = settings(schedule);
        // A schedule that holds a frame back shows the first at once, with an empty mask, and then again.
        let preview =
            (settings.schedule.delay > 0).then_some(Seen { picture: Some(0), mask: None });
        let expected: Vec<_> = preview.into_iter().chain((0..FRAMES).map(Seen::aligned)).collect();
        let played = Played::new(&settings);
        assert_eq!(played.seen(), expected, "{schedule}");
        assert!(
            played.shown.iter().all(|(frame, _)| frame.detect_frame == frame.mask_frame),
            "{schedule}"
        );
    }
}

#[test]
fn they_stay_paired_when_the_camera_outruns_them() {
    for schedule in MATCHED {
        let played = Played::new(&Settings { pace: Pace::Camera, ..settings(schedule) });
        assert!(played.seen()[1..].iter().all(|seen| seen.mask == seen.picture), "{schedule}");
        let summary = &played.outcome.summary;
        assert_eq!(summary.frames + summary.dropped.unwrap(), FRAMES, "{schedule}");
        assert_eq!(played.seen().last(), Some(&Seen::aligned(FRAMES - 1)), "{schedule}");
    }
}

#[test]
fn async_shows_every_picture_with_an_older_mask() {
    let slow = profile("[stages.segment]\nms = 50\n[stages.render]\nms = 5");
    let seen = Played::new(&Settings { profile: slow, ..settings("async") }).seen();
    assert!(seen.iter().map(|seen| seen.picture).eq((0..FRAMES).map(Some)));
    let trailing = seen.iter().filter(|seen| seen.mask.is_some() && seen.mask < seen.picture);
    assert!(trailing.count() as u64 > FRAMES / 2, "{seen:?}");
}

#[test]
fn a_thread_that_skips_frames_lends_its_mask_to_those_between() {
    for schedule in ["double-buffer", "pipelined"] {
        let mut settings = settings(schedule);
        settings.schedule.threads[0].every = 3;
        let seen = Played::new(&settings).seen();
        let masks: Vec<_> = seen[settings.schedule.delay..].iter().map(|seen| seen.mask).collect();
        assert_eq!(masks, Vec::from_iter((0..FRAMES).map(|frame| Some(frame - frame % 3))));
    }
}

#[test]
fn each_stage_runs_on_the_thread_that_the_schedule_names() {
    for (schedule, expected) in [
        ("sync", [&["render"][..], &["render"], &["render"]]),
        ("segment-thread", [&["render"], &["segment"], &["render"]]),
        ("double-buffer", [&["render"], &["segment"], &["detect"]]),
        ("pipelined", [&["capture"], &["segment", "segment-2"], &["detect"]]),
    ] {
        let played = Played::new(&settings(schedule));
        assert_eq!(
            ["ingest", "segment", "face"].map(|stage| played.threads_of(stage)),
            expected,
            "{schedule}"
        );
    }
}

#[test]
fn without_shared_contexts_the_pictures_are_those_of_sync() {
    let pictures = |schedule, shared_contexts| {
        let (send, pictures) = mpsc::channel();
        let tap =
            move |_: &Presented, picture: &Arc<Picture>| send.send(Arc::clone(picture)).unwrap();
        let (size, scene) =
            (Some(Size::new(160, 90)), Scene::find("background-blur").unwrap().into());
        let settings = Settings { size, scene, shared_contexts, ..settings(schedule) };
        let outcome = framelab::pipeline::run(&settings, Outputs::tap(tap), &mut ()).unwrap();
        assert_eq!(outcome.schedule, "sync");
        Vec::from_iter(pictures.try_iter())
    };
    let sync = pictures("sync", true);
    assert!(sync.len() as u64 == FRAMES && sync[0] != sync[9]);
    assert!(pictures("double-buffer", false) == sync);
}

#[test]
fn a_driver_that_cannot_share_falls_back_to_one_thread_and_says_so() {
    let played = Played::on(&ContextPool::headless(1).unwrap(), &settings("async"), |_| ());
    assert_eq!(played.seen(), Vec::from_iter((0..FRAMES).map(Seen::aligned)));
    assert!(played.notices[0].contains("one thread"), "{:?}", played.notices);
}

/// Switches to the next preset, and to a new copy of the scene, each time that a switch has taken effect.
fn switch_around(pool: &ContextPool, switches: usize) -> Played {
    let (presets, scene) = (Schedule::presets(), pairing_scene());
    // Results that are moved by flow belong to no one frame.
    let presets: Vec<_> = presets.into_iter().filter(|preset| !preset.reproject).collect();
    let mut order =
        (0..switches).map(|turn| presets[(turn * turn + turn / 3) % presets.len()].clone());
    let settings = Settings { length: Length::Endless, ..settings("sync") };
    let mut frames_before = 0;
    Played::on(pool, &settings, |pipeline| {
        let frames = pipeline.outcome().summary.frames;
        if pipeline.plan().name == pipeline.settings().schedule.name && frames > frames_before {
            frames_before = frames;
            pipeline.set_scene(Arc::clone(&scene)).unwrap();
            match order.next() {
                Some(schedule) => pipeline.set_schedule(schedule).unwrap(),
                None => pipeline.stop(),
            }
        }
    })
}

#[test]
fn switching_schedule_shows_no_black_or_mismatched_frame_and_leaks_nothing() {
    let switches = 40;
    let pool = ContextPool::headless(8).unwrap();
    let played = switch_around(&pool, switches);
    let seen = played.seen();
    for (id, (shown, seen)) in (0..).zip(&played.shown) {
        assert_eq!((shown.frame.id, seen.picture), (id, Some(id % COLUMNS)));
    }
    assert!(seen.iter().all(|seen| seen.mask.is_some()));

    let (mut schedule, mut changes) = ("", 0);
    for event in &played.events {
        match event {
            Event::Changed(change) if change.setting == "schedule" => {
                (schedule, changes) = (change.value.as_str(), changes + 1)
            }
            Event::Presented(shown) if schedule != "async" => {
                assert_eq!(shown.mask_age(), Some(0), "{schedule}")
            }
            _ => {}
        }
    }
    assert!(changes > switches / 2, "{changes}");
    assert_eq!(pool.usage(), Usage::default());
}

#[test]
fn a_new_scene_is_shown_only_once_its_stages_have_delivered() {
    let plain = scene("vec4 apply(vec4 color) { return vec4(color.r, 0.0, 0.0, 1.0); }");
    let settings = Settings {
        scene: plain,
        profile: Profile::native().into(),
        length: Length::Endless,
        ..settings("async")
    };
    let mut next = Some(pairing_scene());
    let played = Played::on(&ContextPool::headless(4).unwrap(), &settings, |pipeline| {
        next.take_if(|_| pipeline.outcome().summary.frames > 0)
            .into_iter()
            .for_each(|scene| pipeline.set_scene(scene).unwrap());
        if pipeline.outcome().summary.mask_age_frames.is_some() {
            pipeline.stop();
        }
    });
    let is_change =
        |event: &Event| matches!(event, Event::Changed(change) if change.setting == "scene");
    let (before, after) = played.events.split_at(played.events.iter().position(is_change).unwrap());
    let masks = |events: &[Event]| -> Vec<_> {
        events
            .iter()
            .filter_map(|event| {
                if let Event::Presented(shown) = event {
                    Some(shown.mask_frame.is_some())
                } else {
                    None
                }
            })
            .collect()
    };
    assert!(!masks(before)[0] && masks(after).iter().all(|has_mask| *has_mask));
}

struct Custom(fn(u64) -> anyhow::Result<()>);

impl Stage for Custom {
    fn run(&mut self, frame: &mut View<'_>, _findings: &mut Findings) -> anyhow::Result<()> {
        self.0(frame.id())
    }
}

fn with_custom(schedule: &str, body: fn(u64) -> anyhow::Result<()>) -> Settings {
    let mut settings = settings(schedule);
    settings.custom_stages.push(StageSpec::new("custom", move || Ok(Custom(body))));
    settings
        .schedule
        .threads
        .values_mut()
        .take(1)
        .for_each(|thread| thread.stages.push("custom".into()));
    settings
}

#[test]
fn a_stages_own_spans_join_the_timeline_inside_its_slices() {
    #[derive(Default)]
    struct Spans(Vec<framelab::timeline::Span>);
    impl Sink for Spans {
        fn record(&mut self, _event: &Event) {}

        fn record_detail(&mut self, detail: &Detail) {
            self.0.extend(if let Detail::Span(span) = detail { Some(span.clone()) } else { None });
        }
    }
    let traced = |id| tracing::info_span!("inner", id).in_scope(|| Ok(()));
    let settings =
        Settings { trace_spans: true, size: Some(SIZE), ..with_custom("fork-join", traced) };
    let mut sinks = (Vec::new(), Spans::default());
    framelab::pipeline::run(&settings, Outputs::default(), &mut sinks).unwrap();

    let custom = |event: &Event| match event {
        Event::Slice(slice) if slice.activity == Activity::Stage("custom".into()) => Some(*slice),
        _ => None,
    };
    let spans: Vec<_> = sinks.1.0.iter().filter(|span| span.name == "inner").collect();
    assert_eq!(spans.len() as u64, FRAMES);
    for (span, slice) in spans.iter().zip(sinks.0.iter().filter_map(custom)) {
        assert!(
            span.lane == slice.lane && slice.start <= span.start && span.end <= slice.end,
            "{span:?} {slice:?}"
        );
    }
}
