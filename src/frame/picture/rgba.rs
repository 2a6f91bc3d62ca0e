//! Whole pictures to RGBA on the CPU, in loops that are simple enough to vectorise.

use fearless_simd::{Level, dispatch};

use super::{ColorSpace, Layout, Picture};

/// The bits after the point in a weight.
const FRACTION_BITS: u32 = 16;

impl Picture {
    /// Replaces `rgba` with the picture. A pixel has the chroma of the block that it lies in.
    pub fn to_rgba(&self, rgba: &mut Vec<u8>) {
        rgba.resize(4 * self.size.area(), 0);
        match self.layout.color_space() {
            Some(space) => {
                dispatch!(Level::new(), _ => self.convert(space, rgba.as_chunks_mut().0))
            }
            None => rgba.copy_from_slice(&self.bytes),
        }
    }

    #[inline(always)]
    fn convert(&self, space: ColorSpace, pixels: &mut [[u8; 4]]) {
        let (width, half, area) = (self.size.width as usize, self.size.halved(), self.size.area());
        let (pairs, weights) = (half.width as usize, Weights::of(space));
        let [mut y, mut u, mut v] = [(); 3].map(|()| vec![0; 2 * pairs]);
        for (index, row) in pixels.chunks_exact_mut(width).enumerate() {
            let luma = || &self.bytes[index * width..];
            let chroma =
                |skip: usize, length: usize| &self.bytes[area + skip + index / 2 * length..];
            match self.layout {
                Layout::I420(_) => {
                    spread::<1, 1>(luma(), 0, &mut y);
                    spread::<1, 2>(chroma(0, pairs), 0, &mut u);
                    spread::<1, 2>(chroma(half.area(), pairs), 0, &mut v);
                }
                Layout::Nv12(_) => {
                    spread::<1, 1>(luma(), 0, &mut y);
                    spread::<2, 2>(chroma(0, 2 * pairs), 0, &mut u);
                    spread::<2, 2>(chroma(0, 2 * pairs), 1, &mut v);
                }
                Layout::Yuyv(_) => {
                    let packed = &self.bytes[index * 4 * pairs..];
                    spread::<2, 1>(packed, 0, &mut y);
                    spread::<4, 2>(packed, 1, &mut u);
                    spread::<4, 2>(packed, 3, &mut v);
                }
                Layout::Yuv(_) | Layout::Rgba => {
                    let packed = &self.bytes[index * 3 * width..];
                    spread::<3, 1>(packed, 0, &mut y);
                    spread::<3, 1>(packed, 1, &mut u);
                    spread::<3, 1>(packed, 2, &mut v);
                }
            }
            for (pixel, ((&y, &u), &v)) in row.iter_mut().zip(y.iter().zip(&u).zip(&v)) {
                *pixel = weights.mix(y.into(), u.into(), v.into()).to_le_bytes();
            }
        }
    }
}

/// Gives each `PIXELS` of `row` the byte `at` this place in a group of `BYTES`.
#[inline(always)]
fn spread<const BYTES: usize, const PIXELS: usize>(bytes: &[u8], at: usize, row: &mut [u8]) {
    for (pixels, group) in row.as_chunks_mut().0.iter_mut().zip(bytes.as_chunks::<BYTES>().0) {
        *pixels = [group[at]; PIXELS];
    }
}

/// [`ColorSpace::to_rgb`] in fixed point, by channel.
struct Weights {
    y: i32,
    u: [i32; 3],
    v: [i32; 3],
    offset: [i32; 3],
}

impl Weights {
    fn of(space: ColorSpace) -> Self {
        let to_rgb = space.to_rgb();
        let fixed = |column: glam::Vec3A| (column * (1 << FRACTION_BITS) as f32).round().as_ivec3();
        let [y, u, v] = [to_rgb.x_axis, to_rgb.y_axis, to_rgb.z_axis].map(fixed);
        let offset = fixed(255.0 * to_rgb.translation + 0.5).into();
        Self { y: y.x, u: u.into(), v: v.into(), offset }
    }

    /// Red has no U in it, and blue no V.
    #[inline(always)]
    fn mix(&self, y: i32, u: i32, v: i32) -> u32 {
        let level = |channel: usize, chroma: i32| {
            ((self.y * y + chroma + self.offset[channel]) >> FRACTION_BITS).clamp(0, 255) as u32
        };
        let green = level(1, self.u[1] * u + self.v[1] * v);
        level(0, self.v[0] * v) | green << 8 | level(2, self.u[2] * u) << 16 | 0xff << 24
    }
}
