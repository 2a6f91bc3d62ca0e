//! Any text is either refused at one of its lines, or is a shader that keeps its lines when it is fused.

#![no_main]

#[path = "../../src/scene/glsl.rs"]
#[expect(dead_code)]
mod glsl;

// What it takes from the rest of the crate.
mod files {
    #[expect(dead_code)]
    pub struct Error {
        pub file: String,
        pub line: Option<usize>,
        pub message: String,
    }
}
mod frame {
    pub type Name = ustr::Ustr;
}

use glsl::{Listing, Origin, Shader};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (file, mut listing) = ("fuzz.glsl".into(), Listing::default());
    for (line, code) in (1..).zip(glsl::strip_comments(text).lines()) {
        listing.push(Origin { file, line }, code);
    }
    let lines = listing.origins.len();
    match Shader::parse(file, listing) {
        Ok(shader) => {
            let given: Vec<_> = shader.uniforms.iter().map(|uniform| uniform.name).collect();
            let mut fused = Listing::default();
            shader.instantiate("_1", &given, &mut fused);
            assert_eq!([fused.text.matches('\n').count(), fused.origins.len()], [lines; 2]);
        }
        Err(error) => assert!(error.line.is_some_and(|line| (1..=lines.max(1)).contains(&line))),
    }
});
