//! `framelab compare`.

use anyhow::{Result, bail, ensure};

use super::{
    catch_interrupts, loads::Loads, options, outputs::Outputs, print_report, progress::Bar,
};
use crate::{
    experiment::{Comparison, RunFiles},
    gl::ContextPool,
    pipeline::Settings,
    report::Report,
};

#[derive(clap::Args)]
pub struct Args {
    /// The schedules: presets, such as sync, async or double-buffer; auto; or files [default: every preset]
    #[arg(long, value_name = "NAME|PATH,…", value_delimiter = ',')]
    schedule: Vec<String>,
    #[command(flatten)]
    loads: Loads,
    /// Runs the schedules this many times, in turn, and shows the spread
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=100))]
    repeat: u8,
    #[command(flatten)]
    work: options::Work,
    #[command(flatten)]
    device: options::Device,
    #[command(flatten)]
    limits: options::Limits,
    #[command(flatten)]
    outputs: Outputs,
}

impl Args {
    fn comparison(&self) -> Result<Comparison> {
        let schedules = self.limits.schedules(&self.schedule)?;
        let settings = Settings {
            length: self.device.length_or_default(),
            trace_spans: self.outputs.paths().trace.is_some(),
            ..self.work.settings(&self.device)?
        };
        let mut inputs = options::inputs(&settings);
        inputs.extend(self.device.inputs(&self.schedule));
        self.outputs.check(&[], &inputs)?;
        Ok(Comparison { settings, schedules, repeats: self.repeat.into(), keeps_showings: false })
    }
}

pub fn main(args: &Args) -> Result<()> {
    let comparison = args.comparison()?;
    let paths = args.outputs.paths();
    let (mut files, page) = (RunFiles::create(&paths)?, args.outputs.page.reserve()?);
    let (contexts, mut bar) =
        (ContextPool::headless(comparison.contexts())?, Bar::new(catch_interrupts()));

    let mut reports = Vec::new();
    let result = args.loads.for_each(&comparison.settings, &mut bar, |settings, recording, bar| {
        let comparison = Comparison { settings, ..comparison.clone() };
        let compared =
            comparison.run(recording, &contexts, &mut files, &mut |step| bar.show(step))?;
        reports.extend(compared.report());
        compared.notices.into_iter().for_each(|text| bar.tell(text));
        compared.failure.map_or(Ok(()), Err)
    });
    bar.clear();

    let Some(report) = reports.into_iter().reduce(Report::followed_by) else {
        result?;
        bail!("interrupted before the first run had finished");
    };
    let written = files.commit().and(page.write(&report));
    print_report(&report, args.outputs.json)?;
    result.and(written)?;
    ensure!(
        !bar.is_interrupted(),
        "interrupted; the results are those of the runs that had finished"
    );
    Ok(())
}
