//! Times the simulator and the advisor.
//!
//! `cargo bench --bench simulator`

use std::{fmt::Write, time::Instant};

use anyhow::Result;
use framelab::{
    files::Document,
    profile::Profile,
    schedule::{Goal, Schedule},
    sim::Simulation,
};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

fn main() -> Result<()> {
    time_simulator()?;
    time_advisor()
}

fn time_simulator() -> Result<()> {
    println!(
        "Millions of frames a second on mi-note2, with statistics: source, presented. Then the fps for 1 and 5 faces"
    );
    let phone =
        Simulation { frames: 1_000_000, ..Simulation::new(Profile::find("mi-note2")?.into()) };
    for schedule in Schedule::presets() {
        let start = cpu_time::ThreadTime::now();
        let summary = phone.predict(&schedule)?;
        let micros = start.elapsed().as_secs_f64() * 1e6;
        let rates = [phone.frames, summary.frames].map(|frames| frames as f64 / micros);
        let fps = |faces| Simulation { faces, frames: 300, ..phone.clone() }.predict(&schedule);
        let fps = [fps(1)?.fps, fps(5)?.fps].map(Option::unwrap_or_default);
        println!("{:15} {rates:.2?} {fps:.1?}", schedule.name);
    }
    Ok(())
}

fn time_advisor() -> Result<()> {
    println!("The slowest advice over 3 random devices");
    for stages in [3, 8] {
        let mut runs = Vec::new();
        for seed in 0..3 {
            let (simulation, start) = (random_device(seed, stages)?, Instant::now());
            let advice = simulation.advise(&Goal::default());
            runs.push((start.elapsed(), advice.tried));
        }
        let (time, tried) = runs.into_iter().max().unwrap_or_default();
        println!("{stages} stages: {time:.2?} for {tried} schedules");
    }
    Ok(())
}

/// A device that nobody tuned for: the built-in stages, and further ones up to `stages`.
fn random_device(seed: u64, stages: usize) -> Result<Simulation> {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let mut text = format!("format = 1\ncores = {}\ncamera_fps = 30\n", rng.random_range(2..=8));
    let builtin = [("segment", 90.0), ("face", 40.0), ("gesture", 20.0), ("flow", 8.0)];
    let own = (3..stages).map(|nth| (format!("extra{nth}"), 40.0));
    for (stage, most) in builtin.map(|(name, most)| (name.to_owned(), most)).into_iter().chain(own)
    {
        let ms: f64 = rng.random_range(most / 4.0..most);
        let jitter = if rng.random_bool(0.5) { ms / 10.0 } else { 0.0 };
        writeln!(text, "[stages.{stage}]\nms = {ms}\njitter_ms = {jitter}")?;
    }
    writeln!(text, "[stages.render]\nms = {}\non = \"gpu\"", rng.random_range(12.0..45.0))?;
    Ok(Simulation::new(Profile::parse(&Document::named("random", text))?.into()))
}
