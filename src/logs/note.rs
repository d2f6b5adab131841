//! The text and the JSON form of an annotation.

use super::annotation::{
    Annotation, Assumption, ConditionalInterpretation, Conflict, FalsePositiveKind, Hint,
};
use super::record::{CrashThread, Register};
use crate::Kind;
use crate::inference::json::JsonObject;
use crate::inference::{SwiftWord, ValueConstraint};
use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter};

impl Display for Assumption {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unobfuscated => f.write_str("unobfuscated"),
            Self::Formats(formats) => write!(f, "on {formats}"),
            Self::Tag(tag) => write!(f, "its class is {}", tag.class_name().unwrap_or("unnamed")),
            Self::SameProcess { evidence_line } => {
                let evidence = match evidence_line {
                    Ordering::Less => "revealed its obfuscator further up",
                    Ordering::Equal => "reveals its obfuscator on this line",
                    Ordering::Greater => "reveals its obfuscator further down",
                };
                write!(f, "this process is the one that {evidence}")
            }
            Self::GivenObfuscator => f.write_str("the given obfuscator is that of this process"),
            Self::InferredDateFormat => {
                f.write_str("the date format inferred for this release is right")
            }
            Self::IsObject => f.write_str("this word is an object"),
        }
    }
}

fn format_assumptions(assumptions: &[Assumption]) -> impl Display {
    fmt::from_fn(move |f| {
        for (index, assumption) in assumptions.iter().enumerate() {
            let separator = if index == 0 { "" } else { " and " };
            write!(f, "{separator}{assumption}")?;
        }
        Ok(())
    })
}

impl Display for Annotation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_subject(f)?;
        self.write_location(f)?;
        if let [only] = &self.interpretations[..]
            && !only.assumptions.is_empty()
            && !self.is_obfuscated()
        {
            write!(f, ", if {}", format_assumptions(&only.assumptions))?;
        }
        if let Some(conflict) = self.format_conflict() {
            write!(f, ", but {conflict}")?;
        }
        self.write_hint(f)?;
        match self.obfuscator {
            Some(0) => f.write_str(", so this process is unobfuscated"),
            Some(obfuscator) => write!(f, ", so the obfuscator is {obfuscator:#018x}"),
            None => Ok(()),
        }
    }
}

impl Annotation {
    /// Writes what the word is.
    fn write_subject(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(kind) = self.false_positive {
            return self.write_false_positive(f, kind);
        }
        match &self.interpretations[..] {
            [only] if self.is_obfuscated() => {
                let qualifier = if only.assumptions.is_empty() {
                    ""
                } else {
                    "may be an "
                };
                let class = self
                    .stated
                    .as_ref()
                    .map_or("tagged pointer", ValueConstraint::class_label);
                write!(f, "{qualifier}obfuscated {class}")?;
                self.selector
                    .iter()
                    .try_for_each(|selector| write!(f, ", sent {selector}"))
            }
            [only] if self.is_fault_address => {
                write!(f, "{}, used as an address", only.interpretation)
            }
            [only] => only.interpretation.fmt(f),
            all => {
                for (
                    index,
                    ConditionalInterpretation {
                        interpretation,
                        assumptions,
                    },
                ) in all.iter().enumerate()
                {
                    let separator = if index == 0 { "" } else { "; or " };
                    write!(
                        f,
                        "{separator}{interpretation}, if {}",
                        format_assumptions(assumptions)
                    )?;
                }
                Ok(())
            }
        }
    }

    fn write_false_positive(&self, f: &mut Formatter<'_>, kind: FalsePositiveKind) -> fmt::Result {
        match kind {
            FalsePositiveKind::SwiftPlaceholder => {
                // An address alone does not show that Swift is involved.
                let qualifier = if self.is_fault_address {
                    "probably "
                } else {
                    ""
                };
                let placeholder = SwiftWord::from_word(self.word);
                placeholder
                    .iter()
                    .try_for_each(|placeholder| write!(f, "{qualifier}{placeholder}"))
            }
            FalsePositiveKind::Isa => {
                f.write_str("probably an isa word used as an object: one dereference too many")
            }
            FalsePositiveKind::SmallInteger => {
                f.write_str("probably a small integer used as an object")
            }
        }
    }

    fn write_location(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.register {
            Some(name) if name == Register::STACK.name => f.write_str(", in the stack")?,
            Some(name) => write!(f, ", in {name}")?,
            None => {}
        }
        match self.thread {
            Some(CrashThread {
                number,
                crashed: true,
            }) => write!(f, " of crashed thread {number}"),
            Some(CrashThread {
                number,
                crashed: false,
            }) => write!(f, " of thread {number}"),
            None => Ok(()),
        }
    }

    fn write_hint(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const NEEDS_KEY: &str = "; needs a key: see annotate --recipe";
        if self.false_positive == Some(FalsePositiveKind::SwiftPlaceholder) {
            if self.stated.is_some() || self.selector.is_some() {
                f.write_str("; the class name means nothing")?;
            }
            return f.write_str("; try Thread Sanitizer");
        }
        match self.hint {
            Some(Hint::NeedsKey) => f.write_str(NEEDS_KEY),
            Some(Hint::NeedsKeyOrValue) => {
                let type_name = match self.stated.as_ref().and_then(ValueConstraint::kind) {
                    Some(Kind::Number) | None => "TYPE",
                    Some(kind) => kind.name(),
                };
                let word = self.word;
                write!(
                    f,
                    "{NEEDS_KEY}, or if you know the value, run objtag recover {word:#x}={type_name}:VALUE"
                )
            }
            Some(Hint::NeedsTarget) => f.write_str("; --target would give the obfuscator"),
            Some(Hint::OtherProcess) => f.write_str(
                "; it does not fit the known obfuscator, so it may be of another process",
            ),
            None => Ok(()),
        }
    }

    fn format_conflict(&self) -> Option<String> {
        let cause = match self.conflict? {
            Conflict::WrongTarget => "the target is wrong",
            Conflict::Obfuscated => "the process is obfuscated",
        };
        let stated = self.stated.as_ref()?;
        Some(format!(
            "the line says {stated}: either they conflict or {cause}"
        ))
    }

    /// Appends the JSON object that `objtag annotate --json` prints. `file` becomes its member `file`.
    pub fn write_json(&self, file: Option<&str>, output: &mut Vec<u8>) {
        let mut object = JsonObject::new(output);
        object.add_optional("line", Some(self.line));
        let assumes = if let [only] = &self.interpretations[..] {
            object.add_interpretation(self.word, &only.interpretation);
            (!only.assumptions.is_empty())
                .then(|| format_assumptions(&only.assumptions).to_string())
        } else {
            let alternatives = self
                .interpretations
                .iter()
                .map(|each| (&each.interpretation, format_assumptions(&each.assumptions)));
            object.add_alternatives(self.word, None, alternatives);
            Some("one of the readings holds".to_owned())
        };
        object.add_optional("certain", Some(self.is_certain()));
        object.add_optional("thread", self.thread.map(|thread| thread.number));
        object.add_optional("crashed", self.thread.map(|thread| thread.crashed));
        object.add_optional("register", self.register);
        object.add_optional("assumes", assumes);
        object.add_optional("conflict", self.format_conflict());
        object.add_optional("impostor", self.false_positive);
        if self.is_obfuscated() {
            let kind = self.stated.as_ref().and_then(ValueConstraint::kind);
            object.add_optional("class", kind.map(Kind::name));
            object.add_optional("selector", self.selector.as_deref());
        }
        object.add_optional(
            "obfuscator",
            self.obfuscator.map(|bits| format!("{bits:#018x}")),
        );
        object.add_optional("note", Some(self.to_string()));
        object.add_optional("file", file);
        object.finish();
    }
}
