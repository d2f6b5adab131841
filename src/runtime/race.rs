//! An exhaustive search of the interleavings of threads that assign to one property.

use super::{Fault, Runtime};
use std::collections::{HashMap, VecDeque};
use std::fmt;

/// The number of threads that assign to the property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Threads {
    /// Two.
    Two = 2,
    /// Three.
    Three = 3,
}

/// The synchronization between the assignments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guard {
    /// None: a `nonatomic` property.
    None,
    /// Each assignment is a block on one serial queue.
    SerialQueue,
    /// The property is `atomic`: the setter holds a lock from the load to the store.
    Atomic,
    /// The caller holds a lock around the setter.
    Lock,
}

impl Guard {
    /// The steps of each thread, in order.
    pub const fn steps(self) -> &'static [Step] {
        use Step::*;
        match self {
            Self::None => &[RetainNew, LoadOld, StoreNew, ReleaseOld, ReleaseNew],
            Self::SerialQueue => &[
                Enqueue, Begin, RetainNew, LoadOld, StoreNew, ReleaseOld, ReleaseNew, End,
            ],
            Self::Atomic => &[
                RetainNew, Lock, LoadOld, StoreNew, Unlock, ReleaseOld, ReleaseNew,
            ],
            Self::Lock => &[
                Lock, RetainNew, LoadOld, StoreNew, ReleaseOld, Unlock, ReleaseNew,
            ],
        }
    }
}

/// An atomic action of a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Step {
    /// The setter retains the thread's string.
    RetainNew,
    /// The setter reads the property.
    LoadOld,
    /// The setter writes the thread's string to the property.
    StoreNew,
    /// The setter releases what it read.
    ReleaseOld,
    /// The caller releases its own reference to the string.
    ReleaseNew,
    /// Acquires the lock, and blocks until it is available.
    Lock,
    /// Releases the lock.
    Unlock,
    /// Puts the block at the back of the queue.
    Enqueue,
    /// Starts the block, once it is at the front.
    Begin,
    /// Ends the block, and takes it off the queue.
    End,
}

/// One step of one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScheduledStep {
    /// The index of the thread.
    pub thread: usize,
    /// The action.
    pub step: Step,
    /// The object that the action applies to, if any.
    pub word: Option<u64>,
}

/// A schedule that over-releases. `Display` prints one step per line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FailingSchedule {
    /// The steps, up to and including the one that fails.
    pub steps: Vec<ScheduledStep>,
    /// The error of the last step.
    pub fault: Fault,
}

impl fmt::Display for FailingSchedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for ScheduledStep { thread, step, word } in &self.steps {
            let object = word.map(|word| format!(" {word:#x}")).unwrap_or_default();
            writeln!(f, "thread {thread}: {step:?}{object}")?;
        }
        self.fault.fmt(f)
    }
}

/// The results of all the schedules of one race.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Race {
    /// The number of interleavings that the guard allows.
    pub schedule_count: u64,
    /// The number of those that over-release an object.
    pub crash_count: u64,
    /// The first schedule that over-releases, in lexicographic order of thread indexes.
    pub first_crash: Option<FailingSchedule>,
}

impl Race {
    /// Tries every schedule of `threads` that each assign a string with `text` to one property, which
    /// already holds such a string. Memory is sequentially consistent, and `runtime` is not modified.
    ///
    /// ```
    /// use objtag::runtime::{Guard, Launch, Race, Runtime, Threads};
    ///
    /// let runtime = Runtime::launch(Launch::new("arm64-apple-ios17".parse()?), || 0x1234_5678);
    /// let crashes = |text, guard| Race::explore(&runtime, text, Threads::Two, guard).crash_count;
    ///
    /// assert_eq!(crashes("abcdefghi", Guard::None), 0);
    /// assert!(crashes("abcdefghij", Guard::None) > 0);
    /// assert_eq!(crashes("abcdefghij", Guard::Atomic), 0);
    /// # Ok::<(), objtag::TargetError>(())
    /// ```
    pub fn explore(runtime: &Runtime, text: &str, threads: Threads, guard: Guard) -> Self {
        let mut runtime = runtime.clone();
        let property = runtime.string(text);
        let create_thread = |_| Thread {
            steps: guard.steps(),
            new: runtime.string(text),
            old: 0,
        };
        let threads: Vec<_> = (0..threads as usize).map(create_thread).collect();
        let strings = threads
            .iter()
            .map(|thread| thread.new)
            .chain([property])
            .collect();

        let mut search = Search {
            strings,
            cache: HashMap::new(),
            path: Vec::new(),
            first_crash: None,
        };
        let state = State {
            threads,
            property,
            queue: VecDeque::new(),
            crashed: false,
        };
        let Counts {
            schedule_count,
            crash_count,
        } = search.count_schedules(&runtime, &state);
        Self {
            schedule_count,
            crash_count,
            first_crash: search.first_crash,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Thread {
    /// The remaining steps.
    steps: &'static [Step],
    /// The string that the thread assigns.
    new: u64,
    /// The value that the thread loaded from the property.
    old: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    threads: Vec<Thread>,
    property: u64,
    /// The thread that holds the lock, or the blocks on the serial queue.
    queue: VecDeque<usize>,
    crashed: bool,
}

impl State {
    /// Returns the next step of `thread`, or `None` if it has finished or is blocked.
    fn next_step(&self, thread: usize) -> Option<ScheduledStep> {
        let Thread { steps, new, old } = self.threads[thread];
        let step = *steps.first()?;
        let word = match step {
            Step::Lock if !self.queue.is_empty() => return None,
            Step::Begin if self.queue.front() != Some(&thread) => return None,
            Step::RetainNew | Step::StoreNew | Step::ReleaseNew => Some(new),
            Step::LoadOld => Some(self.property),
            Step::ReleaseOld => Some(old),
            _ => None,
        };
        Some(ScheduledStep { thread, step, word })
    }

    fn apply_step(&mut self, scheduled: ScheduledStep, runtime: &mut Runtime) -> Result<(), Fault> {
        let thread = &mut self.threads[scheduled.thread];
        thread.steps = &thread.steps[1..];
        match scheduled.step {
            Step::RetainNew => _ = runtime.retain(thread.new)?,
            Step::LoadOld => thread.old = self.property,
            Step::StoreNew => self.property = thread.new,
            Step::ReleaseOld => runtime.release(thread.old)?,
            Step::ReleaseNew => runtime.release(thread.new)?,
            Step::Lock | Step::Enqueue => self.queue.push_back(scheduled.thread),
            Step::Unlock | Step::End => _ = self.queue.pop_front(),
            Step::Begin => {}
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Counts {
    schedule_count: u64,
    crash_count: u64,
}

/// A memoized depth-first search.
struct Search {
    /// Every string in the race. Their retain counts are all that changes on the heap.
    strings: Vec<u64>,
    /// The result for each state and set of retain counts. Many schedules reach the same one.
    cache: HashMap<(State, Vec<Option<u64>>), Counts>,
    /// The steps that led to the current state.
    path: Vec<ScheduledStep>,
    first_crash: Option<FailingSchedule>,
}

impl Search {
    /// Counts the schedules that complete `state`, and those of them that crash.
    ///
    /// A schedule continues after an over-release, so that the total does not depend on the string.
    fn count_schedules(&mut self, runtime: &Runtime, state: &State) -> Counts {
        if state.threads.iter().all(|thread| thread.steps.is_empty()) {
            return Counts {
                schedule_count: 1,
                crash_count: state.crashed.into(),
            };
        }
        let key = (
            state.clone(),
            self.strings
                .iter()
                .map(|&word| runtime.root_retain_count(word).ok())
                .collect(),
        );
        if let Some(&counts) = self.cache.get(&key) {
            return counts;
        }
        let mut total = Counts {
            schedule_count: 0,
            crash_count: 0,
        };
        for scheduled in (0..state.threads.len()).filter_map(|thread| state.next_step(thread)) {
            let (mut runtime, mut state) = (runtime.clone(), state.clone());
            self.path.push(scheduled);
            if let Err(fault) = state.apply_step(scheduled, &mut runtime) {
                state.crashed = true;
                self.first_crash.get_or_insert_with(|| FailingSchedule {
                    steps: self.path.clone(),
                    fault,
                });
            }
            let counts = self.count_schedules(&runtime, &state);
            self.path.pop();
            total.schedule_count += counts.schedule_count;
            total.crash_count += counts.crash_count;
        }
        self.cache.insert(key, total);
        total
    }
}
