//! Files and the demo as sources, and the encoder. The clips are made here, with ffmpeg.

mod program;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use framelab::{
    ffmpeg::Encoder,
    frame::{Picture, Size},
    source::{self, Delivery, Info, Origin, Request, Source},
};
use glam::U8Vec3;
use image::{ImageEncoder, RgbImage, Rgba, RgbaImage};
use tempfile::TempDir;

/// Four flat colours, of which a wrong matrix or range moves some by over 10 levels.
const QUARTERS: &str = "color=0xd02818:128x96:r=10,format=rgb24,\
    drawbox=64:0:64:48:0x20c030:fill,drawbox=0:48:64:48:0x2838e0:fill,\
    drawbox=64:48:64:48:0xe8e8e8:fill";

/// The largest difference in any channel.
pub fn color_error(a: [u8; 3], b: [u8; 3]) -> u8 {
    U8Vec3::from(a).chebyshev_distance(b.into())
}

/// The next picture, or `None` at the end.
pub fn next_picture(source: &mut dyn Source) -> anyhow::Result<Option<Arc<Picture>>> {
    for _ in 0..300 {
        match source.next()? {
            Delivery::Picture { picture, .. } => return Ok(Some(picture)),
            Delivery::End => return Ok(None),
            Delivery::NotYet => {}
        }
    }
    panic!("no picture in 30 s");
}

/// Runs the calling test again, alone, in a process that `prepare` sets up. Returns whether the
/// caller is that process.
pub fn in_own_process(prepare: impl FnOnce(&mut Command)) -> bool {
    const MARK: &str = "FRAMELAB_TEST_IS_CHILD";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let test = std::thread::current().name().expect("tests run on named threads").to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    prepare(command.args([&test, "--exact", "--include-ignored", "--nocapture"]).env(MARK, "1"));
    let output = command.output().unwrap();
    let [log, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success() && log.contains("1 passed"), "{log}{errors}");
    print!("{log}");
    false
}

pub fn ffmpeg(input: &[&str], options: &str, output: &Path) {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error", "-nostdin", "-y"]).args(input).args(options.split_whitespace());
    assert!(command.arg(format!("file:{}", output.display())).status().unwrap().success());
}

fn make(folder: &TempDir, name: &str, graph: &str, options: &str) -> PathBuf {
    let path = folder.path().join(name);
    ffmpeg(&["-f", "lavfi", "-i", graph], options, &path);
    path
}

fn play(path: &Path, request: &Request, most: usize) -> anyhow::Result<(Info, Vec<Arc<Picture>>)> {
    let mut source = source::open(&Origin::File(path.into()), request)?;
    let pictures = std::iter::from_fn(|| next_picture(&mut *source).transpose());
    let pictures = pictures.take(most).collect::<Result<_, _>>()?;
    Ok((source.info().clone(), pictures))
}

fn play_once(path: &Path) -> (Info, Vec<Arc<Picture>>) {
    play(path, &Request::default(), usize::MAX).unwrap()
}

fn refusal(path: &Path) -> String {
    format!("{:#}", play(path, &Request::default(), usize::MAX).expect_err("it plays"))
}

/// Checks the middle of each quarter against the first picture as ffmpeg shows it.
fn assert_looks_as_in_ffmpeg(path: &Path, picture: &Picture) {
    let png = path.with_file_name("reference.png");
    let options = "-frames:v 1 -pix_fmt rgb24 -sws_flags accurate_rnd+full_chroma_int";
    ffmpeg(&["-i", path.to_str().unwrap()], options, &png);
    let (reference, size) = (image::open(png).unwrap().into_rgb8(), picture.size());
    for (x, y) in [(1, 1), (3, 1), (1, 3), (3, 3)] {
        let ours = picture.rgb_at(size.width * x / 4, size.height * y / 4);
        let theirs = reference[(reference.width() * x / 4, reference.height() * y / 4)].0;
        assert!(color_error(ours, theirs) <= 4, "{}: {ours:?}, not {theirs:?}", path.display());
    }
}

#[test]
fn clips_have_the_colours_that_ffmpeg_shows() {
    let folder = TempDir::new().unwrap();
    for (name, options) in [
        ("untagged.mp4", "-pix_fmt yuv420p"),
        ("untagged-hd.mp4", "-pix_fmt yuv420p -s 1280x720"),
        ("709.mp4", "-pix_fmt yuv420p -vf scale=out_color_matrix=bt709 -colorspace bt709"),
        ("709-full.mp4", "-pix_fmt yuvj420p -vf scale=out_color_matrix=bt709 -colorspace bt709"),
        ("2020.mkv", "-pix_fmt yuv420p10le -vf scale=out_color_matrix=bt2020 -colorspace bt2020nc"),
        ("full.mkv", "-c:v ffv1 -pix_fmt yuv444p -vf scale=out_range=pc -color_range pc"),
        ("jpeg.mjpeg", "-pix_fmt yuvj422p"),
        ("rgb.mov", "-c:v png"),
        ("limited.y4m", "-pix_fmt yuv420p"),
        ("full.y4m", "-pix_fmt yuvj420p"),
        ("444.y4m", "-pix_fmt yuv444p"),
    ] {
        let path = make(&folder, name, QUARTERS, &format!("-frames:v 2 {options}"));
        for size in [None, Some(Size::new(64, 48))] {
            let (_, pictures) = play(&path, &Request { size, ..Request::default() }, 9).unwrap();
            assert_eq!(pictures.len(), 2, "{name}");
            assert_looks_as_in_ffmpeg(&path, &pictures[0]);
        }
    }
}

#[test]
fn a_rotated_clip_is_upright_and_shrinks_only_to_cover_the_size() {
    let folder = TempDir::new().unwrap();
    let flat = make(&folder, "flat.mp4", QUARTERS, "-frames:v 1 -pix_fmt yuv420p");
    // A quarter turn in the track header's matrix: the ffmpeg option for it varies by version.
    let mut bytes = fs::read(&flat).unwrap();
    let matrix = bytes.windows(4).position(|tag| tag == b"tkhd").unwrap() + 44;
    let turn = [0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes);
    bytes[matrix..][..20].copy_from_slice(turn.as_flattened());
    let path = folder.path().join("phone.mp4");
    fs::write(&path, bytes).unwrap();

    for (wanted, expected) in [("48x20", "48x64"), ("20x32", "24x32"), ("640x360", "96x128")] {
        let request = Request { size: wanted.parse().ok(), ..Request::default() };
        let (info, pictures) = play(&path, &request, 1).unwrap();
        assert_eq!(info.size.to_string(), expected);
        assert_looks_as_in_ffmpeg(&path, &pictures[0]);
    }
}

#[test]
fn odd_sizes_wide_pixels_and_awkward_names_play() {
    let folder = TempDir::new().unwrap();
    for (name, options, size) in [
        ("odd.y4m", "-vf scale=127:95,setsar=1 -pix_fmt yuv420p", "127x95"),
        ("-odd 100%d 映画.mkv", "-vf scale=127:95,setsar=1 -c:v ffv1", "127x95"),
        ("wide.mkv", "-vf setsar=3/2", "192x96"),
        ("still.bmp", "", "128x96"),
        #[cfg(unix)]
        ("concat:12:30 'a|b'.mp4", "", "128x96"),
    ] {
        let path = make(&folder, name, QUARTERS, &format!("-frames:v 1 {options}"));
        let (info, pictures) = play_once(&path);
        assert_eq!((info.size.to_string().as_str(), pictures.len()), (size, 1), "{name}");
        assert_eq!(info.name, name);
        assert_looks_as_in_ffmpeg(&path, &pictures[0]);
    }
}

#[test]
fn a_still_is_not_taken_for_a_numbered_series() {
    let folder = TempDir::new().unwrap();
    for end in ["ppm", "tga"] {
        let named = folder.path().join(format!("my%20dog.{end}"));
        fs::rename(make(&folder, &format!("a.{end}"), QUARTERS, "-frames:v 1"), &named).unwrap();
        assert_eq!(play_once(&named).1.len(), 1, "{end}");
    }
}

#[test]
fn a_variable_rate_clip_keeps_its_duration() {
    let folder = TempDir::new().unwrap();
    let graph = "testsrc=s=64x48:r=120:d=2,select='lt(n,24)+not(mod(n+1,8))'";
    let (info, pictures) = play_once(&make(&folder, "vfr.mp4", graph, "-vsync vfr -bf 0"));
    assert!(info.fps < 60.0, "{} fps", info.fps);
    assert!((pictures.len() as f64 / info.fps - 2.0).abs() < 0.15, "{} pictures", pictures.len());
}

#[test]
fn a_clip_with_uneven_timestamps_and_no_rate_plays_at_its_pictures_rate() {
    let folder = TempDir::new().unwrap();
    let graph = "testsrc=s=64x48:r=30:d=3,settb=1/1000,setpts='N*33.3+random(0)*12'";
    let options = "-vsync passthrough -enc_time_base 1/1000 -bf 0";
    let (timed, stream) = (make(&folder, "a.mp4", graph, options), folder.path().join("a.ts"));
    ffmpeg(&["-i", timed.to_str().unwrap()], "-c copy", &stream);
    let (info, pictures) = play_once(&stream);
    assert!((info.fps - 30.0).abs() < 1.0, "{} fps", info.fps);
    assert!(pictures.len().abs_diff(90) < 4, "{} pictures", pictures.len());
}

#[test]
fn looping_repeats_every_picture_at_the_rate_asked_for() {
    let folder = TempDir::new().unwrap();
    // The second is too large to replay from memory, and is a raw stream, which cannot seek.
    for (name, size, count) in [("short.y4m", "64x48", 3), ("4k.264", "3840x2160", 6)] {
        let graph = format!("testsrc=s=64x48,scale={size}:flags=neighbor,setsar=1,format=yuv420p");
        let speed = if name.ends_with("264") { "-preset ultrafast" } else { "" };
        let path = make(&folder, name, &graph, &format!("-frames:v {count} {speed}"));
        let request = Request { looping: true, fps: Some(7.0), ..Request::default() };
        let (info, pictures) = play(&path, &request, 2 * count + 1).unwrap();
        assert!(info.endless && info.fps == 7.0 && pictures.len() == 2 * count + 1);
        assert!(pictures[0] != pictures[1] && pictures[..=count] == pictures[count..], "{name}");
    }
}

#[test]
fn a_cut_off_clip_plays_as_far_as_it_goes() {
    let folder = TempDir::new().unwrap();
    for name in ["cut.y4m", "cut.mkv"] {
        let codec = if name.ends_with("mkv") { "-c:v ffv1" } else { "" };
        let path = make(&folder, name, "testsrc=s=64x48:d=1,format=yuv420p", codec);
        let bytes = fs::read(&path).unwrap();
        fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
        assert!((8..=13).contains(&play_once(&path).1.len()), "{name}");
    }
}

#[test]
fn unplayable_files_say_why() {
    let folder = TempDir::new().unwrap();
    for (name, bytes, cause) in [
        ("empty.mp4", &b""[..], "is empty"),
        ("text.mp4", b"not a video at all", "not a video"),
        ("notes.txt", &b"some notes\n".repeat(200), "no video"),
        ("cut.png", b"\x89PNG\r\n\x1a\n\0\0", "damaged"),
        ("cut.jpg", b"\xff\xd8\xff\xe0\0\x10JFIF\0", "damaged"),
        ("header.y4m", b"YUV4MPEG2 W4 H4 F30:1\n", "no whole picture"),
        ("junk.y4m", b"YUV4MPEG2 W4 H4 F30:1\njunk\n", "damaged"),
        ("slow.y4m", b"YUV4MPEG2 W2 H2 F1:999999\nFRAME\n123456", "--fps"),
        ("fast.y4m", b"YUV4MPEG2 W2 H2 F999999:1\nFRAME\n123456", "--fps"),
        ("huge.y4m", b"YUV4MPEG2 W9000 H4 F30:1\n", "1 to 8192"),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        let message = refusal(&path);
        assert!(message.contains(name) && message.contains(cause), "{message}");
        assert_eq!(message.lines().count(), 1, "{message}");
    }
    assert!(refusal(&make(&folder, "sound.wav", "sine=d=0.1", "")).contains("no video"));
    assert!(refusal(&folder.path().join("webcma")).contains("no such file"));
    assert!(refusal(folder.path()).contains("not a file"));
}

#[test]
fn without_ffmpeg_y4m_plays_and_the_rest_says_how_to_install_it() {
    let folder = TempDir::new().unwrap();
    if in_own_process(|command| _ = command.env("PATH", folder.path())) {
        let [y4m, mp4] = ["a.y4m", "a.mp4"].map(|name| folder.path().join(name));
        fs::write(&y4m, b"YUV4MPEG2 W2 H2 F0:0\nFRAME\n123456").unwrap();
        assert_eq!(play_once(&y4m).1[0].bytes(), b"123456");
        fs::write(&mp4, b"anything").unwrap();
        let encoding = format!("{:#}", Encoder::start(&mp4).err().unwrap());
        for message in [refusal(&mp4), encoding] {
            assert!(message.contains("apt install ffmpeg"), "{message}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn ffmpeg_is_never_left_behind_and_its_death_is_reported() {
    use crate::program::running::{children_of, kill};
    let children = || children_of(std::process::id());
    if in_own_process(|_| {}) {
        let folder = TempDir::new().unwrap();
        let origin = Origin::File(make(&folder, "long.mp4", "testsrc=d=4", "-preset ultrafast"));
        let open = || source::open(&origin, &Request::default()).unwrap();
        let both = (open(), Encoder::start(&folder.path().join("out.mp4")).unwrap());
        assert_eq!(children().len(), 2);
        drop(both);
        assert_eq!(children(), [""; 0]);

        let mut source = open();
        kill("KILL", &children()[0]);
        let mut pictures = std::iter::from_fn(|| next_picture(&mut *source).transpose());
        let message = format!("{:#}", pictures.find_map(Result::err).unwrap());
        assert!(message.contains("ffmpeg stopped"), "{message}");
    }
}

#[test]
fn a_still_is_upright_and_repeats_only_when_looping() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("named-wrongly.png");
    let left_white = RgbImage::from_fn(64, 32, |x, _| [if x < 32 { 255 } else { 0 }; 3].into());
    let mut jpeg = image::codecs::jpeg::JpegEncoder::new(fs::File::create(&path).unwrap());
    let turn_clockwise = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    jpeg.set_exif_metadata(turn_clockwise.into()).unwrap();
    jpeg.encode_image(&left_white).unwrap();

    let (info, pictures) = play_once(&path);
    assert_eq!((info.size, info.fps, pictures.len()), (Size::new(32, 64), 30.0, 1));
    assert!(pictures[0].rgb_at(28, 8)[0] > 250 && pictures[0].rgb_at(4, 56)[0] < 5);

    let request = Request { looping: true, size: Some(Size::new(16, 9)), ..Request::default() };
    let (info, pictures) = play(&path, &request, 3).unwrap();
    assert!(info.size == Size::new(16, 32) && Arc::ptr_eq(&pictures[0], &pictures[2]));
}

#[test]
fn transparency_shows_as_white() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("cut-out.png");
    RgbaImage::from_fn(3, 1, |x, _| Rgba([0, 0, 255, [0, 128, 255][x as usize]]))
        .save(&path)
        .unwrap();
    let expected = [[255, 255, 255, 255], [127, 127, 255, 255], [0, 0, 255, 255]];
    assert_eq!(play_once(&path).1[0].bytes(), expected.as_flattened());

    for (end, options) in [("tiff", ""), ("webp", "-lossless 1")] {
        // ffmpeg would take the second name for a numbered series.
        let [made, named] =
            ["made", "my%20dog"].map(|name| path.with_file_name(format!("{name}.{end}")));
        ffmpeg(&["-i", path.to_str().unwrap()], options, &made);
        fs::rename(made, &named).unwrap();
        assert_eq!(play_once(&named).1[0].bytes(), expected.as_flattened(), "{end}");
    }
}

/// Encodes three frames of BT.709's red, at an odd size.
fn record(path: &Path) -> anyhow::Result<()> {
    let mut encoder = Encoder::start(path)?;
    encoder.write_all(b"YUV4MPEG2 W33 H17 F30:1 C420jpeg\n")?;
    for _ in 0..3 {
        encoder.write_all(&[&b"FRAME\n"[..], &[63; 561], &[102; 153], &[240; 153]].concat())?;
    }
    encoder.finish()
}

#[test]
fn recordings_keep_their_frames_and_colours() {
    let folder = TempDir::new().unwrap();
    for name in ["-out 1.mp4", "out.webm", "out.apng"] {
        let path = folder.path().join(name);
        record(&path).unwrap();
        let (_, pictures) = play_once(&path);
        assert_eq!(pictures.len(), 3, "{name}");
        assert!(color_error(pictures[0].rgb_at(9, 9), [255, 0, 0]) <= 6, "{name}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[cfg(unix)]
#[test]
fn a_recording_survives_ctrl_c() {
    use std::os::unix::process::CommandExt;
    if in_own_process(|command| _ = command.process_group(0)) {
        ctrlc::set_handler(|| {}).unwrap();
        let folder = TempDir::new().unwrap();
        let mut encoder = Encoder::start(&folder.path().join("out.mp4")).unwrap();
        // As a terminal does, to the whole group that this process leads.
        let interrupt = format!("kill -s INT -- -{}", std::process::id());
        let mut shell = Command::new("sh");
        assert!(shell.args(["-c", &interrupt]).process_group(0).status().unwrap().success());
        encoder.write_all(b"YUV4MPEG2 W2 H2 F30:1\nFRAME\n123456").unwrap();
        encoder.finish().unwrap();
    }
}

#[test]
fn a_failed_recording_says_why_and_keeps_the_earlier_file() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("out.unknown");
    fs::write(&path, "earlier").unwrap();
    let message = format!("{:#}", record(&path).unwrap_err());
    assert!(message.contains("ffmpeg says") && message.contains("output format"), "{message}");
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

/// The first `count` pictures of the demo.
pub fn demo(people: usize, size: Size, fps: f64, count: usize) -> Vec<Arc<Picture>> {
    let request =
        Request { size: Some(size), fps: Some(fps), people: Some(people), ..Request::default() };
    let mut source = source::open(&Origin::Demo, &request).unwrap();
    (0..count).map(|_| next_picture(&mut *source).unwrap().unwrap()).collect()
}

#[test]
fn the_demo_follows_source_time_alone() {
    let size = Size::new(160, 90);
    let (slow, fast) = (demo(2, size, 10.0, 3), demo(2, size, 30.0, 7));
    assert!(slow[2] == fast[6] && slow[2] != fast[2]);
}

#[test]
fn the_demo_takes_any_size_and_one_to_five_people() {
    for size in ["1x1", "3x500", "500x3", "181x321"].map(|size| size.parse().unwrap()) {
        for people in [1, 5] {
            let picture = &demo(people, size, 30.0, 1)[0];
            assert!(picture.size() == size && picture.bytes().chunks(4).all(|p| p[3] == 255));
        }
    }
    for people in [0, 6] {
        let request = Request { people: Some(people), ..Request::default() };
        assert!(
            source::open(&Origin::Demo, &request).err().unwrap().to_string().contains("1 to 5")
        );
    }
}
