//! The simulator, in virtual time.

#[cfg(target_os = "linux")]
mod outputs;

use std::{collections::HashMap, time::Duration};

use framelab::{
    files::Document,
    frame::{Blocker, Name},
    profile::{Profile, Unit},
    report::{Kind, Run},
    schedule::Schedule,
    sim::Simulation,
    timeline::{Activity, Event, Slice, Summary},
};

/// The reference design's phone.
pub fn phone(faces: usize) -> Simulation {
    Simulation { faces, ..Simulation::new(Profile::find("mi-note2").unwrap().into()) }
}

/// A device from the text of its profile.
pub fn device(text: &str) -> Simulation {
    let document = Document::named("device", format!("format = 1\n{text}"));
    Simulation::new(Profile::parse(&document).unwrap().into())
}

/// `simulation` with these `--set` values.
pub fn with(simulation: Simulation, settings: &[&str]) -> Simulation {
    settings.iter().fold(simulation, |so_far, text| so_far.with(&text.parse().unwrap()).unwrap())
}

fn predict(simulation: &Simulation, preset: &str) -> Summary {
    simulation.predict(&Schedule::find(preset).unwrap()).unwrap()
}

fn events(simulation: &Simulation, schedule: &Schedule) -> Vec<Event> {
    let mut events = Vec::new();
    simulation.run(schedule, &mut events).unwrap();
    events
}

pub fn slices_in(events: &[Event]) -> Vec<Slice> {
    events.iter().filter_map(Event::slice).collect()
}

fn slices(simulation: &Simulation, preset: &str) -> Vec<Slice> {
    slices_in(&events(simulation, &Schedule::find(preset).unwrap()))
}

fn schedule(text: &str) -> Schedule {
    Schedule::parse(&Document::named("own", format!("format = 1\n{text}"))).unwrap()
}

/// Checks that every run of a stage began after those that it needs had ended, on the same frame.
pub fn assert_ordered(profile: &Profile, events: &[Event]) {
    let mut ends = HashMap::new();
    for slice in slices_in(events) {
        let Activity::Stage(stage) = slice.activity else { continue };
        for &needed in profile.stages.get(&stage).into_iter().flat_map(|cost| &cost.after) {
            let end = ends.get(&(needed, slice.frame));
            assert!(end.is_some_and(|end| *end <= slice.start), "{slice:?} needs `{needed}`");
        }
        ends.insert((stage, slice.frame), slice.end);
    }
}

/// The same for a simulation of `schedule`.
pub fn assert_in_order(simulation: &Simulation, schedule: &Schedule) {
    assert_ordered(&simulation.profile, &events(simulation, schedule));
}

fn latency(run: &Summary) -> f64 {
    run.latency_ms.unwrap().mean
}

#[track_caller]
fn assert_near(what: &str, found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() <= tolerance, "{what}: {found}, not {expected}");
}

#[test]
fn the_presets_match_the_ideal_model() {
    for (preset, fps, latency_ms, bottleneck) in [
        ("sync", [11.1, 9.1], 105.0, "segment"),
        ("detect-thread", [12.5, 12.5], 177.0, "segment"),
        ("segment-thread", [20.0, 16.7], 122.0, "segment"),
        ("double-buffer", [20.0, 20.0], 122.0, "segment"),
        ("fork-join", [12.5, 12.5], 93.0, "segment"),
        ("async", [30.0, 30.0], 30.0, "camera"),
        ("pipelined", [30.0, 30.0], 80.0, "camera"),
        ("reproject", [30.0, 30.0], 35.0, "camera"),
    ] {
        let runs = [1, 5].map(|faces| predict(&phone(faces), preset));
        for (run, fps) in runs.iter().zip(fps) {
            assert_near(preset, run.fps.unwrap(), fps, 0.01);
            assert_eq!(run.frames + run.dropped.unwrap(), 300);
            let waits = !["async", "reproject"].contains(&preset);
            assert_eq!(run.mask_age_frames.unwrap().max == 0.0, waits, "{preset}");
        }
        let edge = phone(1).knife_edge(&Schedule::find(preset).unwrap()).unwrap().unwrap();
        let nearest = f64::clamp(latency_ms, edge.min_latency_ms, edge.max_latency_ms);
        assert_near(preset, nearest, latency_ms, 0.01);
        assert_eq!(runs[0].bottleneck.unwrap(), bottleneck, "{preset}");
    }
}

#[test]
fn pipelined_holds_the_camera_s_rate_with_less_latency_even_under_jitter() {
    let jitter = ["segment.jitter_ms=2", "face.jitter_ms=2", "gesture.jitter_ms=2"];
    for faces in [1, 5] {
        let [steady, reference] = ["pipelined", "double-buffer"].map(|s| predict(&phone(faces), s));
        assert!(latency(&steady) <= 0.72 * latency(&reference));
        for seed in 0..20 {
            let run = predict(&with(Simulation { seed, ..phone(faces) }, &jitter), "pipelined");
            assert!(run.fps.unwrap() >= 29.0, "{faces} faces, seed {seed}: {:?}", run.fps);
            assert_eq!(run.mask_age_frames.unwrap().max, 0.0);
        }
    }
}

#[test]
fn pipelined_needs_each_of_its_frames_in_flight_and_gains_nothing_from_more() {
    let run = |in_flight| {
        let schedule = Schedule { in_flight, ..Schedule::find("pipelined").unwrap() };
        phone(1).predict(&schedule).unwrap()
    };
    assert!(run(Some(2)).fps.unwrap() < 26.0);
    assert_eq!(run(Some(8)).latency_ms, run(None).latency_ms);
}

#[test]
fn one_worker_holds_the_camera_s_rate_if_it_skips_enough_frames() {
    for (every, cost, fps) in [(1, 50, 20.0), (2, 50, 30.0), (3, 90, 30.0), (100, 90, 30.0)] {
        let mut schedule = Schedule::find("pipelined").unwrap();
        (schedule.threads[0].workers, schedule.threads[0].every) = (1, every);
        let run = with(phone(1), &[&format!("segment.ms={cost}")]).predict(&schedule).unwrap();
        assert_near(&format!("every = {every}"), run.fps.unwrap(), fps, 0.01);
        assert_eq!(run.mask_age_frames.unwrap().max, (every - 1) as f64);
    }
}

#[test]
fn reproject_holds_the_camera_s_rate_at_a_third_of_the_latency_however_slow_segmentation_is() {
    let reference = latency(&predict(&phone(1), "double-buffer"));
    for setting in ["segment.ms=500", "face.per_face_ms=40", "flow.jitter_ms=2"] {
        let run = predict(&with(phone(5), &[setting]), "reproject");
        assert_near(setting, run.fps.unwrap(), 30.0, 0.01);
        assert!(latency(&run) <= reference / 3.0, "{setting}");
    }
}

#[test]
fn a_stage_just_over_the_camera_s_period_costs_no_more_than_its_excess() {
    for (setting, fps) in [("segment.ms=68", 2000.0 / 68.0), ("render.ms=35", 1000.0 / 35.0)] {
        let run = predict(&with(phone(1), &[setting]), "pipelined");
        assert_near(setting, run.fps.unwrap(), fps, 0.01);
    }
}

#[test]
fn a_worker_that_the_render_thread_never_waits_for_can_be_the_bottleneck() {
    let run = predict(&with(phone(1), &["segment.ms=60", "face.ms=28"]), "pipelined");
    assert_eq!(run.bottleneck.unwrap(), "face");
}

#[test]
fn every_frame_pace_drops_nothing_and_runs_flat_out() {
    let flat_out = Simulation { paced: false, ..phone(1) };
    for (preset, fps) in [("sync", 11.11), ("double-buffer", 20.0), ("pipelined", 33.33)] {
        let run = predict(&flat_out, preset);
        assert_eq!((run.frames, run.dropped, run.camera_fps), (300, Some(0), None));
        assert_near(preset, run.fps.unwrap(), fps, 0.01);
    }
}

#[test]
fn threads_queue_for_a_single_core_and_for_the_gpu() {
    let one_core = with(phone(1), &["cores=1"]);
    let one_gpu =
        device("[stages.segment]\nms = 30\non = \"gpu\"\n[stages.render]\nms = 30\non = \"gpu\"");
    for (device, unit, blocker) in
        [(one_core, Unit::Cpu, Blocker::Core), (one_gpu, Unit::Gpu, Blocker::Gpu)]
    {
        assert_near("60 ms a frame", predict(&device, "pipelined").fps.unwrap(), 16.67, 0.01);
        let slices = slices(&device, "pipelined");
        let held: Vec<_> = slices.iter().filter(|slice| slice.held == Some(unit)).collect();
        assert!(held.windows(2).all(|pair| pair[0].end <= pair[1].start));
        assert!(slices.iter().any(|slice| slice.activity == Activity::Wait(blocker)));
    }
}

#[test]
fn each_thread_s_slices_cover_its_time_with_no_gap_or_overlap() {
    let noisy = with(phone(3), &["cores=2", "segment.jitter_ms=9", "ingest.ms=2"]);
    for preset in Schedule::PRESETS {
        let mut ends = HashMap::<Name, Duration>::new();
        for slice in slices(&noisy, preset) {
            let before = ends.insert(slice.lane, slice.end).unwrap_or_default();
            assert_eq!(slice.start, before, "{preset}: {slice:?}");
        }
    }
}

#[test]
fn a_seed_fixes_the_noise() {
    let run = |seed| {
        predict(&with(Simulation { seed, ..phone(1) }, &["segment.jitter_ms=5"]), "double-buffer")
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn a_period_that_locks_to_the_camera_s_is_a_knife_edge() {
    let is_sharp = |simulation: Simulation, preset| {
        simulation.knife_edge(&Schedule::find(preset).unwrap()).unwrap().unwrap().is_sharp()
    };
    assert!(is_sharp(with(phone(1), &["segment.ms=60"]), "sync"));
    assert!(!is_sharp(with(phone(1), &["segment.ms=47"]), "sync"));
    assert!(!is_sharp(phone(1), "pipelined"));
}

#[test]
fn a_stage_waits_for_those_that_it_comes_after_on_whatever_thread() {
    let chained = with(phone(1), &["segment.after=[\"face\"]", "face.after=[\"gesture\"]"]);
    for preset in Schedule::presets() {
        assert_in_order(&chained, &preset);
    }
    assert_near("10 + 50 + 30 ms", latency(&predict(&chained, "pipelined")), 90.0, 0.001);
    assert_near("10 + 50 + 30 ms", predict(&chained, "fork-join").fps.unwrap(), 11.11, 0.01);
}

#[test]
fn inline_stages_on_either_side_of_a_worker_leave_it_its_overlap() {
    let wrapped = device(
        "[stages.refine]\nms = 5\nafter = [\"segment\"]\n[stages.segment]\nms = 50\nafter = [\"crop\"]\n\
         [stages.crop]\nms = 5\n[stages.render]\nms = 30",
    );
    assert_in_order(&wrapped, &Schedule::find("double-buffer").unwrap());
    assert_near("segment alone", predict(&wrapped, "double-buffer").fps.unwrap(), 20.0, 0.01);
}

#[test]
fn a_slow_stage_further_on_sets_the_rate_and_nothing_queues_for_it() {
    let threads =
        "ingest = \"capture\"\n[threads.a]\nstages = [\"a\"]\n[threads.b]\nstages = [\"b\"]";
    for (after, least_ms) in [("a", 70.0), ("render", 25.0)] {
        let text = format!(
            "[stages.a]\nms = 15\n[stages.render]\nms = 10\n[stages.b]\nms = 45\nafter = [\"{after}\"]"
        );
        let run = device(&text).predict(&schedule(threads)).unwrap();
        assert_near(after, run.fps.unwrap(), 1000.0 / 45.0, 0.01);
        assert_eq!(run.bottleneck.unwrap(), "b");
        // A frame waits half a camera period for its turn, on average.
        assert_near(after, latency(&run), least_ms + 16.7, 0.1);
    }
}

#[test]
fn an_encoder_adds_to_the_render_thread_s_time_but_not_to_latency() {
    let encoded =
        device("[stages.render]\nms = 10\n[stages.encode]\nms = 20\nafter = [\"render\"]");
    let run = predict(&encoded, "sync");
    assert_eq!(latency(&run), 10.0);
    assert_near("busy", run.threads[&Name::from("render")].busy, 0.9, 0.01);
}

#[test]
fn a_schedule_that_the_order_rules_out_is_refused_with_the_cause() {
    let text = "[stages.face]\nms = 1\n[stages.a]\nms = 1\nafter = [\"face\"]\n[stages.gesture]\nms = 1\n\
                after = [\"a\"]\n[stages.b]\nms = 1\nafter = [\"render\"]";
    for (stages, expected) in [
        ("\"face\", \"gesture\"", "`gesture` on `t` needs `a`, and `a` on `render` needs `face`"),
        ("\"face\", \"b\"", "`face` comes before `render` and `b` after it"),
    ] {
        let error = device(text)
            .predict(&schedule(&format!("[threads.t]\nstages = [{stages}]")))
            .unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn the_display_caps_the_rate_of_every_schedule() {
    let fast = with(phone(1), &["segment.ms=5", "render.ms=5", "camera_fps=60", "display_fps=24"]);
    for preset in Schedule::PRESETS {
        let run = predict(&fast, preset);
        assert_near(preset, run.fps.unwrap(), 24.0, 0.01);
        assert_eq!(run.bottleneck.unwrap(), "display", "{preset}");
    }
    assert_eq!(predict(&with(phone(1), &["display_fps=60"]), "async"), predict(&phone(1), "async"));
}

#[test]
fn threads_and_placement_set_a_stage_s_speed_and_its_cpu_time() {
    for (keys, ms, cpu_ms) in [
        ("", 10.0, 10.0),
        ("cores = \"little\"", 20.0, 20.0),
        ("threads = 2", 10.0 / 0.75, 20.0 / 0.75),
        ("threads = 4", 20.0, 60.0),
    ] {
        let run = predict(
            &device(&format!("cores = [1, 0.5, 0.5]\n[stages.a]\nms = 10\n{keys}")),
            "sync",
        );
        assert_near(keys, run.stages[&Name::from("a")].ms.mean, ms, 0.001);
        assert_near(keys, run.cpu_ms_per_frame.unwrap(), cpu_ms, 0.01);
    }
}

#[test]
fn the_stage_that_holds_a_full_gpu_longest_is_the_bottleneck() {
    let shared = with(phone(1), &["segment.on=gpu", "face.ms=30"]);
    assert_eq!(predict(&shared, "double-buffer").bottleneck.unwrap(), "segment");
}

#[test]
fn an_encoder_on_a_worker_overlaps_the_next_compose() {
    let encoded =
        device("[stages.render]\nms = 50\n[stages.encode]\nms = 15\nafter = [\"render\"]");
    let run = encoded.predict(&schedule("[threads.encode]\nstages = [\"encode\"]")).unwrap();
    assert_near("render alone", run.fps.unwrap(), 20.0, 0.001);
}

#[test]
fn the_longest_chain_of_stages_runs_in_order_and_its_small_stages_count_in_the_verdict() {
    let stage = |nth| {
        let after = Vec::from_iter((nth + 1..63).map(|later| format!("s{later}")));
        format!("[stages.s{nth}]\nms = 3\nafter = {after:?}\n")
    };
    let text = (0..63).map(stage).collect::<String>() + "[stages.render]\nms = 10";
    let chain = Simulation { frames: 120, ..device(&text) };
    assert_in_order(&chain, &Schedule::default());
    let verdict = Run::new("sync", Kind::Simulated, None, predict(&chain, "sync")).verdict();
    assert!(verdict.contains("and 60 more in turn"), "{verdict}");
}

#[test]
fn a_slow_stage_called_camera_is_not_taken_for_the_camera() {
    for (ms, keeps_up) in [(5, true), (50, false)] {
        let run = predict(&device(&format!("[stages.camera]\nms = {ms}")), "sync");
        assert_eq!(run.is_camera_limited(), keeps_up, "{ms} ms");
    }
}
