//! Pictures into RGBA textures, converted and scaled on the GPU.

use glam::{Affine2, Mat4, Vec2};

use super::{Format, Gl, Program, Result, Sampling, Texture};
use crate::frame::{Layout, Picture, Size};

/// Uploads pictures of any layout. It keeps its planes and its program from one to the next.
#[derive(Default)]
pub struct Uploader {
    planes: [Option<Texture>; 3],
    program: Option<(String, Program)>,
}

impl Uploader {
    /// Fills `target` with the middle of `picture`, scaled to cover it.
    pub fn upload(&mut self, gl: &Gl, picture: &Picture, target: &mut Texture) -> Result<()> {
        let (size, layout) = (picture.size(), picture.layout());
        if layout == Layout::Rgba && size == target.size() {
            target.upload(gl, picture.bytes());
            return Ok(());
        }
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
