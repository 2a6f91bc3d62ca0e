//! The device model and `auto` on real threads, judged by the same pixels.

use framelab::{
    gl::ContextPool,
    pipeline::{Length, Settings},
    profile::{Placement, Unit},
    schedule::{Goal, Schedule, Thread},
    timeline::{Activity, Change, Event, Slice},
};

use super::{FRAMES, MATCHED, Played, Seen, profile, settings, with_custom};
use crate::simulate::{assert_ordered, slices_in};

fn runs_of(played: &Played, stage: &str) -> Vec<Slice> {
    let is_it = |slice: &Slice| slice.activity == Activity::Stage(stage.into());
    slices_in(&played.events).into_iter().filter(is_it).collect()
}

#[test]
fn stages_keep_their_order_across_threads_and_an_encoder_gets_every_frame() {
    let ordered = profile(
        "[stages.face]\nsamples_ms = [1, 6]\n[stages.segment]\nsamples_ms = [1, 6]\nafter = [\"face\"]\n\
         [stages.refine]\nms = 1\nafter = [\"segment\"]\n[stages.encode]\nms = 1\nafter = [\"render\"]",
    );
    let mut on_worker = settings("pipelined");
    on_worker.schedule.threads.insert("encoder".into(), Thread::running(vec!["encode".into()]));
    for settings in MATCHED.map(settings).into_iter().chain([on_worker]) {
        let played = Played::new(&Settings { profile: ordered.clone(), ..settings });
        assert_ordered(&ordered, &played.events);
        assert!(played.seen().ends_with(&Vec::from_iter((0..FRAMES).map(Seen::aligned))));
        assert!(runs_of(&played, "encode").iter().map(|run| run.frame).eq((0..FRAMES).map(Some)));
    }
}

#[test]
fn threads_take_turns_at_the_gpu_and_get_the_cores_that_they_ask_for() {
    let mut settings = settings("pipelined");
    settings.schedule.threads[1].cores = Placement::Little;
    settings.profile = profile(
        "cores = [1, 0.5, 0.5]\n[stages.segment]\nms = 3\non = \"gpu\"\n[stages.face]\nms = 1\nthreads = 2\n\
         [stages.render]\nms = 3\non = \"gpu\"",
    );
    let played = Played::new(&settings);
    let mut on_gpu = slices_in(&played.events);
    on_gpu.retain(|slice| slice.held == Some(Unit::Gpu));
    on_gpu.sort_by_key(|slice| slice.start);
    assert!(on_gpu.len() as u64 == 2 * FRAMES && on_gpu.is_sorted_by(|a, b| a.end <= b.start));
    assert!(runs_of(&played, "face").iter().all(|run| (run.held_count, run.speed) == (2, 0.5)));
}

#[test]
fn a_stage_that_makes_up_for_another_keeps_its_cost_in_the_figures() {
    let slow = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        Ok(())
    };
    let profile = profile("[stages.custom]\nms = 2\n[stages.render]\nms = 40\non = \"gpu\"");
    let played = Played::new(&Settings { profile, ..with_custom("sync", slow) });
    let mut stats = framelab::timeline::Stats::new(false);
    played.events.iter().for_each(|event| framelab::timeline::Sink::record(&mut stats, event));
    let ms = |stage: &str| stats.summary().stages[&framelab::frame::Name::from(stage)].ms.mean;
    assert!((ms("custom") - 2.0).abs() < 0.01 && ms("render") >= 40.0, "{:?}", stats.summary());
}

#[test]
fn no_more_frames_are_composed_than_the_display_takes() {
    for schedule in ["sync", "pipelined"] {
        let played =
            Played::new(&Settings { profile: profile("display_fps = 50"), ..settings(schedule) });
        let (first, last) = (played.shown[0].0.at, played.shown.last().unwrap().0.at);
        assert!((last - first).as_millis() as u64 >= 20 * (FRAMES - 3), "{schedule}");
    }
}

#[test]
fn auto_switches_when_a_stage_slows_says_why_and_never_shows_a_mismatched_frame() {
    let slowing = profile(
        "[stages.segment]\nms = 2\nthrottle = [{ at_s = 0.2, times = 50 }]\n[stages.face]\nms = 1",
    );
    let goal = Goal { aligned: true, max_workers: Some(4), ..Goal::default() };
    let settings = Settings {
        schedule: Schedule::auto(goal),
        profile: slowing,
        length: Length::Endless,
        ..settings("sync")
    };
    let (pool, mut widened_at) = (ContextPool::headless(settings.contexts()).unwrap(), None);
    let played = Played::on(&pool, &settings, |pipeline| {
        let frames = pipeline.outcome().summary.frames;
        if pipeline.plan().tracks.iter().any(|track| track.lanes.len() > 2) {
            widened_at.get_or_insert(frames);
        }
        if widened_at.is_some_and(|at| frames > at + 10) || pipeline.now().as_secs() > 100 {
            pipeline.stop();
        }
    });
    assert!(played.seen()[1..].iter().all(|seen| seen.mask == seen.picture));
    let blames_segment = |event: &Event| matches!(event, Event::Changed(Change { setting: Change::AUTO, value, .. }) if value.starts_with("`segment` takes"));
    assert!(widened_at.is_some() && played.events.iter().any(blames_segment));
    assert_eq!(played.outcome.schedule, Schedule::AUTO);
}

#[test]
fn a_stage_with_time_to_spare_makes_up_for_the_overrun_of_the_one_after_it() {
    let burn = |_| {
        let start = cpu_time::ThreadTime::now();
        while start.elapsed().as_millis() < 100 {}
        Ok(())
    };
    let played = Played::new(&Settings {
        profile: profile("[stages.segment]\nms = 150\n[stages.custom]\nms = 1"),
        length: Length::Frames(4),
        ..with_custom("fork-join", burn)
    });
    let (first, last) = (runs_of(&played, "segment"), runs_of(&played, "custom"));
    assert!(first.iter().any(|slice| slice.duration().as_millis() < 150));
    assert!(
        first.iter().zip(last).all(|(first, last)| (last.end - first.start).as_millis() >= 151)
    );
}
