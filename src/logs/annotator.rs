//! The entry points, which connect the parser, the classifier and the writer.

use super::annotation::Annotation;
use super::batches::{BatchReader, spawn_batch_readers};
use super::chunk::{ReadMode, decode_utf16};
use super::classifier::{Classifier, Evidence};
use super::error::{LogError, Warning};
use super::lookahead::Lookahead;
use super::record::Batch;
use super::shared_file::SharedFile;
use super::writer::{FormattedBatch, OutputFormat, Writer};
use crate::inference::ProcessConstraints;
use std::collections::VecDeque;
use std::io::{Read, Seek, Write};
use std::sync::mpsc;
use std::thread;

/// How many formatted batches may wait for the writer.
const WRITE_QUEUE_LENGTH: usize = 16;

/// Finds and decodes the tagged pointers in logs. It keeps no state between logs.
///
/// A log may be any bytes. One that starts with a UTF-16 byte order mark is converted to UTF-8.
///
/// ```
/// let log = "\
/// Demo[300:1] -[__NSCFNumber length]: unrecognized selector sent to instance 0x29f4f1b63faae473
/// Demo[300:1] selected <NSIndexPath: 0x29f4f1b63faaeebd> {length = 1, path = 0}
/// ";
/// let annotations = objtag::logs::Annotator::default().annotate_slice(log.as_bytes())?;
/// assert_eq!(annotations[0].to_string(), "int 10");
/// assert_eq!(annotations[1].obfuscator, Some(0x29f4_f1b6_3faa_ee54));
/// # Ok::<(), objtag::logs::LogError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Annotator {
    constraints: ProcessConstraints,
}

impl Annotator {
    /// Creates an annotator for processes that satisfy `constraints`. A target in them overrides a report's header.
    pub fn new(constraints: ProcessConstraints) -> Self {
        Self { constraints }
    }

    /// Returns the annotations of a log in memory. A line can explain earlier ones.
    ///
    /// # Errors
    ///
    /// If a line is longer than [`MAX_LINE_BYTES`](super::MAX_LINE_BYTES).
    pub fn annotate_slice(&self, log: &[u8]) -> Result<Vec<Annotation>, LogError> {
        let mut classifier = Classifier::new(&self.constraints);
        let mut lookahead = Lookahead::new(|| BatchReader::new(log, ReadMode::Buffered));
        let mut annotations = Vec::new();
        while let Some(batch) = lookahead.next_batch(&mut classifier.table)? {
            classifier.classify_batch(batch, Evidence::AlreadyAdded, |_, annotation| {
                annotations.push(annotation)
            });
        }
        Ok(annotations)
    }

    /// Annotates a file from its current position, and returns the warnings. A line can explain earlier ones.
    ///
    /// # Errors
    ///
    /// If reading or writing fails, or a line is too long. The lines before that point have been written.
    pub fn annotate_seekable(
        &self,
        log: impl Read + Seek + Send,
        format: OutputFormat<'_>,
        output: impl Write,
    ) -> Result<Vec<Warning>, LogError> {
        let file = SharedFile::new(log).map_err(LogError::Read)?;
        let mut classifier = Classifier::new(&self.constraints);
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(WRITE_QUEUE_LENGTH);
            let (file, classifier) = (&file, &mut classifier);
            scope.spawn(move || {
                let mut lookahead = Lookahead::new(|| spawn_batch_readers(scope, file.open()));
                while let Some(result) = lookahead.next_batch(&mut classifier.table).transpose() {
                    let formatted = result.map(|batch| {
                        format_batch(classifier, batch, Evidence::AlreadyAdded, format)
                    });
                    if sender.send(formatted).is_err() {
                        break;
                    }
                }
            });
            let mut writer = Writer::new(output, format);
            let mut lines = decode_utf16(file.open());
            receiver
                .into_iter()
                .try_for_each(|batch| writer.write_batch(&batch?, &mut lines))
        })?;
        Ok(classifier.into_warnings())
    }

    /// Annotates a log as it arrives, and returns the warnings. A line explains only later ones.
    ///
    /// Each line is written before the next read, unless it is part of an unfinished JSON value or CSV row.
    ///
    /// # Errors
    ///
    /// As for [`Self::annotate_seekable`].
    pub fn annotate_stream(
        &self,
        log: impl Read,
        format: OutputFormat<'_>,
        output: impl Write,
    ) -> Result<Vec<Warning>, LogError> {
        let mut classifier = Classifier::new(&self.constraints);
        let mut writer = Writer::new(output, format);
        let mut batches = BatchReader::new(log, ReadMode::Live);
        let mut unwritten_lines = VecDeque::new();
        while let Some(batch) = batches.next().transpose()? {
            if format == OutputFormat::Text {
                unwritten_lines.extend(batches.last_lines());
            }
            let formatted = format_batch(&mut classifier, batch, Evidence::AddInOrder, format);
            writer.write_batch(&formatted, &mut unwritten_lines)?;
        }
        Ok(classifier.into_warnings())
    }
}

fn format_batch(
    classifier: &mut Classifier,
    batch: Batch,
    evidence: Evidence,
    format: OutputFormat<'_>,
) -> FormattedBatch {
    let mut formatted = FormattedBatch::new(&batch);
    classifier.classify_batch(batch, evidence, |offset, annotation| {
        formatted.push(offset, &annotation, format)
    });
    formatted
}
