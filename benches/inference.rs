//! Times the executor beside XNNPACK, on one thread each.
//!
//! `FRAMELAB_MODELS=DIR PYTHON=… cargo bench --bench inference [-- MODEL.tflite…]`, with ai-edge-litert
//! in that Python. The built binary needs nothing else, so it can be copied to another machine.

mod common;

use std::hint::black_box;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use common::median;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use framelab::nn::{InstructionSet, Model};

/// The contenders take turns, so that a change in the machine's speed falls on all alike.
const TURNS: usize = 15;
const RUNS_PER_TURN: usize = 20;

fn main() -> Result<()> {
    let mut paths = common::named_or(|| common::files_in(&common::folder_in("FRAMELAB_MODELS")?))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "tflite"));
    ensure!(!paths.is_empty(), "no .tflite files to time; `framelab models` fetches them");
    let mut xnnpack = Xnnpack::start()?;
    let instruction_sets: Vec<_> = InstructionSet::available().collect();
    let peak = dispatch!(Level::new(), simd => peak_multiply_adds_per_ms(simd));

    let names = instruction_sets.iter().map(ToString::to_string);
    let header = ["Model", "XNNPACK"].map(String::from).into_iter().chain(names);
    let mut table = common::table(header.chain(["Limit", "Of limit", "Load"].map(String::from)));
    let mut mean_speedups = vec![0.0; instruction_sets.len()];
    for path in &paths {
        let times = measure(path, &instruction_sets, &mut xnnpack)
            .with_context(|| path.display().to_string())?;
        let mut row = vec![
            path.file_stem().unwrap_or_default().display().to_string(),
            format!("{:.2}", times.xnnpack),
        ];
        for (ours, mean) in times.ours.iter().zip(&mut mean_speedups) {
            row.push(format!("{ours:.2} ({:.2}×)", times.xnnpack / ours));
            *mean += times.xnnpack / ours / paths.len() as f64;
        }
        let limit = times.multiply_adds as f64 / peak;
        row.extend([
            format!("{limit:.2}"),
            format!("{:.0}%", 100.0 * limit / times.ours[0]),
            format!("{:.1}", times.load),
        ]);
        table.add_row(row);
    }
    table.add_row(
        ["mean".to_owned(), String::new()]
            .into_iter()
            .chain(mean_speedups.iter().map(|mean| format!("{mean:.2}×"))),
    );
    println!(
        "Median ms. This core's peak is {:.0} G multiply-adds a second.\n\n{table}",
        peak / 1e6
    );
    Ok(())
}

/// One model's medians, in milliseconds.
struct Times {
    xnnpack: f64,
    /// For each instruction set.
    ours: Vec<f64>,
    load: f64,
    multiply_adds: u64,
}

fn measure(
    path: &Path,
    instruction_sets: &[InstructionSet],
    xnnpack: &mut Xnnpack,
) -> Result<Times> {
    let file = fs::read(path)?;
    let mut models = instruction_sets
        .iter()
        .map(|&set| Model::load_for(&file, set))
        .collect::<Result<Vec<_>, _>>()?;
    let shape = models[0].input_shape();
    let rgba: Vec<u8> =
        (0..shape.height * shape.width * 4).map(|index| (index * 7919 % 251) as u8).collect();
    let (mut theirs, mut ours, mut loads) =
        (Vec::new(), vec![Vec::new(); models.len()], Vec::new());
    for _ in 0..TURNS {
        theirs.extend(xnnpack.time(path)?);
        for (model, times) in models.iter_mut().zip(&mut ours) {
            model.set_input(&rgba, 0.0..=1.0);
            times.extend((0..RUNS_PER_TURN).map(|_| milliseconds(|| model.run())));
        }
        loads.push(milliseconds(|| Model::load(&file)));
    }
    let (ours, multiply_adds) = (ours.into_iter().map(median).collect(), models[0].multiply_adds());
    Ok(Times { xnnpack: median(theirs), ours, load: median(loads), multiply_adds })
}

/// A Python process that runs LiteRT on request, and ends when its input closes.
struct Xnnpack {
    requests: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Xnnpack {
    fn start() -> Result<Xnnpack> {
        let mut python = Command::new(
            env::var_os("PYTHON").context("set PYTHON to one that has ai-edge-litert")?,
        );
        let child = python
            .args(["-c", include_str!("inference.py")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (requests, replies) = child.stdin.zip(child.stdout).expect("both are piped");
        Ok(Xnnpack { requests, replies: BufReader::new(replies).lines() })
    }

    fn time(&mut self, model: &Path) -> Result<Vec<f64>> {
        writeln!(self.requests, "{RUNS_PER_TURN} {}", model.display())?;
        let reply = self.replies.next().context("LiteRT stopped")??;
        Ok(reply.split(' ').map(str::parse).collect::<Result<_, _>>()?)
    }
}

/// The best rate of multiply-adds that depend on nothing but registers.
#[inline(always)]
fn peak_multiply_adds_per_ms<S: Simd>(simd: S) -> f64 {
    const CHAINS: usize = 12;
    const STEPS: usize = 500_000;
    let mut best = f64::MAX;
    for _ in 0..50 {
        let (mut sums, half) =
            black_box(([S::f32s::splat(simd, 1.0); CHAINS], S::f32s::splat(simd, 0.5)));
        let start = Instant::now();
        for _ in 0..STEPS {
            for sum in &mut sums {
                *sum = sum.mul_add(half, half);
            }
        }
        black_box(sums);
        best = best.min(start.elapsed().as_secs_f64() * 1e3);
    }
    (CHAINS * STEPS * S::f32s::LEN) as f64 / best
}

fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64() * 1e3
}
