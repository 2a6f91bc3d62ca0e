//! A report as tables of text, and those for a terminal.

use std::fmt;

use comfy_table::{CellAlignment, ContentArrangement, Table, TableComponent, presets};
use serde::Serialize;

use super::{Kind, Report, Run};
use crate::{frame::Name, timeline::Spread};

/// Sentences are wrapped to this. The table of runs fits it too, with the presets' names.
const WIDTH: u16 = 100;

/// A heading, and how to fill its cell. A column with nothing in it is left out.
pub(crate) type Column<T> = (&'static str, fn(&T) -> Option<String>);

fn number(value: Option<f64>, decimals: usize) -> Option<String> {
    value.map(|value| format!("{value:.decimals$}"))
}

/// With a decimal only where it would otherwise have one digit.
fn rounded(value: Option<f64>) -> Option<String> {
    number(value, usize::from(value? < 9.95))
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn with_spread(run: &Run, figure: fn(&Run) -> Option<f64>, decimals: usize) -> Option<String> {
    let spread = number(run.spread(figure), decimals).map(|spread| format!("±{spread}"));
    Some(number(figure(run), decimals)? + &spread.unwrap_or_default())
}

const RUN_COLUMNS: &[Column<Run>] = &[
    ("schedule", |run| Some(run.schedule.clone())),
    ("fps", |run| with_spread(run, |run| run.summary.fps, 1)),
    ("latency\nms", |run| with_spread(run, |run| Some(run.summary.latency_ms?.mean), 0)),
    ("p95\nms", |run| number(run.summary.latency_ms.map(|ms| ms.p95), 0)),
    ("mask\nage", |run| number(run.summary.mask_age_frames.map(|age| age.mean), 1)),
    ("mask\noff", |run| number(run.misalignment.mask, 3)),
    ("sticker\noff", |run| number(run.misalignment.sticker, 3)),
    ("jank", |run| run.summary.jank.map(percent)),
    ("1%\nlow", |run| number(run.summary.one_percent_low_fps, 1)),
    ("GPU\nbusy", |run| run.summary.gpu_busy.map(percent)),
    ("CPU\nms", |run| rounded(run.summary.cpu_ms_per_frame)),
    ("GPU\nMiB", |run| rounded(run.gpu_memory_mb)),
    ("bottleneck", |run| run.summary.bottleneck.map(|stage| stage.to_string())),
];

/// A stage, or a draw within `render`.
struct Step {
    name: String,
    thread: String,
    ms: Spread,
    cpu_ms: Option<Spread>,
    busy: Option<f64>,
}

const STEP_COLUMNS: &[Column<Step>] = &[
    ("stage", |step| Some(step.name.clone())),
    ("thread", |step| Some(step.thread.clone())),
    ("thread busy", |step| step.busy.map(percent)),
    ("mean ms", |step| number(Some(step.ms.mean), 2)),
    ("p95 ms", |step| number(Some(step.ms.p95), 2)),
    ("measured CPU ms", |step| number(step.cpu_ms.map(|ms| ms.mean), 2)),
];

/// Names come from users' files, and must not reach a terminal as commands.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// `name`, cut after this many `letters`.
pub(crate) fn shortened(name: &str, letters: usize) -> String {
    let cut = name.char_indices().nth(letters);
    cut.map_or(name.to_owned(), |(end, _)| format!("{}…", &name[..end]))
}

/// `title`, and then the faces that costs were charged for, if those were fixed.
pub(crate) fn with_faces(title: impl fmt::Display, faces: Option<usize>) -> String {
    match faces {
        None => title.to_string(),
        Some(1) => format!("{title}, 1 face"),
        Some(faces) => format!("{title}, {faces} faces"),
    }
}

/// A table, whatever shows it.
#[derive(Serialize)]
pub(crate) struct Grid {
    pub headings: Vec<&'static str>,
    /// For each column, whether it holds figures.
    numeric: Vec<bool>,
    pub rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new<'a, T: 'a>(
        columns: &[Column<T>],
        rows: impl Iterator<Item = &'a T> + Clone,
    ) -> Self {
        let columns: Vec<_> = columns
            .iter()
            .filter(|(_, cell)| rows.clone().any(|row| cell(row).is_some()))
            .collect();
        let is_figure = |text: String| {
            text.starts_with(|first: char| first.is_ascii_digit() || "+-".contains(first))
        };
        let text = |cell: Option<String>| cell.map_or("–".to_owned(), |text| printable(&text));
        Self {
            headings: columns.iter().map(|(heading, _)| *heading).collect(),
            numeric: columns
                .iter()
                .map(|(_, cell)| rows.clone().filter_map(cell).all(is_figure))
                .collect(),
            rows: rows
                .map(|row| columns.iter().map(|(_, cell)| text(cell(row))).collect())
                .collect(),
        }
    }

    /// Figures under headings that are not known beforehand.
    pub fn of_figures(headings: impl Iterator<Item = String>, rows: Vec<Vec<String>>) -> Self {
        let headings: Vec<_> =
            headings.map(|text| Name::from(&printable(&text)).as_str()).collect();
        Self { numeric: vec![true; headings.len()], headings, rows }
    }

    /// A row for each run.
    pub fn of_runs(runs: &[&Run]) -> Self {
        Self::new(RUN_COLUMNS, runs.iter().copied())
    }

    /// A row for each stage and draw of one run, if it has any.
    pub fn of_steps(run: &Run) -> Option<Self> {
        let stages = run.summary.stages.iter().map(|(name, stage)| Step {
            name: name.to_string(),
            thread: stage.thread.to_string(),
            ms: stage.ms,
            cpu_ms: stage.cpu_ms,
            busy: run.summary.threads.get(&stage.thread).map(|thread| thread.busy),
        });
        let draws = run.summary.passes.iter().map(|(name, &ms)| Step {
            name: format!("draw {name}"),
            thread: "GPU, measured".to_owned(),
            ms,
            cpu_ms: None,
            busy: None,
        });
        let steps: Vec<_> = stages.chain(draws).collect();
        (!steps.is_empty()).then(|| Self::new(STEP_COLUMNS, steps.iter()))
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = bare_table();
        table.set_header(&self.headings).add_rows(&self.rows);
        table.set_style(TableComponent::HeaderLines, '─');
        for (index, (column, &numeric)) in table.column_iter_mut().zip(&self.numeric).enumerate() {
            column.set_padding((if index == 0 { 0 } else { 2 }, 0));
            column.set_cell_alignment(if numeric {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        writeln!(f, "{}", table.trim_fmt())
    }
}

fn bare_table() -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    table
}

/// Rows of prose, wrapped to [`WIDTH`].
pub(super) fn prose<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = bare_table();
    table.set_width(WIDTH + 2).set_content_arrangement(ContentArrangement::Dynamic);
    table.add_rows(rows.into_iter().map(|row| row.map(|text| printable(&text))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

/// Runs that belong in one table, because they differ in nothing but the schedule.
pub(super) struct Group<'a> {
    /// How their figures came about, and under what load.
    pub title: String,
    pub runs: Vec<&'a Run>,
}

impl Report {
    /// What ran, and on what.
    pub fn heading(&self) -> Vec<String> {
        let Self { settings, environment, .. } = self;
        let fusion = settings.fused.map(|fused| if fused { "fused" } else { "unfused" });
        let what = [
            settings.source.clone(),
            settings.size.clone(),
            settings
                .scene
                .as_ref()
                .zip(fusion)
                .map(|(scene, fusion)| format!("scene {scene}, {fusion}")),
            settings.vision.as_ref().map(|vision| format!("{vision} vision")),
            (!settings.profile.is_empty()).then(|| format!("profile {}", settings.profile)),
        ];
        let is_real = self.runs.iter().any(|run| run.kind != Kind::Simulated);
        let on = [environment.cpu.clone().filter(|_| is_real), environment.gl_renderer.clone()];
        let timed = [
            environment.gpu_timing.as_ref().map(|method| format!("draws timed by {method}")),
            environment.executor.as_ref().map(|executor| format!("models timed on {executor}")),
        ];
        let line = |parts: &[Option<String>]| {
            parts
                .iter()
                .flatten()
                .filter(|part| !part.is_empty())
                .cloned()
                .collect::<Vec<_>>()
                .join(" · ")
        };
        [&what[..], &on, &timed].map(line).into_iter().filter(|line| !line.is_empty()).collect()
    }

    pub(super) fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: Vec<Group> = Vec::new();
        for run in &self.runs {
            let title = with_faces(run.kind, run.faces);
            match groups.iter_mut().find(|group| group.title == title) {
                Some(group) => group.runs.push(run),
                None => groups.push(Group { title, runs: vec![run] }),
            }
        }
        groups
    }

    /// What the tables' shorthand means.
    pub(super) fn footnotes(&self) -> Vec<String> {
        let is_judged = |run: &Run| run.misalignment.mask.or(run.misalignment.sticker).is_some();
        let off = self.runs.iter().any(is_judged).then(|| {
            "off: misalignment, as 1 − IoU for the mask and in eye distances for stickers."
                .to_owned()
        });
        let repeats = self.runs.iter().map(|run| run.repeats.len()).max().filter(|&most| most > 1);
        let spread = repeats.map(|most| {
            format!(
                "±: half the range over {most} repeats. Each row is the repeat with the median fps."
            )
        });
        off.into_iter().chain(spread).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.heading().iter().try_for_each(|line| writeln!(f, "{}", printable(line)))?;
        for Group { title, runs } in self.groups() {
            writeln!(f, "\n{title}\n{}", Grid::of_runs(&runs))?;
            if let [run] = &self.runs[..] {
                Grid::of_steps(run).iter().try_for_each(|steps| writeln!(f, "{steps}"))?;
                let shown = run.summary.frames;
                let dropped =
                    run.summary.dropped.map_or(String::new(), |count| format!(", {count} dropped"));
                let damaged = run.damaged.filter(|&count| count > 0);
                let damaged = damaged.map_or(String::new(), |count| format!(" ({count} damaged)"));
                let sentence = format!("{shown} frames shown{dropped}{damaged}. {}", run.verdict());
                writeln!(f, "{}", prose([[sentence]]))?;
            } else {
                writeln!(
                    f,
                    "{}",
                    prose(runs.iter().map(|run| [run.schedule.clone(), run.verdict()]))
                )?;
            }
        }
        self.sweeps.iter().try_for_each(|sweep| write!(f, "{sweep}"))?;
        self.advice.iter().try_for_each(|advice| write!(f, "{advice}"))?;
        let footnotes = self.footnotes();
        if footnotes.is_empty() { Ok(()) } else { writeln!(f, "\n{}", footnotes.join("\n")) }
    }
}
