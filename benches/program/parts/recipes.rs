//! What three uses of the program come to: real footage, `auto`, and reading a trace back.

use std::os::unix::fs::symlink;

use anyhow::{Context, Result};
use framelab::{
    profile::{Millis, Profile},
    schedule::Schedule,
};
use serde_json::Value;

use super::figure;
use crate::{
    common::{table, videos},
    program::Sandbox,
};

pub fn footage() -> Result<()> {
    let (mut table, sandbox) =
        (table(["Clip", "fps", "Dropped of 150", "`render`, ms", "Limit"]), Sandbox::new());
    for clip in ["video_call.mp4", "sway.mp4", "thumbs_up_720p.mp4", "five_faces.mp4"] {
        symlink(videos()?.join(clip), sandbox.path(clip))?;
        let report = sandbox
            .json(&format!("run --headless --source {clip} --size 640x360 --fps 30 --seconds 5"));
        table.add_row([
            format!("`{clip}`"),
            format!("{:.1}", figure(&report, "/fps")?),
            format!("{}", figure(&report, "/dropped")?),
            format!("{:.1}", figure(&report, "/stages/render/ms/mean")?),
            report["runs"][0]["bottleneck"].as_str().unwrap_or_default().to_owned(),
        ]);
    }
    println!("`mv_night` with neural vision, at 640x360\n\n{table}\n");
    Ok(())
}

/// A row of `--csv`.
#[derive(serde::Deserialize)]
struct Shown {
    capture_ms: f64,
    present_ms: f64,
}

pub fn auto() -> Result<()> {
    let sandbox = Sandbox::new();
    let mut steady = Profile::find("mi-note2")?;
    steady.stages.values_mut().for_each(|cost| cost.jitter_ms = Some(Millis::nearest(2.0)));
    sandbox.write("jittery.toml", &steady.to_toml());
    for (profile, seconds) in [("throttling", 10), ("jittery.toml", 20)] {
        sandbox.run(&format!(
            "run --headless --source demo --size 320x180 --profile {profile} --schedule auto \
             --aligned --seconds {seconds} --csv f.csv --trace t.json"
        ));
        let rows = csv::Reader::from_path(sandbox.path("f.csv"))?.into_deserialize();
        let shown = rows.collect::<Result<Vec<Shown>, _>>()?;
        let origin = shown.first().context("no frame was shown")?.capture_ms;
        let since_origin = |ms: f64| (ms - origin) / 1e3;
        let events: Vec<Value> = serde_json::from_str(&sandbox.read("t.json"))?;
        let is_switch =
            |event: &&Value| event["name"].as_str().is_some_and(|it| it.starts_with("schedule: "));
        let switches = events.iter().filter(is_switch).skip(1);
        let switches: Vec<_> =
            switches.filter_map(|event| Some(since_origin(event["ts"].as_f64()? / 1e3))).collect();
        let within =
            |second| shown.iter().filter(|it| since_origin(it.present_ms) as u32 == second).count();
        let counts: Vec<_> = (1..seconds).map(within).collect();
        println!(
            "`auto` on {profile} switched at {switches:.1?} s. Frames in each second from 1: {counts:?}"
        );
    }
    println!();
    Ok(())
}

/// Each of the first six presets, traced and then read with no frame numbers and no waits.
pub fn own_traces() -> Result<()> {
    let (phone, sandbox) = (Profile::find("mi-note2")?, Sandbox::new());
    let mut table =
        table(["Preset", "Schedule found", "Worst cost", "Observed fps", "Modelled fps"]);
    for Schedule { name, .. } in &Schedule::presets()[..6] {
        sandbox.run(&format!(
            "run --headless --source demo --size 160x90 --scene mask --profile mi-note2 \
             --schedule {name} --seconds 5 --trace t.json"
        ));
        let trace = sandbox.read("t.json").replace(r#""frame":"#, r#""unknown":"#);
        sandbox.write("t.json", &trace.replace(r#""wait""#, r#""unknown""#));
        let reading =
            "t.json --frame render --map segment=segment --map face=face --map gesture=gesture";
        let found = sandbox.json(&format!("analyze {reading}"));
        sandbox.run(&format!("calibrate --out p.toml --from-trace {reading}"));
        let profile = Profile::find(&sandbox.path("p.toml").to_string_lossy())?;
        let errors = profile.stages.iter().filter_map(|(stage, cost)| {
            Some((cost.mean_ms(1) / phone.stages.get(stage)?.mean_ms(1) - 1.0).abs())
        });
        let fit = profile.fit.as_ref().context("the profile has no fit")?;
        table.add_row([
            format!("`{name}`"),
            format!("`{}`", found["runs"][0]["schedule"].as_str().unwrap_or_default()),
            format!("{:.1}% off", 100.0 * errors.fold(0.0, f64::max)),
            format!("{:.2}", fit.observed_fps.get()),
            format!("{:.2}", fit.modelled_fps.get()),
        ]);
    }
    println!("framelab's own traces, read as another app's\n\n{table}\n");
    Ok(())
}
