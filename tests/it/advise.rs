//! The advisor.

use framelab::{
    files::Document,
    frame::Name,
    profile::Placement,
    schedule::{Goal, Ingest, Schedule, Thread},
    sim::Advice,
    timeline::Summary,
};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::simulate::{assert_in_order, device, phone, with};

pub const ALIGNED: Goal =
    Goal { aligned: true, min_fps: None, max_latency_ms: None, max_workers: None };

fn best(advice: &Advice) -> &Schedule {
    &advice.front[0].schedule
}

/// The reference design's phone with eight cores, and these further keys for segmentation.
pub fn eight_cores(segment: &str) -> String {
    format!(
        "cores = 8\n[stages.segment]\nms = 50\n{segment}\n[stages.face]\nms = 7\n\
         [stages.gesture]\nms = 3\n[stages.render]\nms = 30\non = \"gpu\""
    )
}

#[test]
fn the_reference_phone_should_ship_pipelined() {
    for (faces, goal) in [(1, Goal::default()), (5, Goal::default()), (1, ALIGNED)] {
        let advice = phone(faces).advise(&goal);
        assert_eq!(*best(&advice), Schedule::find("pipelined").unwrap());
        assert!(advice.meets_goal && advice.front[0].aligned);
        assert_eq!(advice.front.iter().all(|choice| choice.aligned), goal.aligned);
    }
}

#[test]
fn a_tight_latency_gets_reprojection_only_where_flow_has_a_cost() {
    let goal = Goal { max_latency_ms: Some(40.0), ..Goal::default() };
    let advice = phone(1).advise(&goal);
    assert!(advice.meets_goal && best(&advice).reproject && !advice.front[0].aligned);

    let advice = device(&eight_cores("")).advise(&goal);
    assert!(advice.meets_goal && advice.front.iter().all(|choice| !choice.schedule.reproject));
}

#[test]
fn a_fast_device_gets_the_simplest_schedule() {
    let fast = device("[stages.segment]\nms = 9\n[stages.face]\nms = 0.2\n[stages.render]\nms = 9");
    assert_eq!(best(&fast.advise(&Goal::default())).name, "sync");
}

#[test]
fn an_impossible_goal_gets_the_closest_schedule_and_what_it_misses() {
    let advice =
        phone(1).advise(&Goal { min_fps: Some(29.0), max_latency_ms: Some(50.0), ..ALIGNED });
    assert!(!advice.meets_goal);
    assert_eq!(best(&advice).name, "pipelined");
    assert_eq!(advice.reason, "comes closest, with 80.0 ms of latency where 50 is allowed.");
}

#[test]
fn a_tracker_never_gets_two_workers_and_nor_does_a_stage_on_the_shared_gpu() {
    let slow_tracker = with(phone(1), &["face.ms=90", "cores=8"]);
    let on_gpu = device(&eight_cores("on = \"gpu\""));
    for (simulation, stage) in [(slow_tracker, "face"), (on_gpu, "segment")] {
        for choice in simulation.advise(&Goal::default()).front {
            let mut threads = choice.schedule.threads.values();
            let doubled =
                |thread: &Thread| thread.workers > 1 && thread.stages.contains(&stage.into());
            assert!(!threads.any(doubled), "{:?}", choice.schedule);
        }
    }
}

#[test]
fn the_speed_up_ends_where_another_stage_becomes_the_limit() {
    let advice = with(phone(1), &["render.ms=60", "face.ms=37", "segment.ms=70"]).advise(&ALIGNED);
    let tip = advice.speed_up.unwrap();
    assert_eq!(
        (tip.stage, tip.next_limit),
        ("render".into(), Some("face".into())),
        "{tip} {:?}",
        best(&advice)
    );
    let faster = with(advice.simulation.clone(), &[&format!("render.ms={}", tip.to_ms)]);
    let fps = faster.predict(best(&advice)).unwrap().fps.unwrap();
    assert!((fps - tip.to_fps).abs() < 0.1 && fps > 1.2 * tip.from_fps, "{tip}");
}

#[test]
fn a_stage_that_shares_its_thread_still_counts_once_another_is_the_limit() {
    let goal = Goal { max_workers: Some(0), ..ALIGNED };
    let tip = device("[stages.segment]\nms = 41\n[stages.render]\nms = 40").advise(&goal).speed_up;
    let tip = tip.unwrap();
    assert!(tip.to_fps < 13.0 && (24.0..25.1).contains(&tip.most_fps.unwrap()), "{tip}");
    assert!(tip.to_string().contains("`segment` still counts"), "{tip}");
}

#[test]
fn advice_is_for_the_device_when_it_is_hot() {
    let advice = device(&eight_cores("throttle = [{ at_s = 60, times = 1.8 }]")).advise(&ALIGNED);
    assert_eq!(best(&advice).name, "pipelined-x3");
}

#[test]
fn every_schedule_found_runs_the_same_from_its_file_whatever_the_stages_are_called() {
    let odd = device(
        "[stages.ui]\nms = 30\n[stages.\"a\\n\\\"<b>\"]\nms = 50\n[stages.render]\nms = 20\non = \"gpu\"",
    );
    let advice = odd.advise(&Goal::default());
    assert!(advice.front[0].summary.is_camera_limited() && advice.front[0].aligned);
    for choice in &advice.front {
        let saved = Schedule::parse(&Document::named("saved", choice.schedule.to_toml())).unwrap();
        let saved = Schedule { name: choice.schedule.name.clone(), ..saved };
        assert_eq!(advice.simulation.predict(&saved).unwrap(), choice.summary);
    }
}

/// Any aligned schedule for these stages, with no regard for sense.
fn random_schedule(rng: &mut Pcg64Mcg, stages: &[Name]) -> Schedule {
    let mut schedule = Schedule {
        delay: rng.random_range(0..3),
        ingest: if rng.random() { Ingest::Capture } else { Ingest::Render },
        ..Schedule::default()
    };
    for &stage in stages {
        let place = rng.random_range(0..=stages.len());
        let new = Thread { workers: rng.random_range(1..4), ..Thread::running(vec![]) };
        if place > 0 {
            schedule.threads.entry(format!("t{place}").into()).or_insert(new).stages.push(stage);
        }
    }
    schedule
}

#[test]
fn no_random_schedule_beats_the_advice_on_random_devices() {
    for (seed, count) in [(0, 3), (1, 3), (2, 3), (3, 4)] {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let stages: Vec<Name> = (0..count).map(|nth| format!("s{nth}").into()).collect();
        let mut text =
            format!("cores = {}\n[stages.render]\nms = 20\non = \"gpu\"\n", rng.random_range(2..7));
        text.extend(
            stages
                .iter()
                .map(|stage| format!("[stages.{stage}]\nms = {}\n", rng.random_range(3.0..70.0))),
        );
        let advice = device(&text).advise(&ALIGNED);
        let figures = |run: &Summary| (run.fps.unwrap(), run.latency_ms.unwrap().mean);
        let front: Vec<_> = advice.front.iter().map(|choice| figures(&choice.summary)).collect();
        for _ in 0..200 {
            let rival = random_schedule(&mut rng, &stages);
            let (fps, latency) = figures(&advice.simulation.predict(&rival).unwrap());
            let covered = front.iter().any(|ours| ours.0 >= fps * 0.97 && ours.1 <= latency * 1.07);
            assert!(covered, "{text}{}gives {fps} fps at {latency} ms: {front:?}", rival.to_toml());
        }
    }
}

#[test]
fn no_schedule_on_the_front_runs_a_stage_before_one_that_it_needs() {
    let chained = device(
        "cores = 6\n[stages.segment]\nms = 20\n[stages.face]\nms = 28\n[stages.gesture]\nms = 28\n\
         after = [\"face\"]\n[stages.render]\nms = 10\non = \"gpu\"\n[stages.encode]\nms = 25\n\
         after = [\"render\"]",
    );
    let advice = chained.advise(&Goal::default());
    advice.front.iter().for_each(|choice| assert_in_order(&chained, &choice.schedule));
    let run = &advice.front[0].summary;
    assert!(run.is_camera_limited() && advice.front[0].aligned, "{:?}", best(&advice));
    assert!((run.latency_ms.unwrap().mean - 66.0).abs() < 1.0, "{:?}", best(&advice));
}

#[test]
fn a_light_stage_is_moved_to_the_little_cores_to_keep_the_big_one_for_a_heavy_one() {
    let uneven = device(
        "cores = [1, 0.25, 0.25, 0.25]\n[stages.segment]\nms = 30\n[stages.render]\nms = 2\non = \"gpu\"\n\
         [stages.encode]\nms = 6\nafter = [\"render\"]",
    );
    let advice = uneven.advise(&ALIGNED);
    let mut unplaced = best(&advice).clone();
    unplaced.threads.values_mut().for_each(|thread| thread.cores = Placement::Any);
    let unplaced = uneven.predict(&unplaced).unwrap();
    assert!(advice.front[0].summary.is_camera_limited() && !unplaced.is_camera_limited());
}

#[test]
fn each_change_to_today_s_schedule_comes_with_its_gain() {
    let today = Schedule::find("double-buffer").unwrap();
    let advice = phone(1).advise_on(&today, &ALIGNED).unwrap();
    let gains: Vec<_> =
        advice.gains.iter().map(|gain| (gain.edits.join("; "), gain.fps_gain.round())).collect();
    let wider = "run segment on 2 workers (matched)";
    assert_eq!(
        gains[0],
        (format!("{wider}; hold no frame back; upload on the capture thread"), 10.0)
    );
    assert!(gains.contains(&(wider.to_owned(), 5.0)), "{gains:?}");
}

#[test]
fn today_s_schedule_is_kept_unless_another_is_better() {
    let mut today = Schedule { name: "mine".into(), ..Schedule::find("pipelined").unwrap() };
    today.threads[1].stages.pop();
    today.threads.insert("hands".into(), Thread::running(vec!["gesture".into()]));
    let advice = phone(1).advise_on(&today, &ALIGNED).unwrap();
    assert_eq!((best(&advice), advice.gains.len()), (&today, 0));
}

#[test]
fn today_s_schedule_competes_even_if_the_search_would_never_try_it() {
    let mut today = Schedule { name: "mine".into(), ..Schedule::find("pipelined").unwrap() };
    (today.threads[0].workers, today.threads[0].every) = (1, 3);
    let advised =
        |goal| best(&with(phone(1), &["cores=1"]).advise_on(&today, &goal).unwrap()).clone();
    assert_eq!(advised(Goal::default()), today);
    assert_ne!(advised(ALIGNED), today);
    assert_ne!(advised(Goal { max_workers: Some(1), ..Goal::default() }), today);
}

#[test]
fn nobody_is_told_to_speed_up_the_camera() {
    let tip = device("[stages.render]\nms = 34.2").advise(&ALIGNED).speed_up.unwrap().to_string();
    assert_eq!(tip, "`render` holds it to 29.2 fps. That is nearly all that the camera allows.");
}
