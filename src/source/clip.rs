//! Video files. Every clip is read as y4m: either the file is that already, or ffmpeg makes it so.
//!
//! A thread decodes ahead, far enough that neither a slow frame nor the restart of a looping clip
//! makes a picture late.

use std::{
    fs::File,
    io::{BufReader, Read},
    path::{Path, PathBuf},
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError, SyncSender},
    },
    thread,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};

use super::{DEFAULT_FPS, Delivery, Info, PATIENCE, Request, Source, check_rate, check_size};
use crate::{
    ffmpeg::Decoder,
    frame::{ColorSpace, Layout, Matrix, Picture, Range, Size},
    interrupt,
};

/// How far ahead pictures are decoded: several times what ffmpeg takes to start.
const SECONDS_AHEAD: f64 = 0.5;
/// A looping clip that decodes to no more than this is replayed from memory.
const REPLAY_BYTES: usize = 64 << 20;
const STALL_LIMIT: Duration = Duration::from_secs(30);
const STALLED: &str = "decoding has stalled; check that the file plays elsewhere";

pub struct Clip {
    info: Info,
    pictures: Receiver<Result<Arc<Picture>>>,
    /// How long callers have waited since the last picture.
    stalled: Duration,
    _input: CancelOnDrop,
}

impl Clip {
    pub fn open(path: &Path, name: String, request: &Request) -> Result<Self> {
        let input = CancelOnDrop(Arc::new(Input::choose(path, request.size)?));
        let pass = Pass::start_within(&input.0, STALL_LIMIT)?;
        let fps = request.fps.or(input.0.is_video().then_some(pass.fps())).unwrap_or(DEFAULT_FPS);
        check_rate(fps).context("its rate cannot be played; give one with --fps")?;
        let info = Info { name, size: pass.size, fps, live: false, endless: request.looping };

        let (sender, pictures) = mpsc::sync_channel((fps * SECONDS_AHEAD).clamp(2.0, 30.0) as _);
        let looping = request.looping;
        thread::Builder::new().name("decode".into()).spawn(move || {
            if let Err(error) = decode(pass, looping, &sender) {
                _ = sender.send(Err(error));
            }
        })?;
        Ok(Self { info, pictures, stalled: Duration::ZERO, _input: input })
    }
}

impl Source for Clip {
    fn info(&self) -> &Info {
        &self.info
    }

    fn next(&mut self) -> Result<Delivery> {
        let received = self.pictures.recv_timeout(PATIENCE);
        self.stalled = if received.is_ok() { Duration::ZERO } else { self.stalled + PATIENCE };
        let delivery = match received {
            Ok(picture) => picture.map(Delivery::recorded),
            Err(RecvTimeoutError::Disconnected) => Ok(Delivery::End),
            Err(RecvTimeoutError::Timeout) if self.stalled < STALL_LIMIT => Ok(Delivery::NotYet),
            Err(RecvTimeoutError::Timeout) => Err(anyhow!(STALLED)),
        };
        delivery.with_context(|| format!("cannot play {}", self.info.name))
    }
}

/// Stops ffmpeg at once, though the decoding thread may be blocked on it.
struct CancelOnDrop(Arc<Input>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if let Input::Ffmpeg(decoder) = &*self.0 {
            decoder.cancel();
        }
    }
}

/// Sends pictures until the clip ends or nobody listens.
fn decode(mut pass: Pass, looping: bool, out: &SyncSender<Result<Arc<Picture>>>) -> Result<()> {
    let send = |picture: &Arc<Picture>| out.send(Ok(picture.clone())).is_ok();
    let most_kept = REPLAY_BYTES / pass.layout.byte_len(pass.size);
    let mut kept = looping.then(Vec::new);
    loop {
        let mut is_empty = true;
        while let Some(picture) = pass.read()? {
            is_empty = false;
            if !send(&picture) {
                return Ok(());
            }
            kept = kept.filter(|kept| kept.len() < most_kept.max(1));
            if let Some(kept) = &mut kept {
                kept.push(picture);
            }
        }
        ensure!(!is_empty, "it holds no whole picture");
        if let Some(kept) = &kept {
            kept.iter().cycle().all(send);
        }
        if !looping || kept.is_some() {
            return Ok(());
        }
        let size = pass.size;
        pass = Pass::start(&pass.input)?;
        ensure!(pass.size == size, "the file changed while it was playing");
    }
}

/// Where the y4m comes from.
enum Input {
    File(PathBuf),
    Ffmpeg(Box<Decoder>),
}

impl Input {
    /// Reads the file itself if it is 8-bit 4:2:0 y4m with square pixels.
    fn choose(path: &Path, cover: Option<Size>) -> Result<Self> {
        use y4m::Colorspace::{C420, C420jpeg, C420mpeg2, C420paldv};
        let is_plain = y4m::decode(File::open(path)?).is_ok_and(|header| {
            let pixel = header.get_pixel_aspect();
            matches!(header.get_colorspace(), C420 | C420jpeg | C420mpeg2 | C420paldv)
                && pixel.num == pixel.den
        });
        if is_plain {
            return Ok(Self::File(path.into()));
        }
        Ok(Self::Ffmpeg(Box::new(Decoder::probe(path, cover)?)))
    }

    fn is_video(&self) -> bool {
        !matches!(self, Self::Ffmpeg(decoder) if decoder.is_still())
    }

    /// Reports why the stream ended, unless it was simply over.
    fn finish(&self) -> Result<()> {
        match self {
            Self::File(_) => Ok(()),
            Self::Ffmpeg(decoder) => decoder.finish(),
        }
    }
}

/// One run through the clip.
struct Pass {
    input: Arc<Input>,
    stream: y4m::Decoder<BufReader<Box<dyn Read + Send>>>,
    size: Size,
    layout: Layout,
}

impl Pass {
    /// Starts on another thread, because a read cannot time out.
    fn start_within(input: &Arc<Input>, limit: Duration) -> Result<Self> {
        let (input, (sender, started)) = (input.clone(), mpsc::channel());
        thread::Builder::new().spawn(move || _ = sender.send(Self::start(&input)))?;
        interrupt::receive(&started, limit)?.context(STALLED)?
    }

    fn start(input: &Arc<Input>) -> Result<Self> {
        let (bytes, matrix): (Box<dyn Read + Send>, _) = match &**input {
            // y4m cannot name its matrix, and ffmpeg takes that to mean BT.601.
            Input::File(path) => (Box::new(File::open(path)?), Matrix::Bt601),
            Input::Ffmpeg(decoder) => (Box::new(decoder.start()?), decoder.matrix()),
        };
        let stream = y4m::decode(BufReader::new(bytes));
        if let Err(y4m::Error::EOF) = stream {
            input.finish()?;
        }
        let stream = stream.context("it holds no whole picture")?;
        let side = |side: usize| side.try_into().unwrap_or(u32::MAX);
        let size = Size::new(side(stream.get_width()), side(stream.get_height()));
        check_size(size)?;
        let is_full =
            stream.get_raw_params().split(|&byte| byte == b' ').any(|p| p == b"XCOLORRANGE=FULL");
        let range = if is_full { Range::Full } else { Range::Limited };
        let layout = Layout::I420(ColorSpace { matrix, range });
        Ok(Self { input: input.clone(), stream, size, layout })
    }

    fn fps(&self) -> f64 {
        match self.stream.get_framerate() {
            y4m::Ratio { num: 0, .. } | y4m::Ratio { den: 0, .. } => DEFAULT_FPS,
            y4m::Ratio { num, den } => num as f64 / den as f64,
        }
    }

    /// The next picture. A file that is cut off ends after its last whole one.
    fn read(&mut self) -> Result<Option<Arc<Picture>>> {
        match self.stream.read_frame() {
            Ok(frame) => {
                let bytes = [frame.get_y_plane(), frame.get_u_plane(), frame.get_v_plane()];
                Ok(Some(Arc::new(Picture::new(self.size, self.layout, bytes.concat()))))
            }
            Err(y4m::Error::EOF) => self.input.finish().map(|()| None),
            Err(error) => Err(error).context("a frame is damaged"),
        }
    }
}
