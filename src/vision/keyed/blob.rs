//! Finds patches of skin, and the holes in them. Positions are in pixels, whose centres are at halves.

use std::{cmp::Reverse, ops::Range};

use glam::{IVec2, U8Vec4, Vec2, Vec3, ivec2};

use super::{Image, color};
use crate::{frame::places, vision::identity::Spot};

/// The share of the picture below which skin is only a speck.
const SMALLEST_PATCH: f32 = 0.002;
/// Enough for five people and some clutter. It bounds the time that a busy picture takes.
const MOST_PATCHES: usize = 16;
/// Skin is a feature too where it has less than this share of the patch's brightness.
const DARK: f32 = 0.55;

/// Pixels that touch one another side to side.
struct Blob {
    runs: Vec<(i32, Range<i32>)>,
    area: usize,
    min: IVec2,
    /// Just beyond the last pixel.
    max: IVec2,
}

impl Blob {
    /// The blobs of true cells that have at least `least_area`.
    fn all_in(cells: &[bool], width: usize, least_area: usize) -> Vec<Self> {
        let (mut runs, mut parents) = (Vec::<(i32, Range<i32>)>::new(), Vec::new());
        let mut above = 0..0;
        for (y, row) in (0..).zip(cells.chunks_exact(width)) {
            let first = runs.len();
            for span in spans(row) {
                let index = runs.len();
                parents.push(index);
                above.start += runs[above.clone()].partition_point(|run| run.1.end <= span.start);
                for other in above.clone().take_while(|&other| runs[other].1.start < span.end) {
                    let other = root(&mut parents, other);
                    parents[other] = index;
                }
                runs.push((y, span));
            }
            above = first..runs.len();
        }
        let mut order: Vec<_> = (0..runs.len()).map(|run| (root(&mut parents, run), run)).collect();
        order.sort_unstable();
        let blob = |members: &[(usize, usize)]| {
            let runs = members.iter().map(|&(_, run)| runs[run].clone());
            let area = runs.clone().map(|(_, span)| span.len()).sum();
            (area >= least_area).then(|| Self::new(runs.collect(), area))
        };
        order.chunk_by(|a, b| a.0 == b.0).filter_map(blob).collect()
    }

    fn new(runs: Vec<(i32, Range<i32>)>, area: usize) -> Self {
        let (min, max) = runs.iter().fold((IVec2::MAX, IVec2::MIN), |(min, max), (y, span)| {
            (min.min(ivec2(span.start, *y)), max.max(ivec2(span.end, y + 1)))
        });
        Self { runs, area, min, max }
    }

    fn pixels(&self) -> impl Iterator<Item = IVec2> {
        self.runs.iter().flat_map(|(y, span)| span.clone().map(|x| ivec2(x, *y)))
    }
}

/// The stretches of true cells in a row.
fn spans(row: &[bool]) -> impl Iterator<Item = Range<i32>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + row[end..].iter().position(|&cell| cell)?;
        end = start + row[start..].iter().take_while(|&&cell| cell).count();
        Some(start as i32..end as i32)
    })
}

fn root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}

/// Something that skin surrounds, such as an eye.
#[derive(Clone, Copy)]
pub struct Hole {
    pub centre: Vec2,
    pub extent: Vec2,
    pub area: f32,
}

/// One connected piece of skin.
pub struct Patch {
    /// The top left corner of its box.
    pub origin: IVec2,
    pub extent: IVec2,
    /// Which pixels of the box belong to it, row by row.
    pub cells: Vec<bool>,
    pub area: f32,
    pub holes: Vec<Hole>,
}

impl Patch {
    /// The patches in a picture, largest first.
    pub fn all_in(image: Image<'_>) -> impl Iterator<Item = Self> {
        let skin: Vec<_> = image.pixels.iter().map(|&pixel| color::is_skin(pixel)).collect();
        let least_area = (SMALLEST_PATCH * skin.len() as f32) as usize;
        let mut blobs = Blob::all_in(&skin, image.size.width as usize, least_area);
        blobs.sort_by_key(|blob| Reverse(blob.area));
        blobs.into_iter().take(MOST_PATCHES).map(move |blob| Self::new(&blob, image))
    }

    fn new(blob: &Blob, image: Image<'_>) -> Self {
        let (origin, extent, area) = (blob.min, blob.max - blob.min, blob.area as f32);
        let rgb = |at: IVec2| {
            U8Vec4::from(image.pixels[(at.y * image.size.width as i32 + at.x) as usize])
                .as_vec4()
                .truncate()
        };
        let tone = blob.pixels().map(rgb).sum::<Vec3>() / area;
        let mut cells = vec![false; extent.element_product() as usize];
        let mut features = vec![true; cells.len()];
        for at in blob.pixels() {
            let index = ((at.y - origin.y) * extent.x + at.x - origin.x) as usize;
            cells[index] = true;
            features[index] = rgb(at).element_sum() < DARK * tone.element_sum();
        }
        let holes = Blob::all_in(&features, extent.x as usize, 2)
            .iter()
            .filter(|hole| hole.min.min_element() > 0 && hole.max.cmplt(extent).all())
            .map(|hole| Hole {
                centre: soft_centre(origin + hole.min, origin + hole.max, |at| {
                    rgb(at).distance(tone)
                }),
                extent: (hole.max - hole.min).as_vec2(),
                area: hole.area as f32,
            })
            .collect();
        Self { origin, extent, cells, area, holes }
    }

    pub fn contains(&self, point: Vec2) -> bool {
        let at = point.floor().as_ivec2() - self.origin;
        at.min_element() >= 0
            && at.cmplt(self.extent).all()
            && self.cells[(at.y * self.extent.x + at.x) as usize]
    }

    pub fn spot(&self) -> Spot {
        let extent = self.extent.as_vec2();
        Spot { centre: self.origin.as_vec2() + extent / 2.0, reach: 1.5 * extent.max_element() }
    }
}

/// The centre of what differs from skin, in a box and the pixels around it. Those are partly
/// covered, and counting them in part keeps an eye from jumping a pixel at a time.
fn soft_centre(min: IVec2, max: IVec2, difference: impl Fn(IVec2) -> f32) -> Vec2 {
    /// Shading differs by less than the first, and a feature by more than the second.
    const RAMP: [f32; 2] = [20.0, 80.0];
    let around = places(min - 1..max + 1);
    let weight = |at| difference(at).clamp(RAMP[0] + 0.01, RAMP[1]) - RAMP[0];
    let sum: Vec3 = around.map(|at| (at.as_vec2() + 0.5).extend(1.0) * weight(at)).sum();
    sum.truncate() / sum.z
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branches_that_meet_are_one_blob_and_diagonal_neighbours_are_not() {
        let rows = ["#.#.#..#", "#.#.#.#.", "#####.#.", "..#...##"];
        let cells: Vec<_> = rows.concat().chars().map(|cell| cell == '#').collect();
        let mut areas: Vec<_> = Blob::all_in(&cells, 8, 1).iter().map(|blob| blob.area).collect();
        areas.sort_unstable();
        assert_eq!(areas, [1, 4, 12]);
    }
}
