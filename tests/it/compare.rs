//! `compare`, `calibrate`, misalignment and the page, as a user calls them.

use std::{
    ops::ControlFlow,
    sync::Arc,
    time::{Duration, Instant},
};

use framelab::{
    experiment::{Comparison, Phase, Progress, Recording, RunFiles},
    frame::{Layout, Name, Picture, Size},
    gl::ContextPool,
    pipeline::{Length, Settings},
    profile::{Profile, Unit},
    scene::Scene,
    schedule::Schedule,
    source::{Delivery, Info, Source},
};
use serde_json::Value;

use crate::{
    program::{Sandbox, assert_refused, media, succeed},
    run::pictures,
};

const DEMO: &str = "--source demo --size 160x90 --scene mask --frames 45";
/// Slow enough for masks to trail, and fast enough for a loaded machine to get past the warm-up.
const PROFILE: &str = "format = 1\n[stages.segment]\nms = 40\n[stages.face]\nms = 1";

fn with_profile() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("slow.toml", PROFILE);
    sandbox
}

fn rows(csv: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_reader(csv.as_bytes()).records().map(Result::unwrap).collect()
}

#[test]
fn repeats_take_turns_on_the_same_frames_and_only_stale_results_are_misaligned() {
    let sandbox = with_profile();
    let report = sandbox.json(&format!(
        "compare {DEMO} --profile slow.toml --schedule double-buffer,async --repeat 2 --csv f.csv --html p.html"
    ));
    let [matched, stale] = &report["runs"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(matched["misalignment"], serde_json::json!({"mask": 0.0, "sticker": 0.0}));
    assert!(
        ["mask", "sticker"].iter().all(|kind| stale["misalignment"][kind].as_f64() > Some(0.0))
    );
    for run in [matched, stale] {
        let repeats = run["repeats"].as_array().unwrap();
        assert!(repeats.len() == 2 && repeats.iter().any(|repeat| repeat["fps"] == run["fps"]));
        assert_eq!(run["frames"].as_u64().unwrap() + run["dropped"].as_u64().unwrap(), 45);
    }

    let mut order: Vec<_> =
        rows(&sandbox.read("f.csv")).iter().map(|row| format!("{} {}", &row[6], &row[8])).collect();
    order.dedup();
    assert_eq!(order, ["double-buffer 1", "async 1", "double-buffer 2", "async 2"]);

    // Two trade-offs, the frame times and two timelines; and a picture of the one run that trails.
    let page = sandbox.read("p.html");
    assert_eq!((page.matches("<svg").count(), page.matches("<img").count()), (5, 1));
    assert_eq!(page.matches("src=").count(), page.matches("src=\"data:").count());
}

#[test]
fn each_number_of_faces_gets_a_table_that_fits_a_terminal() {
    let table = with_profile().run(&format!(
        "compare {DEMO} --profile slow.toml --schedule segment-thread,async --faces 1,5"
    ));
    assert!(
        table.contains("emulated, 1 face\n") && table.contains("emulated, 5 faces\n"),
        "{table}"
    );
    assert!(table.lines().skip(3).all(|line| line.chars().count() <= 100), "{table}");
}

/// 1 − IoU between two pictures of the scene `mask`.
fn mask_error(a: &Picture, b: &Picture) -> f64 {
    let people = |picture: &Picture| {
        // Mid-grey, in the limited range of a recording.
        picture.bytes()[..picture.size().area()].iter().map(|&luma| luma >= 126).collect::<Vec<_>>()
    };
    let pairs: Vec<_> = people(a).into_iter().zip(people(b)).collect();
    let count = |holds: fn(&&(bool, bool)) -> bool| pairs.iter().filter(holds).count() as f64;
    1.0 - count(|(a, b)| *a && *b) / count(|(a, b)| *a || *b)
}

/// Checks what `run` and `compare` say of `async` against the pixels that were recorded.
fn assert_agrees_with_recorded_pixels(sandbox: &Sandbox, work: &str) {
    sandbox
        .run(&format!("run --headless {work} --schedule sync --pace every-frame --record own.y4m"));
    let stale = format!("{work} --schedule async --profile slow.toml --csv f.csv");
    let own = pictures(&sandbox.path("own.y4m"));
    let assert_agrees = |report: Value, used: &dyn Fn(usize, usize) -> Arc<Picture>| {
        let error = |(nth, row): (usize, &csv::StringRecord)| {
            let (frame, mask_frame): (usize, _) = (row[0].parse().unwrap(), row[1].parse().ok()?);
            Some(mask_error(&used(nth, mask_frame), &own[frame]))
        };
        let errors: Vec<_> =
            rows(&sandbox.read("f.csv")).iter().enumerate().skip(10).filter_map(error).collect();
        let expected = errors.iter().sum::<f64>() / errors.len() as f64;
        let reported = report["runs"][0]["misalignment"]["mask"].as_f64().unwrap();
        println!("reported {reported:.4}, from the pixels {expected:.4}");
        assert!(
            expected > 0.01 && (reported / expected - 1.0).abs() < 0.03,
            "{reported} {expected}"
        );
    };
    let report = sandbox.json(&format!("run --headless {stale} --record used.y4m"));
    let used = pictures(&sandbox.path("used.y4m"));
    assert_agrees(report, &|nth, _| Arc::clone(&used[nth]));
    assert_agrees(sandbox.json(&format!("compare {stale}")), &|_, mask_frame| {
        Arc::clone(&own[mask_frame])
    });
}

#[test]
fn misalignment_on_the_demo_agrees_with_the_recorded_pixels() {
    assert_agrees_with_recorded_pixels(&with_profile(), &DEMO.replace("160x90", "320x180"));
}

#[test]
#[ignore = "needs the media and the models"]
fn misalignment_on_footage_agrees_with_the_recorded_pixels() {
    let sandbox = with_profile();
    std::fs::copy(media("video/sway.mp4"), sandbox.path("sway.mp4")).unwrap();
    let work = "--source sway.mp4 --size 320x240 --scene mask --frames 75";
    assert_agrees_with_recorded_pixels(&sandbox, work);
    let report = sandbox.json(&format!("compare {work} --profile slow.toml --schedule pipelined"));
    assert_eq!(report["runs"][0]["misalignment"], serde_json::json!({"mask": 0.0, "sticker": 0.0}));
}

#[test]
#[cfg(unix)]
fn names_from_files_stay_text() {
    const MARKUP: &str = "<img src=x onerror=\"1\">{{7*7}}";
    let (sandbox, name) = (Sandbox::new(), format!("=1+1;{MARKUP}"));
    sandbox.write("p.toml", &format!("format = 1\n[stages.'{MARKUP}']\nms = 20"));
    sandbox.write(
        &format!("{name}.toml"),
        &format!("format = 1\n[threads.'</svg>{MARKUP}']\nstages = ['{MARKUP}']"),
    );
    let outputs = "--html p.html --csv f.csv --trace t.json";
    let mut command = sandbox.command(&format!("compare {DEMO} --profile p.toml {outputs}"));
    succeed(command.arg("--schedule").arg(format!("{name}.toml,sync")));

    let page = sandbox.read("p.html");
    assert!(
        !page.contains("<img")
            && page.contains("=1+1;&lt;img src=x onerror=&quot;1&quot;&gt;{{7*7}}")
    );
    assert_eq!(page.matches("<svg").count(), page.matches("</svg>").count());
    assert_eq!(rows(&sandbox.read("f.csv"))[0][6], format!("'{name}"));
    let trace: Vec<Value> = serde_json::from_str(&sandbox.read("t.json")).unwrap();
    assert!(trace.iter().any(|event| event["name"] == MARKUP));
    assert!(trace.iter().any(|event| event["args"]["name"] == format!("{name} (emulated)")));
}

#[test]
fn predictions_have_pages_too() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "simulate --profile mi-note2 --schedule sync,async --sweep segment.ms=10..80 --html s.html",
    );
    assert!(sandbox.read("s.html").contains("Simulated latency over segment.ms."));
    sandbox.run("advise --profile mi-note2 --current sync --html a.html");
    let page = sandbox.read("a.html");
    assert!(page.contains("Ship <code>") && page.contains("Changes to sync"));
    // A run that is too short for any figure has nothing to plot.
    sandbox.run("simulate --profile mi-note2 --frames 1 --sweep segment.ms=0..1 --html s.html");
}

#[test]
fn the_sentence_names_what_limits_a_schedule() {
    let sandbox = Sandbox::new();
    for (arguments, expected) in [
        (
            "mi-note2 --schedule sync",
            "runs segment (50 ms), render (30 ms), face (7.0 ms) and gesture",
        ),
        ("mi-note2 --schedule double-buffer", "50 ms a frame fills the segment thread"),
        ("mi-note2 --schedule fork-join", "the threads take turns"),
        ("mi-note2 --schedule async", "The camera is the limit"),
        (
            "mi-note2 --schedule pipelined --set cores=1",
            "cores are the limit: threads queue for them, and `segment`",
        ),
        ("ideal", "more threads cannot help"),
    ] {
        let text = sandbox.run(&format!("simulate --profile {arguments}"));
        assert!(text.split_whitespace().collect::<Vec<_>>().join(" ").contains(expected), "{text}");
    }
}

#[test]
fn nonsense_is_refused_with_the_cause_before_anything_runs() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        ("[stages.segment]\nms = -1", "not -1"),
        ("[stages.segment]\nms = nan", "not NaN"),
        ("[stages.segment]\nms = 1e12", "from 0 to 10000"),
        ("cores = 0", "a device has from 1 to"),
    ] {
        sandbox.write("bad.toml", &format!("format = 1\n{text}"));
        let mut command = sandbox.command(&format!("compare {DEMO} --profile bad.toml"));
        assert_refused(&mut command, 1, &["bad.toml", cause]);
    }
    sandbox.write("typo.toml", "format = 1\n[threads.a]\nstages = ['segmnet']");
    for (arguments, status, cause) in [
        ("compare --schedule sync,typo.toml", 1, "Did you mean `segment`?"),
        ("compare --schedule sync,asynk", 2, "Did you mean `async`?"),
        ("compare --repeat 0", 2, "--repeat"),
        ("compare --schedule typo.toml --html typo.toml", 2, "already an input"),
        ("compare --html nowhere/p.html", 1, "cannot write"),
        ("calibrate --out nowhere/p.toml", 1, "cannot write"),
    ] {
        assert_refused(&mut sandbox.command(&format!("{arguments} {DEMO}")), status, &[cause]);
    }
    let mut spaced = sandbox.command(&format!("compare {DEMO} --csv typo.toml --schedule"));
    assert_refused(spaced.arg("sync, typo.toml"), 2, &["already an input"]);
    let mut short =
        sandbox.command("calibrate --out bad.toml --source demo --size 64x36 --frames 12");
    assert_refused(&mut short, 1, &["play more with --seconds"]);
    assert!(sandbox.read("bad.toml").contains("cores = 0"));
}

#[test]
fn a_calibrated_profile_says_where_it_is_from_and_can_be_run() {
    let sandbox = Sandbox::new();
    let report =
        sandbox.json(&format!("calibrate --out me.toml {DEMO} --pace every-frame --no-fuse"));
    let profile = Profile::find(sandbox.path("me.toml").to_str().unwrap()).unwrap();
    let renderer = report["environment"]["gl_renderer"].as_str().unwrap();
    assert!(profile.description.contains(renderer) && profile.description.contains("unfused"));
    assert!(profile.stages.keys().eq(&["ingest", "segment", "flow", "render"].map(Name::from)));
    let is_software = profile.description.contains("renderer is software");
    assert!(is_software || !renderer.contains("llvmpipe"));
    assert_eq!(profile.stages[3].on, if is_software { Unit::Cpu } else { Unit::Gpu });
    let measured = report["runs"][0]["stages"]["segment"]["ms"]["mean"].as_f64().unwrap();
    assert!((profile.stages[1].mean_ms(1) - measured).abs() < 0.01);
    sandbox.run(&format!("run --headless {DEMO} --profile me.toml --pace every-frame"));
}

/// A camera that claims 30 fps and delivers 10, with each picture's number in its bytes.
struct DimCamera(Info, Instant, u8);

impl DimCamera {
    fn new() -> Self {
        let info = Info {
            name: "dim".into(),
            size: Size::new(2, 2),
            fps: 30.0,
            live: true,
            endless: true,
        };
        Self(info, Instant::now(), 0)
    }
}

impl Source for DimCamera {
    fn info(&self) -> &Info {
        &self.0
    }

    fn next(&mut self) -> anyhow::Result<Delivery> {
        let picture = Picture::new(self.0.size, Layout::Rgba, vec![self.2; 16]).into();
        self.2 += 1;
        let captured = Some(self.1 + Duration::from_millis(100) * self.2.into());
        Ok(Delivery::Picture { picture, captured, skipped: 0 })
    }
}

fn go_on(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

#[test]
fn a_camera_is_replayed_at_the_rate_it_delivered_and_loops_what_fits() {
    let settings = Settings { length: Length::Seconds(2.0), ..Settings::default() };
    let recording =
        Recording::capture(&mut DimCamera::new(), &settings, 8 * 16, &mut go_on).unwrap().unwrap();
    assert!((recording.info().fps - 10.0).abs() < 1e-9 && recording.notice().is_some());
    let mut replay = recording.replay();
    let numbers = std::iter::from_fn(|| match replay.next().unwrap() {
        Delivery::Picture { picture, .. } => Some(picture.bytes()[0]),
        _ => None,
    });
    assert!(numbers.eq((0..8).cycle().take(20)));
}

#[test]
fn cancelling_keeps_the_runs_that_had_finished_and_what_they_showed() {
    let settings = Settings {
        size: Some(Size::new(64, 36)),
        scene: Scene::find("mask").unwrap().into(),
        length: Length::Frames(15),
        ..Settings::default()
    };
    let comparison = Comparison::new(settings, Schedule::presets());
    let recording = Recording::open(&comparison.settings, &mut go_on).unwrap().unwrap();
    let contexts = ContextPool::headless(comparison.contexts()).unwrap();
    let after_sync = &mut |progress: Progress| match progress.phase {
        Phase::Running { schedule, .. } if schedule != "sync" => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let compared =
        comparison.run(&recording, &contexts, &mut RunFiles::default(), after_sync).unwrap();
    assert!(compared.failure.is_none() && compared.report().unwrap().runs.len() == 1);

    let showing = &compared.trials[0][0].showing;
    assert!(showing.at(Duration::ZERO).is_none());
    let last = showing.at(Duration::from_secs(3600)).unwrap();
    assert_eq!(last.presented.frame.id, 14);
    assert!(last.used.mask.is_some() && last.used.mask == compared.reference.at(14).unwrap().mask);
}
