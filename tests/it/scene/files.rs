//! Mistakes in users' files.

use framelab::{frame::Size, scene::Scene};
use image::GrayImage;

use super::Studio;

/// Checks that each scene is refused with an error that starts with the place and holds the cause.
fn refuse(studio: &Studio, cases: &[(&str, &str, &str)]) {
    for (passes, place, cause) in cases {
        let error = studio.try_load(passes).err().unwrap_or_else(|| panic!("accepted: {passes}"));
        assert!(error.starts_with(&format!("{place}: ")) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_wrong_graph_is_refused() {
    let cycle = "[[pass]]\nshader = 'grain'\n[[pass]]\nshader = 'blur'\ninput = 'vignette'\n\
                 [[pass]]\nshader = 'vignette'\n";
    let unused_cycle = format!("{cycle}[[pass]]\nshader = 'show-mask'");
    let too_many = "[[pass]]\nshader = 'grain'\n".repeat(257);
    refuse(
        &Studio::new(Size::new(8, 8)),
        &[
            (cycle, "scene.toml:4", "cycle: `vignette` reads `blur` reads `vignette`"),
            (&unused_cycle, "scene.toml:4", "cycle"),
            (&too_many, "scene.toml:514", "at most 256"),
            ("[[pass]]\nshader = 'blur'\ninput = 'camra'", "scene.toml:4", "mean `camera`?"),
            ("[[pass]]\nshader = 'blur'\nname = 'mask'", "scene.toml:4", "is taken"),
            ("[[pass]]\nshader = 'vignete'", "scene.toml:3", "mean `vignette`?"),
            ("[[pass]]\nshadr = 'blur'", "scene.toml:3", "mean `shader`?"),
            ("[[pass]]\nshader = 'grain'\nparams.strenght = 1", "scene.toml:4", "mean `strength`?"),
            ("[[pass]]\nshader = 'grain'\nparams.strength = [1, 2]", "scene.toml:4", "as float"),
            ("[[pass]]\nshader = 'grain'\nwhen = 'wave'", "scene.toml:4", "thumbs-up"),
            ("[[pass]]\nshader = 'grain'\nscale = 50", "scene.toml:4", "at most 1"),
            ("[[pass]]\nshader = 'over'", "scene.toml:2", "inputs = { background"),
            ("[[pass]]\nshader = 'crown'", "scene.toml:2", "needs an `anchor`"),
            ("[[pass]]\nshader = 'crown'\nanchor = 468", "scene.toml:4", "0 to 467"),
            (
                "[[pass]]\nshader = 'orb'\nanchor = 'frame'\nparticles.count = 0",
                "scene.toml:5",
                "1 to",
            ),
            ("[[pass]]\n", "scene.toml:2", "needs a `shader`"),
        ],
    );
}

#[test]
fn a_missing_broken_or_oversized_asset_is_refused() {
    let studio = Studio::new(Size::new(8, 8));
    studio.write_image("wide.png", GrayImage::new(8193, 1));
    studio.write("text.png", "no picture");
    studio.write("empty/notes.txt", "");
    studio.write("huge.cube", "# fine\nLUT_3D_SIZE 256\n");
    let cover = |input: &str| format!("[[pass]]\nshader = 'cover'\ninput = '{input}'");
    refuse(
        &studio,
        &[
            (&cover("gone.png"), "scene.toml:4", "gone.png: cannot be read"),
            (&cover("wide.png"), "scene.toml:4", "wide.png: it is 8193x1"),
            (
                &cover("text.png"),
                "scene.toml:4",
                "text.png: the picture is damaged, or no PNG or JPEG",
            ),
            (&cover("empty"), "scene.toml:4", "holds no PNG"),
            ("[[pass]]\nshader = 'gone.glsl'", "scene.toml:3", "gone.glsl: cannot be read"),
            ("[[pass]]\nlut = 'gone.cube'", "scene.toml:3", "gone.cube: cannot be read"),
            ("[[pass]]\nlut = 'huge.cube'", "huge.cube:2", "from 2 to 129"),
        ],
    );
}

#[test]
fn too_many_inputs_parameters_or_includes_are_refused() {
    let studio = Studio::new(Size::new(8, 8));
    let each = |count, text: &str| {
        String::from_iter((0..count).map(|n: u32| text.replace('N', &n.to_string())))
    };
    let apply = "vec4 apply(vec4 c) { return c; }\n";
    studio.write("inputs.glsl", format!("{apply}{}", each(16, "uniform sampler2D sN;")));
    studio.write("params.glsl", format!("{apply}{}", each(257, "uniform float pN = 1.0;")));
    studio.write("includes.glsl", format!("{apply}{}", each(33, "#include \"N.glsl\"\n")));
    (0..33).for_each(|number| studio.write(&format!("{number}.glsl"), ""));
    let inputs =
        format!("[[pass]]\nshader = 'inputs.glsl'\n{}", each(16, "inputs.sN = 'camera'\n"));
    refuse(
        &studio,
        &[
            (&inputs, "scene.toml:2", "fewer than 16 inputs"),
            ("[[pass]]\nshader = 'params.glsl'", "params.glsl:1", "at most 256 parameters"),
            ("[[pass]]\nshader = 'includes.glsl'", "includes.glsl:33", "at most 32 files"),
        ],
    );
}

#[test]
fn a_pass_whose_path_was_typed_on_windows_has_its_files_name() {
    let studio = Studio::new(Size::new(8, 8));
    studio.write("fx/warm.glsl", "vec4 apply(vec4 c) { return c; }");
    studio.write("fx/film.cube", "LUT_1D_SIZE 2\r\n0 0 0\r\n1 1 1\r\n");
    let passes = r"pass = [{ shader = 'fx\warm.glsl' }, { lut = 'fx\film.cube', input = 'warm' }]";
    assert_eq!(studio.load(passes).draws(), ["warm + film"]);
}

#[test]
fn render_targets_past_the_limit_are_refused_before_any_is_made() {
    let studio = Studio::new(Size::new(3840, 2160));
    studio.write("echo.glsl", "vec4 render(vec2 at) { return here(source) + here(previous); }");
    let error = studio.try_load(&"[[pass]]\nshader = 'echo.glsl'\n".repeat(65)).err().unwrap();
    assert!(error.contains("limit of 4 GiB") && studio.gl.usage().bytes == 0, "{error}");
}

#[test]
fn a_glsl_error_is_found_in_the_users_file_even_when_it_is_fused() {
    let studio = Studio::new(Size::new(8, 8));
    studio.write("lib/help.glsl", "// help\nfloat help() { return oops; }");
    let passes = "pass = [{ shader = 'grain' }, { shader = 'mine.glsl' }, { shader = 'vignette' }]";
    for (shader, place, cause) in [
        (
            "/* a\nb */ uniform\nfloat k = 1.0;\nvec4 apply(vec4 c) {\nreturn c * oops;\n}",
            "mine.glsl:5",
            "oops",
        ),
        ("#include \"common\"\r\nvec4 apply(vec4 c) {\r\nreturn oops; }", "mine.glsl:3", "oops"),
        ("#include \"lib/help.glsl\"\nvec4 apply(vec4 c) { return c; }", "lib/help.glsl:2", "oops"),
        ("\n#include \"gone.glsl\"", "mine.glsl:2", "cannot be read"),
        ("vec4 apply(vec4 c) {\nreturn c;\n", "mine.glsl:2", ""),
        ("\nvec4 apply(vec3 c) { return vec4(c, 1.0); }", "mine.glsl:2", "apply"),
        ("\nvec4\u{a0}apply(vec4 c) { return c; } // é", "mine.glsl:2", "U+00A0"),
        ("void main() {}", "mine.glsl:1", "vec4 apply(vec4 color)"),
        ("\nuniform float k[2];", "mine.glsl:2", "write a uniform as"),
    ] {
        studio.write("mine.glsl", shader);
        refuse(&studio, &[(passes, place, cause)]);
        assert!(!studio.try_load(passes).err().unwrap().contains("_pass"));
    }
}

#[test]
fn a_scene_lists_the_files_that_it_read() {
    let studio = Studio::new(Size::new(8, 8));
    studio.write("a.glsl", "#include \"b.glsl\"\n#include \"a.glsl\"");
    studio.write("b.glsl", "vec4 apply(vec4 c) { return c; }");
    studio.write("c.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1");
    let scene =
        studio.load("pass = [{ shader = 'a.glsl' }, { lut = 'c.cube' }, { lut = 'night' }]");
    let files = scene.scene().files();
    let names: Vec<_> = files.iter().map(|path| path.file_name().unwrap()).collect();
    assert_eq!(names, ["scene.toml", "a.glsl", "b.glsl", "c.cube"]);
    assert!(Scene::find(Scene::DEFAULT).unwrap().files().is_empty());
}
