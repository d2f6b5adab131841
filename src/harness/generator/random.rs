//! The cases of a fuzz run. The same seed, suite version and declaration always give the same cases,
//! and stored digests depend on that. A snapshot test pins each suite version.

use super::common_values::{self, CommonCase};
use crate::harness::capabilities::Capabilities;
use crate::harness::config::RunConfig;
use crate::harness::input::TestInput;
use crate::harness::targets::with_arm64e;
use crate::suite::{Operation, Request, Setting};
use crate::{Format, Kind, Process, Target, generators};
use arbitrary::Unstructured;
use std::ops::Range;

/// How many consecutive cases share a process, unless the adapter declares `max-processes`.
const BLOCK_SIZE: u64 = 256;
/// The common values are swept once in each layout.
const SWEEP_COUNT: u64 = 3;
/// How many requests are generated for one case before it is dropped as undeclared.
const MAX_ATTEMPTS: usize = 100;
/// The number of the latest OS release that each suite version knows.
const LATEST_RELEASES: [u8; crate::suite::VERSION as usize] = [26, 27, 27, 27];

/// An independent generator for each `index`, so that a shard need not generate the cases of the others.
fn make_rng(seed: u64, index: u64) -> fastrand::Rng {
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..) ^ index).fork()
}

fn generate_bytes<const N: usize>(rng: &mut fastrand::Rng) -> [u8; N] {
    let mut bytes = [0; N];
    rng.fill(&mut bytes);
    bytes
}

/// The request that `bytes` encode. A request to decode or encode is usually for a value of `kind`.
#[inline]
pub(super) fn arbitrary_request(
    bytes: &mut Unstructured<'_>,
    process: &Process,
    operation: Operation,
    kind: Kind,
) -> Option<Request> {
    let request = match operation {
        Operation::Decode if bytes.arbitrary::<u8>().ok()? % 8 != 7 => {
            Request::Decode(generators::arbitrary_object_word(bytes, process, kind).ok()?)
        }
        Operation::Decode => Request::Decode(generators::arbitrary_word(bytes, process).ok()?),
        Operation::Unpack => Request::Unpack(generators::arbitrary_word(bytes, process).ok()?),
        Operation::Slot => Request::Slot(generators::arbitrary_word(bytes, process).ok()?),
        Operation::Class => Request::Class(generators::arbitrary_word(bytes, process).ok()?),
        Operation::Encode => {
            Request::Encode(generators::arbitrary_input(bytes, process.format(), kind).ok()?)
        }
    };
    // A target without tagged pointers cannot encode a raw envelope.
    (process.format() != Format::NONE || request.kind(process) != Some(Kind::Opaque))
        .then_some(request)
}

/// The process of `target` that `bytes` encode, as far as `capabilities` allow.
pub(super) fn arbitrary_setting(
    capabilities: &Capabilities,
    bytes: &mut Unstructured<'_>,
    target: Target,
) -> Setting {
    let target = with_arm64e(
        target,
        bytes.arbitrary::<u8>().is_ok_and(|byte| byte % 4 == 3),
    );
    let process = generators::arbitrary_process(bytes, target.format())
        .ok()
        .filter(|_| capabilities.obfuscation);
    let obfuscated = process
        .and_then(|process| Setting::new(target, process.obfuscator(), process.permutation()).ok());
    capabilities
        .process
        .or(obfuscated)
        .unwrap_or(Setting::unobfuscated(target))
}

/// The declared targets that the suite version knows, oldest first. Those without tagged pointers come last.
pub(super) fn group_targets_by_layout(config: &RunConfig) -> Vec<Vec<Target>> {
    let latest_release = LATEST_RELEASES[config.suite_version as usize - 1];
    let (known, later): (Vec<_>, _) = config
        .capabilities
        .releases()
        .into_iter()
        .partition(|target| target.version().major <= latest_release);
    let mut targets = if known.is_empty() { later } else { known };
    targets.sort_by_key(|target| (target.format() == Format::NONE, target.format()));
    targets
        .chunk_by(|a, b| a.format().layout() == b.format().layout())
        .map(<[_]>::to_vec)
        .collect()
}

/// Maps each index of a run to its case.
pub(in crate::harness) struct Generator<'a> {
    config: &'a RunConfig,
    targets_by_layout: Vec<Vec<Target>>,
    seed: u64,
    /// The number of consecutive cases that share a process, or `None` if the blocks grow.
    block_size: Option<u64>,
    common_cases: Vec<CommonCase>,
}

impl<'a> Generator<'a> {
    pub fn new(config: &'a RunConfig, seed: u64, case_count: Option<u64>) -> Self {
        let block_size = match config.capabilities.max_processes {
            None => Some(BLOCK_SIZE),
            Some(max_processes) => {
                case_count.map(|count| count.div_ceil(max_processes.get().into()).max(BLOCK_SIZE))
            }
        };
        // Suite version 1 has no sweep.
        let common_cases = if config.suite_version > 1 {
            common_values::list_cases(config)
        } else {
            Vec::new()
        };
        Self {
            config,
            targets_by_layout: group_targets_by_layout(config),
            seed,
            block_size,
            common_cases,
        }
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The indexes of the cases that share a process with the case at `index`.
    fn find_block(&self, index: u64) -> Range<u64> {
        if let Some(size) = self.block_size {
            let start = index - index % size;
            return start..start.saturating_add(size);
        }
        // The run has a limit on processes and none on cases. The blocks double in size twelve times, and
        // the last one has no end.
        let max_processes = self
            .config
            .capabilities
            .max_processes
            .map_or(1, |count| u64::from(count.get()));
        let mut start = 0;
        for block_index in 0..max_processes - 1 {
            let end = start + (BLOCK_SIZE << (block_index / max_processes.div_ceil(12)));
            if index < end {
                return start..end;
            }
            start = end;
        }
        start..u64::MAX
    }

    /// If the case at `index` is part of a sweep, that sweep's number and the index of its common case.
    /// Every second block belongs to a sweep, until all sweeps are done.
    fn find_sweep(&self, index: u64) -> Option<(u64, usize)> {
        let (block_index, length) = (index / BLOCK_SIZE, self.common_cases.len() as u64);
        let offset = block_index / 2 * BLOCK_SIZE + index % BLOCK_SIZE;
        (block_index % 2 == 1 && offset < SWEEP_COUNT * length)
            .then(|| (offset / length, (offset % length) as usize))
    }

    fn generate_setting(&self, block_start: u64) -> Setting {
        let (mut rng, layouts) = (make_rng(self.seed, block_start), &self.targets_by_layout);
        let tagged_layout_count = layouts
            .iter()
            .filter(|targets| targets[0].format() != Format::NONE)
            .count()
            .max(1);
        let targets = match self.find_sweep(block_start) {
            // Only the later releases of a layout have every kind.
            Some((sweep, _)) => {
                let targets =
                    &layouts[(self.seed.wrapping_add(sweep) % tagged_layout_count as u64) as usize];
                &targets[targets.len() / 2..]
            }
            // Targets without tagged pointers need few cases.
            None if rng.u8(..32) == 0 => &layouts[layouts.len() - 1],
            None => &layouts[rng.usize(..tagged_layout_count)][..],
        };
        let target = targets[rng.usize(..targets.len())];
        arbitrary_setting(
            &self.config.capabilities,
            &mut Unstructured::new(&generate_bytes::<32>(&mut rng)),
            target,
        )
    }

    /// The request at `index`, or `None` if the declaration allows none in this process.
    #[inline]
    fn generate_request(&self, setting: &Setting, index: u64) -> Option<Request> {
        let process = setting.process();
        let is_declared = |request: &Request| self.config.declares_request(setting, request);
        if let Some((_, common_index)) = self.find_sweep(index) {
            let CommonCase { operation, value } = &self.common_cases[common_index];
            if let Some(request) =
                common_values::make_request(process, *operation, value).filter(is_declared)
            {
                return Some(request);
            }
        }
        let Capabilities {
            operations, kinds, ..
        } = &self.config.capabilities;
        let mut rng = make_rng(!self.seed, index);
        (0..MAX_ATTEMPTS).find_map(|_| {
            // The smaller of two choices favors decoding and encoding, and numbers and strings.
            let operation = *rng.choice(operations).min(rng.choice(operations))?;
            let declared_kind = rng
                .choice(kinds)
                .min(rng.choice(kinds))
                .copied()
                .unwrap_or(Kind::Opaque);
            let is_any_kind = self.config.sends_undeclared_kinds()
                && operation == Operation::Decode
                && rng.u8(..16) == 0;
            let kind = if is_any_kind {
                *rng.choice(Kind::ALL)?
            } else {
                declared_kind
            };
            arbitrary_request(
                &mut Unstructured::new(&generate_bytes::<64>(&mut rng)),
                process,
                operation,
                kind,
            )
            .filter(is_declared)
        })
    }

    /// The cases at `indexes`, which must ascend.
    pub fn generate(&self, indexes: impl Iterator<Item = u64>) -> impl Iterator<Item = TestInput> {
        let mut current: Option<(Range<u64>, Setting)> = None;
        indexes.filter_map(move |index| {
            current.take_if(|(block, _)| !block.contains(&index));
            let (_, setting) = current.get_or_insert_with(|| {
                let block = self.find_block(index);
                let setting = self.generate_setting(block.start);
                (block, setting)
            });
            Some(TestInput {
                setting: *setting,
                request: self.generate_request(setting, index)?,
            })
        })
    }
}
