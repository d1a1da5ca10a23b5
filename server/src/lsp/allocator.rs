//! Makes the C library give freed memory back, which matters only in a process that lasts.
//!
//! glibc maps each large block by itself, and unmaps it when it is freed. But each such free raises
//! its idea of large, up to 32 MiB. After one reload the tables of a profile would therefore come
//! from its heaps, one for each thread, which seldom shrink: twelve reloads of a large profile then
//! hold up to three times the memory of one. Setting the threshold ourselves keeps it where it is.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "`mallopt` takes two integers, and checks them")]
pub fn return_large_blocks() {
    use std::ffi::c_int;

    const M_MMAP_THRESHOLD: c_int = -3;
    /// In bytes. The readers' blocks are smaller, and are better used again.
    const LARGE: c_int = 512 << 10;
    unsafe extern "C" {
        safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
    }
    mallopt(M_MMAP_THRESHOLD, LARGE);
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn return_large_blocks() {}
