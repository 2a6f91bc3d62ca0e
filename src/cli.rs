//! The command line. Results go to standard output, and everything else to standard error.

mod advise;
mod analyze;
mod calibrate;
mod compare;
mod diff;
mod doctor;
mod examples;
mod loads;
mod options;
mod outputs;
mod page;
mod progress;
mod run;
mod signals;
mod simulate;

use std::{
    env,
    ffi::OsString,
    io::{self, Write},
    path::Path,
    process::ExitCode,
};

use anyhow::{Context, Result, bail};
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use self::signals::{catch_interrupts, discard_unfinished, handle_signals};
use crate::{
    files::UnknownName,
    report::{Report, printable},
    timeline::{Detail, Event, Sink},
    ui::Launch,
    vision::models::ModelStore,
};

/// Simulates and profiles multi-threaded GL camera pipelines.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = examples::OVERVIEW)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Runs the pipeline in a window, or with --headless in none. This is the default
    #[command(after_help = examples::RUN)]
    Run(Box<run::Args>),
    /// Runs the same frames under several schedules, and says what limits each
    #[command(after_help = examples::COMPARE)]
    Compare(Box<compare::Args>),
    /// Predicts schedules from a profile alone, with no GL, camera or models
    #[command(after_help = examples::SIMULATE)]
    Simulate(Box<simulate::Args>),
    /// Searches for the best schedule for a profile, and says what to speed up
    #[command(after_help = examples::ADVISE)]
    Advise(Box<advise::Args>),
    /// Reports on a trace of your own app: its rate, its stages' costs and its schedule
    #[command(after_help = examples::ANALYZE)]
    Analyze(Box<analyze::Args>),
    /// Compares two reports, and with --fail-on is a gate for CI
    #[command(after_help = examples::DIFF)]
    Diff(diff::Args),
    /// Writes a profile: of this machine from a run, or of your app and phone from a trace
    #[command(after_help = examples::CALIBRATE)]
    Calibrate(Box<calibrate::Args>),
    /// Fetches and verifies the models. This also happens on first need
    #[command(after_help = examples::MODELS)]
    Models(options::Models),
    /// Lists the GL driver, cameras, ffmpeg and the models, with a fix for each problem
    #[command(after_help = examples::DOCTOR)]
    Doctor(options::Models),
    /// Prints a script with which a shell completes commands and options
    #[command(after_help = examples::COMPLETIONS)]
    Completions {
        /// The shell that is to read it
        shell: Shell,
    },
}

/// An error with an exit status of its own. Any other is a failure, with status 1.
#[derive(Debug, thiserror::Error)]
enum Exit {
    #[error("{0}")]
    WrongCall(String),
    #[error("{0}")]
    Unmet(String),
}

/// Runs the program.
pub fn main() -> ExitCode {
    let cli = Cli::parse_from(env::args_os().map(shield_path));
    let command = cli.command.unwrap_or(Command::Run(Box::new(cli.run)));
    let result = handle_signals().and_then(|()| execute(command));
    discard_unfinished();
    exit_status(result).into()
}

fn execute(command: Command) -> Result<()> {
    match command {
        Command::Run(args) => run::main(&args),
        Command::Compare(args) => compare::main(&args),
        Command::Simulate(args) => simulate::main(&args),
        Command::Advise(args) => advise::main(&args),
        Command::Analyze(args) => analyze::main(&args),
        Command::Diff(args) => diff::main(&args),
        Command::Calibrate(args) => calibrate::main(&args),
        Command::Models(args) => fetch_models(args),
        Command::Doctor(args) => doctor::main(args),
        Command::Completions { shell } => print_completions(shell),
    }
}

/// Does `framelab run OPTIONS` in a window that `show` makes, as an app must. A wrong call does not
/// exit the process, and a camera that will not start gives way to the demo.
pub fn run_in_window(
    options: Vec<OsString>,
    show: impl FnOnce(Launch) -> (Option<Report>, Result<()>),
) -> Result<()> {
    match Cli::try_parse_from([OsString::from("framelab")].into_iter().chain(options)) {
        Ok(Cli { command: None, run }) if !run.headless => {
            handle_signals()?;
            let show = |launch| show(Launch { demo_stands_in: true, ..launch });
            run::main_with(&run, || Ok(Some(show)))
        }
        Ok(_) => {
            bail!(Exit::WrongCall("the app only runs a window; use `scripts/android shell`".into()))
        }
        Err(help) if !help.use_stderr() => print(&help.to_string()),
        Err(error) => {
            bail!(Exit::WrongCall(error.to_string().trim_start_matches("error: ").into()))
        }
    }
}

/// Reports the error, if there is one.
pub fn exit_status(result: Result<()>) -> u8 {
    let Err(error) = result else { return 0 };
    notice(&format!("error: {error:#}"));
    match error.downcast_ref() {
        Some(Exit::WrongCall(_)) => 2,
        Some(Exit::Unmet(_)) => 3,
        None if error.is::<UnknownName>() => 2,
        None => 1,
    }
}

/// Puts `./` before a file's name such as `-take 2.mp4`, which would pass for short options.
fn shield_path(argument: OsString) -> OsString {
    let text = argument.to_string_lossy();
    let has_one_dash = text.starts_with('-') && !text.starts_with("--");
    let is_numeric = text.chars().all(|c| c.is_ascii_digit() || "-.:".contains(c));
    let is_path = text.contains(['.', '/']) || text.len() > 2 && Path::new(&argument).exists();
    if has_one_dash && is_path && !is_numeric {
        return Path::new(".").join(argument).into();
    }
    argument
}

fn print_completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
    print(&String::from_utf8(script)?)
}

fn fetch_models(args: options::Models) -> Result<()> {
    catch_interrupts();
    let store = ModelStore::new(args.models)?;
    store.ensure()?;
    print(&format!("The models are verified, in {}\n", store.folder().display()))
}

/// Tells the user something. With standard error gone, there is nobody to tell.
fn notice(text: &str) {
    // A message may quote a file, which must not get to control the terminal.
    let lines = text.lines().map(|line| printable(&line.replace('\t', " ")) + "\n");
    _ = io::stderr().write_all(String::from_iter(lines).as_bytes());
}

/// Prints a result. A reader that has seen enough, such as `head`, is no failure.
fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

fn print_report(report: &Report, json: bool) -> Result<()> {
    print(&if json { report.to_json() + "\n" } else { report.to_string() })
}

/// Prints a run's notices as they come.
struct Notices;

impl Sink for Notices {
    fn record(&mut self, _event: &Event) {}

    fn record_detail(&mut self, detail: &Detail) {
        if let Detail::Notice(text) = detail {
            notice(text);
        }
    }
}
