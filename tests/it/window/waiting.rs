//! The window, while something is loaded behind it.

use std::net::TcpListener;

use super::{SCREEN, desktop::Desktop};

#[test]
fn a_change_that_needs_the_models_does_not_freeze_the_window() {
    for (list, option) in [("Scene", "mask"), ("Device", "mi-note2")] {
        let (mut desktop, store) =
            (Desktop::new(SCREEN), TcpListener::bind("127.0.0.1:0").unwrap());
        store.set_nonblocking(true).unwrap();
        desktop.sandbox.write("plain.toml", "format = 1");
        let mut command = desktop.command(
            "--source demo --size 160x90 --vision neural --scene plain.toml --models m --json",
        );
        let url = format!("http://{}", store.local_addr().unwrap());
        desktop.start(command.env("PATH", "").env("FRAMELAB_MODEL_STORE", url));
        desktop.find("Composed frame");
        desktop.pick(list, option);

        let connection = desktop.until("request", || store.accept().ok());
        desktop.find("Pause");
        // When the download fails, what ran before comes back.
        drop((connection, store));
        desktop.until("message", || desktop.widgets().into_keys().find(|it| it.contains("models")));
        desktop.find("double-buffer, measured");
        assert_eq!(desktop.quit()["settings"]["profile"], "native");
    }
}

#[test]
fn a_mistake_in_a_scene_is_shown_until_it_is_put_right() {
    let mut desktop = Desktop::new(SCREEN);
    let save = |desktop: &Desktop, shader: &str| {
        desktop.sandbox.write("s.toml", &format!("format = 1\npass = [{{ shader = '{shader}' }}]"))
    };
    let is_told = |desktop: &Desktop| desktop.widgets().keys().any(|it| it.contains("`grian`"));
    save(&desktop, "grain");
    desktop.open("--scene s.toml");
    desktop.find("Composed frame");
    save(&desktop, "grian");
    desktop.until("mistake", || is_told(&desktop).then_some(()));
    save(&desktop, "grain");
    desktop.find("Reloading the scene `s`.");
    assert!(!is_told(&desktop));
    desktop.quit();
}
