//! framelab as users call it: in the window, headless and through the library.
//!
//! `cargo bench --bench program [-- PART…]`. The window needs Linux and Xvfb.

#[path = "../common/mod.rs"]
mod common;

// The tests' ways to run the program, to open its window and to give it a camera.
#[cfg(target_os = "linux")]
#[path = "../../tests/it"]
#[allow(dead_code)]
mod it {
    pub mod program;
    pub mod webcam {
        pub mod mock;
    }
    pub mod window {
        pub mod desktop;
    }
}
#[cfg(target_os = "linux")]
use it::program;

#[cfg(target_os = "linux")]
mod parts;

#[cfg(target_os = "linux")]
fn main() -> anyhow::Result<()> {
    let chosen = parts::ALL.iter().filter(|(name, _)| common::is_chosen(name));
    chosen.into_iter().try_for_each(|(_, part)| part())
}

#[cfg(not(target_os = "linux"))]
fn main() -> anyhow::Result<()> {
    anyhow::bail!("this benchmark needs Linux")
}
