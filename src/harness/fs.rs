//! Reads and writes the user's files, so that neither a failed write nor a concurrent run loses data.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// The maximum size of an input file. It is far larger than any real file of vectors or known failures.
const MAX_FILE_BYTES: u64 = 256 << 20;
/// The maximum number of symbolic links to follow. It ends the resolution of a cycle.
const MAX_LINK_DEPTH: usize = 40;

/// Reads the file at `path` as UTF-8, or as UTF-16 if it has that byte order mark.
///
/// # Errors
///
/// If it cannot be read, or is larger than 256 MiB.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let message = format!("the file exceeds the size limit of {MAX_FILE_BYTES} bytes");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    // With `utf8_passthru`, invalid UTF-8 after a byte order mark is an error, and is not replaced.
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    io::read_to_string(
        decoder
            .utf8_passthru(true)
            .strip_bom(true)
            .build(&bytes[..]),
    )
}

/// Reads the file at `path` before it is updated. A missing file or a stream counts as empty.
///
/// # Errors
///
/// As for [`read_text`].
pub fn read_existing_text(path: &Path) -> io::Result<String> {
    match path.is_file() && !is_stream(path) {
        true => read_text(path),
        false => Ok(String::new()),
    }
}

/// `path`, and then the target of each symbolic link in turn. The last need not exist.
fn follow_links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let read_target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.into()), read_target).take(MAX_LINK_DEPTH)
}

fn get_parent_directory(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.is_empty())
        .unwrap_or(Path::new("."))
}

/// The absolute path that a write to `path` creates or replaces, with all symbolic links resolved.
///
/// # Errors
///
/// If the directory of the file does not exist.
pub fn resolve_path(path: &Path) -> io::Result<PathBuf> {
    let file = follow_links(path).last().unwrap_or_default();
    let name = file.file_name().ok_or(io::ErrorKind::IsADirectory)?;
    Ok(fs::canonicalize(get_parent_directory(&file))?.join(name))
}

/// Whether `path` is a pipe, a device, or a name for an open descriptor such as `/dev/stdout`.
/// Streams are appended to, and never replaced.
pub fn is_stream(path: &Path) -> bool {
    let is_descriptor = |path: PathBuf| {
        fs::canonicalize(get_parent_directory(&path)).is_ok_and(|directory| {
            directory == Path::new("/dev/fd")
                || (directory.starts_with("/proc") && directory.ends_with("fd"))
        })
    };
    follow_links(path).any(is_descriptor)
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Checks that [`write_atomic`] could write to `path`, without changing anything.
///
/// # Errors
///
/// The error that the write would return.
pub fn check_writable(path: &Path) -> io::Result<()> {
    if is_stream(path) {
        return Ok(());
    }
    if path.exists() || follow_links(path).count() == MAX_LINK_DEPTH {
        File::options().append(true).open(path)?;
    }
    tempfile::tempfile_in(get_parent_directory(&resolve_path(path)?)).map(drop)
}

/// Treats as success an operation that the file system does not support, as on some network shares.
fn ignore_unsupported(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| {
        // macOS returns these two codes, which the standard library does not map to `Unsupported`.
        #[cfg(unix)]
        if let Some(rustix::io::Errno::NOTSUP | rustix::io::Errno::NOTTY) =
            rustix::io::Errno::from_io_error(&error)
        {
            return Ok(());
        }
        match error.kind() {
            io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput => Ok(()),
            _ => Err(error),
        }
    })
}

/// Replaces the contents of the file at `path` with `text`, through a temporary file and a rename.
///
/// # Errors
///
/// If the file cannot be written. It is then unchanged.
pub fn write_atomic(path: &Path, text: &str) -> io::Result<()> {
    if is_stream(path) {
        return File::options()
            .append(true)
            .open(path)?
            .write_all(text.as_bytes());
    }
    let path = resolve_path(path)?;
    // `File::create_new` applies the usual permissions, where `tempfile` would restrict them.
    let mut temporary = tempfile::Builder::new()
        .prefix(".objtag")
        .make_in(get_parent_directory(&path), |path| File::create_new(path))?;
    if let Ok(metadata) = fs::metadata(&path) {
        temporary
            .as_file()
            .set_permissions(metadata.permissions())?;
    }
    temporary.write_all(text.as_bytes())?;
    ignore_unsupported(temporary.as_file().sync_all())?;
    temporary.persist(path)?;
    Ok(())
}

/// Takes an exclusive lock for the directory of `path`. The file itself cannot hold the lock, because
/// [`write_atomic`] replaces it.
fn lock_directory(path: &Path) -> io::Result<File> {
    let path = resolve_path(path)?;
    let lock = match cfg!(windows) {
        // Windows cannot lock a directory.
        true => File::create(path.with_file_name(".objtag.lock"))?,
        false => File::open(get_parent_directory(&path))?,
    };
    ignore_unsupported(lock.lock())?;
    Ok(lock)
}

/// Reads the file at `path`, lets `edit` change its text, and writes it back, all under a lock.
/// CRLF line endings are preserved. `edit` sees LF, and sees empty text if the file is missing.
///
/// # Errors
///
/// If `edit` fails, or the file cannot be read or written. It is then unchanged.
pub fn edit_file<T>(path: &Path, edit: impl FnOnce(&mut String) -> io::Result<T>) -> io::Result<T> {
    let _lock = (!is_stream(path))
        .then(|| lock_directory(path))
        .transpose()?;
    let original = read_existing_text(path)?;
    let mut text = original.replace("\r\n", "\n");
    let result = edit(&mut text)?;
    if original.contains("\r\n") {
        text = text.replace('\n', "\r\n");
    }
    write_atomic(path, &text)?;
    Ok(result)
}
