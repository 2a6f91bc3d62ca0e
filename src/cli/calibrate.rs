//! `framelab calibrate`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{
    Exit, analyze, catch_interrupts, loads::Loads, notice, options, print, print_report,
    progress::Bar,
};
use crate::{
    experiment::Calibration, files::Output, gl::ContextPool, import::quoted, pipeline::Settings,
    report::printable,
};

/// The options that mean nothing for a trace.
const RUN_ONLY: [&str; 15] = [
    "faces",
    "source",
    "size",
    "scene",
    "no_fuse",
    "loader",
    "vision",
    "stages",
    "segment_model",
    "no_shared_contexts",
    "profile",
    "frames",
    "seconds",
    "pace",
    "seed",
];

#[derive(clap::Args)]
#[command(mut_group("Slices", |group| group.requires("from_trace")))]
pub struct Args {
    /// The profile to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Models your own app from its trace, in place of a run on this machine. See `analyze --help`
    #[arg(long, value_name = "TRACE", conflicts_with_all = RUN_ONLY)]
    from_trace: Option<PathBuf>,
    /// Where to write the app's schedule [default: beside --out, as NAME-schedule.toml]
    #[arg(long, value_name = "FILE", requires = "from_trace")]
    schedule_out: Option<PathBuf>,
    #[command(flatten)]
    loads: Loads,
    #[command(flatten)]
    slices: analyze::Slices,
    #[command(flatten)]
    work: options::Work,
    #[command(flatten)]
    device: options::Device,
    /// Prints the report as JSON
    #[arg(long, help_heading = "Outputs")]
    json: bool,
}

pub fn main(args: &Args) -> Result<()> {
    args.from_trace.as_ref().map_or_else(|| from_run(args), |trace| from_trace(args, trace))
}

fn from_run(args: &Args) -> Result<()> {
    let settings = Settings {
        schedule: Calibration::schedule(),
        length: args.device.length_or_default(),
        ..args.work.settings(&args.device)?
    };
    let mut inputs = options::inputs(&settings);
    inputs.extend(args.device.inputs([]));
    options::check_outputs([&Some(args.out.clone())], &inputs)?;
    let output = Output::new(&args.out)?;

    let (contexts, mut bar) =
        (ContextPool::headless(settings.contexts())?, Bar::new(catch_interrupts()));
    let mut calibration = Calibration::default();
    args.loads.for_each(&settings, &mut bar, |settings, recording, bar| {
        calibration.measure(&settings, recording, &contexts, &mut |progress| bar.show(progress))
    })?;
    ensure!(!bar.is_interrupted(), "interrupted; no profile was written");

    output.commit_bytes(calibration.profile()?.to_toml().as_bytes())?;
    calibration.report().map_or(Ok(()), |report| print_report(report, args.json))?;
    notice(&format!("Wrote {0}. Next: framelab advise --profile {0}", as_typed(&args.out)));
    Ok(())
}

fn from_trace(args: &Args, path: &Path) -> Result<()> {
    let schedule_out = args.schedule_out.clone().unwrap_or_else(|| {
        let name = args.out.file_stem().unwrap_or_default().display();
        args.out.with_file_name(format!("{name}-schedule.toml"))
    });
    options::check_outputs([&Some(args.out.clone()), &Some(schedule_out.clone())], &[path.into()])?;
    let (profile_file, schedule_file) = (Output::new(&args.out)?, Output::new(&schedule_out)?);

    let request = args.slices.request(args.device.fps);
    let trace = analyze::read(path, &request)?;
    if request.frame.is_none() {
        notice(&analyze::list(path, &trace, &request)?.to_string());
        let message = "--from-trace needs --frame, and a --map for each stage, as `analyze` does";
        return Err(Exit::WrongCall(message.into()).into());
    }
    let observed = analyze::observe(path, &trace, &request)?;
    let model = observed.model(&path.file_name().unwrap_or_default().to_string_lossy())?;
    profile_file.commit_bytes(model.profile.to_toml().as_bytes())?;
    schedule_file.commit_bytes(model.schedule.to_toml().as_bytes())?;

    if let Some(rate) = model.profile.camera_fps.filter(|_| model.camera_is_assumed) {
        notice(&format!("The camera is taken to run at {} fps; --fps sets that.", rate.get()));
    }
    let (seen, modelled) = (model.fit.observed_fps.get(), model.fit.modelled_fps.get());
    let check = format!("Frames a second: observed {seen:.1}, modelled {modelled:.1}.");
    if args.json {
        print_report(&observed.report(observed.run().clone()), true)?;
        notice(&check);
    } else {
        print(&format!("{observed}\n{check}\n"))?;
    }
    model.fit.warning().inspect(|warning| notice(warning));
    let (profile, schedule) = (as_typed(&args.out), as_typed(&schedule_out));
    notice(&format!(
        "Wrote {profile} and {schedule}. Next:\n  \
         framelab advise --profile {profile} --current {schedule}"
    ));
    Ok(())
}

/// `path` as one word of a command.
fn as_typed(path: &Path) -> String {
    printable(&quoted(&path.to_string_lossy()))
}
