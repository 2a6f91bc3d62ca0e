//! The window, driven by real clicks and keys.

mod camera;
mod desktop;
mod lifecycle;
mod waiting;

use std::{collections::HashSet, env, fs, os::unix::fs::PermissionsExt};

use desktop::Desktop;
use framelab::{frame::Name, profile::Profile};
use serde_json::Value;

use crate::program::{Sandbox, assert_refused, perfetto};

const SCREEN: &str = "1280x720";

fn events(trace: &str) -> Vec<Value> {
    serde_json::from_str(trace).unwrap()
}

/// Switches schedule while tracing, and returns the live trace and that of the last 30 seconds.
fn trace_a_switch(desktop: &mut Desktop) -> [&'static str; 2] {
    desktop.open("--scene background-blur");
    desktop.find("double-buffer, measured");
    desktop.click("Start trace");
    desktop.find("Stop trace");
    desktop.click("sync");
    desktop.find("sync, measured");
    desktop.click("Stop trace");
    desktop.click("Save last 30 s");
    let names = ["framelab-trace-1.json", "framelab-last-30-s-1.json"];
    names.iter().for_each(|name| _ = desktop.saved(name));
    assert_eq!(desktop.quit()["runs"][0]["schedule"], "sync");
    names
}

#[test]
fn a_click_changes_the_schedule_and_both_kinds_of_trace_agree_on_it() {
    let mut desktop = Desktop::new(SCREEN);
    let [live, recent] = trace_a_switch(&mut desktop).map(|name| events(&desktop.saved(name)));
    // A trace that begins in the middle of a run has nothing at the run's start.
    assert!(
        live.iter()
            .all(|event| event["ts"].as_f64().is_none_or(|ts| ts > 0.0)
                || event["name"] != "settings")
    );
    for trace in [&live, &recent] {
        assert!(trace.iter().any(|event| event["name"] == "schedule: sync"));
        let threads: Vec<_> =
            trace.iter().filter_map(|event| event["args"]["name"].as_str()).collect();
        for lane in ["capture", "render", "segment", "detect", "gpu", "ui"] {
            assert!(threads.contains(&lane), "{lane} is not among {threads:?}");
        }
    }
    let slices = |trace: &[Value]| -> HashSet<_> {
        let slices = trace.iter().filter(|event| event["ph"] == "X");
        slices.map(|slice| ["name", "ts", "dur", "args"].map(|key| slice[key].clone())).collect()
    };
    let (live, recent) = (slices(&live), slices(&recent));
    let start = |slice: &[Value; 4]| slice[1].as_f64().unwrap();
    let oldest = recent.iter().map(start).fold(f64::MAX, f64::min) + 2e6;
    let oldest = if oldest < 3e6 { 0.0 } else { oldest };
    let shared: Vec<_> = live.iter().filter(|slice| start(slice) >= oldest).collect();
    assert!(shared.len() > 20 && shared.iter().all(|slice| recent.contains(*slice)));
}

#[test]
#[ignore = "needs Perfetto's trace processor"]
fn perfetto_loads_every_kind_of_trace_with_each_thread_on_its_own_track() {
    let mut desktop = Desktop::new(SCREEN);
    let [live, recent] = trace_a_switch(&mut desktop);
    let sandbox = &desktop.sandbox;
    sandbox.run("simulate --profile mi-note2 --schedule double-buffer --trace simulated.json");
    sandbox.run("run --headless --source demo --size 160x90 --profile mi-note2 --frames 30 --trace headless.json");
    for name in [live, recent, "simulated.json", "headless.json"] {
        let query = "select 'error ' || name from stats where severity in ('error', 'data_loss') and value > 0 \
                     union select 'track ' || t.name from slice s join thread_track k on s.track_id = k.id join thread t using (utid) \
                     union select 'flows' from flow union select 'counter ' || name from counter_track";
        let found = perfetto(&sandbox.path(name), query);
        assert!(!found.contains("error "), "{name}: {found}");
        for part in [
            "track capture",
            "track render",
            "track segment",
            "track detect",
            "track gpu",
            "flows",
            "counter fps",
            "counter latency_ms",
            "counter mask_age_frames",
            "counter buffers_in_use",
        ] {
            assert!(found.contains(part), "{name} has no {part}: {found}");
        }
    }
}

#[test]
fn what_if_acts_on_the_running_pipeline_and_is_saved_as_a_profile() {
    let mut desktop = Desktop::new(SCREEN);
    desktop.open("--scene mask --fps 5");
    desktop.click("Emulate a phone");
    desktop.find("double-buffer, emulated");
    desktop.press("w");
    // The profile does not list it, so it appears once it has been measured.
    desktop.find("cost: ingest");
    // The middle of a slider from 0 to 150.
    desktop.click("cost: segment");
    desktop.click("simulated: fork-join");
    desktop.click("Save as profile");
    desktop.saved("framelab-profile-1.toml");
    let profile =
        Profile::find(desktop.sandbox.path("framelab-profile-1.toml").to_str().unwrap()).unwrap();
    assert!((profile.stages[0].mean_ms(0) - 75.0).abs() < 2.0, "{profile:?}");
    assert!(profile.stages[&Name::from("ingest")].samples_ms.len() > 1, "{profile:?}");

    desktop.press("v");
    desktop.find("fork-join, emulated");
    let report = desktop.quit();
    assert_eq!(
        [&report["settings"]["profile"], &report["runs"][0]["schedule"]],
        ["what-if", "fork-join"]
    );
}

#[test]
fn pickers_change_the_scene_and_the_mode_and_a_paused_frame_shows_its_gap() {
    let mut desktop = Desktop::new(SCREEN);
    desktop.open("--scene mask --schedule async --profile mi-note2");
    desktop.find("async, emulated");
    desktop.pick("Scene", "background-blur");
    desktop.click("pass: behind");
    desktop.pick("Mode", "320x180");
    desktop.until("restart", || (!desktop.widgets().contains_key("async, emulated")).then_some(()));
    desktop.find("async, emulated");

    let paused_on = || {
        desktop
            .widgets()
            .keys()
            .find_map(|name| name.strip_prefix("gap of frame ")?.parse::<u64>().ok())
    };
    desktop.click("Pause");
    let newest = desktop.until("gap", paused_on);
    desktop.click("Previous");
    desktop.until("earlier frame", || paused_on().filter(|&frame| frame < newest));
    desktop.press("Right");
    desktop.find(&format!("gap of frame {newest}"));
    desktop.click("Resume");
    desktop.click("Help");
    desktop.click("Close");
    let settings = &desktop.quit()["settings"];
    assert_eq!([&settings["scene"], &settings["size"]], ["background-blur", "320x180"]);
}

#[test]
fn a_b_replays_two_schedules_and_compare_all_becomes_a_page() {
    let mut desktop = Desktop::new(SCREEN);
    desktop.open("--scene mask --pace every-frame");
    desktop.find("double-buffer, measured");
    desktop.press("c");
    desktop.click("Compare all");
    desktop.click("Save as HTML");
    let page = desktop.saved("framelab-compare-1.html");
    assert!(framelab::schedule::Schedule::PRESETS.iter().all(|name| page.contains(name)));

    desktop.find("double-buffer, measured");
    desktop.press("a");
    desktop.pick("A", "sync");
    desktop.click("Run both");
    desktop.click("Wipe");
    desktop.click("A/B pictures");
    desktop.quit();
    assert!(desktop.sandbox.read("messages").lines().all(|line| line.starts_with("Saved")));
}

#[test]
fn pausing_resizing_and_hiding_lose_no_frame_and_the_layout_is_remembered() {
    let mut desktop = Desktop::new(SCREEN);
    desktop.open("--scene mask --pace every-frame --profile mi-note2 --csv frames.csv");
    desktop.find("double-buffer, emulated");
    desktop.press("space g");
    desktop.find("Resume");
    desktop.window("windowsize", "400 700");
    desktop.click("Timeline");
    desktop.find("Lanes");
    desktop.window("windowunmap", "");
    std::thread::sleep(std::time::Duration::from_millis(500));
    desktop.window("windowmap", "");
    desktop.window("windowsize", "1280 720");
    desktop.find("Help");
    desktop.window("windowfocus", "");
    desktop.press("w");
    desktop.find("Save as profile");
    let run = &desktop.quit()["runs"][0];

    // The header, and the doubled first frame.
    let rows = desktop.sandbox.read("frames.csv").lines().count() - 2;
    assert_eq!((&run["frames"], &run["dropped"]), (&rows.into(), &0.into()));
    desktop.open("--scene mask");
    desktop.find("Save as profile");
}

#[test]
fn without_shared_contexts_the_window_still_shows_frames_and_closes_at_the_end() {
    let mut desktop = Desktop::new("800x500");
    desktop.open("--scene mask --no-shared-contexts --seconds 4 --record v.y4m --html p.html");
    let run = &desktop.report()["runs"][0];
    assert_eq!(run["schedule"], "sync");
    assert_eq!(run["frames"], crate::run::pictures(&desktop.sandbox.path("v.y4m")).len());
    // The frame times and the timeline.
    assert_eq!(desktop.sandbox.read("p.html").matches("<svg").count(), 2);
}

#[test]
fn quitting_waits_for_a_slow_recording_and_fails_with_one_that_fails() {
    let mut desktop = Desktop::new(SCREEN);
    let (path, ffmpeg) = (env::var("PATH").unwrap(), desktop.sandbox.path("ffmpeg"));
    for (ending, status) in [("exit 1", 1), ("sleep 4", 0)] {
        fs::write(&ffmpeg, format!("#!/bin/sh\nPATH='{path}'\nffmpeg \"$@\"\n{ending}")).unwrap();
        fs::set_permissions(&ffmpeg, fs::Permissions::from_mode(0o755)).unwrap();
        let mut command =
            desktop.command("--source demo --size 160x90 --scene mask --record v.mp4 --json");
        desktop.start(command.env("PATH", desktop.sandbox.path("")));
        desktop.find("double-buffer, measured");
        desktop.press("q");
        desktop.report_after(status);
        assert_eq!(desktop.sandbox.path("v.mp4").exists(), status == 0);
    }
}

#[test]
fn a_start_that_fails_is_one_message_and_no_display_means_headless() {
    let desktop = Desktop::new("640x480");
    assert_refused(&mut desktop.command("--source nowhere.mp4"), 1, &["nowhere.mp4"]);
    assert_refused(&mut desktop.command("--source demo --stages segmnet"), 2, &["segment"]);

    for library in ["libxkbcommon-x11.so", "libxkbcommon-x11.so.0"] {
        desktop.sandbox.write(library, "");
    }
    let mut broken = desktop.command("--source demo");
    let output = broken.env("LD_LIBRARY_PATH", desktop.sandbox.path("")).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains("apt install"), "{message}");

    let output = Sandbox::new().command("--source demo --size 64x36 --frames 3").output().unwrap();
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stderr).contains("headless")
    );
}
