//! What a trace has to choose from.

use std::{cmp::Reverse, fmt};

use serde::Serialize;

use super::{
    Error, Request, millis,
    select::{Scope, process_name, thread_name},
    suggest,
    trace::{Tally, Thread, Trace},
};
use crate::{
    files::FORMAT,
    report::{Column, Grid, printable, shortened},
};

/// A slice repeats if it comes at least this often.
const REPEATS: u64 = 3;
const MOST_ROWS: usize = 30;
const MOST_LETTERS: usize = 44;

/// A trace's slices by name and thread, those with the most time first. Its JSON has all of them, and
/// its table those that repeat.
#[derive(Serialize)]
pub struct Listing {
    format: u32,
    seconds: f64,
    slices: Vec<Row>,
    /// The command that would most likely report on this trace.
    command: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Row {
    pub name: String,
    pub thread: Option<String>,
    pub tid: Option<i64>,
    pub process: Option<String>,
    pub pid: i64,
    pub count: u64,
    per_second: Option<f64>,
    pub total_ms: f64,
    mean_ms: f64,
    max_ms: f64,
}

impl Row {
    pub fn owner(&self) -> Thread {
        let Self { pid, tid, .. } = *self;
        Thread { pid, process: self.process.clone(), tid, name: self.thread.clone() }
    }
}

const COLUMNS: &[Column<Row>] = &[
    ("slice", |row| Some(shortened(&row.name, MOST_LETTERS))),
    ("thread", |row| Some(shortened(&thread_name(&row.owner()), MOST_LETTERS))),
    ("count", |row| Some(row.count.to_string())),
    ("a second", |row| row.per_second.map(|rate| format!("{rate:.1}"))),
    ("mean ms", |row| Some(format!("{:.2}", row.mean_ms))),
    ("max ms", |row| Some(format!("{:.2}", row.max_ms))),
];

impl Listing {
    /// Lists `trace`, which is the file at `path`, as far as `request` narrows it.
    pub fn new(trace: &Trace, request: &Request, path: &str) -> Result<Self, Error> {
        let scope = Scope::new(trace, request)?;
        let (start, end) =
            request.range.as_ref().map_or((0, trace.length), |it| (it.0.start, it.0.end));
        let seconds = millis((end.min(trace.length) - start).max(0)) / 1e3;
        let mut tallies: Vec<_> =
            trace.tallies.iter().filter(|tally| scope.has(&trace.threads[tally.thread])).collect();
        tallies.sort_by_key(|tally| Reverse((tally.total, tally.count)));
        let row = |&Tally { thread, ref name, count, total, longest }: &Tally| {
            let Thread { pid, process, tid, name: thread } = trace.threads[thread].clone();
            let (total_ms, max_ms, name) = (millis(total), millis(longest), name.clone());
            let per_second = (seconds > 0.0).then(|| count as f64 / seconds);
            let mean_ms = total_ms / count as f64;
            Row { name, thread, tid, process, pid, count, per_second, total_ms, mean_ms, max_ms }
        };
        let slices = tallies.into_iter().map(row).collect();
        let mut listing = Self { format: FORMAT, seconds, slices, command: None };
        listing.command = suggest::command(&listing.repeating(), request, path);
        Ok(listing)
    }

    /// The listing as `--json` prints it.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string")
    }

    fn repeating(&self) -> Vec<&Row> {
        self.slices.iter().filter(|row| row.count >= REPEATS).collect()
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, seconds) = (self.slices.iter().map(|row| row.count).sum::<u64>(), self.seconds);
        let mut rows = self.repeating();
        if rows.is_empty() {
            writeln!(f, "{count} slices in {seconds:.1} s, measured. None repeats.")?;
            rows.extend(&self.slices);
        } else {
            writeln!(f, "{count} slices in {seconds:.1} s, measured. These repeat:")?;
        }
        // The app's slices come first, and the system's get the room that is left.
        let app = suggest::app(&rows);
        rows.sort_by_key(|row| Some(row.pid) != app);
        let others = rows.split_off(rows.len().min(MOST_ROWS)).len();
        rows.sort_by_key(|row| (Some(row.pid) != app, row.pid));
        for rows in rows.chunk_by(|a, b| a.pid == b.pid) {
            let process = printable(&process_name(&rows[0].owner()));
            write!(f, "\nprocess {process}\n{}", Grid::new(COLUMNS, rows.iter().copied()))?;
        }
        if others > 0 {
            writeln!(
                f,
                "\n{others} more are left out. --process narrows the list, and --json has all."
            )?;
        }
        self.command.iter().try_for_each(|command| {
            writeln!(f, "\nGuessing from the names, try:\n  {}", printable(command))?;
            writeln!(f, "Add @gpu or @npu to a stage that runs there.")
        })
    }
}
