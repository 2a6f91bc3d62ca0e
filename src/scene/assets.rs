//! The shaders, pictures and LUTs that a scene refers to. Each is read once, however often it is used.

use std::{
    collections::{HashMap, HashSet},
    fs,
    io::Cursor,
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::Vec4;
use include_dir::{Dir, include_dir};

use super::{
    BUILTINS, Lut,
    glsl::{self, Listing, Origin, Shader},
    lut::Table,
    pass::Source,
    waves,
};
use crate::{
    files::{self, Error, UnknownName},
    frame::{Name, Size},
};

static SHADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/shaders/scene");

const MAX_SHADER_BYTES: u64 = 1 << 20;
const MAX_INCLUDES: usize = 32;
const MAX_FILE_BYTES: u64 = 128 << 20;
/// For all of a scene's pictures and LUTs together.
const MAX_TOTAL_BYTES: usize = 1 << 30;
/// A curve is folded into rows of this length, because it may be longer than a texture's side.
pub const CURVE_ROW: usize = 256;

pub struct Asset {
    /// The line that first asks for it.
    pub origin: Origin,
    pub content: Content,
}

pub enum Content {
    Image(Image),
    /// A new picture for every frame.
    Animation(Animation),
    Curve(Vec<Vec4>),
    Cube(u32, Vec<Vec4>),
}

/// RGBA with premultiplied alpha.
pub struct Image {
    pub size: Size,
    pub bytes: Vec<u8>,
}

pub enum Animation {
    /// PNG or JPEG files, held as they are on disk.
    Files { frames: Vec<Vec<u8>>, size: Size, fps: f32 },
    /// The one that is built in.
    Waves,
}

impl Content {
    /// The size of a picture.
    pub fn size(&self) -> Option<Size> {
        match self {
            Self::Image(image) => Some(image.size),
            Self::Animation(animation) => Some(animation.size()),
            Self::Curve(_) | Self::Cube(..) => None,
        }
    }
}

impl Animation {
    pub fn size(&self) -> Size {
        match self {
            Self::Files { size, .. } => *size,
            Self::Waves => waves::SIZE,
        }
    }

    pub fn at(&self, seconds: f64) -> anyhow::Result<Image> {
        match self {
            Self::Files { frames, fps, .. } => {
                // Source times are rounded, and one just short of a frame's start means that frame.
                Image::decode(&frames[(seconds * f64::from(*fps) + 1e-3) as usize % frames.len()])
            }
            Self::Waves => Ok(waves::paint(seconds)),
        }
    }
}

impl Image {
    fn decode(file: &[u8]) -> anyhow::Result<Self> {
        let image = files::decode_picture(Cursor::new(file))?;
        let (size, mut bytes) = (Size::new(image.width(), image.height()), image.into_raw());
        for [rgb @ .., alpha] in bytes.as_chunks_mut::<4>().0 {
            *rgb = rgb.map(|level| ((u32::from(level) * u32::from(*alpha) + 127) / 255) as u8);
        }
        Ok(Self { size, bytes })
    }
}

/// A shader, and the samplers that it is given.
pub type Bound = (Arc<Shader>, Vec<(Name, Source)>);

#[derive(Default)]
pub struct Library {
    /// Where the scene file is.
    folder: PathBuf,
    pub assets: Vec<Asset>,
    pub files: Vec<PathBuf>,
    shaders: HashMap<String, Arc<Shader>>,
    luts: HashMap<String, Bound>,
    pictures: HashMap<(String, u32), Source>,
    bytes: usize,
}

impl Library {
    pub fn new(scene: Option<&Path>) -> Self {
        let folder = scene.and_then(Path::parent).map(Path::to_owned).unwrap_or_default();
        Self { folder, files: scene.map(Path::to_owned).into_iter().collect(), ..Self::default() }
    }

    pub fn shader(&mut self, name: &str, at: Origin) -> Result<Arc<Shader>, Error> {
        if !self.shaders.contains_key(name) {
            let shader = self.compile(name, Listing::default(), at)?;
            self.shaders.insert(name.to_owned(), shader);
        }
        Ok(self.shaders[name].clone())
    }

    fn compile(&mut self, name: &str, mut head: Listing, at: Origin) -> Result<Arc<Shader>, Error> {
        let folder = self.folder.clone();
        let file = self.include(name, &folder, at, &mut head, &mut HashSet::new())?;
        Shader::parse(file, head).map(Arc::new)
    }

    /// Appends a shader file and the ones that it includes, except those that have been `seen`.
    fn include(
        &mut self,
        name: &str,
        folder: &Path,
        at: Origin,
        into: &mut Listing,
        seen: &mut HashSet<Name>,
    ) -> Result<Name, Error> {
        let (path, text) = match builtin("shader", &SHADERS, name, "glsl", at)? {
            Some(found) => found,
            None => self.text(resolve(folder, name), MAX_SHADER_BYTES, at)?,
        };
        let file = Name::from(&path.to_string_lossy());
        if !seen.insert(file) {
            return Ok(file);
        } else if seen.len() > MAX_INCLUDES {
            return Err(at.error(format!("a shader may include at most {MAX_INCLUDES} files")));
        }
        let text = glsl::strip_comments(&text.replace("\r\n", "\n").replace('\r', "\n"));
        for (line, code) in (1..).zip(text.lines()) {
            let origin = Origin { file, line };
            let directive = code.trim().strip_prefix('#').unwrap_or_default().trim_start();
            if let Some(name) = directive.strip_prefix("include") {
                let (name, folder) = (name.trim().trim_matches(['"', '<', '>']), path.parent());
                self.include(name, folder.unwrap_or(&path), origin, into, seen)?;
            } else if let Some(odd) =
                code.chars().find(|c| !c.is_ascii_graphic() && !" \t".contains(*c))
            {
                // Drivers stop reading there, and then blame something else.
                let code = u32::from(odd);
                return Err(
                    origin.error(format!("GLSL allows {odd:?} (U+{code:04X}) only in a comment"))
                );
            } else if !directive.starts_with("version") && !directive.starts_with("line") {
                into.push(origin, code);
            }
        }
        Ok(file)
    }

    /// The shader that applies a LUT, and its tables.
    pub fn lut(&mut self, name: &str, at: Origin) -> Result<Bound, Error> {
        if let Some(known) = self.luts.get(name) {
            return Ok(known.clone());
        }
        let builtins = BUILTINS.get_dir("luts").expect("it is embedded");
        let (path, text) = match builtin("LUT", builtins, name, "cube", at)? {
            Some(found) => found,
            None => self.text(resolve(&self.folder, name), MAX_FILE_BYTES, at)?,
        };
        let lut = Lut::parse(&text).map_err(|error| Error {
            line: Some(error.line),
            ..Error::about(&path, error.message)
        })?;

        let (mut head, mut samplers) = (Listing::default(), Vec::new());
        for (sampler, table) in [("curve", lut.curve), ("cube", lut.cube)] {
            let Some(Table { size, min, max, colors }) = table else { continue };
            let [min, max] = [min, max].map(|bound| super::Value::Vec3(bound).to_glsl());
            let name = sampler.to_uppercase();
            head.push(at, &format!("#define {name}_SIZE {size}.0\n#define {name}_MIN {min}"));
            head.push(at, &format!("#define {name}_MAX {max}"));
            let mut texels: Vec<_> = colors.iter().map(|color| color.extend(1.0)).collect();
            let bytes = size_of_val(&texels[..]);
            let content = if sampler == "curve" {
                head.push(at, &format!("#define CURVE_ROW {CURVE_ROW}"));
                texels.resize(size.next_multiple_of(CURVE_ROW), Vec4::ZERO);
                Content::Curve(texels)
            } else {
                Content::Cube(size as u32, texels)
            };
            self.count(bytes, at)?;
            samplers.push((sampler.into(), self.add(content, at)));
        }
        let bound = (self.compile("lut", head, at)?, samplers);
        self.luts.insert(name.to_owned(), bound.clone());
        Ok(bound)
    }

    /// Whether `name` is for [`Library::picture`] to find, if no pass has it.
    pub fn is_picture(&self, name: &str) -> bool {
        name == waves::NAME || is_path(name) || self.folder.join(name).is_dir()
    }

    /// An image file, or a folder of them that plays at `fps`.
    pub fn picture(&mut self, name: &str, fps: f32, at: Origin) -> Result<Source, Error> {
        let key = (name.to_owned(), fps.to_bits());
        if let Some(known) = self.pictures.get(&key) {
            return Ok(*known);
        }
        let path = resolve(&self.folder, name);
        let content = if name == waves::NAME {
            Content::Animation(Animation::Waves)
        } else if path.is_dir() {
            Content::Animation(self.animation(&path, fps, at)?)
        } else {
            let (_, image) = self.image(path, at)?;
            self.count(image.bytes.len(), at)?;
            Content::Image(image)
        };
        let source = self.add(content, at);
        self.pictures.insert(key, source);
        Ok(source)
    }

    fn animation(&mut self, folder: &Path, fps: f32, at: Origin) -> Result<Animation, Error> {
        self.note(folder);
        let entries = fs::read_dir(folder).map_err(|e| at.error(Error::about(folder, e)))?;
        let is_frame = |path: &PathBuf| {
            let is_hidden = path.file_name().is_some_and(|n| n.to_string_lossy().starts_with('.'));
            !is_hidden && image::ImageFormat::from_path(path).is_ok_and(|it| it.reading_enabled())
        };
        let mut paths: Vec<_> = entries.flatten().map(|one| one.path()).filter(is_frame).collect();
        // Shorter names first, so that 9.png comes before 10.png.
        paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
        let (mut frames, mut first_size) = (Vec::new(), None);
        for path in paths {
            let (file, image) = self.image(path.clone(), at)?;
            let size = *first_size.get_or_insert(image.size);
            if image.size != size {
                let cause = format!("is {}, but the first frame is {size}", image.size);
                return Err(at.error(Error::about(&path, cause)));
            }
            self.count(file.len(), at)?;
            frames.push(file);
        }
        let empty = || at.error(Error::about(folder, "holds no PNG or JPEG files"));
        Ok(Animation::Files { frames, size: first_size.ok_or_else(empty)?, fps })
    }

    /// The file's bytes, and what they show.
    fn image(&mut self, path: PathBuf, at: Origin) -> Result<(Vec<u8>, Image), Error> {
        self.note(&path);
        let file = files::read(&path, MAX_FILE_BYTES).map_err(|error| at.error(error))?;
        let image = Image::decode(&file);
        let image = image.map_err(|error| at.error(Error::about(&path, format!("{error:#}"))))?;
        Ok((file, image))
    }

    fn text(&mut self, path: PathBuf, limit: u64, at: Origin) -> Result<(PathBuf, String), Error> {
        self.note(&path);
        let text = files::read_text(&path, limit).map_err(|error| at.error(error))?;
        Ok((path, text))
    }

    /// Lists a file before it is read, so that one that is missing or broken is watched too.
    fn note(&mut self, path: &Path) {
        if !self.files.iter().any(|known| known == path || Some(&**known) == path.parent()) {
            self.files.push(path.to_owned());
        }
    }

    fn count(&mut self, bytes: usize, at: Origin) -> Result<(), Error> {
        self.bytes += bytes;
        let message = "with this, the scene's pictures and LUTs pass the limit of 1 GiB";
        if self.bytes > MAX_TOTAL_BYTES { Err(at.error(message)) } else { Ok(()) }
    }

    fn add(&mut self, content: Content, origin: Origin) -> Source {
        self.assets.push(Asset { origin, content });
        Source::Asset(self.assets.len() - 1)
    }
}

/// A scene that was written on Windows works everywhere.
pub fn resolve(folder: &Path, name: &str) -> PathBuf {
    folder.join(name.replace('\\', "/"))
}

fn is_path(name: &str) -> bool {
    name.contains(['.', '/', '\\'])
}

/// The built-in's file name and text, unless `name` is a path.
fn builtin(
    kind: &'static str,
    folder: &'static Dir,
    name: &str,
    extension: &str,
    at: Origin,
) -> Result<Option<(PathBuf, String)>, Error> {
    if is_path(name) {
        return Ok(None);
    }
    let all = || folder.files().filter(|file| file.path().extension() == Some(extension.as_ref()));
    let stem = |file: &'static include_dir::File| file.path().file_stem()?.to_str();
    match all().find(|file| stem(file) == Some(name)) {
        Some(file) => {
            let text = String::from_utf8_lossy(file.contents()).into_owned();
            Ok(Some((format!("built-in {name}.{extension}").into(), text)))
        }
        None => {
            let unknown = UnknownName::new(kind, name, &all().filter_map(stem).collect::<Vec<_>>());
            Err(at.error(format!("{unknown}, or a file such as {name}.{extension}")))
        }
    }
}
