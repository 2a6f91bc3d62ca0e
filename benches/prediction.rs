//! Tests the model with no emulation: calibrates from a `sync` run on real footage, predicts the other
//! schedules, and then runs them.
//!
//! The arguments are clips. With none, it takes three from `$FRAMELAB_MEDIA`.

mod common;

use std::{ops::ControlFlow, path::PathBuf, time::Instant};

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use framelab::{
    experiment::{Calibration, Comparison, Progress, Recording},
    frame::Size,
    gl::ContextPool,
    pipeline::{Length, Outputs, Pipeline, Settings},
    profile::Rate,
    schedule::Schedule,
    sim::Simulation,
    source::Origin,
    timeline::Summary,
};
use sysinfo::System;

const CLIPS: [&str; 3] = ["sway.mp4", "sign_book.mkv", "five_faces.mp4"];
const SIZE: Size = Size::new(480, 270);
const SECONDS: f64 = 3.0;
/// The camera's rate starts here, and doubles until no prediction comes near it.
const FIRST_FPS: f64 = 120.0;
const HEADROOM: f64 = 1.2;
/// A run is repeated if other programs kept more of a core busy than this, whatever its result.
const MOST_FOREIGN_LOAD: f64 = 0.08;
const ATTEMPTS: usize = 4;
const MOST_MEDIAN_ERROR: f64 = 0.10;

fn main() -> Result<()> {
    let clips = common::named_or_clips(&CLIPS)?;
    println!(
        "| Clip | Camera fps | Schedule | Predicted fps | Measured fps | Error |\n|---|---|---|---|---|---|"
    );
    let mut errors = Vec::new();
    for clip in clips {
        errors.extend(predict_and_run(clip)?);
    }
    errors.sort_by(f64::total_cmp);
    let median = errors[(errors.len() - 1) / 2].midpoint(errors[errors.len() / 2]);
    println!(
        "\nMedian error {:.1}%, worst {:.1}%",
        100.0 * median,
        100.0 * errors[errors.len() - 1]
    );
    ensure!(median <= MOST_MEDIAN_ERROR, "the median error is over its limit");
    Ok(())
}

/// Prints a row for each schedule but `sync`, and returns the sizes of the errors.
fn predict_and_run(clip: PathBuf) -> Result<Vec<f64>> {
    let mut settings = Settings {
        source: Origin::File(clip),
        size: Some(SIZE),
        length: Length::Seconds(SECONDS),
        models: std::env::var_os("FRAMELAB_MODELS").map(PathBuf::from),
        ..Settings::default()
    };
    let mut schedules = Schedule::presets();
    schedules.retain(|schedule| schedule.name != "sync");
    let contexts =
        ContextPool::headless(Comparison::new(settings.clone(), schedules.clone()).contexts())?;

    // A faster camera plays the clip faster, which makes tracking dearer: so calibrate at its rate.
    let mut camera_fps = FIRST_FPS;
    let (recording, predictions) = loop {
        settings.fps = Some(Rate::nearest(camera_fps));
        let recording = Recording::open(&settings, &mut go_on)?.context("cancelled")?;
        let predictions = predict(&settings, &recording, &contexts, &schedules)?;
        if predictions.iter().all(|fps| fps * HEADROOM < camera_fps) {
            break (recording, predictions);
        }
        camera_fps *= 2.0;
    };

    let mut errors = Vec::new();
    for (schedule, predicted) in schedules.into_iter().zip(predictions) {
        let (run, note) = undisturbed(|| run(&settings, &recording, &contexts, &schedule))?;
        ensure!(!run.is_camera_limited(), "`{}` reached the camera's rate", schedule.name);
        let measured = run.fps.context("too few frames")?;
        let error = predicted / measured - 1.0;
        println!(
            "| {} | {camera_fps} | `{}` | {predicted:.1} | {measured:.1} | {:+.0}%{note} |",
            recording.info().name,
            schedule.name,
            100.0 * error
        );
        errors.push(error.abs());
    }
    Ok(errors)
}

fn predict(
    settings: &Settings,
    recording: &Recording,
    contexts: &ContextPool,
    schedules: &[Schedule],
) -> Result<Vec<f64>> {
    let (profile, note) = undisturbed(|| {
        let mut calibration = Calibration::default();
        calibration.measure(settings, recording, contexts, &mut go_on)?;
        calibration.profile()
    })?;
    ensure!(note.is_empty(), "other programs kept disturbing the calibration");
    let simulation = Simulation::new(profile.into());
    schedules
        .iter()
        .map(|schedule| simulation.predict(schedule)?.fps.context("too few frames"))
        .collect()
}

fn run(
    settings: &Settings,
    recording: &Recording,
    contexts: &ContextPool,
    schedule: &Schedule,
) -> Result<Summary> {
    let settings = Settings { schedule: schedule.clone(), ..recording.settings(settings) };
    let mut pipeline =
        Pipeline::start(&settings, recording.replay(), contexts, Outputs::default())?;
    pipeline.wait(&mut (), |_| ())?;
    Ok(pipeline.outcome().summary)
}

fn go_on(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

/// The result of the first attempt that had the machine to itself, or else the last one's with a note.
fn undisturbed<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<(T, &'static str)> {
    let (mut system, mut attempts) = (System::new()?, 0);
    loop {
        system.refresh_cpu_usage();
        let (wall, own) = (Instant::now(), ProcessTime::now());
        let result = attempt()?;
        system.refresh_cpu_usage();
        let all = f64::from(system.global_cpu_usage()) / 100.0 * system.cpus().len() as f64;
        let is_clean = all - own.elapsed().div_duration_f64(wall.elapsed()) <= MOST_FOREIGN_LOAD;
        attempts += 1;
        if is_clean || attempts == ATTEMPTS {
            return Ok((result, if is_clean { "" } else { " (disturbed)" }));
        }
    }
}
