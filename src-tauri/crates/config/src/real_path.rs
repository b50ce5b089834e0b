//! Resolves symlinks in a path that may not exist yet.

use postern_policy::normalize_path;
use std::path::{Component, Path, PathBuf, Prefix};

const MAX_SYMLINK_COUNT: u32 = 40;

/// Returns `None` if the location depends on the process that opens `path`, or on whether `..` is removed before or
/// after symlinks are followed. Servers differ in that.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let normalized = normalize_path(path);
    if !path.is_absolute() || normalized.starts_with("/proc") || normalized.starts_with("/dev/fd") {
        return None;
    }
    if is_network_path(path) {
        return Some(normalized);
    }
    let resolved = follow_symlinks(path, &mut 0)?;
    (normalized == path || follow_symlinks(&normalized, &mut 0)? == resolved).then_some(resolved)
}

/// True for a Windows UNC path. Any file system call on one would connect to its host.
pub fn is_network_path(path: &Path) -> bool {
    matches!(path.components().next(), Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..)))
}

/// Makes at most two system calls for each existing component, and none below a missing one.
fn follow_symlinks(path: &Path, symlink_count: &mut u32) -> Option<PathBuf> {
    let mut existing = PathBuf::new();
    let mut missing = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = missing.pop() || existing.pop(),
            Component::Normal(name) if !missing.as_os_str().is_empty() => missing.push(name),
            Component::Normal(name) => {
                let candidate = existing.join(name);
                match candidate.symlink_metadata() {
                    Ok(metadata) if metadata.is_symlink() => {
                        *symlink_count += 1;
                        if *symlink_count > MAX_SYMLINK_COUNT {
                            return None;
                        }
                        existing =
                            follow_symlinks(&existing.join(candidate.read_link().ok()?), symlink_count)?;
                    }
                    Ok(_) => existing = candidate,
                    Err(_) => missing.push(name),
                }
            }
            Component::Prefix(_) | Component::RootDir => existing.push(component),
        }
    }
    // Case-insensitive file systems accept several spellings of one name.
    if !cfg!(target_os = "linux")
        && let Ok(canonical) = dunce::canonicalize(&existing)
    {
        existing = canonical;
    }
    existing.extend(&missing);
    Some(existing)
}
