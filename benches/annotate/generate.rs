//! Generates the logs that the benchmark annotates.

use fastrand::Rng;
use objtag::{Object, Permutation, Process, Target};
use serde_json::json;
use std::io::{self, BufWriter, Write};

const MESSAGES: [&str; 6] = [
    "Task finished with status 200 after 134 ms, 5120 bytes received",
    "Loaded configuration from /var/mobile/Containers/Data/Application/Library/Preferences",
    "Connection 12: received failure notification, will retry in 30 seconds",
    "Scene update completed: foreground, active, orientation portrait",
    "Cache hit for key thumbnails/2F6A7C1E-90B4-4D52-8E31-7A5C0D9B64F3",
    "Saving 3 objects to the persistent store",
];

/// The number of processes that write to a text log at the same time.
const CONCURRENT_PROCESSES: usize = 50;

/// One line in this many of a text log has a tagged pointer.
const LINES_PER_POINTER: u64 = 20;

/// A process exits after this many tagged pointers on average.
const POINTERS_PER_PROCESS: u8 = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LogKind {
    /// Text in which only the pointers are in hex.
    NsLog,
    /// Text in which every line also has a thread and an activity in hex.
    Unified,
    /// One Sentry event per line, each with a key.
    JsonLines,
    /// One pretty-printed object with an array of such events.
    PrettyJson,
    /// One event per row, each with a key.
    Csv,
}

impl LogKind {
    pub const ALL: [Self; 5] = [
        Self::NsLog,
        Self::Unified,
        Self::JsonLines,
        Self::PrettyJson,
        Self::Csv,
    ];
}

/// Writes a log of slightly more than `size` bytes.
pub fn write_log(kind: LogKind, size: usize, output: impl Write) -> io::Result<()> {
    let (header, separator, footer) = match kind {
        LogKind::PrettyJson => ("{\n  \"events\": [\n", ",\n", "\n  ]\n}\n"),
        LogKind::Csv => ("id,title,tags[objtag],breadcrumb,os\n", "\n", "\n"),
        _ => ("", "\n", "\n"),
    };
    let mut output = BufWriter::new(output);
    let mut generator = Generator::new();
    output.write_all(header.as_bytes())?;
    let mut length = 0;
    for index in 0.. {
        let entry = match kind {
            LogKind::NsLog | LogKind::Unified => generator.generate_line(kind, index),
            _ => generator.generate_event(kind, index),
        };
        length += entry.len() + separator.len();
        output.write_all(entry.as_bytes())?;
        if length > size {
            break;
        }
        output.write_all(separator.as_bytes())?;
    }
    output.write_all(footer.as_bytes())?;
    output.flush()
}

struct Generator {
    rng: Rng,
    launch_count: u32,
    running: Vec<(u32, Process)>,
}

impl Generator {
    fn new() -> Self {
        let mut generator = Self {
            rng: Rng::with_seed(1),
            launch_count: 100,
            running: Vec::new(),
        };
        generator.running = (0..CONCURRENT_PROCESSES)
            .map(|_| generator.launch())
            .collect();
        generator
    }

    /// Returns a new process with its PID.
    fn launch(&mut self) -> (u32, Process) {
        let format = "arm64-apple-ios17".parse::<Target>().unwrap().format();
        let obfuscator = self.rng.u64(..) & format.obfuscator_mask();
        let permutation = Permutation::from_index(self.rng.u16(..Permutation::COUNT));
        let process = Process::new(format).with_obfuscator(obfuscator).unwrap();
        self.launch_count += 1;
        (
            self.launch_count % 99_999,
            process.with_permutation(permutation).unwrap(),
        )
    }

    fn choose_message(&mut self) -> &'static str {
        MESSAGES[self.rng.usize(..MESSAGES.len())]
    }

    /// Returns the line with this `index`. The lines are a millisecond apart.
    fn generate_line(&mut self, kind: LogKind, index: u64) -> String {
        let slot = self.rng.usize(..self.running.len());
        let (pid, process) = self.running[slot];
        let thread = self.rng.u32(0x1000..0x9_0000);
        let (hours, minute, second) = (index / 3_600_000, index / 60_000 % 60, index / 1000 % 60);
        let (day, hour, millisecond) = (1 + hours / 24, hours % 24, index % 1000);
        let time = format!("2024-04-{day:02} {hour:02}:{minute:02}:{second:02}.{millisecond:03}");
        let prefix = match kind {
            LogKind::NsLog => format!("{time} Demo[{pid}:{thread}] "),
            _ => format!(
                "{time}000+0200 {thread:<#10x} Default     {:21}{pid:<6} 0    Demo: ",
                "0x0"
            ),
        };
        if !index.is_multiple_of(LINES_PER_POINTER) {
            return prefix + self.choose_message();
        }
        if self.rng.u8(..POINTERS_PER_PROCESS) == 0 {
            self.running[slot] = self.launch();
        }
        // A fifth of the pointers reveal the obfuscator.
        if self.rng.u8(..5) == 0 {
            let row = self.rng.u64(..500);
            let word = process.encode(Object::IndexPath(&[0, row])).unwrap();
            return format!(
                "{prefix}selected <NSIndexPath: {word:#x}> {{length = 2, path = 0 - {row}}}"
            );
        }
        prefix + &self.generate_exception(&process)
    }

    fn generate_exception(&mut self, process: &Process) -> String {
        let (class, object) = if self.rng.bool() {
            ("__NSCFNumber", Object::Long(self.rng.i64(0..100_000)))
        } else {
            (
                "NSTaggedPointerString",
                Object::String(["en", "user_id", "Intel Iris"][self.rng.usize(..3)]),
            )
        };
        let word = process.encode(object).unwrap();
        format!("-[{class} count]: unrecognized selector sent to instance {word:#x}")
    }

    fn generate_event(&mut self, kind: LogKind, index: u64) -> String {
        let (_, process) = self.launch();
        let [number, string] =
            [Object::Int(1), Object::String("L")].map(|object| process.encode(object).unwrap());
        let key = format!("{number:#x}=int:1 {string:#x}=string:L");
        let reason = self.generate_exception(&process);
        if kind == LogKind::Csv {
            return format!(
                "{index},{reason},{key},\"{}\",iOS 17.2",
                self.choose_message()
            );
        }
        let breadcrumbs: Vec<_> = (0..8)
            .map(|_| json!({ "message": self.choose_message() }))
            .collect();
        let event = json!({
            "breadcrumbs": { "values": breadcrumbs },
            "contexts": { "device": { "arch": "arm64e" }, "os": { "name": "iOS", "version": "17.2" } },
            "event_id": index,
            "exception": { "values": [{ "type": "NSInvalidArgumentException", "value": reason }] },
            "tags": [["level", "fatal"], ["objtag", key]],
        });
        if kind == LogKind::JsonLines {
            format!("{event}")
        } else {
            format!("{event:#}")
        }
    }
}
