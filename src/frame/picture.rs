//! Pixels in the layouts that cameras and decoders deliver.

mod rgba;

use super::Size;

/// A picture in memory. Rows are tightly packed, and planes follow one another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    size: Size,
    layout: Layout,
    bytes: Vec<u8>,
}

impl Picture {
    /// Wraps `bytes`.
    ///
    /// # Panics
    /// If their length is not [`Layout::byte_len`].
    pub fn new(size: Size, layout: Layout, bytes: Vec<u8>) -> Self {
        assert_eq!(bytes.len(), layout.byte_len(size), "wrong length for {size} {layout:?}");
        Self { size, layout, bytes }
    }

    /// The size in pixels.
    pub fn size(&self) -> Size {
        self.size
    }

    /// How the bytes are arranged.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Every plane's bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// One pixel's colour.
    pub fn rgb_at(&self, x: u32, y: u32) -> [u8; 3] {
        self.reader()(x as usize, y as usize)
    }

    /// A small RGBA copy of the middle of the picture, scaled to cover `size`.
    pub fn thumbnail(&self, size: Size) -> Self {
        let (read, whole) = (self.reader(), self.size.as_vec2());
        let step = (whole / size.as_vec2()).min_element();
        let first = (whole - step * (size.as_vec2() - 1.0)) / 2.0;
        let pixel = |(x, y): (u32, u32)| {
            let at = first + step * glam::vec2(x as f32, y as f32);
            let [red, green, blue] = read(at.x as usize, at.y as usize);
            [red, green, blue, u8::MAX]
        };
        let places = (0..size.height).flat_map(|y| (0..size.width).map(move |x| (x, y)));
        Self::new(size, Layout::Rgba, places.flat_map(pixel).collect())
    }

    fn reader(&self) -> impl Fn(usize, usize) -> [u8; 3] {
        let Self { size, layout, bytes } = self;
        let (width, half, area) = (size.width as usize, size.halved(), size.area());
        let to_rgb = layout.color_space().map(ColorSpace::to_rgb).unwrap_or_default();
        move |x, y| {
            let (pixel, chroma) = (y * width + x, y / 2 * half.width as usize + x / 2);
            let pair = 4 * (y * half.width as usize + x / 2);
            let indices = match layout {
                Layout::Rgba => return [0, 1, 2].map(|channel| bytes[4 * pixel + channel]),
                Layout::I420(_) => [pixel, area + chroma, area + half.area() + chroma],
                Layout::Nv12(_) => [pixel, area + 2 * chroma, area + 2 * chroma + 1],
                Layout::Yuyv(_) => [pair + x % 2 * 2, pair + 1, pair + 3],
                Layout::Yuv(_) => [3 * pixel, 3 * pixel + 1, 3 * pixel + 2],
            };
            let yuv = glam::Vec3::from(indices.map(|index| f32::from(bytes[index]) / 255.0));
            (to_rgb.transform_point3(yuv) * 255.0 + 0.5).as_u8vec3().into()
        }
    }
}

/// How a picture's bytes are arranged. Subsampled sides round up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Red, green, blue and an ignored fourth byte.
    Rgba,
    /// Planes of Y, U and V, the last two at half size.
    I420(ColorSpace),
    /// A plane of Y, then one of U and V pairs at half size.
    Nv12(ColorSpace),
    /// Y, U, Y, V for every two pixels.
    Yuyv(ColorSpace),
    /// Y, U and V for every pixel, as a JPEG decodes.
    Yuv(ColorSpace),
}

impl Layout {
    /// What the bytes mean, unless they are RGB already.
    pub fn color_space(self) -> Option<ColorSpace> {
        match self {
            Self::Rgba => None,
            Self::I420(space) | Self::Nv12(space) | Self::Yuyv(space) | Self::Yuv(space) => {
                Some(space)
            }
        }
    }

    /// The length of a picture of this size.
    pub fn byte_len(self, size: Size) -> usize {
        match self {
            Self::Rgba => 4 * size.area(),
            Self::I420(_) | Self::Nv12(_) => size.area() + 2 * size.halved().area(),
            Self::Yuyv(_) => 4 * size.halved().width as usize * size.height as usize,
            Self::Yuv(_) => 3 * size.area(),
        }
    }
}

/// The weights of red, green and blue in luma.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matrix {
    /// Standard definition, JPEG and most webcams.
    Bt601,
    /// High definition.
    Bt709,
    /// Ultra-high definition.
    Bt2020,
}

/// The bytes that stand for black and white.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Range {
    /// Luma from 16 to 235, chroma from 16 to 240.
    Limited,
    /// All 256 values.
    Full,
}

/// What Y, U and V mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColorSpace {
    /// The luma weights.
    pub matrix: Matrix,
    /// The range of the bytes.
    pub range: Range,
}

impl ColorSpace {
    /// What JPEG specifies.
    pub const JPEG: Self = Self { matrix: Matrix::Bt601, range: Range::Full };

    /// Maps Y, U and V to R, G and B, all as bytes over 255.
    pub fn to_rgb(self) -> glam::Affine3A {
        use glam::{Affine3A, Mat3, vec3};
        let (red, blue) = match self.matrix {
            Matrix::Bt601 => (0.299, 0.114),
            Matrix::Bt709 => (0.2126, 0.0722),
            Matrix::Bt2020 => (0.2627, 0.0593),
        };
        let (black, luma_span, chroma_span) = match self.range {
            Range::Limited => (16.0, 219.0, 224.0),
            Range::Full => (0.0, 255.0, 255.0),
        };
        let green = 1.0 - red - blue;
        let (from_u, from_v) = (2.0 * (1.0 - blue), 2.0 * (1.0 - red));
        let mix = Mat3::from_cols(
            vec3(1.0, 1.0, 1.0),
            vec3(0.0, -from_u * blue / green, from_u),
            vec3(from_v, -from_v * red / green, 0.0),
        );
        Affine3A::from_mat3(mix)
            * Affine3A::from_scale(255.0 / vec3(luma_span, chroma_span, chroma_span))
            * Affine3A::from_translation(vec3(black, 128.0, 128.0) / -255.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn published_values_of_red_decode_to_red() {
        for (matrix, range, yuv) in [
            (Matrix::Bt601, Range::Limited, [81.0, 90.0, 240.0]),
            (Matrix::Bt709, Range::Limited, [63.0, 102.0, 240.0]),
            (Matrix::Bt601, Range::Full, [76.0, 85.0, 255.0]),
        ] {
            let yuv = glam::Vec3::from(yuv) / 255.0;
            let rgb = ColorSpace { matrix, range }.to_rgb().transform_point3(yuv);
            assert!(rgb.abs_diff_eq(glam::Vec3::X, 0.005), "{matrix:?} {range:?}: {rgb}");
        }
    }
}
