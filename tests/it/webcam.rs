//! The real camera code, against a V4L2 mock. Each test runs itself again with the mock preloaded.

pub mod mock;
mod program;

use std::{path::Path, thread, time::Duration};

use framelab::{
    frame::{ColorSpace, Matrix, Range, Size},
    source::{self, CameraInfo, Delivery, Origin, Request, Source},
};

use crate::source::{color_error, ffmpeg, in_own_process, next_picture};
use mock::{Controls, Format, MockCamera, Mode, test_card};

/// The largest error of a picture of the card, away from the edges of its patches.
pub fn card_error(size: Size, rgb_at: impl Fn(u32, u32) -> [u8; 3]) -> u8 {
    let is_inside =
        |at: u32, side: u32, patches: u32| (2..6).contains(&(8 * patches * at / side % 8));
    let card = test_card(size);
    card.enumerate_pixels()
        .filter(|&(x, y, _)| is_inside(x, size.width, 4) && is_inside(y, size.height, 2))
        .map(|(x, y, expected)| color_error(rgb_at(x, y), expected.0))
        .max()
        .expect("the picture has pixels")
}

fn with_camera(test: impl FnOnce(Controls)) {
    let mut camera = None;
    let is_child = in_own_process(|command| {
        command.envs(camera.insert(MockCamera::showing(&Mode::new(Format::Yuyv))).env());
    });
    if is_child {
        test(Controls::of_this_process());
    }
}

fn open() -> anyhow::Result<Box<dyn Source>> {
    source::open(&Origin::Webcam(None), &Request::default())
}

fn assert_shows_the_card(webcam: &mut dyn Source, mode: &Mode) {
    let picture = next_picture(webcam).unwrap().unwrap();
    assert_eq!([picture.size(), webcam.info().size], [mode.size; 2]);
    let error = card_error(mode.size, |x, y| picture.rgb_at(x, y));
    assert!(error <= 3, "{mode:?} is off by {error}");
}

/// The error that opening and reading end in.
fn failure(webcam: anyhow::Result<Box<dyn Source>>) -> String {
    let read = |mut webcam: Box<dyn Source>| (0..200).try_for_each(|_| webcam.next().map(drop));
    format!("{:#}", webcam.and_then(read).unwrap_err())
}

/// The frames skipped before the next picture, and its age.
fn next_delivery(webcam: &mut dyn Source) -> (u64, Duration) {
    loop {
        if let Delivery::Picture { skipped, captured, .. } = webcam.next().unwrap() {
            return (skipped, captured.unwrap().elapsed());
        }
    }
}

#[test]
fn every_format_shows_the_card_in_any_colours_size_and_padding() {
    with_camera(|camera| {
        for plain in [Format::Mjpeg, Format::Yuyv, Format::Nv12].map(Mode::new) {
            for mode in [
                plain,
                Mode {
                    color: ColorSpace { matrix: Matrix::Bt709, range: Range::Limited },
                    ..plain
                },
                Mode { color: ColorSpace::JPEG, ..plain },
                Mode { size: Size::new(321, 181), padding: 30, ..plain },
            ] {
                camera.load(&mode, &[mode.frame()]);
                assert_shows_the_card(&mut *open().unwrap(), &mode);
            }
        }
    });
}

#[test]
fn jpeg_that_is_reported_as_yuyv_still_shows() {
    with_camera(|camera| {
        let mode = Mode::new(Format::Yuyv);
        camera.load(&mode, &[Mode::new(Format::Mjpeg).frame()]);
        assert_shows_the_card(&mut *open().unwrap(), &mode);
    });
}

#[test]
fn raw_frames_in_a_format_other_than_the_reported_one_are_refused() {
    with_camera(|camera| {
        for (reported, sent, cause) in
            [(Format::Mjpeg, Format::Yuyv, "not a JPEG"), (Format::Yuyv, Format::Nv12, "too short")]
        {
            camera.load(&Mode::new(reported), &[Mode::new(sent).frame()]);
            let message = failure(open());
            assert!(message.contains(cause) && message.contains("another --size"), "{message}");
        }
    });
}

#[test]
fn a_name_that_is_cut_within_a_character_is_listed() {
    with_camera(|camera| {
        camera.set_fault("long-name");
        assert_eq!(source::cameras()[0].name, "内蔵カメラ: 内蔵カメ");
    });
}

#[test]
fn a_mode_that_usb_has_no_room_for_is_passed_over() {
    with_camera(|camera| {
        camera.set_fault("slow-usb");
        let request = Request { size: Some(Size::new(1600, 900)), ..Request::default() };
        let mut webcam = source::open(&Origin::Webcam(None), &request).unwrap();
        assert_shows_the_card(&mut *webcam, &Mode::new(Format::Yuyv));
    });
}

#[test]
fn only_colour_cameras_are_listed_and_opened() {
    with_camera(|_| {
        assert_eq!(source::cameras(), [CameraInfo { index: 2, name: "Mock Camera".into() }]);
        let message = failure(source::open(&Origin::Webcam(Some(1)), &Request::default()));
        assert!(message.contains("use webcam:2 (Mock Camera)"), "{message}");

        let request = Request { size: Some(Size::new(1600, 900)), ..Request::default() };
        let info = source::open(&Origin::Webcam(Some(2)), &request).unwrap().info().clone();
        assert!(
            info.size == Size::new(1920, 1080) && info.fps == 30.0 && info.live && info.endless
        );
    });
}

#[test]
fn a_late_reader_gets_the_newest_frame_with_the_drivers_timestamp() {
    with_camera(|_| {
        let mut webcam = open().unwrap();
        // The mock stamps each frame 20 ms before it hands it over.
        assert!(next_delivery(&mut *webcam).1 > Duration::from_millis(19));
        let stall = Duration::from_secs(1);
        thread::sleep(stall);
        let (skipped, age) = next_delivery(&mut *webcam);
        assert!(skipped > 4 && age < stall, "{skipped} skipped, {age:?} old");
    });
}

#[test]
fn damaged_frames_are_counted_and_never_shown() {
    with_camera(|camera| {
        let mode = Mode::new(Format::Mjpeg);
        let good = mode.frame();
        let half = &good[..good.len() / 2];
        let (holed, junk) = ([half, &good[good.len() - 2..]].concat(), vec![0x55; 900]);
        camera.load(&mode, &[good.clone(), half.into(), holed, junk.clone(), Vec::new()]);
        let mut webcam = open().unwrap();
        for _ in 0..3 {
            assert_shows_the_card(&mut *webcam, &mode);
        }
        assert_eq!(next_delivery(&mut *webcam).0 % 5, 4);

        camera.load(&mode, &[junk]);
        assert!(failure(Ok(webcam)).contains("only damaged frames"));
    });
}

#[test]
fn a_camera_that_cannot_be_opened_says_why() {
    with_camera(|camera| {
        for (fault, fix) in [
            ("busy", "close that program"),
            ("denied", "usermod -aG video"),
            ("unplugged", "--source demo"),
        ] {
            camera.set_fault(fault);
            let message = failure(open());
            assert!(message.contains(fix), "{fault}: {message}");
        }
    });
}

#[test]
fn short_and_flagged_frames_are_counted_and_never_shown_in_any_format() {
    with_camera(|camera| {
        for mode in [Format::Mjpeg, Format::Nv12, Format::Yuyv].map(Mode::new) {
            let good = mode.frame();
            // It is whole and it decodes, so only the flag tells that it is wrong.
            let flagged = match mode.format {
                Format::Mjpeg => {
                    mock::jpeg(&image::RgbImage::new(mode.size.width, mode.size.height))
                }
                _ => vec![128; good.len()],
            };
            let short = good[..good.len() * 9 / 10].to_vec();
            for (fault, bad, cause) in [("", short, "short"), ("flagged", flagged, "its driver")] {
                camera.load(&mode, &[good.clone(), bad]);
                camera.set_fault(fault);
                let (mut webcam, mut notices) = (open().unwrap(), Vec::new());
                let is_counted = (0..300).any(|_| {
                    if let Delivery::Picture { picture, .. } = webcam.next().unwrap() {
                        let error = card_error(mode.size, |x, y| picture.rgb_at(x, y));
                        assert!(error <= 3, "{mode:?} showed a frame that is {cause}");
                    }
                    notices.extend(webcam.take_notice());
                    webcam.damaged() >= 2
                });
                assert!(is_counted && notices[0].contains(cause), "{mode:?}: {notices:?}");
            }
        }
    });
}

#[test]
fn a_fractional_rate_works_whether_or_not_it_is_listed() {
    with_camera(|camera| {
        for fault in ["ntsc-only", "unlisted-rate"] {
            camera.set_fault(fault);
            let mut webcam = open().unwrap();
            assert_eq!(webcam.info().fps, 30000.0 / 1001.0, "{fault}");
            assert_shows_the_card(&mut *webcam, &Mode::new(Format::Yuyv));
        }
    });
}

#[test]
fn a_patient_reader_waits_for_its_camera_for_as_long_as_it_takes() {
    with_camera(|camera| {
        let request = Request { patient: true, ..Request::default() };
        let mut webcam = source::open(&Origin::Webcam(None), &request).unwrap();
        next_delivery(&mut *webcam);
        camera.set_fault("unplugged");
        // Each call waits 100 ms.
        let notices = (0..115).filter_map(|_| webcam.next().map(|_| webcam.take_notice()).unwrap());
        let expected = "Waiting for the camera Mock Camera: it was unplugged; plug it in again.";
        assert_eq!(Vec::from_iter(notices), [expected]);

        // It may come back in another format.
        let mode = Mode::new(Format::Nv12);
        camera.load(&mode, &[mode.frame()]);
        camera.set_fault("");
        assert_shows_the_card(&mut *webcam, &mode);
        assert!(webcam.take_notice().unwrap().contains("is back"));
    });
}

#[test]
fn a_camera_that_stalls_is_opened_again() {
    with_camera(|camera| {
        let mut webcam = open().unwrap();
        next_delivery(&mut *webcam);
        camera.set_fault("stall");
        let notices = (0..300).filter_map(|_| webcam.next().map(|_| webcam.take_notice()).unwrap());
        let notices = Vec::from_iter(notices.take(2));
        assert!(
            notices[0].contains("sent nothing") && notices[1].contains("is back"),
            "{notices:?}"
        );
    });
}

#[test]
fn a_hung_read_is_reported_and_does_not_block_closing() {
    with_camera(|camera| {
        camera.set_fault("hung");
        assert!(failure(open()).contains("sent nothing"));
    });
}

#[test]
#[ignore = "needs FRAMELAB_MEDIA"]
fn real_mjpeg_frames_without_huffman_tables_show() {
    with_camera(|camera| {
        let folder = Path::new(&std::env::var_os("FRAMELAB_MEDIA").unwrap()).join("mjpeg");
        for name in ["no_huffman_padded.jpg", "no_huffman_no_avi1.jpg"] {
            // The `image` crate would judge our JPEG decoder by itself.
            let png = tempfile::Builder::new().suffix(".png").tempfile().unwrap();
            ffmpeg(&["-i", folder.join(name).to_str().unwrap()], "-frames:v 1", png.path());
            let expected = image::open(png.path()).unwrap().into_rgb8();
            let size = Size::new(expected.width(), expected.height());
            let frame = std::fs::read(folder.join(name)).unwrap();
            camera.load(&Mode { size, ..Mode::new(Format::Mjpeg) }, &[frame]);
            let request = Request { size: Some(size), ..Request::default() };
            let mut webcam = source::open(&Origin::Webcam(None), &request).unwrap();
            let picture = next_picture(&mut *webcam).unwrap().unwrap();
            let pixels = expected.enumerate_pixels().step_by(97);
            let errors = pixels.map(|(x, y, pixel)| color_error(picture.rgb_at(x, y), pixel.0));
            // Decoders enlarge chroma differently, which shows at edges.
            let (all, wrong) = (errors.clone().count(), errors.filter(|&error| error > 6).count());
            assert!(wrong * 50 < all, "{name}: {wrong} of {all} pixels differ");
        }
    });
}
