/// Lets a pipe hold more, so that a large message passes with fewer waits. Linux limits what all of a user's pipes
/// hold together, so this is only for one that has carried such a message.
#[cfg(target_os = "linux")]
pub fn widen(pipe: &impl std::os::fd::AsFd) {
    // It may be no pipe, or the user may be at that limit.
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
}

#[cfg(not(target_os = "linux"))]
pub fn widen<T>(_: &T) {}
