//! Tells what a file that was dropped on the window is.

use std::path::PathBuf;

use anyhow::Result;

use crate::{files::Document, profile::Profile, scene::Scene, schedule::Schedule};

pub enum Dropped {
    Profile(Profile),
    Schedule(Schedule),
    Scene(Scene),
    Model(PathBuf),
    /// A video or a still, if it is anything.
    Source(PathBuf),
}

impl Dropped {
    pub fn read(path: PathBuf) -> Result<Self> {
        let is =
            |extension| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
        if !is("toml") {
            return Ok(if is("tflite") { Self::Model(path) } else { Self::Source(path) });
        }
        let document = Document::open(&path)?;
        let keys: toml::Table = document.parse()?;
        let has_any = |names: &[&str]| names.iter().any(|name| keys.contains_key(*name));
        Ok(if has_any(&["stages", "cores", "camera_fps", "display_fps"]) {
            Self::Profile(Profile::parse(&document)?)
        } else if has_any(&["threads", "delay", "ingest", "in_flight", "reproject", "description"])
        {
            Self::Schedule(Schedule::parse(&document)?)
        } else {
            Self::Scene(Scene::find(&path.to_string_lossy())?)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_told_apart_by_their_keys_and_extensions() {
        let read = |name: &str| Dropped::read([env!("CARGO_MANIFEST_DIR"), name].iter().collect());
        assert!(matches!(read("profiles/ideal.toml"), Ok(Dropped::Profile(_))));
        for preset in Schedule::PRESETS {
            let dropped = read(&format!("src/schedule/presets/{preset}.toml"));
            assert!(matches!(dropped, Ok(Dropped::Schedule(_))), "{preset}");
        }
        assert!(matches!(read("scenes/background-blur.toml"), Ok(Dropped::Scene(_))));
        assert!(matches!(read("mine.TFLITE"), Ok(Dropped::Model(_))));
        assert!(matches!(read("clip.mov"), Ok(Dropped::Source(_))));
        assert!(read("rustfmt.toml").is_err());
    }
}
