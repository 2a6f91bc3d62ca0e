//! How long the GPU spends on each draw.
//!
//! Nothing here waits until [`GpuTimer::finish`], where a frame ends anyway. Timer queries are exact.
//! Where the driver's cannot be trusted, a timestamp follows each draw, or failing that a fence: the
//! draw then ends when its fence is first seen to have passed.

use std::time::{Duration, Instant};

use glow::HasContext;

use super::{Error, Fence, Gl, Result};
use crate::frame::Name;

/// Set by a driver when a change of clock speed has spoiled the queries in flight.
const GPU_DISJOINT_EXT: u32 = 0x8FBB;

/// The GPU's work on one draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuSpan {
    /// What was drawn.
    pub name: Name,
    /// When the GPU began.
    pub start: Instant,
    /// When it ended.
    pub end: Instant,
}

/// Times the draws of one context.
pub struct GpuTimer {
    method: Method,
    pending: Vec<Pending>,
    clock: GpuClock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Queries,
    Timestamps,
    Fences,
}

/// Puts the GPU's timestamps on the CPU's clock.
struct GpuClock {
    origin: Instant,
    /// From a timestamp to nanoseconds since `origin`. None is seen before its time, so the least that
    /// has been seen is the best guess.
    offset: i128,
}

impl GpuClock {
    fn place(&mut self, timestamp: u64, seen: Instant) -> Instant {
        let timestamp = i128::from(timestamp);
        self.offset = self.offset.min((seen - self.origin).as_nanos() as i128 - timestamp);
        self.origin + Duration::from_nanos((timestamp + self.offset).max(0) as u64)
    }
}

struct Pending {
    name: Name,
    issued: Instant,
    end: End,
}

enum End {
    Query(glow::Query),
    Timestamp(glow::Query),
    Fence(Fence),
    Seen(Instant),
}

impl GpuTimer {
    /// Chooses the best method that the driver can be trusted with.
    pub fn new(gl: &Gl) -> Self {
        Self::using(match gl.driver().timer_query_fault() {
            None if has_queries(gl) => Method::Queries,
            Some(_) if has_queries(gl) && gl.driver().has_sound_timestamps() => Method::Timestamps,
            _ => Method::Fences,
        })
    }

    fn using(method: Method) -> Self {
        let clock = GpuClock { origin: Instant::now(), offset: i128::MAX };
        Self { method, pending: Vec::new(), clock }
    }

    /// The method's name, for reports.
    pub fn method(&self) -> &'static str {
        match self.method {
            Method::Queries => "timer queries",
            Method::Timestamps => "timestamp queries",
            Method::Fences => "fences",
        }
    }

    /// Keeps what the GPU still has to do out of the next draw's time, and gives it this `name`. Timer
    /// queries see a draw alone, and need no such help.
    pub fn set_apart(&mut self, gl: &Gl, name: Name) -> Result<()> {
        if self.method == Method::Queries { Ok(()) } else { self.time(gl, name, || Ok(())) }
    }

    /// Times what `draw` issues.
    pub fn time(&mut self, gl: &Gl, name: Name, draw: impl FnOnce() -> Result<()>) -> Result<()> {
        let issued = Instant::now();
        // SAFETY: the context is current, and `new` checked that it has this kind of query.
        let new_query =
            || unsafe { gl.raw.create_query() }.map_err(Error::failed_to("make a timer query"));
        let (drawn, end) = match self.method {
            // SAFETY: as above.
            Method::Queries => unsafe {
                let query = new_query()?;
                gl.in_turn(|| gl.raw.begin_query(glow::TIME_ELAPSED, query));
                let drawn = draw();
                gl.in_turn(|| gl.raw.end_query(glow::TIME_ELAPSED));
                (drawn, End::Query(query))
            },
            // SAFETY: as above. The flush keeps a tiling renderer from mixing this draw with the next.
            Method::Timestamps => unsafe {
                let (query, drawn) = (new_query()?, draw());
                gl.in_turn(|| gl.raw.query_counter(query, glow::TIMESTAMP));
                gl.raw.flush();
                (drawn, End::Timestamp(query))
            },
            Method::Fences => (draw(), End::Fence(gl.fence()?)),
        };
        self.pending.push(Pending { name, issued, end });
        drawn.and(self.see_fences(|fence| fence.has_passed(gl)))
    }

    /// Blocks until the GPU has finished everything issued so far, and returns the draws timed since
    /// the last call. It returns none if the driver says that their times are spoiled.
    pub fn finish(&mut self, gl: &Gl) -> Result<Vec<GpuSpan>> {
        let all = gl.fence()?;
        self.see_fences(|fence| fence.wait(gl).map(|()| true))?;
        all.wait(gl)?;
        let now = Instant::now();

        // Last first, because that one was seen soonest after its time.
        for draw in self.pending.iter_mut().rev() {
            if let End::Timestamp(query) = draw.end {
                draw.end = End::Seen(self.clock.place(take_timestamp(gl, query), now));
            }
        }
        // A draw begins once it has been issued and the one before it has ended.
        let mut free = None;
        let place = |Pending { name, issued, end }| {
            let start = free.map_or(issued, |free| issued.max(free));
            let end = match end {
                End::Query(query) => (start + take_elapsed(gl, query)).min(now),
                End::Seen(end) => end.max(start),
                End::Timestamp(_) | End::Fence(_) => now,
            };
            free = Some(end);
            GpuSpan { name, start, end }
        };
        let spans = self.pending.drain(..).map(place).collect();
        let may_spoil = self.method != Method::Fences && gl.driver().is_embedded;
        // SAFETY: the context is current, and has the extension that defines this parameter.
        let spoiled = may_spoil && unsafe { gl.raw.get_parameter_i32(GPU_DISJOINT_EXT) } != 0;
        Ok(if spoiled { Vec::new() } else { spans })
    }

    /// Stamps the draws whose fences have `passed`, in order.
    fn see_fences(&mut self, passed: impl Fn(&Fence) -> Result<bool>) -> Result<()> {
        for draw in &mut self.pending {
            match &draw.end {
                End::Fence(fence) if passed(fence)? => draw.end = End::Seen(Instant::now()),
                End::Fence(_) => break,
                End::Query(_) | End::Timestamp(_) | End::Seen(_) => {}
            }
        }
        Ok(())
    }
}

fn has_queries(gl: &Gl) -> bool {
    !gl.driver().is_embedded
        || gl.raw.supported_extensions().contains("GL_EXT_disjoint_timer_query")
}

/// Reads and deletes a query. 32 bits of nanoseconds hold four seconds, and need no extension.
fn take_elapsed(gl: &Gl, query: glow::Query) -> Duration {
    // SAFETY: the context is current, and the query is its own and has ended.
    unsafe {
        let nanoseconds = gl.raw.get_query_parameter_u32(query, glow::QUERY_RESULT);
        gl.raw.delete_query(query);
        Duration::from_nanos(nanoseconds.into())
    }
}

/// Reads and deletes a timestamp, in nanoseconds.
fn take_timestamp(gl: &Gl, query: glow::Query) -> u64 {
    let mut timestamp = 0;
    let place = (&raw mut timestamp).expose_provenance();
    // SAFETY: as for `take_elapsed`. No query buffer is ever bound, so the offset is an address.
    unsafe {
        gl.raw.get_query_parameter_u64_with_offset(query, glow::QUERY_RESULT, place);
        gl.raw.delete_query(query);
    }
    timestamp
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        frame::Size,
        gl::{ContextPool, Format, Program, Texture},
    };

    /// Queries are used here even where their times are wrong, so that their code runs everywhere.
    #[test]
    fn every_method_places_draws_in_order_within_the_frame() {
        let gl = ContextPool::headless(1).unwrap().lease().unwrap();
        let shader = "in vec2 uv; out vec4 color; void main() { color = uv.xyxy; }";
        let program = Program::full_screen(&gl, shader).unwrap();
        let mut target = Texture::new(&gl, Size::new(256, 256), Format::Rgba8).unwrap();
        let queries = [Method::Queries, Method::Timestamps].into_iter();
        for method in queries.filter(|_| has_queries(&gl)).chain([Method::Fences]) {
            let (mut timer, begun) = (GpuTimer::using(method), Instant::now());
            for name in ["first", "second"] {
                timer.time(&gl, name.into(), || gl.draw(&program).onto(&mut target)).unwrap();
            }
            let [first, second] = timer.finish(&gl).unwrap()[..] else { panic!("two were drawn") };
            assert_eq!([first.name, second.name], ["first", "second"]);
            assert!(
                [begun, first.start, first.end, second.start, second.end, Instant::now()]
                    .is_sorted()
            );
            assert!(first.start < first.end, "{method:?}");
            gl.check("time draws").unwrap();
        }
    }

    #[test]
    fn timestamps_are_placed_by_the_one_that_was_seen_soonest() {
        let mut clock = GpuTimer::using(Method::Timestamps).clock;
        let (origin, ns) = (clock.origin, Duration::from_nanos);
        assert_eq!(clock.place(5000, origin + ns(130)), origin + ns(130));
        assert_eq!(clock.place(6000, origin + ns(1100)), origin + ns(1100));
        assert_eq!(clock.place(7000, origin + ns(2900)), origin + ns(2100));
    }
}
