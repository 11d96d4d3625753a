//! One pass of a kernel. It is written once, and inlined into a function for each set of instructions.

use super::{FILLING, Kernel, Operation, SCALAR, Shape, Stores};

/// Lines that are taken from one stream before the next has its turn.
const TURN_LINES: usize = 4;
/// An array's length is a multiple of this, so that every shape divides it.
pub const GRAIN_LINES: usize = 4 * TURN_LINES;
const PREFETCH_LINES: usize = 32;

/// A cache line. The compiler turns its arithmetic into the widest vectors that it is allowed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub struct Line(pub [f64; 8]);

impl Line {
    #[inline(always)]
    fn plus(mut self, other: Line) -> Line {
        for at in 0..8 {
            self.0[at] += other.0[at];
        }
        self
    }

    #[inline(always)]
    fn scaled(mut self) -> Line {
        for at in 0..8 {
            self.0[at] *= SCALAR;
        }
        self
    }
}

/// What plain Rust cannot say. A value of an implementing type proves that the CPU has its instructions.
pub trait Access: Copy {
    fn store(self, stores: Stores, to: &mut Line, line: Line);
    fn prefetch(self, address: *const Line);
    /// Waits for the non-temporal stores.
    fn finish(self);
}

/// Returns the sum of all elements for a read, and otherwise 0.
#[inline(always)]
pub fn sweep(access: impl Access, kernel: Kernel, shape: Shape, [a, b, c]: [&mut [Line]; 3]) -> f64 {
    let lines = a.len();
    let (b, c) = (&mut b[..lines], &mut c[..lines]);
    let part = lines / shape.streams;
    let mut sum = Line([0.0; 8]);
    // A macro, since a closure would not inherit the caller's instruction set.
    macro_rules! walk {
        ($at:ident, [$($source:ident),*], $step:expr) => {
            for turn in 0..part / TURN_LINES {
                for stream in 0..shape.streams {
                    for line in 0..TURN_LINES {
                        let $at = stream * part + turn * TURN_LINES + line;
                        $(if shape.prefetch {
                            access.prefetch($source.as_ptr().wrapping_add($at + PREFETCH_LINES));
                        })*
                        $step;
                    }
                }
            }
        };
    }
    macro_rules! write {
        ($at:ident, $sources:tt, $to:ident = $line:expr) => {
            match kernel.stores {
                Some(Stores::NonTemporal) => {
                    walk!($at, $sources, access.store(Stores::NonTemporal, &mut $to[$at], $line))
                }
                _ => walk!($at, $sources, access.store(Stores::Ordinary, &mut $to[$at], $line)),
            }
        };
    }
    match kernel.operation {
        Operation::Copy => write!(at, [a], c = a[at]),
        Operation::Scale => write!(at, [c], b = c[at].scaled()),
        Operation::Add => write!(at, [a, b], c = a[at].plus(b[at])),
        Operation::Triad => write!(at, [b, c], a = b[at].plus(c[at].scaled())),
        Operation::Write => write!(at, [], c = Line([FILLING; 8])),
        Operation::Read => walk!(at, [a, b, c], sum = sum.plus(a[at].plus(b[at]).plus(c[at]))),
    }
    access.finish();
    sum.0.iter().sum()
}
