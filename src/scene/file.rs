//! A scene file, as it is written.

use std::{collections::BTreeMap, path::Path};

use glam::Vec2;
use serde::Deserialize;
use toml::Spanned;

use super::geometry::{MeshKind, Particles};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SceneFile {
    #[serde(default)]
    pub pass: Vec<Spanned<PassEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PassEntry {
    pub name: Option<Spanned<String>>,
    pub enabled: Option<bool>,
    /// A gesture, or a list of them.
    pub when: Option<Spanned<toml::Value>>,

    pub shader: Option<Spanned<String>>,
    pub lut: Option<Spanned<String>>,
    #[serde(default)]
    pub params: BTreeMap<Spanned<String>, toml::Value>,

    pub input: Option<Spanned<String>>,
    #[serde(default)]
    pub inputs: BTreeMap<Spanned<String>, Spanned<String>>,
    pub sprite: Option<Spanned<String>>,
    pub fps: Option<Spanned<f32>>,

    pub scale: Option<Spanned<f32>>,
    pub side: Option<Spanned<u32>>,

    pub mesh: Option<Spanned<MeshKind>>,
    /// A place's name, or a face landmark's number.
    pub anchor: Option<Spanned<toml::Value>>,
    pub width: Option<Spanned<f32>>,
    pub height: Option<Spanned<f32>>,
    pub offset: Option<Spanned<Vec2>>,
    pub particles: Option<Spanned<Particles>>,
}

impl PassEntry {
    /// What it is called unless it has a `name`.
    pub fn default_name(&self) -> String {
        let what = self.lut.as_ref().or(self.shader.as_ref());
        let path = what.map(|what| super::assets::resolve(Path::new(""), what.get_ref()));
        let stem = path.as_deref().and_then(Path::file_stem);
        let plain = if self.mesh.is_some() { "mesh" } else { "sprite" };
        stem.map_or(plain.into(), |stem| stem.to_string_lossy().into())
    }
}
