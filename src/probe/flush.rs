//! Evicts lines from every cache, on the CPUs that let a program do so.

pub const SUPPORTED: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

/// Returns once the lines that hold these numbers are in memory alone.
#[cfg(target_arch = "x86_64")]
pub fn flush<'a>(lines: impl Iterator<Item = &'a f64>) {
    use std::arch::x86_64::{_mm_clflush, _mm_lfence, _mm_mfence};
    // SAFETY: every x86-64 CPU has these instructions, and each address comes from a reference.
    unsafe {
        lines.for_each(|line| _mm_clflush(std::ptr::from_ref(line).cast()));
        _mm_mfence();
        _mm_lfence();
    }
}

#[cfg(target_arch = "aarch64")]
pub fn flush<'a>(lines: impl Iterator<Item = &'a f64>) {
    use std::arch::asm;
    // SAFETY: Linux lets programs clean and invalidate lines, and each address comes from a reference.
    unsafe {
        lines.for_each(|line| asm!("dc civac, {}", in(reg) line, options(nostack, preserves_flags)));
        asm!("dsb sy", "isb", options(nostack, preserves_flags));
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub fn flush<'a>(_lines: impl Iterator<Item = &'a f64>) {}
