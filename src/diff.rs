//! Two stored reports side by side, and gates on what changed.
//!
//! Reports are read as plain JSON, not as this release's types. So one that an earlier release stored
//! still opens, and every figure that either has can be gated on by its path.

mod gate;
mod stored;

use std::{collections::HashSet, fmt};

pub use gate::Gate;
use serde::Serialize;
pub use stored::Stored;
use stored::{Figure, StoredRun};
use wildmatch::WildMatch;

use crate::{
    files::{self, FORMAT},
    report::{Column, Grid, Kind, printable, with_faces},
};

/// The figures that are shown with no gate on them.
const HEADLINES: [&str; 14] = [
    "fps",
    "frame_ms.p50",
    "frame_ms.p95",
    "latency_ms.mean",
    "latency_ms.p95",
    "mask_age_frames.mean",
    "misalignment.*",
    "jank",
    "gpu_busy",
    "cpu_ms_per_frame",
    "gpu_memory_mb",
    "stages.*.ms.mean",
    "stages.*.cpu_ms.mean",
    "passes.*.mean",
];
/// The figures that emulation pads to the profile's costs.
const PADDED: [&str; 4] = ["stages.*.ms.*", "threads.*", "cpu_ms_per_frame", "gpu_busy"];
/// What a measured figure depends on, beyond the settings.
const MACHINE: [&str; 3] = ["cpu", "cores", "gl_renderer"];

/// Why two reports cannot be compared, or a gate cannot be judged.
#[derive(Debug, thiserror::Error)]
#[error("{}", printable(.0))]
pub struct Refusal(String);

/// What changed from one report to another. Displaying it gives the tables.
#[derive(Serialize)]
pub struct Diff {
    format: u32,
    runs: Vec<RunDiff>,
    /// Each gate that failed, in a sentence.
    pub failures: Vec<String>,
    /// What to bear in mind.
    pub notices: Vec<String>,
}

#[derive(Serialize)]
struct RunDiff {
    /// The two runs' schedules, and their faces.
    run: String,
    kind: Kind,
    figures: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    figure: String,
    before: Option<Figure>,
    after: Option<Figure>,
    gate: Option<Verdict>,
}

/// What a gate makes of a change, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    Passed,
    /// Past the threshold, but the repeats of the two overlap.
    WithinSpread,
    Failed,
}

fn is_among(path: &str, patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| WildMatch::new(pattern).matches(path))
}

impl Diff {
    /// Compares each run of `before` with its like in `after`, and judges `gates` on every pair.
    pub fn new(before: &Stored, after: &Stored, gates: &[Gate]) -> Result<Self, Refusal> {
        let settings = stored::differences(&before.settings, &after.settings, |_| true);
        if !settings.is_empty() {
            return Err(Refusal(format!(
                "the reports' settings differ: {settings}. Run both with the same options"
            )));
        }
        let mut diff = Self { format: FORMAT, runs: vec![], failures: vec![], notices: vec![] };
        for (before, after) in diff.pair_up(before, after, !gates.is_empty())? {
            diff.add(before, after, gates)?;
        }
        let is_machine = |key: &str| MACHINE.contains(&key);
        let machine = stored::differences(&before.environment, &after.environment, is_machine);
        if !machine.is_empty() && diff.runs.iter().any(|run| run.kind != Kind::Simulated) {
            diff.notices.push(format!("The reports come from different machines: {machine}."));
        }
        Ok(diff)
    }

    /// The difference as `--json` prints it.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string")
    }

    fn pair_up<'a>(
        &mut self,
        before: &'a Stored,
        after: &'a Stored,
        is_gated: bool,
    ) -> Result<Vec<(&'a StoredRun, &'a StoredRun)>, Refusal> {
        // With one run on each side, a change of schedule is what is being measured.
        if let ([before], [after]) = (&before.runs[..], &after.runs[..])
            && before.faces == after.faces
        {
            return Ok(vec![(before, after)]);
        }
        let (before, after) = (before.keyed_runs(), after.keyed_runs());
        let pairs: Vec<_> =
            before.iter().filter_map(|(key, &run)| Some((run, *after.get(key)?))).collect();
        let [gone, new] = [(&before, &after), (&after, &before)].map(|(runs, others)| {
            let lone = runs.keys().filter(|key| !others.contains_key(*key));
            lone.map(|&(schedule, faces, _)| with_faces(schedule, faces))
                .collect::<Vec<_>>()
                .join("; ")
        });
        // A gate must not pass because the run that would fail it is missing.
        if pairs.is_empty() || (is_gated && !gone.is_empty()) {
            return Err(Refusal(format!(
                "the second report has no run of {gone}. Run both with the same --schedule and --faces"
            )));
        }
        for (which, runs) in [("first", gone), ("second", new)] {
            self.notices
                .extend((!runs.is_empty()).then(|| format!("Only the {which} has {runs}.")));
        }
        Ok(pairs)
    }

    fn add(
        &mut self,
        before: &StoredRun,
        after: &StoredRun,
        gates: &[Gate],
    ) -> Result<(), Refusal> {
        let schedule = match before.schedule == after.schedule {
            true => after.schedule.clone(),
            false => format!("{} → {}", before.schedule, after.schedule),
        };
        let (run, kind) = (with_faces(schedule, after.faces), after.kind);
        if before.kind != kind {
            return Err(Refusal(format!(
                "{run} is {} in one report, {kind} in the other",
                before.kind
            )));
        }
        if before.host_limited || after.host_limited {
            self.notices.push(format!("{run}: the machine was too slow to emulate the profile."));
        }
        let (old, new) = (before.figures(), after.figures());
        let mut paths: indexmap::IndexSet<_> = old.keys().chain(new.keys()).collect();
        // Where one report has `latency_ms.mean` and the other a null `latency_ms`, the parts stand.
        let wholes: HashSet<_> =
            paths.iter().filter_map(|&it| Some(it.rsplit_once('.')?.0)).collect();
        paths.retain(|path| !wholes.contains(path.as_str()));
        let change = |path: &String| {
            let [before, after] = [&old, &new].map(|figures| figures.get(path).copied().flatten());
            Change { figure: path.clone(), before, after, gate: None }
        };
        let mut figures: Vec<_> = paths.into_iter().map(change).collect();
        for gate in gates {
            self.judge(gate, &run, kind, &mut figures)?;
        }
        figures.retain(|it| {
            it.gate.is_some()
                || (it.before.or(it.after).is_some() && is_among(&it.figure, &HEADLINES))
        });
        self.runs.push(RunDiff { run, kind, figures });
        Ok(())
    }

    fn judge(
        &mut self,
        gate: &Gate,
        run: &str,
        kind: Kind,
        all: &mut [Change],
    ) -> Result<(), Refusal> {
        let refuse =
            |cause: String| Refusal(format!("`{gate}` cannot be judged for {run}: {cause}"));
        if !all.iter().any(|change| gate.covers(change)) {
            let nearest = files::nearest(gate.figure(), all.iter().map(|it| it.figure.as_str()));
            let advice = nearest.map_or(String::new(), |near| format!(". Did you mean `{near}`?"));
            return Err(refuse(format!("the reports have no such figure{advice}")));
        }
        for change in all.iter_mut().filter(|change| gate.covers(change)) {
            let figure = &change.figure;
            if kind == Kind::Emulated && is_among(figure, &PADDED) {
                return Err(refuse(format!(
                    "emulation pads `{figure}` to the profile's costs, which hides a regression. \
                     Gate on a stage's `cpu_ms`, or run with --profile native"
                )));
            }
            let verdict = gate.judge(change.before, change.after).ok_or_else(|| {
                let which = if change.after.is_none() { "second" } else { "first" };
                refuse(format!("`{figure}` is null in the {which} report: it was not measured"))
            })?;
            let [from, to] = [change.before, change.after].map(|it| it.map(|it| it.to_string()));
            let from = from.map_or(String::new(), |from| format!(", from {from}"));
            let what = format!("{run}: {figure} is {}{from}", to.unwrap_or_default());
            match verdict {
                Verdict::Passed => {}
                Verdict::WithinSpread => self.notices.push(format!(
                    "{what}. That is past `{gate}`, but within the repeats' spread, so it passes."
                )),
                Verdict::Failed => self.failures.push(format!("{what}, which fails `{gate}`")),
            }
            change.gate = change.gate.max(Some(verdict));
        }
        Ok(())
    }
}

const COLUMNS: &[Column<Change>] = &[
    ("figure", |change| Some(change.figure.clone())),
    ("before", |change| change.before.map(|figure| figure.to_string())),
    ("after", |change| change.after.map(|figure| figure.to_string())),
    ("change", |change| {
        let percent = change.before?.percent_to(change.after?);
        percent.is_finite().then(|| format!("{percent:+.1}%"))
    }),
    ("gate", |change| {
        let word = |verdict| match verdict {
            Verdict::Passed => "passed",
            Verdict::WithinSpread => "within spread",
            Verdict::Failed => "FAILED",
        };
        change.gate.map(word).map(str::to_owned)
    }),
];

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table = |RunDiff { run, kind, figures }: &RunDiff| {
            format!("{}, {kind}\n{}", printable(run), Grid::new(COLUMNS, figures.iter()))
        };
        f.write_str(&self.runs.iter().map(table).collect::<Vec<_>>().join("\n"))
    }
}
