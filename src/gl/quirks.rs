//! What drivers get wrong, each with its symptom.

use super::Driver;

/// Parts of `GL_RENDERER` whose timer queries cannot be trusted, and why.
const BAD_TIMER_QUERIES: [(&str, &str); 4] = [
    ("Adreno", "the times are wrong"),
    ("Mali", "most drivers are unsafe while a query is open"),
    ("Apple", "the times do not cover the draw"),
    ("llvmpipe", "a query times only the last tile that each thread drew"),
];

impl Driver {
    /// Why this driver's timer queries are not used, if they are known to be faulty.
    pub fn timer_query_fault(&self) -> Option<&'static str> {
        let known = BAD_TIMER_QUERIES.iter().find(|(name, _)| self.renderer.contains(name));
        known.map(|(_, symptom)| *symptom)
    }

    /// Whether its timestamp queries are right even though its timer queries are not. Fences are no
    /// use there: a draw call can block until several earlier ones have ended.
    pub(super) fn has_sound_timestamps(&self) -> bool {
        self.renderer.contains("llvmpipe")
    }

    /// Whether deleting a program in one context can unbind the shaders of another. Mesa's software
    /// renderers do that at the other's next flush, and crash if it then draws with its last program.
    pub(super) fn loses_bound_shaders(&self) -> bool {
        self.is_software() && self.version.contains("Mesa")
    }

    /// Whether a context reads the lists of textures that others are drawing with, while they change
    /// them. llvmpipe now and then crashes there, until Mesa 23.1.6 added a lock.
    pub(super) fn has_racing_contexts(&self) -> bool {
        self.renderer.contains("llvmpipe") && self.mesa_release().is_some_and(|it| it < [23, 1, 6])
    }

    fn mesa_release(&self) -> Option<[u32; 3]> {
        let (_, release) = self.version.split_once("Mesa ")?;
        let mut numbers = release.split(|c: char| !c.is_ascii_digit()).map(|it| it.parse().ok());
        Some([numbers.next()??, numbers.next()??, numbers.next()??])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_llvmpipe_before_its_lock_has_racing_contexts() {
        let llvmpipe = "llvmpipe (LLVM 15.0.6, 256 bits)";
        for (renderer, version, races) in [
            (llvmpipe, "OpenGL ES 3.2 Mesa 22.3.6", true),
            (llvmpipe, "4.5 (Core Profile) Mesa 23.0.4-0ubuntu1~22.04.1", true),
            (llvmpipe, "OpenGL ES 3.2 Mesa 23.1.6", false),
            (llvmpipe, "OpenGL ES 3.2 Mesa 25.0.7-2~bpo12+1", false),
            ("Mesa Intel(R) Xe Graphics", "OpenGL ES 3.2 Mesa 22.3.6", false),
        ] {
            let driver = Driver {
                renderer: renderer.into(),
                version: version.into(),
                is_embedded: true,
                max_texture_side: 0,
                max_volume_side: 0,
            };
            assert_eq!(driver.has_racing_contexts(), races, "{renderer}, {version}");
        }
    }
}
