//! `objtag init`: writes the files of one directory of `adapters/templates`.

use crate::Status;
use anyhow::{Context, ensure};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  objtag init python conformance
  objtag init rust .
  objtag init c-decoder Sources/Vendor")]
pub struct InitArgs {
    /// What to write
    template: Template,

    /// The directory to write to. It is created if it does not exist
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Template {
    /// An adapter for a decoder in C, C++ or Objective-C
    C,
    /// An adapter for a decoder in Python
    Python,
    /// An adapter for a decoder in JavaScript
    Js,
    /// An adapter and a test for a decoder in Rust. DIR is the crate's directory
    Rust,
    /// A complete decoder in one C header, for use in a crash reporter
    CDecoder,
}

struct TemplateFile {
    /// Relative to the output directory.
    path: &'static str,
    contents: &'static str,
}

/// Embeds files from one directory of `adapters/templates`. `PATH from SOURCE` renames a file.
macro_rules! embed_files {
    (@file $directory:literal, $path:literal) => {
        embed_files!(@file $directory, $path, $path)
    };
    (@file $directory:literal, $path:literal, $source:literal) => {
        TemplateFile {
            path: $path,
            contents: include_str!(concat!("../../adapters/templates/", $directory, "/", $source)),
        }
    };
    ($directory:literal: $($path:literal $(from $source:literal)?),+ $(,)?) => {
        vec![$(embed_files!(@file $directory, $path $(, $source)?)),+]
    };
}

impl Template {
    fn list_files(self, directory: &Path) -> anyhow::Result<Vec<TemplateFile>> {
        Ok(match self {
            Self::C => embed_files!["c":
                "adapter.c",
                "objtag_adapter.h",
                "objtag_runtime.h",
                "job",
                "apple/platform.h",
                "apple/objc.h",
                "apple/core_foundation.h",
                "apple/darwin.h",
                "apple/dispatch.h",
                "apple/mac_types.h",
                "apple/os_log.h",
            ],
            Self::Python => embed_files!["python": "adapter.py", "objtag_adapter.py"],
            Self::Js => {
                embed_files!["js": "adapter.mjs", "objtag_adapter.mjs", "objtag_adapter.d.mts"]
            }
            Self::Rust => {
                let mut files = embed_files!["rust":
                    "examples/objtag_adapter/main.rs" from "main.rs",
                    "examples/objtag_adapter/protocol.rs" from "protocol.rs",
                    "tests/objtag.rs" from "test.rs",
                ];
                if !has_package_manifest(directory)? {
                    files.extend(embed_files!["rust": "Cargo.toml" from "manifest.toml"]);
                }
                files
            }
            Self::CDecoder => embed_files!["c-decoder": "objtag_decoder.h"],
        })
    }

    /// The next steps for the user. Each indented line is a shell command.
    fn format_instructions(self, directory: &Path) -> String {
        let (adapter_path, commands) = match self {
            Self::C => ("adapter.c", format_c_commands()),
            Self::Python => {
                let python = if cfg!(windows) { "python" } else { "python3" };
                let command = format!("  objtag check -- {python} adapter.py\n");
                ("adapter.py", command)
            }
            Self::Js => ("adapter.mjs", "  objtag check -- node adapter.mjs\n".into()),
            Self::Rust => (
                "examples/objtag_adapter/main.rs",
                "  cargo test --test objtag\n".into(),
            ),
            Self::CDecoder => return C_DECODER_INSTRUCTIONS.into(),
        };
        let cd_command = if directory == Path::new(".") {
            String::new()
        } else {
            format!("  cd {}\n", quote_for_shell(directory))
        };
        format!(
            "Call your decoder from `answer` in {adapter_path}. The sample decoder in it passes:\n\n\
             {cd_command}{commands}"
        )
    }
}

const C_DECODER_INSTRUCTIONS: &str = "\
Call objtag_decoder_init_from_runtime when you install your crash handler, and
objtag_decoder_decode in the handler. The comment at the top of the file has an example.
";

fn format_c_commands() -> String {
    // On a Mac, clang's function type check breaks the link or reports false crashes.
    let mac_flag = if cfg!(target_os = "macos") {
        " -fno-sanitize=function"
    } else {
        ""
    };
    format!(
        "  cc -g -fsanitize=address,undefined{mac_flag} -fno-sanitize-recover=all \
-ftrivial-auto-var-init=pattern -o adapter adapter.c
  objtag check -- ./adapter

If your sources include Apple's headers or select a layout with #if, pass them to this script
instead. It builds them for each Apple platform, and runs check and fuzz on all builds:

  ./job
"
    )
}

/// Rejects a virtual workspace manifest, because Cargo would not run a test in its directory.
fn has_package_manifest(directory: &Path) -> anyhow::Result<bool> {
    let path = directory.join("Cargo.toml");
    if !path.exists() {
        return Ok(false);
    }
    let read_manifest = || anyhow::Ok(fs::read_to_string(&path)?.parse::<toml::Table>()?);
    let manifest = read_manifest().with_context(|| format!("cannot read {path:?}"))?;
    ensure!(
        manifest.contains_key("package"),
        "{path:?} has no [package]; pass the directory of one crate"
    );
    Ok(true)
}

/// Quotes `directory` as an argument of `cd` in a POSIX shell.
fn quote_for_shell(directory: &Path) -> String {
    let mut text = directory.to_string_lossy().into_owned();
    if text.starts_with('-') {
        text.insert_str(0, "./");
    }
    let is_safe = |character: char| character.is_alphanumeric() || "/._-".contains(character);
    if text.chars().all(is_safe) {
        text
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// Writes `contents` to a temporary file in `directory`. A script is made executable.
fn write_temp_file(directory: &Path, contents: &str) -> io::Result<TempPath> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    if contents.starts_with("#!/") {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    }
    let mut file = tempfile::Builder::new()
        .prefix(".objtag")
        .make_in(directory, |path| options.open(path))?;
    file.as_file_mut().write_all(contents.as_bytes())?;
    Ok(file.into_temp_path())
}

/// Writes all files under temporary names and then renames them, so a failed write leaves none.
fn write_files(directory: &Path, files: &[TemplateFile]) -> anyhow::Result<()> {
    let paths: Vec<_> = files.iter().map(|file| directory.join(file.path)).collect();
    for path in &paths {
        ensure!(
            path.symlink_metadata().is_err(),
            "{path:?} already exists, so nothing was written"
        );
    }
    let mut temp_paths = Vec::new();
    for (path, file) in paths.iter().zip(files) {
        let parent = path.parent().unwrap_or(directory);
        fs::create_dir_all(parent)
            .with_context(|| format!("cannot create the directory {parent:?}"))?;
        let temp_path = write_temp_file(parent, file.contents)
            .with_context(|| format!("cannot write {path:?}"))?;
        temp_paths.push(temp_path);
    }
    for (temp_path, path) in temp_paths.into_iter().zip(&paths) {
        temp_path
            .persist(path)
            .map_err(io::Error::from)
            .with_context(|| format!("cannot write {path:?}"))?;
    }
    Ok(())
}

pub fn run(args: InitArgs) -> anyhow::Result<Status> {
    let files = args.template.list_files(&args.directory)?;
    write_files(&args.directory, &files)?;

    let paths: Vec<_> = files.iter().map(|file| file.path).collect();
    let instructions = args.template.format_instructions(&args.directory);
    write!(io::stdout(), "Wrote {}.\n{instructions}", paths.join(", "))?;
    Ok(Status::Success)
}
