//! The sets of vector instructions that the kernels are built for, and the choice among them.

use super::sweep::{Access, Line, sweep};
use super::{Kernel, Shape, Stores};

/// A set that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Instructions {
    pub name: &'static str,
    non_temporal: bool,
    sweep: unsafe fn(Kernel, Shape, [&mut [Line]; 3]) -> f64,
}

impl Instructions {
    pub const PORTABLE: Self = Self {
        name: "portable",
        non_temporal: false,
        sweep: |kernel, shape, arrays| sweep(Portable, kernel, shape, arrays),
    };

    /// The widest first.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let native = [x86::avx512(), x86::avx(), x86::sse2()];
        #[cfg(not(target_arch = "x86_64"))]
        let native: [Option<Self>; 0] = [];
        native.into_iter().flatten().chain([Self::PORTABLE])
    }

    pub fn widest() -> Self {
        Self::available().next().unwrap_or(Self::PORTABLE)
    }

    pub fn stores(self) -> &'static [Stores] {
        if self.non_temporal { &[Stores::Ordinary, Stores::NonTemporal] } else { &[Stores::Ordinary] }
    }

    /// The stores that pass the caches by, where there are such.
    pub fn direct_stores(self) -> Stores {
        if self.non_temporal { Stores::NonTemporal } else { Stores::Ordinary }
    }

    /// One pass over three arrays of one length, which is a multiple of the grain. A read returns their sum.
    pub fn run(self, kernel: Kernel, shape: Shape, arrays: [&mut [Line]; 3]) -> f64 {
        // SAFETY: a value of this type is made only once the CPU is known to have its instructions.
        unsafe { (self.sweep)(kernel, shape, arrays) }
    }
}

#[derive(Clone, Copy)]
struct Portable;

impl Access for Portable {
    #[inline(always)]
    fn store(self, _: Stores, to: &mut Line, line: Line) {
        *to = line;
    }

    fn prefetch(self, _: *const Line) {}

    fn finish(self) {}
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::*;

    macro_rules! instructions {
        ($detect:ident, $name:literal, $feature:tt, $lanes:literal, $load:ident, $store:ident, $stream:ident) => {
            pub fn $detect() -> Option<Instructions> {
                #[derive(Clone, Copy)]
                struct Detected;

                impl Access for Detected {
                    #[inline(always)]
                    fn store(self, stores: Stores, to: &mut Line, line: Line) {
                        for part in 0..8 / $lanes {
                            // SAFETY: the CPU has the feature, and each part of a line is one aligned vector.
                            unsafe {
                                let vector = $load(line.0.as_ptr().add(part * $lanes));
                                let to = to.0.as_mut_ptr().add(part * $lanes);
                                match stores {
                                    Stores::Ordinary => $store(to, vector),
                                    Stores::NonTemporal => $stream(to, vector),
                                }
                            }
                        }
                    }

                    #[inline(always)]
                    fn prefetch(self, address: *const Line) {
                        // SAFETY: a prefetch never faults, whatever the address.
                        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
                    }

                    #[inline(always)]
                    fn finish(self) {
                        // SAFETY: every x86-64 CPU has this instruction.
                        unsafe { _mm_sfence() }
                    }
                }

                #[target_feature(enable = $feature)]
                fn with_feature(kernel: Kernel, shape: Shape, arrays: [&mut [Line]; 3]) -> f64 {
                    sweep(Detected, kernel, shape, arrays)
                }

                let instructions = Instructions { name: $name, non_temporal: true, sweep: with_feature };
                is_x86_feature_detected!($feature).then_some(instructions)
            }
        };
    }

    instructions!(avx512, "AVX-512", "avx512f", 8, _mm512_load_pd, _mm512_store_pd, _mm512_stream_pd);
    instructions!(avx, "AVX", "avx", 4, _mm256_load_pd, _mm256_store_pd, _mm256_stream_pd);
    instructions!(sse2, "SSE2", "sse2", 2, _mm_load_pd, _mm_store_pd, _mm_stream_pd);
}
