//! Holds the real threads, under emulation, to the reference design's figures and to the simulator's.
//!
//! Arguments choose parts by name: `mi-note2`, `random-1` and so on. With none, all run.

mod common;

use std::{ops::ControlFlow, sync::Arc};

use anyhow::{Context, Result, ensure};
use common::is_chosen;
use framelab::{
    experiment::{Comparison, Recording, RunFiles},
    files::Document,
    frame::Size,
    gl::ContextPool,
    pipeline::{Length, Settings},
    profile::Profile,
    report::Run,
    schedule::Schedule,
    sim::Simulation,
};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

const SECONDS: f64 = 4.0;
const RANDOM_PROFILES: u64 = 2;
/// The ideal model of `mi-note2`: fps with one face and with five, and the latency with one.
const IDEAL: [(&str, [f64; 2], f64); 6] = [
    ("sync", [11.1, 9.1], 105.0),
    ("detect-thread", [12.5, 12.5], 177.0),
    ("segment-thread", [20.0, 16.7], 122.0),
    ("double-buffer", [20.0, 20.0], 122.0),
    ("fork-join", [12.5, 12.5], 93.0),
    ("async", [30.0, 30.0], 30.0),
];

fn main() -> Result<()> {
    println!(
        "| Profile | Faces | Schedule | fps | Simulated | Latency ms | Simulated range | Ideal fps, ms | Misses |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    let mut misses = 0;
    if is_chosen("mi-note2") {
        let schedules =
            IDEAL.iter().map(|(name, ..)| Schedule::find(name)).collect::<Result<Vec<_>>>()?;
        for faces in [1, 5] {
            misses += check(Profile::find("mi-note2")?.into(), faces, &schedules)?;
        }
    }
    for seed in 1..=RANDOM_PROFILES {
        let (profile, faces) = random_device(seed)?;
        if is_chosen(&profile.name) {
            misses += check(profile.into(), faces, &Schedule::presets())?;
        }
    }
    ensure!(misses == 0, "{misses} figures are outside their limits");
    Ok(())
}

/// A device that nobody tuned for, and a number of faces.
fn random_device(seed: u64) -> Result<(Profile, usize)> {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let mut text = format!("format = 1\ncamera_fps = 30\ncores = {}\n", rng.random_range(2..=6));
    for (stage, range, extra) in [
        ("segment", 15.0..70.0, "jitter_ms = 2"),
        ("face", 2.0..12.0, "per_face_ms = 3"),
        ("gesture", 3.0..20.0, ""),
        ("flow", 3.0..8.0, ""),
        ("render", 15.0..45.0, "on = \"gpu\""),
    ] {
        text +=
            &format!("[stages.{stage}]\nms = {:.1}\n{extra}\n", rng.random_range::<f64, _>(range));
    }
    Ok((
        Profile::parse(&Document::named(&format!("random-{seed}"), text))?,
        rng.random_range(1..=5),
    ))
}

/// Prints a row for each schedule, and counts the figures that miss.
fn check(profile: Arc<Profile>, faces: usize, schedules: &[Schedule]) -> Result<usize> {
    let settings = Settings {
        profile: Arc::clone(&profile),
        faces: Some(faces),
        size: Some(Size::new(320, 180)),
        length: Length::Seconds(SECONDS),
        ..Settings::default()
    };
    let (comparison, go_on) =
        (Comparison::new(settings, schedules.to_vec()), &mut |_| ControlFlow::Continue(()));
    let recording = Recording::open(&comparison.settings, go_on)?.context("cancelled")?;
    let contexts = ContextPool::headless(comparison.contexts())?;
    let mut compared = comparison.run(&recording, &contexts, &mut RunFiles::default(), go_on)?;
    compared.failure.take().map_or(Ok(()), Err)?;

    let simulation = Simulation { faces, frames: recording.frames(), ..Simulation::new(profile) };
    let runs = compared.report().context("nothing ran")?.runs;
    runs.iter().zip(schedules).map(|(run, schedule)| print_row(run, schedule, &simulation)).sum()
}

fn print_row(run: &Run, schedule: &Schedule, simulation: &Simulation) -> Result<usize> {
    let (fps, latency) = run.summary.fps.zip(run.summary.latency_ms).context("too few frames")?;
    let (latency, name, faces) = (latency.mean, &simulation.profile.name, simulation.faces);
    let predicted = simulation.predict(schedule)?.fps.context("too few frames")?;
    let edge = simulation.knife_edge(schedule)?.context("too few frames")?;
    let (low, high) = (edge.min_latency_ms, edge.max_latency_ms);
    let ideal = IDEAL.iter().find(|(known, ..)| name == "mi-note2" && *known == schedule.name);
    let ideal_fps = ideal.map(|(_, fps, _)| fps[usize::from(faces > 1)]);
    let ideal_latency = ideal.filter(|_| faces == 1).map(|&(.., ms)| ms);

    let limits = [
        ("simulated fps", (fps / predicted - 1.0).abs() <= 0.04),
        ("simulated latency", (0.9 * low..=1.1 * high).contains(&latency)),
        ("ideal fps", ideal_fps.is_none_or(|ideal| (fps / ideal - 1.0).abs() <= 0.05)),
        ("ideal latency", ideal_latency.is_none_or(|ideal| (latency - ideal).abs() <= 15.0)),
    ];
    let misses: Vec<_> = limits.iter().filter(|(_, met)| !met).map(|(what, _)| *what).collect();
    let ideal: Vec<_> = ideal_fps.iter().chain(&ideal_latency).map(f64::to_string).collect();
    println!(
        "| {name} | {faces} | `{}` | {fps:.2} | {predicted:.2} | {latency:.0} | {low:.0}–{high:.0} | {} | {}{} |",
        run.schedule,
        ideal.join(", "),
        misses.join(", "),
        if run.summary.host_limited { " (host-limited)" } else { "" }
    );
    Ok(misses.len())
}
