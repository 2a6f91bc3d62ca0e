//! The window, while something slow happens behind it.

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
