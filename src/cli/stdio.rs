//! The standard streams, for commands that copy large inputs to their output.

use same_file::Handle;
use std::fs::File;
use std::io;

#[cfg(unix)]
fn duplicate_stream(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn duplicate_stream(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// Returns standard input as a file, which is seekable if it is redirected from one.
pub fn open_stdin() -> io::Result<File> {
    duplicate_stream(io::stdin())
}

/// Returns standard output, prepared for large writes.
#[cfg(unix)]
pub fn open_stdout() -> io::Result<impl io::Write> {
    // A pipe holds less than one write by default, so each write would wait for the reader.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(io::stdout(), 1 << 20);
    // `Stdout` would split each write at its last line break.
    duplicate_stream(io::stdout())
}

/// Returns standard output. On Windows, only `Stdout` converts text for a console.
#[cfg(windows)]
pub fn open_stdout() -> io::Result<impl io::Write> {
    Ok(io::stdout().lock())
}

/// Returns whether `file` is on a disk, and not a pipe or a terminal.
#[cfg(unix)]
pub fn is_regular_file(file: &File) -> io::Result<bool> {
    Ok(file.metadata()?.is_file())
}

/// Returns whether `file` is on a disk. The metadata of a Windows pipe also says that it is a file.
#[cfg(windows)]
pub fn is_regular_file(file: &File) -> io::Result<bool> {
    Ok(winapi_util::file::typ(file)?.is_disk())
}

/// Returns an error if standard output is redirected to `input`, which would then grow as it is read.
pub fn check_distinct_from_stdout(input: &File) -> io::Result<()> {
    if is_regular_file(input)?
        && let Ok(stdout) = Handle::stdout()
        && stdout == Handle::from_file(input.try_clone()?)?
    {
        return Err(io::Error::other("the input file is also the output file"));
    }
    Ok(())
}
