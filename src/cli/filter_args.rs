//! The options that select cases, which `check` and `vectors` share.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use objtag::Kind;
use objtag::harness::{Filter, TargetRange};
use objtag::suite::{Grade, VERSION, rules};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Filters (each takes a list, separated by commas)")]
pub struct FilterArgs {
    /// Only cases whose ID starts with this
    #[arg(long, value_delimiter = ',')]
    id: Vec<String>,

    /// Only this rule, or this area, such as string
    #[arg(long, value_delimiter = ',', value_parser = parse_rule)]
    rule: Vec<String>,

    /// Only rules with this grade of evidence
    #[arg(long, value_delimiter = ',', value_parser = make_name_parser(&Grade::ALL, Grade::name))]
    grade: Vec<Grade>,

    /// Only this kind of payload
    #[arg(long, value_delimiter = ',', value_parser = make_name_parser(Kind::ALL, Kind::name))]
    kind: Vec<Kind>,

    /// Only these targets, such as arm64-apple-ios or arm64-apple-ios14..17
    #[arg(long, value_delimiter = ',', value_name = "RANGE")]
    target: Vec<TargetRange>,

    /// Exclude what later versions of the suite added [default: that of --known-failures, or the latest]
    #[arg(long, value_name = "N", help_heading = None, value_parser = make_suite_version_parser())]
    suite_version: Option<u32>,
}

pub fn make_suite_version_parser() -> impl TypedValueParser<Value = u32> {
    clap::value_parser!(u32).range(1..=i64::from(VERSION))
}

fn make_name_parser<T: Copy + Send + Sync>(
    all: &'static [T],
    to_name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().copied().map(to_name)).map(move |argument| {
        all.iter()
            .copied()
            .find(|&item| to_name(item) == argument)
            .expect("clap accepts only these names")
    })
}

fn parse_rule(name: &str) -> Result<String, &'static str> {
    let exists = rules()
        .iter()
        .any(|rule| rule.id == name || rule.area() == name);
    exists
        .then(|| name.into())
        .ok_or("expected a rule such as number.range, or an area such as string")
}

impl From<FilterArgs> for Filter {
    fn from(
        FilterArgs {
            id,
            rule,
            grade,
            kind,
            target,
            suite_version,
        }: FilterArgs,
    ) -> Self {
        Self {
            ids: id,
            rules: rule,
            grades: grade,
            kinds: kind,
            targets: target,
            suite_version,
        }
    }
}
