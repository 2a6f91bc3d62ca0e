//! What each schedule costs and gains on the emulated `mi-note2`, beside the simulator's prediction.
//!
//! `cargo bench --bench schedules -- [presets] [load] [CLIP…]`. With no arguments it does both tables,
//! and compares `reproject` with `async` on every clip in `$FRAMELAB_MEDIA/video`.

mod common;

use std::{
    env,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use common::table;
use framelab::{
    experiment::{Comparison, Recording, RunFiles},
    frame::{Size, stages},
    gl::ContextPool,
    pipeline::{Length, Settings},
    profile::Profile,
    report::Run,
    schedule::{Schedule, Thread},
    sim::Simulation,
    source::Origin,
    timeline::{Spread, Summary},
};

const FRAMES: u64 = 150;

fn phone(faces: usize) -> Result<Simulation> {
    Ok(Simulation { faces, frames: FRAMES, ..Simulation::new(Profile::find("mi-note2")?.into()) })
}

fn jittery(device: Simulation) -> Result<Simulation> {
    [stages::SEGMENT, stages::FACE, stages::GESTURE, stages::FLOW].iter().try_fold(
        device,
        |device, stage| {
            let setting = format!("{stage}.jitter_ms=2").parse();
            setting.and_then(|setting| device.with(&setting)).map_err(anyhow::Error::msg)
        },
    )
}

fn presets(names: &[&str]) -> Result<Vec<Schedule>> {
    names.iter().map(|name| Schedule::find(name)).collect()
}

/// A preset with one worker that segments one frame in `every`.
fn sparse(preset: &str, every: usize) -> Result<Schedule> {
    let mut schedule = Schedule::find(preset)?;
    schedule.name = format!("{preset}, every = {every}");
    schedule.threads[0] = Thread { workers: 1, every, ..schedule.threads[0].clone() };
    Ok(schedule)
}

/// What `framelab compare` reports.
fn compare(clip: &Path, device: &Simulation, schedules: &[Schedule]) -> Result<Vec<Run>> {
    let settings = Settings {
        source: Origin::File(clip.into()),
        size: Some(Size::new(320, 180)),
        length: Length::Frames(FRAMES),
        profile: device.profile.clone(),
        faces: Some(device.faces),
        models: env::var_os("FRAMELAB_MODELS").map(Into::into),
        ..Settings::default()
    };
    let go_on = &mut |_| ControlFlow::Continue(());
    let recording = Recording::open(&settings, go_on)?.expect("nothing cancels it");
    let comparison = Comparison::new(settings, schedules.to_vec());
    let contexts = ContextPool::headless(comparison.contexts())?;
    let mut compared = comparison.run(&recording, &contexts, &mut RunFiles::default(), go_on)?;
    compared.failure.take().map_or(Ok(()), Err)?;
    Ok(compared.report().context("no run finished")?.runs)
}

fn cell(figure: Option<f64>, decimals: usize) -> String {
    figure.map_or("none".into(), |figure| format!("{figure:.decimals$}"))
}

fn mean(spread: Option<Spread>) -> Option<f64> {
    spread.map(|spread| spread.mean)
}

/// A row for each schedule: emulated, with the simulated figure in brackets.
fn costs(title: &str, clip: &Path, device: &Simulation, schedules: &[Schedule]) -> Result<()> {
    let mut table = table([
        "Schedule",
        "fps",
        "Latency, ms",
        "Mask age",
        "Mask",
        "Sticker",
        "CPU, ms",
        "GPU, MiB",
    ]);
    for (run, schedule) in compare(clip, device, schedules)?.iter().zip(schedules) {
        let predicted = device.predict(schedule)?;
        let both = |figure: fn(&Summary) -> Option<f64>| {
            format!("{} ({})", cell(figure(&run.summary), 1), cell(figure(&predicted), 1))
        };
        let warning = if run.summary.host_limited { " (host-limited)" } else { "" };
        table.add_row([
            format!("`{}`{warning}", run.schedule),
            both(|summary| summary.fps),
            both(|summary| mean(summary.latency_ms)),
            cell(mean(run.summary.mask_age_frames), 1),
            cell(run.misalignment.mask, 3),
            cell(run.misalignment.sticker, 3),
            cell(run.summary.cpu_ms_per_frame, 0),
            cell(run.gpu_memory_mb, 1),
        ]);
    }
    println!("{title}\n\n{table}\n");
    Ok(())
}

/// A row for each clip: misalignment without flow and with it.
fn footage(clips: &[PathBuf]) -> Result<()> {
    let mut table =
        table(["Clip", "Mask", "Sticker", "fps", "Latency, ms", "`flow`, ms", "Carrying, ms"]);
    for clip in clips {
        let runs = compare(clip, &phone(1)?, &presets(&["async", "reproject"])?)?;
        let (stale, moved) = (&runs[0], &runs[1]);
        let gain = |error: fn(&Run) -> Option<f64>| {
            let ratio = error(stale).zip(error(moved).filter(|&moved| moved > 0.0));
            let ratio =
                ratio.map_or(String::new(), |(stale, moved)| format!(" ({:.1}×)", stale / moved));
            format!("{} → {}{ratio}", cell(error(stale), 4), cell(error(moved), 4))
        };
        let cpu = |run: &Run, stage: &str| mean(run.summary.stages.get(&ustr::ustr(stage))?.cpu_ms);
        let carrying = cpu(moved, stages::RENDER).zip(cpu(stale, stages::RENDER));
        table.add_row([
            clip.file_name().unwrap_or_default().display().to_string(),
            gain(|run| run.misalignment.mask),
            gain(|run| run.misalignment.sticker),
            cell(moved.summary.fps, 1),
            cell(mean(moved.summary.latency_ms), 1),
            cell(cpu(moved, stages::FLOW), 1),
            cell(carrying.map(|(moved, stale)| moved - stale), 1),
        ]);
    }
    println!("Misalignment, `async` → `reproject`, and the real CPU time of flow\n\n{table}");
    Ok(())
}

fn main() -> Result<()> {
    let (videos, tables) = (common::videos()?, ["presets", "load"].map(PathBuf::from));
    let mut wanted = common::named_or(|| Ok([common::files_in(&videos)?, tables.into()].concat()))?;
    let mut asked_for =
        |word: &str| wanted.extract_if(.., |one| *one == Path::new(word)).count() > 0;

    let sway = videos.join("sway.mp4");
    if asked_for("presets") {
        let mut schedules = Schedule::presets();
        schedules.extend([
            sparse("double-buffer", 2)?,
            sparse("pipelined", 2)?,
            sparse("reproject", 4)?,
        ]);
        costs("One face", &sway, &phone(1)?, &schedules)?;
    }
    if asked_for("load") {
        let schedules = presets(&["double-buffer", "async", "pipelined", "reproject"])?;
        costs("Five faces", &sway, &phone(5)?, &schedules)?;
        costs("One face, with jitter", &sway, &jittery(phone(1)?)?, &schedules)?;
        costs("Five faces, with jitter", &sway, &jittery(phone(5)?)?, &schedules)?;
    }
    if wanted.is_empty() { Ok(()) } else { footage(&wanted) }
}
