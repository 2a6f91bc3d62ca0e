//! Pictures into RGBA textures, converted and scaled on the GPU.

use glam::{Affine2, Mat4, Vec2};

use super::{Format, Gl, Program, Result, Sampling, Texture};
use crate::frame::{Layout, Picture, Size};

/// Uploads pictures of any layout. It keeps its planes and its program from one to the next.
#[derive(Default)]
pub struct Uploader {
    planes: [Option<Texture>; 3],
    program: Option<(String, Program)>,
    rgba: Vec<u8>,
}

impl Uploader {
    /// Fills `target` with the middle of `picture`, scaled to cover it.
    pub fn upload(&mut self, gl: &Gl, picture: &Picture, target: &mut Texture) -> Result<()> {
        let fits = picture.size() == target.size();
        if fits && picture.layout() == Layout::Rgba {
            target.upload(gl, picture.bytes());
        } else if fits && gl.driver().is_software() {
            // The draw would run on the CPU too, and take several times as long.
            picture.to_rgba(&mut self.rgba);
            target.upload(gl, &self.rgba);
        } else {
            self.draw(gl, picture, target)?;
        }
        Ok(())
    }

    fn draw(&mut self, gl: &Gl, picture: &Picture, target: &mut Texture) -> Result<()> {
        let (size, layout) = (picture.size(), picture.layout());
        let (kind, planes) = planes(layout, size);
        let mut rest = picture.bytes();
        for (slot, &(size, format, texel_bytes)) in self.planes.iter_mut().zip(&planes) {
            let texels = rest.split_off(..size.area() * texel_bytes).expect("a picture is whole");
            Texture::refill(gl, slot, size, format, texels)?;
        }

        let visible = visible_share(size, target.size());
        // One bilinear tap covers two source pixels; any more would alias.
        let taps =
            (visible.x * size.width as f32 / target.size().width as f32 / 2.0).ceil().min(4.0);
        let scaled = u8::from(size != target.size());
        let defines = format!("#define {kind}\n#define SCALED {scaled}\n#define TAPS {taps}\n");
        let program = match &mut self.program {
            Some((known, program)) if *known == defines => program,
            slot => {
                let source =
                    [&defines, include_str!("../../shaders/pipeline/ingest.frag")].concat();
                &mut slot.insert((defines, Program::full_screen(gl, &source)?)).1
            }
        };

        let to_rgb = layout.color_space().map_or(Mat4::IDENTITY, |space| space.to_rgb().into());
        let crop = Affine2::from_scale_angle_translation(visible, 0.0, (1.0 - visible) / 2.0);
        let mut draw = gl
            .draw(program)
            .uniform("to_rgb", to_rgb)
            .uniform("crop", crop)
            .uniform("size", size.as_vec2())
            .uniform("footprint", visible / target.size().as_vec2());
        for (name, plane) in ["plane0", "plane1", "plane2"].iter().zip(self.planes.iter().flatten())
        {
            draw = draw.texture(name, plane, Sampling::Linear);
        }
        draw.onto(target)
    }
}

/// The shader's name for a layout, and each plane's size, format and bytes a texel.
fn planes(layout: Layout, size: Size) -> (&'static str, Vec<(Size, Format, usize)>) {
    let (luma, half) = ((size, Format::R8, 1), size.halved());
    match layout {
        Layout::Rgba => ("PACKED", vec![(size, Format::Rgba8, 4)]),
        Layout::Yuv(_) => ("PACKED", vec![(size, Format::Rgb8, 3)]),
        Layout::I420(_) => ("I420", vec![luma, (half, Format::R8, 1), (half, Format::R8, 1)]),
        Layout::Nv12(_) => ("NV12", vec![luma, (half, Format::Rg8, 2)]),
        Layout::Yuyv(_) => ("YUYV", vec![(Size::new(half.width, size.height), Format::Rgba8, 4)]),
    }
}

/// The share of a `picture`'s width and height that shows when it covers `target`.
fn visible_share(picture: Size, target: Size) -> Vec2 {
    let ratio = target.aspect() / picture.aspect();
    Vec2::new(ratio.min(1.0), ratio.recip().min(1.0))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64Mcg;

    use super::*;
    use crate::{
        frame::{ColorSpace, Matrix, Range},
        gl::ContextPool,
    };

    #[test]
    fn the_cpu_converts_as_the_shader_does() {
        let gl = ContextPool::headless(1).unwrap().lease().unwrap();
        let (mut random, mut uploader) = (Pcg64Mcg::seed_from_u64(1), Uploader::default());
        let [mut drawn, mut converted] = [Vec::new(), Vec::new()];
        let video = ColorSpace { matrix: Matrix::Bt709, range: Range::Limited };
        for layout in [Layout::I420, Layout::Nv12, Layout::Yuyv, Layout::Yuv] {
            for (layout, size) in [
                (layout(video), Size::new(96, 8)),
                (layout(ColorSpace::JPEG), Size::new(71, 7)),
                (layout(video), Size::new(1, 1)),
            ] {
                let bytes = (0..layout.byte_len(size)).map(|_| random.random()).collect();
                let picture = Picture::new(size, layout, bytes);
                let mut target = Texture::new(&gl, size, Format::Rgba8).unwrap();
                uploader.draw(&gl, &picture, &mut target).unwrap();
                target.read(&gl, &mut drawn).unwrap();
                picture.to_rgba(&mut converted);
                let worst = drawn.iter().zip(&converted).map(|(a, b)| a.abs_diff(*b)).max();
                assert!(worst.is_some_and(|worst| worst <= 1), "{layout:?} at {size}: {worst:?}");
            }
        }
    }
}
