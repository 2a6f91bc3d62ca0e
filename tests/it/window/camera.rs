//! The window with a camera that falters.

use super::{SCREEN, desktop::Desktop};
use crate::webcam::mock::{Format, MockCamera, Mode};

const FIGURES: &str = "double-buffer, measured";

fn watching() -> (Desktop, MockCamera) {
    let mut desktop = Desktop::new(SCREEN);
    let camera = MockCamera::showing(&Mode::new(Format::Yuyv));
    let mut command = desktop.command("--vision keyed --scene mask --size 160x90 --json");
    desktop.start(command.envs(camera.env()));
    desktop.find(FIGURES);
    (desktop, camera)
}

#[test]
fn an_unplugged_camera_is_explained_in_place_of_figures_until_it_is_back() {
    let (mut desktop, camera) = watching();
    camera.controls().set_fault("unplugged");
    desktop.find("silent camera");
    desktop.find("Waiting for the camera Mock Camera: it was unplugged; plug it in again.");
    assert!(!desktop.widgets().contains_key(FIGURES));

    camera.controls().set_fault("renumbered");
    desktop.find(FIGURES);
    let widgets = desktop.widgets();
    assert!(!widgets.keys().any(|name| name == "silent camera" || name.starts_with("Waiting")));
    assert_eq!(desktop.quit()["settings"]["source"], "Mock Camera");
}

#[test]
fn it_quits_while_a_read_hangs_and_reports_the_last_frames_that_it_showed() {
    let (mut desktop, camera) = watching();
    camera.controls().set_fault("hung");
    desktop.find("silent camera");
    // No frame follows this change.
    desktop.pick("Device", "mi-note2");
    desktop.click("sync");
    assert!(desktop.quit()["runs"][0]["frames"].as_u64() > Some(0));
}
