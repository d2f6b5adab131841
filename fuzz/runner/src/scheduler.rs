//! Runs the fuzz targets in round-robin time slices, with one libFuzzer process for each slice.
//!
//! A target that has crashed gets no more slices, so the other targets secs_per_target its remaining time.

use crate::Options;
use anyhow::{Context, Result, ensure};
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{fs, thread};

/// The maximum time slice of a target. Short slices divide the time evenly even if the run is interrupted.
const MAX_SLICE_SECS: u64 = 300;
/// The entropic power schedule is off: it takes longer than a property check, and the corpora are small.
const FLAGS: [&str; 3] = ["-timeout=20", "-rss_limit_mb=2048", "-entropic=0"];

#[derive(Default)]
pub struct Target {
    pub name: String,
    slice_count: u32,
    pub execution_count: u64,
    pub seconds: f64,
    pub coverage: u64,
    pub crash: Option<Crash>,
}

pub struct Crash {
    pub path: PathBuf,
    pub input: Vec<u8>,
    pub message: String,
}

pub struct Scheduler<'a> {
    options: &'a Options,
    executable_directory: PathBuf,
    targets: Vec<Mutex<Target>>,
    /// Held while a worker selects its next target.
    schedule_lock: Mutex<()>,
    start: Instant,
    slice_secs: u64,
    should_stop: Arc<AtomicBool>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a worker thread panicked")
}

/// Returns `fuzz/CORPUS/NAME`, where `corpus` is `corpus`, `seeds` or `findings`.
fn build_corpus_path(corpus: &str, name: &str) -> PathBuf {
    Path::new("fuzz").join(corpus).join(name)
}

/// Parses each number that follows `label` in libFuzzer's log.
fn parse_statistic<'a>(log: &'a str, label: &'a str) -> impl Iterator<Item = u64> + 'a {
    log.split(label)
        .skip(1)
        .filter_map(|rest| rest.split_whitespace().next()?.parse().ok())
}

/// Stops libFuzzer. On Unix, SIGTERM lets it print its final statistics first.
fn terminate(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::TERM,
    );
    #[cfg(not(unix))]
    let _ = child.kill();
}

impl Scheduler<'_> {
    pub fn run(
        options: &Options,
        names: Vec<String>,
        executable_directory: PathBuf,
        jobs: usize,
    ) -> Result<Vec<Target>> {
        let secs_per_target = (options.time * jobs as u64 / names.len() as u64).max(1);
        let scheduler = Scheduler {
            options,
            executable_directory,
            targets: names
                .into_iter()
                .map(|name| {
                    Mutex::new(Target {
                        name,
                        ..Target::default()
                    })
                })
                .collect(),
            schedule_lock: Mutex::new(()),
            start: Instant::now(),
            slice_secs: secs_per_target / secs_per_target.div_ceil(MAX_SLICE_SECS),
            should_stop: Arc::default(),
        };
        for &signal in signal_hook::consts::TERM_SIGNALS {
            signal_hook::flag::register(signal, scheduler.should_stop.clone())?;
        }
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGHUP, scheduler.should_stop.clone())?;

        scheduler.run_workers(jobs, |_| {
            std::iter::from_fn(|| scheduler.select_next_slice())
                .try_for_each(|(target, seconds)| scheduler.run_slice(target, seconds))
        })?;
        scheduler.run_workers(jobs, |job| {
            scheduler
                .targets
                .iter()
                .skip(job)
                .step_by(jobs)
                .try_for_each(|target| scheduler.minimize_corpus(&lock(target)))
        })?;
        Ok(scheduler
            .targets
            .iter()
            .map(|target| std::mem::take(&mut *lock(target)))
            .collect())
    }

    /// Calls `work` on `jobs` threads, with the index of the thread. An error stops all of them.
    fn run_workers(&self, jobs: usize, work: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
        let work = &|job| work(job).inspect_err(|_| self.should_stop.store(true, Relaxed));
        thread::scope(|scope| {
            let threads: Vec<_> = (0..jobs)
                .map(|job| scope.spawn(move || work(job)))
                .collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("a worker thread panicked"))
        })
    }

    /// Selects the target that has had the fewest slices, and the length of its next slice in seconds.
    fn select_next_slice(&self) -> Option<(&Mutex<Target>, u64)> {
        let _guard = lock(&self.schedule_lock);
        let runnable = self
            .targets
            .iter()
            .filter(|target| lock(target).crash.is_none());
        let target = runnable.min_by_key(|target| lock(target).slice_count)?;
        let remaining_secs = Duration::from_secs(self.options.time)
            .saturating_sub(self.start.elapsed())
            .as_secs();
        // Every target gets at least one slice, even after the time limit.
        if self.should_stop.load(Relaxed) || (remaining_secs == 0 && lock(target).slice_count > 0) {
            return None;
        }
        lock(target).slice_count += 1;
        Some((target, remaining_secs.clamp(1, self.slice_secs)))
    }

    /// Runs libFuzzer until it exits or the scheduler stops. Returns whether it succeeded, and its log.
    fn run_libfuzzer(
        &self,
        name: &str,
        flags: &[String],
        inputs: &[PathBuf],
    ) -> Result<(bool, String)> {
        let log = tempfile::NamedTempFile::new()?;
        let mut command = Command::new(self.executable_directory.join(name));
        command.args(FLAGS).args(flags).args(inputs);
        command
            .stdout(log.as_file().try_clone()?)
            .stderr(log.as_file().try_clone()?);
        // In its own process group, the child does not receive Ctrl-C from the terminal.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot start {name}"))?;
        while child.try_wait()?.is_none() {
            if self.should_stop.load(Relaxed) {
                terminate(&mut child);
                break;
            }
            thread::sleep(Duration::from_millis(20));
        }
        Ok((
            child.wait()?.success(),
            String::from_utf8_lossy(&fs::read(log.path())?).into(),
        ))
    }

    fn run_slice(&self, target: &Mutex<Target>, seconds: u64) -> Result<()> {
        let (name, temp_directory) = (lock(target).name.clone(), tempfile::tempdir()?);
        let crash_path = temp_directory.path().join("crash");
        let mut corpora = vec![temp_directory.path().to_path_buf()];
        if !self.options.empty_corpus {
            // libFuzzer writes new inputs to the first directory.
            fs::create_dir_all(build_corpus_path("corpus", &name))?;
            corpora = ["corpus", "seeds", "findings"]
                .map(|corpus| build_corpus_path(corpus, &name))
                .into();
            corpora.retain(|corpus| corpus.exists());
        }
        let flags = [
            // libFuzzer stops at the first whole second past its limit, and treats 0 as no limit.
            format!("-max_total_time={}", (seconds - 1).max(1)),
            format!("-exact_artifact_path={}", crash_path.display()),
            "-print_final_stats=1".into(),
        ];
        let started = Instant::now();
        let (succeeded, log) = self.run_libfuzzer(&name, &flags, &corpora)?;
        {
            let mut target = lock(target);
            target.seconds += started.elapsed().as_secs_f64();
            target.execution_count += parse_statistic(&log, "executed_units:").sum::<u64>();
            target.coverage = parse_statistic(&log, "cov:").fold(target.coverage, u64::max);
        }
        if crash_path.exists() {
            return self.save_crash(target, &name, &crash_path, &log);
        }
        let tail: Vec<_> = log
            .lines()
            .skip(log.lines().count().saturating_sub(20))
            .collect();
        ensure!(
            succeeded || self.should_stop.load(Relaxed),
            "{name} failed without saving a crashing input:\n{}",
            tail.join("\n")
        );
        Ok(())
    }

    /// Saves a crashing input in `fuzz/findings` at once, then replaces it with a minimized one.
    fn save_crash(
        &self,
        target: &Mutex<Target>,
        name: &str,
        crash_path: &Path,
        log: &str,
    ) -> Result<()> {
        let cause = log
            .split_once("panicked at ")
            .or(log.split_once("ERROR: libFuzzer: "));
        let cause: Vec<_> = cause
            .map_or("no message", |(_, cause)| cause)
            .lines()
            .take(2)
            .collect();
        let save = |file: &Path| -> Result<PathBuf> {
            let input = fs::read(file)?;
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&input);
            let path = build_corpus_path("findings", name).join(format!("{hash:016x}"));
            fs::create_dir_all(build_corpus_path("findings", name))?;
            fs::write(&path, &input)?;
            let message = cause.join("\n").chars().take(400).collect();
            lock(target).crash = Some(Crash {
                path: path.clone(),
                input,
                message,
            });
            Ok(path)
        };

        let first = save(crash_path)?;
        println!(
            "crash in {name} after {:.1} s",
            self.start.elapsed().as_secs_f64()
        );
        if self.options.fail_fast {
            self.should_stop.store(true, Relaxed);
            return Ok(());
        }
        let minimized = crash_path.with_file_name("minimized");
        let flags = [
            "-minimize_crash=1".into(),
            "-runs=100000".into(),
            format!("-exact_artifact_path={}", minimized.display()),
        ];
        self.run_libfuzzer(name, &flags, &[crash_path.into()])?;
        if minimized.exists() && !self.should_stop.load(Relaxed) && save(&minimized)? != first {
            fs::remove_file(first)?;
        }
        Ok(())
    }

    /// Deletes the corpus inputs that add no coverage. An interruption loses no needed input.
    fn minimize_corpus(&self, target: &Target) -> Result<()> {
        if self.options.empty_corpus || target.crash.is_some() || self.should_stop.load(Relaxed) {
            return Ok(());
        }
        let (corpus, needed) = (
            build_corpus_path("corpus", &target.name),
            tempfile::tempdir()?,
        );
        let flags = [
            "-merge=1".into(),
            format!("-artifact_prefix={}/", needed.path().display()),
        ];
        if !self
            .run_libfuzzer(
                &target.name,
                &flags,
                &[needed.path().into(), corpus.clone()],
            )?
            .0
        {
            return Ok(());
        }
        let needed: HashSet<_> = fs::read_dir(needed.path())?
            .map(|entry| fs::read(entry?.path()))
            .collect::<Result<_, _>>()?;
        for entry in fs::read_dir(corpus)? {
            let path = entry?.path();
            if !needed.contains(&fs::read(&path)?) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}
