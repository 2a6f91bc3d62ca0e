//! A device's CPU cores, and which of them a thread may use.

use serde::{Deserialize, Serialize};

use super::Factor;

/// Which cores a thread may run on. Where all cores are alike, each of these means any.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Placement {
    /// The fastest that is free.
    #[default]
    Any,
    /// Any but the slowest kind, even if that means waiting.
    Big,
    /// The slowest kind.
    Little,
}

/// The relative speeds of a device's cores. A file gives them as a list, or as a count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "CoresInFile", into = "CoresInFile")]
pub struct Cores(Vec<Factor>);

impl Cores {
    /// The most cores that a device may have.
    pub const MAX: usize = 120;

    /// `count` cores of the same speed.
    pub fn equal(count: usize) -> Result<Self, String> {
        Self::with_speeds(vec![Factor::nearest(1.0); count.min(Self::MAX + 1)])
    }

    fn with_speeds(speeds: Vec<Factor>) -> Result<Self, String> {
        let sensible = (1..=Self::MAX).contains(&speeds.len());
        sensible
            .then_some(Self(speeds))
            .ok_or(format!("a device has from 1 to {} cores", Self::MAX))
    }

    /// Each core's speed.
    pub fn speeds(&self) -> &[Factor] {
        &self.0
    }

    /// Whether there are big and little ones.
    pub fn are_uneven(&self) -> bool {
        self.0.iter().any(|speed| *speed != self.0[0])
    }

    /// Whether `placement` lets a thread onto a core of this `speed`.
    pub fn admit(&self, placement: Placement, speed: Factor) -> bool {
        let is_little = self.0.iter().all(|other| *other >= speed);
        match placement {
            Placement::Any => true,
            Placement::Big => !is_little || !self.are_uneven(),
            Placement::Little => is_little,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "give `cores` as a count, as in 4, or as speeds from 0.01 to 100, as in [1.0, 0.6]"
)]
enum CoresInFile {
    Count(usize),
    Speeds(Vec<Factor>),
}

impl TryFrom<CoresInFile> for Cores {
    type Error = String;

    fn try_from(cores: CoresInFile) -> Result<Self, String> {
        match cores {
            CoresInFile::Count(count) => Self::equal(count),
            CoresInFile::Speeds(speeds) => Self::with_speeds(speeds),
        }
    }
}

impl From<Cores> for CoresInFile {
    fn from(Cores(speeds): Cores) -> Self {
        let equal = speeds.iter().all(|speed| speed.get() == 1.0);
        if equal { Self::Count(speeds.len()) } else { Self::Speeds(speeds) }
    }
}
