//! The options that `check` and `fuzz` share: the adapter, the known failures and the reports.

use crate::Status;
use crate::files::{self, Access, FileUse};
use crate::progress::with_progress;
use crate::report_file::ReportFormat;
use objtag::harness::{Adapter, AdapterOptions, KnownFailures, Report};
use objtag::text::parse_duration;
use signal_hook::consts::TERM_SIGNALS;
use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
pub struct RunArgs {
    /// The failures that are expected, and the cases to skip
    #[arg(long, value_name = "FILE")]
    known_failures: Option<PathBuf>,

    /// How long to wait for a reply. The adapter has four times as long to start
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = parse_duration)]
    timeout: Duration,

    /// Show the run's requests and replies on standard error
    #[arg(long)]
    trace: bool,

    /// Print the report as JSON
    #[arg(long, help_heading = "Reports")]
    json: bool,

    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,

    /// Also write the report as one HTML page
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    html: Option<PathBuf>,

    /// Also write the report as Markdown, for a CI job's summary
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    markdown: Option<PathBuf>,

    /// Also print the counts by area and rule, and each advisory case
    #[arg(long, short, help_heading = "Reports")]
    verbose: bool,

    /// The adapter's command and arguments. Put ::: between builds that have disjoint targets
    #[arg(last = true, value_name = "ADAPTER")]
    adapter: Vec<OsString>,
}

fn find_on_path(program: &OsString) -> Option<PathBuf> {
    let directories = std::env::var_os("PATH")?;
    std::env::split_paths(&directories)
        .map(|directory| directory.join(program))
        .find(|path| path.is_file())
}

impl RunArgs {
    pub fn read_known_failures(&self) -> anyhow::Result<KnownFailures> {
        self.known_failures
            .as_deref()
            .map_or(Ok(KnownFailures::default()), files::read_known_failures)
    }

    fn report_files(&self) -> impl Iterator<Item = (&Path, ReportFormat)> {
        let report_options = [
            (&self.junit, ReportFormat::Junit),
            (&self.html, ReportFormat::Html),
            (&self.markdown, ReportFormat::Markdown),
        ];
        report_options
            .into_iter()
            .filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }

    pub fn has_adapter(&self) -> bool {
        !self.adapter.is_empty()
    }

    /// Checks that no output overwrites a file with other contents or another use, including `command_uses`.
    pub fn check_files<'a>(
        &'a self,
        command_uses: impl IntoIterator<Item = Option<FileUse<'a>>>,
    ) -> anyhow::Result<()> {
        // Any argument of the adapter may be its program or its script.
        let program = self.adapter.first().and_then(find_on_path);
        let adapter_paths = self
            .adapter
            .iter()
            .map(Path::new)
            .chain(program.as_deref())
            .filter(|path| path.is_file());
        let mut uses: Vec<FileUse<'_>> = command_uses.into_iter().flatten().collect();
        uses.extend(FileUse::from_option(
            "--known-failures",
            self.known_failures.as_deref(),
            Access::Read,
        ));
        uses.extend(self.report_files().map(|(path, format)| FileUse {
            option_name: format.option_name(),
            path,
            access: Access::Replace,
        }));
        uses.extend(adapter_paths.map(|path| FileUse {
            option_name: "the adapter",
            path,
            access: Access::Read,
        }));
        files::check_no_conflict(&uses)?;
        self.report_files()
            .try_for_each(|(path, format)| format.check_replaceable(path))
    }

    /// Starts the adapter, and passes it to `run` while progress is shown. From then on, Ctrl-C ends the
    /// run and not the program.
    pub fn with_adapter<T>(
        &self,
        jobs: NonZeroUsize,
        run: impl FnOnce(&mut Adapter) -> T,
    ) -> anyhow::Result<T> {
        let options = AdapterOptions {
            timeout: self.timeout,
            trace: self.trace,
            jobs,
            ..AdapterOptions::default()
        };
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGHUP, options.interrupt.clone())?;
        for &signal in TERM_SIGNALS {
            signal_hook::flag::register(signal, options.interrupt.clone())?;
        }
        let commands = self
            .adapter
            .split(|argument| argument == ":::")
            .map(<[_]>::to_vec)
            .collect();
        let reply_count = options.reply_count.clone();
        let mut adapter = Adapter::start(commands, options)?;
        Ok(with_progress(reply_count, || run(&mut adapter)))
    }

    /// Prints the report and writes its files. If one of these fails, the others are still attempted.
    pub fn output_report(&self, report: &Report) -> anyhow::Result<Status> {
        let text = match (self.json, self.verbose) {
            (true, _) => report.to_json() + "\n",
            (false, true) => format!("{}{report:#}", report.to_verbose_text()),
            (false, false) => format!("{report:#}"),
        };
        let print_result = anstream::AutoStream::auto(io::stdout()).write_all(text.as_bytes());
        let write_results = Vec::from_iter(
            self.report_files()
                .map(|(path, format)| format.write(path, report)),
        );
        write_results.into_iter().collect::<anyhow::Result<()>>()?;
        // A reader such as `head` may close the pipe, which does not change the status.
        if !print_result.as_ref().is_err_and(crate::is_closed_pipe) {
            print_result?;
        }
        Ok(if report.error.is_some() {
            Status::Error
        } else {
            Status::from_success(report.passed())
        })
    }
}
