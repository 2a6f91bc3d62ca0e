//! `framelab advise`.

use std::path::PathBuf;

use anyhow::Result;

use super::{
    Exit, notice, options,
    outputs::Outputs,
    print, print_report,
    simulate::{Model, Runner},
};
use crate::{
    files::Output,
    report::{Advice, Report, Run, printable},
    schedule::Schedule,
};

#[derive(clap::Args)]
pub struct Args {
    /// The schedule that the app runs today, to measure each change against: a preset or a file
    #[arg(long, value_name = "NAME|PATH")]
    current: Option<String>,
    /// The faces that costs are charged for
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = options::face_count())]
    faces: usize,
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    limits: options::Limits,
    /// Writes the recommended schedule, for --schedule [default: it is printed]
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    out: Option<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
}

pub fn main(args: &Args) -> Result<()> {
    let (simulation, goal) = (args.model.simulation(args.faces)?, args.limits.goal());
    let current = args.current.as_deref().map(|name| Schedule::find(name.trim())).transpose()?;
    if current.as_ref().is_some_and(|current| current.auto.is_some()) {
        return Err(Exit::WrongCall("--current needs a fixed schedule, not `auto`".into()).into());
    }
    args.outputs
        .check(std::slice::from_ref(&args.out), &args.model.device.inputs(&args.current))?;
    let page = args.outputs.page.reserve()?;
    let out = args.out.as_deref().map(Output::new).transpose()?;
    let advice = match &current {
        Some(current) => simulation.advise_on(current, &goal)?,
        None => simulation.advise(&goal),
    };

    let paths = args.outputs.paths();
    let mut runner = Runner::new(&paths, args.model.described(&simulation))?;
    let mut shown: Vec<_> = advice.front.iter().map(|choice| &choice.schedule).collect();
    shown.extend(current.as_ref().filter(|current| !shown.contains(current)));
    let run = |schedule: &&Schedule| {
        let description = Some(schedule.description.clone()).filter(|text| !text.is_empty());
        Ok(Run { description, ..runner.run(&advice.simulation, schedule, 0)? })
    };
    let runs = shown.iter().map(run).collect::<Result<_>>()?;
    let report = Report { advice: Some(Advice::new(goal, &advice)), ..runner.report(runs) };

    let (name, file) = (printable(&shown[0].name), shown[0].to_toml());
    let saved = out.map_or(Ok(()), |out| out.commit_bytes(file.as_bytes()));
    let written = saved.and(runner.files.commit().and(page.write(&report)));
    print_report(&report, args.outputs.json).and(written)?;
    match &args.out {
        Some(path) => notice(&format!("Wrote `{name}` to {}.", path.display())),
        None if args.outputs.json => {}
        None => print(&format!("\n# `{name}` as a schedule file; --out FILE saves it.\n{file}"))?,
    }
    if !advice.meets_goal {
        return Err(
            Exit::Unmet(format!("no schedule keeps the limits; `{name}` comes closest")).into()
        );
    }
    Ok(())
}
