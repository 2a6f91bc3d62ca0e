//! The GL layer on whatever driver the machine has.

use std::{process::Command, sync::mpsc, thread};

use framelab::{
    frame::{ColorSpace, Layout, Matrix, Picture, Range, Size},
    gl::{
        ContextPool, Error, Format, Gl, Handoff, Program, Readback, Sampling, SharedTexture,
        Texture, Uploader, Usage,
    },
};

use crate::source::in_own_process;

fn pixels(gl: &Gl, texture: &Texture) -> Vec<u8> {
    let mut rgba = Vec::new();
    texture.read(gl, &mut rgba).unwrap();
    rgba
}

/// Writes `level`, or copies `input`, slowly enough that a GPU is still at it when the thread moves on.
const SLOW: &str = "
    in vec2 uv; out vec4 color; uniform float level; uniform int rounds; uniform sampler2D source;
    void main() {
        float burn = uv.x;
        for (int i = 0; i < rounds; i++) burn = fract(sin(burn) * 43.7);
        color = (level < 0.0 ? texture(source, uv) : vec4(level)) + step(2.0, burn);
    }";

/// On a real GPU this fails if either direction's wait is taken out. llvmpipe would hide that.
#[test]
fn a_shared_texture_is_fenced_in_both_directions() {
    const SIZE: Size = Size::new(512, 512);
    const TURNS: u8 = 30;
    let pool = ContextPool::headless(2).unwrap();
    let rounds = if pool.lease().unwrap().driver().is_software() { 0 } else { 4000 };
    let (pool, shared) = (&pool, &SharedTexture::default());
    let ((written, to_read), (read, to_write)) = (mpsc::channel(), mpsc::channel());
    thread::scope(|scope| {
        scope.spawn(move || {
            let gl = pool.lease().unwrap();
            let program = Program::full_screen(&gl, SLOW).unwrap();
            for turn in 0..TURNS {
                let mut target = shared.write(&gl, SIZE, Format::Rgba8).unwrap();
                // Each side takes its turn at being the slow one.
                let draw = gl.draw(&program).uniform("rounds", rounds * i32::from(turn % 2));
                draw.uniform("level", f32::from(turn) / 255.0).onto(&mut target).unwrap();
                drop(target);
                written.send(turn).unwrap();
                to_write.recv().unwrap()
            }
        });
        let gl = pool.lease().unwrap();
        let program = Program::full_screen(&gl, SLOW).unwrap();
        let copy = |turn: u8| {
            let mut copy = Texture::new(&gl, SIZE, Format::Rgba8).unwrap();
            let source = shared.read(&gl).unwrap();
            let draw = gl.draw(&program).uniform("rounds", rounds * i32::from(1 - turn % 2));
            draw.uniform("level", -1.0)
                .texture("source", &source, Sampling::Nearest)
                .onto(&mut copy)
                .unwrap();
            drop(source);
            read.send(()).unwrap();
            (turn, copy)
        };
        let copies: Vec<_> = to_read.iter().map(copy).collect();
        assert_eq!(copies.len(), usize::from(TURNS));
        for (turn, copy) in copies {
            assert!(pixels(&gl, &copy).iter().all(|&level| level == turn), "turn {turn} is torn");
        }
    });
}

#[test]
fn a_use_out_of_turn_is_an_error() {
    let gl = ContextPool::headless(1).unwrap().lease().unwrap();
    let (shared, size) = (SharedTexture::default(), Size::new(1, 1));
    assert!(matches!(shared.read(&gl), Err(Error::OutOfTurn(_))));
    let writing = shared.write(&gl, size, Format::R8).unwrap();
    assert!(matches!(shared.read(&gl), Err(Error::OutOfTurn(_))));
    drop(writing);
    let _reading = shared.read(&gl).unwrap();
    assert!(matches!(shared.write(&gl, size, Format::R8), Err(Error::OutOfTurn(_))));
}

#[test]
fn a_handoff_arrives_whole_and_leaves_nothing_behind() {
    let pool = ContextPool::headless(2).unwrap();
    let (size, texels) = (Size::new(2, 1), [1, 2, 3, 4, 5, 6, 7, 8]);
    let make = || {
        let gl = pool.lease().unwrap();
        Handoff::new(&gl, Texture::with_texels(&gl, size, Format::Rgba8, &texels).unwrap()).unwrap()
    };
    let gl = pool.lease().unwrap();
    let texture = thread::scope(|scope| scope.spawn(make).join().unwrap()).receive(&gl);
    let mut readback = Readback::new(&gl, size).unwrap();
    readback.start(&gl, &texture).unwrap();
    assert_eq!(readback.finish(&gl).unwrap().unwrap(), texels);
    drop((texture, readback, gl));
    assert_eq!(pool.usage(), Usage::default());
}

#[test]
fn every_layout_uploads_to_the_same_colours_at_any_size() {
    let space = ColorSpace { matrix: Matrix::Bt709, range: Range::Limited };
    // The published values of red and of blue, on the left and on the right of an odd size.
    let (size, red, blue) = (Size::new(31, 9), [63, 102, 240], [32, 240, 118]);
    let at = |x: u32| if x < 16 { red } else { blue };
    let rows = |height: u32, row: Vec<u8>| row.repeat(height as usize);
    let luma = rows(9, (0..31).map(|x| at(x)[0]).collect());
    let chroma = |part: std::ops::Range<usize>| {
        rows(5, (0..16).flat_map(|x| at(2 * x)[part.clone()].to_vec()).collect())
    };
    let pairs = (0..16).map(|x| at(2 * x)).flat_map(|[y, u, v]| [y, u, y, v]).collect();
    let pictures = [
        (Layout::I420(space), [luma.clone(), chroma(1..2), chroma(2..3)].concat()),
        (Layout::Nv12(space), [luma, chroma(1..3)].concat()),
        (Layout::Yuyv(space), rows(9, pairs)),
        (Layout::Yuv(space), rows(9, (0..31).flat_map(at).collect())),
    ];

    let gl = ContextPool::headless(1).unwrap().lease().unwrap();
    let mut uploader = Uploader::default();
    for (layout, bytes) in pictures {
        let picture = Picture::new(size, layout, bytes);
        for size in [size, Size::new(6, 2), Size::new(64, 64)] {
            let mut target = Texture::new(&gl, size, Format::Rgba8).unwrap();
            uploader.upload(&gl, &picture, &mut target).unwrap();
            let rgba = pixels(&gl, &target);
            let corners = [&rgba[..4], &rgba[rgba.len() - 4..]].concat();
            let close = corners
                .iter()
                .zip([255, 0, 0, 255, 0, 0, 255, 255])
                .all(|(a, b)| a.abs_diff(b) <= 2);
            assert!(close, "{layout:?} at {size}: {corners:?}");
        }
    }
}

/// Without the turns that `gl` takes, llvmpipe before Mesa 23.1.6 crashes here at once.
#[test]
fn contexts_draw_while_others_upload() {
    const PAIRS: usize = 3;
    const ROUNDS: usize = 2000;
    if !in_own_process(spoil_freed_memory) {
        return;
    }
    let pool = ContextPool::headless(2 * PAIRS).unwrap();
    let texel = |gl: &Gl, level| {
        Texture::with_texels(gl, Size::new(1, 1), Format::Rgba8, &[level; 4]).unwrap()
    };
    let draw = || {
        let gl = pool.lease().unwrap();
        let program = Program::full_screen(&gl, SLOW).unwrap();
        let (white, mut target) = (texel(&gl, 255), texel(&gl, 0));
        for _ in 0..ROUNDS {
            let draw = gl.draw(&program).uniform("level", -1.0);
            draw.texture("source", &white, Sampling::Nearest).onto(&mut target).unwrap();
            gl.fence().unwrap().wait(&gl).unwrap();
        }
        assert_eq!(pixels(&gl, &target), [255; 4]);
    };
    let upload = || {
        let gl = pool.lease().unwrap();
        let mut texture = texel(&gl, 0);
        (0..100 * ROUNDS).for_each(|_| texture.upload(&gl, &[7; 4]));
        assert_eq!(pixels(&gl, &texture), [7; 4]);
    };
    thread::scope(|scope| (0..PAIRS).for_each(|_| _ = [scope.spawn(draw), scope.spawn(upload)]));
}

/// Has glibc overwrite what is freed, so that a driver's use of it is a crash and not a rarity.
pub fn spoil_freed_memory(child: &mut Command) {
    child.env("MALLOC_PERTURB_", "165");
}
