//! Executes cases in adapter subprocesses, and attributes each crash or timeout to its case.
//!
//! Requests are sent in batches. A crash loses the replies in the adapter's output buffer, so the first
//! error cannot be attributed. The adapter is then restarted, and all requests are replayed with a flush
//! after each. From then on an error belongs to the first request without a reply, and a new process
//! continues with the next request.

use super::connection::{Connection, ConnectionError, FlushMode};
use super::pipeline::{Batch, Pipeline};
use super::process::Subprocess;
use super::{ErrorBudget, ExecutionMode, Executor};
use crate::harness::capabilities::Capabilities;
use crate::harness::error::RunError;
use crate::harness::input::TestInput;
use crate::harness::outcome::{ExecutionError, ExecutionErrorKind, Outcome};
use crate::suite::Setting;
use crate::text::quote_truncated;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// Starting, exiting and symbolizing a stack trace may take this many times the reply timeout.
const SLOW_STEP_TIMEOUT_FACTOR: u32 = 4;
/// The run is aborted if the adapter has this many unexpected errors before its first reply.
const MAX_ERRORS_WITHOUT_REPLY: u64 = 100;
/// The number of batches in flight. The adapter works on one while the harness reads the replies to the other.
const PENDING_BATCHES_PER_JOB: usize = 2;
const STARTUP_HANG_HINT: &str = "\nOn macOS 26.4 and later, a program that Xcode 26.3 or older built \
    with AddressSanitizer hangs before main. If this is one, build it with a newer Xcode.";

/// How to run an adapter.
#[derive(Clone, Debug)]
pub struct AdapterOptions {
    /// How long to wait for one reply. The adapter has four times as long to start.
    pub timeout: Duration,
    /// Whether to copy the run's requests and replies to standard error.
    pub trace: bool,
    /// How many processes share the generated cases.
    pub jobs: NonZeroUsize,
    /// Setting this flag ends the run, and keeps the results so far.
    pub interrupt: Arc<AtomicBool>,
    /// Incremented for each reply, so that another thread can display progress.
    pub reply_count: Arc<AtomicU64>,
}

impl Default for AdapterOptions {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(5),
            trace: false,
            jobs: NonZeroUsize::MIN,
            interrupt: Arc::default(),
            reply_count: Arc::default(),
        }
    }
}

impl AdapterOptions {
    fn slow_step_timeout(&self) -> Duration {
        self.timeout.saturating_mul(SLOW_STEP_TIMEOUT_FACTOR)
    }

    /// Starts `command`, and reads its declaration.
    fn connect(
        &self,
        command: &[OsString],
        symbolize: bool,
        trace: bool,
    ) -> Result<(Connection, Capabilities), RunError> {
        let program = quote_truncated(
            &command
                .first()
                .ok_or(RunError::EmptyCommand)?
                .to_string_lossy(),
        );
        let process = match Subprocess::spawn(command, symbolize, Arc::clone(&self.interrupt)) {
            Ok(process) => process,
            Err(error) => {
                return Err(RunError::Spawn {
                    program,
                    reason: error.to_string(),
                });
            }
        };
        process.set_tracing(trace);
        let mut connection = Connection::new(process, self.slow_step_timeout());
        match connection.handshake() {
            Ok(capabilities) => Ok((connection, capabilities)),
            Err(cause) => {
                let mut error = Box::new(connection.into_execution_error(cause)?);
                if error.kind == ExecutionErrorKind::Timeout {
                    error.message += STARTUP_HANG_HINT;
                }
                Err(RunError::Handshake { program, error })
            }
        }
    }
}

/// An error that has not recurred in a replay.
struct UnattributedError {
    error: ExecutionError,
    /// The indexes of the inputs that could have caused it.
    suspects: Range<usize>,
}

/// One of the commands that `:::` separates.
struct Build {
    command: Vec<OsString>,
    capabilities: Capabilities,
}

/// A program that speaks the adapter protocol, or several builds of one with disjoint targets.
///
/// Dropping it kills its processes and their descendants.
pub struct Adapter {
    builds: Vec<Build>,
    /// `options.jobs` connections for each build in turn. They are opened on demand.
    connections: Vec<Option<Connection>>,
    options: AdapterOptions,
    flush_mode: FlushMode,
    /// Distributes batches over the jobs, round-robin.
    sent_batch_count: usize,
    has_replied: bool,
}

/// Checks that two builds can be tested as one implementation.
fn validate_compatible(first: &Capabilities, second: &Capabilities) -> Result<(), RunError> {
    let without_name_and_targets = |capabilities: &Capabilities| Capabilities {
        name: String::new(),
        targets: Vec::new(),
        ..capabilities.clone()
    };
    if without_name_and_targets(first) != without_name_and_targets(second)
        || first.process.is_some()
    {
        return Err(RunError::IncompatibleBuilds);
    }
    let is_in_second = |target: &_| second.declares_setting(&Setting::unobfuscated(*target));
    match first.releases().into_iter().find(is_in_second) {
        Some(target) => Err(RunError::OverlappingBuilds(target)),
        None => Ok(()),
    }
}

impl Adapter {
    /// Starts each command, and reads its declaration.
    ///
    /// # Errors
    ///
    /// If a command does not start or sends no valid declaration, or if two builds are incompatible.
    pub fn start(
        commands: Vec<Vec<OsString>>,
        mut options: AdapterOptions,
    ) -> Result<Self, RunError> {
        if commands.is_empty() {
            return Err(RunError::EmptyCommand);
        }
        let (mut builds, mut connections) = (Vec::<Build>::new(), Vec::new());
        for command in commands {
            let (connection, capabilities) = options.connect(&command, true, options.trace)?;
            // Each copy of a live process would have a different obfuscator.
            if capabilities.process.is_some() {
                options.jobs = NonZeroUsize::MIN;
            }
            for other in &builds {
                validate_compatible(&other.capabilities, &capabilities)?;
            }
            builds.push(Build {
                command,
                capabilities,
            });
            connections.push(Some(connection));
            connections.resize_with(builds.len() * options.jobs.get(), || None);
        }
        // A live process cannot be restarted for a replay.
        let flush_mode = match builds[0].capabilities.process {
            Some(_) => FlushMode::EachRequest,
            None => FlushMode::EachBatch,
        };
        Ok(Self {
            builds,
            connections,
            options,
            flush_mode,
            sent_batch_count: 0,
            has_replied: false,
        })
    }

    #[inline]
    fn find_build_index(&self, setting: &Setting) -> usize {
        let last_index = self.builds.len() - 1;
        let declares = |build: &Build| build.capabilities.declares_setting(setting);
        self.builds[..last_index]
            .iter()
            .position(declares)
            .unwrap_or(last_index)
    }

    fn kill_all(&mut self) {
        self.connections.fill_with(|| None);
    }

    /// The connection at `index`, which is opened if necessary.
    fn open_connection(
        &mut self,
        index: usize,
        mode: ExecutionMode,
    ) -> Result<&mut Connection, RunError> {
        let trace = self.options.trace
            && matches!(mode, ExecutionMode::Parallel | ExecutionMode::Sequential);
        let connection = match &mut self.connections[index] {
            Some(connection) => connection,
            slot => {
                // Before the first error, symbolizing costs nothing, and makes a leak report readable.
                let symbolize =
                    mode == ExecutionMode::Symbolize || self.flush_mode == FlushMode::EachBatch;
                let build = &self.builds[index / self.options.jobs];
                let (connection, capabilities) =
                    self.options.connect(&build.command, symbolize, trace)?;
                if capabilities.process != build.capabilities.process {
                    return Err(RunError::LiveProcessChanged);
                }
                slot.insert(connection)
            }
        };
        connection.process.set_tracing(trace);
        connection.timeout = match mode {
            ExecutionMode::Symbolize => self.options.slow_step_timeout(),
            _ => self.options.timeout,
        };
        Ok(connection)
    }

    /// Sends batches until the pipeline is full or no input remains. Each batch goes to one build.
    fn send_batches(
        &mut self,
        mode: ExecutionMode,
        budget: &ErrorBudget,
        pipeline: &mut Pipeline<'_>,
    ) -> Result<(), RunError> {
        let job_count = if mode == ExecutionMode::Parallel {
            self.options.jobs.get()
        } else {
            1
        };
        while pipeline.pending_batch_count() < PENDING_BATCHES_PER_JOB * job_count {
            let unsent = pipeline.peek_unsent();
            let Some(first) = unsent.first() else { break };
            let build_index = self.find_build_index(&first.setting);
            let is_for_build =
                |input: &&TestInput| self.find_build_index(&input.setting) == build_index;
            let length = unsent.iter().take_while(is_for_build).count();

            self.sent_batch_count += 1;
            let connection_index =
                build_index * self.options.jobs.get() + self.sent_batch_count % job_count;
            let flush_mode = self.flush_mode;
            let allowed = unsent[..length].iter().filter(|input| budget.allows(input));
            self.open_connection(connection_index, mode)?
                .send(allowed, flush_mode);
            pipeline.push_batch(connection_index, length);
        }
        Ok(())
    }

    fn receive_batch(
        &mut self,
        budget: &ErrorBudget,
        pipeline: &mut Pipeline<'_>,
        batch: &Batch,
    ) -> Result<(), ConnectionError> {
        let connection = self.connections[batch.connection_index]
            .as_mut()
            .expect("a pending batch has a connection");
        while let Some(input) = pipeline.peek_unread(batch) {
            if !budget.allows(input) {
                pipeline.report(Outcome::NotRun);
                continue;
            }
            let answer = connection.receive(input)?;
            self.has_replied = true;
            self.options.reply_count.fetch_add(1, Ordering::Relaxed);
            pipeline.report(Outcome::Answer(answer));
        }
        Ok(())
    }

    /// Attributes `error` to the first unread input of `batch`, or else starts a replay to find its input.
    fn handle_error(
        &mut self,
        budget: &mut ErrorBudget,
        pipeline: &mut Pipeline<'_>,
        batch: &Batch,
        error: ExecutionError,
        unattributed: &mut Option<UnattributedError>,
    ) -> Result<(), RunError> {
        // Which other processes have pending batches depends on timing, so all of them start again.
        self.kill_all();
        if self.flush_mode == FlushMode::EachBatch {
            self.flush_mode = FlushMode::EachRequest;
            // A whole batch can exceed the timeout although none of its replies does.
            if error.kind != ExecutionErrorKind::Timeout {
                let suspects = pipeline.unanswered_indexes();
                *unattributed = Some(UnattributedError { error, suspects });
            }
            pipeline.rewind();
            return Ok(());
        }

        let input = pipeline
            .peek_unread(batch)
            .expect("the error occurred while reading this input");
        let budget_result = budget.record_error(input, &error);
        if pipeline.is_replaying() {
            // This input had a reply before the replay, so its error is flaky.
            *unattributed = Some(UnattributedError {
                error: error.clone(),
                suspects: 0..0,
            });
        }
        let index = pipeline.unanswered_indexes().start;
        unattributed.take_if(|earlier| earlier.suspects.contains(&index));

        pipeline.report(Outcome::Error(Box::new(error.clone())));
        pipeline.drop_pending_batches();
        budget_result?;

        let error_count = budget.unexpected_error_count();
        if error_count >= MAX_ERRORS_WITHOUT_REPLY && !self.has_replied {
            return Err(RunError::TooManyErrors {
                error_count,
                last_error: Box::new(error),
            });
        }
        Ok(())
    }

    fn run_pipeline(
        &mut self,
        mode: ExecutionMode,
        budget: &mut ErrorBudget,
        pipeline: &mut Pipeline<'_>,
    ) -> Result<Option<ExecutionError>, RunError> {
        let mut unattributed = None::<UnattributedError>;
        loop {
            if self.options.interrupt.load(Ordering::Relaxed) {
                return Err(RunError::Interrupted);
            }

            let start = Instant::now();
            self.send_batches(mode, budget, pipeline)?;
            let Some(batch) = pipeline.pop_batch() else {
                return Ok(unattributed.map(|unattributed| unattributed.error));
            };
            match self.receive_batch(budget, pipeline, &batch) {
                Ok(()) => pipeline.adjust_batch_size(start.elapsed()),
                Err(cause) => {
                    let connection = self.connections[batch.connection_index].take();
                    let error = connection
                        .expect("a pending batch has a connection")
                        .into_execution_error(cause)?;
                    self.handle_error(budget, pipeline, &batch, error, &mut unattributed)?;
                }
            }
        }
    }
}

impl Executor for Adapter {
    fn declaration(&self) -> Capabilities {
        let targets = self
            .builds
            .iter()
            .flat_map(|build| build.capabilities.targets.clone());
        Capabilities {
            targets: targets.collect(),
            ..self.builds[0].capabilities.clone()
        }
    }

    fn execute(
        &mut self,
        mode: ExecutionMode,
        budget: &mut ErrorBudget,
        inputs: &mut dyn Iterator<Item = TestInput>,
        on_outcome: &mut dyn FnMut(&TestInput, Outcome),
    ) -> Result<Option<ExecutionError>, RunError> {
        self.run_pipeline(
            mode,
            budget,
            &mut Pipeline::new(&mut inputs.fuse(), on_outcome),
        )
        // The processes may still have replies in flight, which no later call must read.
        .inspect_err(|_| self.kill_all())
    }

    fn is_subprocess(&self) -> bool {
        true
    }

    fn restart(&mut self) {
        if self.builds[0].capabilities.process.is_none() {
            self.kill_all();
        }
    }

    fn shutdown(&mut self) -> Option<ExecutionError> {
        let connections = self.connections.iter_mut().filter_map(Option::take);
        let errors = connections.filter_map(|mut connection| {
            connection.timeout = self.options.slow_step_timeout();
            connection.shutdown()
        });
        errors.reduce(|first, _| first)
    }
}
