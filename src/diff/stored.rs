//! A report, as `--json` stored it.

use std::{collections::HashMap, fmt, path::Path};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    files::{self, FORMAT},
    report::Kind,
};

const MAX_BYTES: u64 = 64 << 20;

type Object = Map<String, Value>;

/// What `diff` needs of a report. Keys that it does not know are kept as they are.
#[derive(Deserialize)]
pub struct Stored {
    #[serde(default)]
    pub(super) environment: Object,
    pub(super) settings: Object,
    pub(super) runs: Vec<StoredRun>,
}

#[derive(Deserialize)]
pub(super) struct StoredRun {
    pub schedule: String,
    pub kind: Kind,
    pub faces: Option<usize>,
    #[serde(default)]
    pub host_limited: bool,
    #[serde(default)]
    repeats: Vec<Object>,
    #[serde(flatten)]
    rest: Object,
}

/// A run's figure.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Figure {
    pub value: f64,
    /// Its least and its greatest value over the repeats, if there were several.
    pub range: Option<[f64; 2]>,
}

impl Stored {
    /// Reads the report at `path`.
    pub fn open(path: &Path) -> Result<Self, files::Error> {
        let refuse = |cause: &dyn fmt::Display| {
            files::Error::about(path, format!("is not a report that --json wrote: {cause}"))
        };
        let text = files::read_text(path, MAX_BYTES)?;
        if text.trim().is_empty() {
            return Err(refuse(&"it is empty, as after a command that failed"));
        }
        let json: Value = serde_json::from_str(&text).map_err(|error| refuse(&error))?;
        match json["format"].as_u64() {
            Some(format) if format > FORMAT.into() => {
                return Err(files::Error::about(path, files::other_format(&format)));
            }
            Some(_) => {}
            None => return Err(refuse(&"it has no whole number for `format`")),
        }
        let report = Self::deserialize(json).map_err(|error| refuse(&error))?;
        if report.runs.is_empty() { Err(refuse(&"it has no runs")) } else { Ok(report) }
    }

    /// Its runs, by what pairs them with another report's. Files in different folders can give two
    /// schedules one name, so the key ends with how many such runs came before.
    pub(super) fn keyed_runs(&self) -> IndexMap<(&str, Option<usize>, usize), &StoredRun> {
        let mut counts = HashMap::new();
        let keyed = self.runs.iter().map(|run| {
            let (schedule, faces) = (run.schedule.as_str(), run.faces);
            let nth = *counts.entry((schedule, faces)).and_modify(|nth| *nth += 1).or_insert(0);
            ((schedule, faces, nth), run)
        });
        keyed.collect()
    }
}

impl StoredRun {
    /// Every number and every null, by its path.
    pub fn figures(&self) -> IndexMap<String, Option<Figure>> {
        let repeats: Vec<_> = self.repeats.iter().map(numbers).collect();
        let figure = |(path, value): (String, Option<f64>)| {
            let values = || repeats.iter().filter_map(|repeat| *repeat.get(&path)?);
            let range = values().reduce(f64::min).zip(values().reduce(f64::max)).map(Into::into);
            (path, value.map(|value| Figure { value, range }))
        };
        numbers(&self.rest).into_iter().map(figure).collect()
    }
}

fn numbers(object: &Object) -> IndexMap<String, Option<f64>> {
    let member = |(key, value): (&String, &Value)| match value {
        Value::Null | Value::Number(_) => vec![(key.clone(), value.as_f64())],
        Value::Object(inner) => {
            numbers(inner).into_iter().map(|(path, it)| (format!("{key}.{path}"), it)).collect()
        }
        _ => Vec::new(),
    };
    object.iter().flat_map(member).collect()
}

/// How two objects differ in the `wanted` keys. A key that one lacks is from another release, and
/// says nothing.
pub(super) fn differences(
    before: &Object,
    after: &Object,
    wanted: impl Fn(&str) -> bool,
) -> String {
    let difference = |(key, old): (&String, &Value)| {
        let new = after.get(key).filter(|_| wanted(key))?;
        // A tool that rewrites JSON may turn 30.0 into 30.
        let same = old == new || old.as_f64().is_some_and(|old| Some(old) == new.as_f64());
        (!same).then(|| format!("{key} is {old}, then {new}"))
    };
    before.iter().filter_map(difference).collect::<Vec<_>>().join("; ")
}

impl Figure {
    /// Whether there are repeats, and they reach those of `other`.
    pub fn overlaps(self, other: Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| it.range.unwrap_or([it.value; 2]));
        self.range.or(other.range).is_some() && ours[0] <= theirs[1] && theirs[0] <= ours[1]
    }

    /// The change to `later`, in percent. From 0, any change is infinite.
    pub fn percent_to(self, later: Self) -> f64 {
        let change = later.value - self.value;
        if change == 0.0 { 0.0 } else { 100.0 * change / self.value.abs() }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = if self.value.abs() < 1.0 { 3 } else { 2 };
        write!(f, "{:.decimals$}", self.value)?;
        let spread = self.range.map(|[least, most]| (most - least) / 2.0);
        spread.iter().try_for_each(|spread| write!(f, "±{spread:.decimals$}"))
    }
}
