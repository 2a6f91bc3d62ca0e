//! What the user is told. It goes to standard error too, where it outlasts the window.

use std::{
    io::{self, Write},
    path::Path,
    time::{Duration, Instant},
};

use anyhow::Result;

use crate::report::printable;

const MOST: usize = 3;
const NEWS_LIFE: Duration = Duration::from_secs(6);
const PROBLEM_LIFE: Duration = Duration::from_secs(30);

pub struct Notice {
    pub text: String,
    pub is_problem: bool,
    until: Instant,
}

#[derive(Default)]
pub struct Notices(Vec<Notice>);

impl Notices {
    pub fn saved(&mut self, path: &Path) {
        let text = format!("Saved {}", path.display());
        self.add(Notice { text, is_problem: false, until: Instant::now() + NEWS_LIFE });
    }

    pub fn problem(&mut self, text: String) {
        self.add(Notice { text, is_problem: true, until: Instant::now() + PROBLEM_LIFE });
    }

    /// The value, or else a notice of the error.
    pub fn check<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.problem(format!("{error:#}"))).ok()
    }

    pub fn forget_problems(&mut self) {
        self.0.retain(|notice| !notice.is_problem);
    }

    pub fn forget(&mut self, text: &str) {
        self.0.retain(|notice| notice.text != text);
    }

    /// Those that are still worth showing.
    pub fn current(&mut self) -> &mut Vec<Notice> {
        self.0.retain(|notice| Instant::now() < notice.until);
        &mut self.0
    }

    fn add(&mut self, notice: Notice) {
        self.forget(&notice.text);
        notice.text.lines().for_each(|line| _ = writeln!(io::stderr(), "{}", printable(line)));
        self.0.push(notice);
        self.0.drain(..self.0.len().saturating_sub(MOST));
    }
}
