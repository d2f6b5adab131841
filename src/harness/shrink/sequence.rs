//! Minimizes the requests that precede an order-dependent failure, by delta debugging.

use crate::harness::input::TestInput;

/// A short subsequence of `history` after which `failing_input` still fails, or `None` if it does not
/// fail even after all of `history`.
///
/// `reproduces` executes a subsequence and then `failing_input` in a new process. It returns `None` when
/// its budget is exhausted, and the shortest subsequence so far is then the result.
pub(in crate::harness) fn minimize_sequence(
    history: &[TestInput],
    failing_input: &TestInput,
    mut reproduces: impl FnMut(&[TestInput]) -> Option<bool>,
) -> Option<Vec<TestInput>> {
    // A stale cache needs only the requests for the same word, and a reused buffer only the latest ones.
    let same_request = Vec::from_iter(
        history
            .iter()
            .filter(|input| input.request == failing_input.request)
            .cloned(),
    );
    let suffix_lengths = (0..)
        .map(|power| 8_usize.pow(power))
        .take_while(|&length| length < history.len());
    let suffixes = suffix_lengths.map(|length| &history[history.len() - length..]);
    let mut candidates = [&same_request[..]]
        .into_iter()
        .chain(suffixes)
        .chain([history]);
    let mut shortest = candidates
        .find(|candidate| !candidate.is_empty() && reproduces(candidate) == Some(true))?
        .to_vec();

    let mut chunk_length = shortest.len() / 2;
    while chunk_length > 0 {
        let mut start = 0;
        while start < shortest.len() && shortest.len() > chunk_length {
            let end = shortest.len().min(start + chunk_length);
            let without_chunk = [&shortest[..start], &shortest[end..]].concat();
            match reproduces(&without_chunk) {
                Some(true) => shortest = without_chunk,
                Some(false) => start = end,
                None => return Some(shortest),
            }
        }
        chunk_length /= 2;
    }
    Some(shortest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::testing::parse_input;

    #[test]
    fn minimize_sequence_keeps_only_the_necessary_requests() {
        let decode = |word: u64| parse_input(&format!("arm64-apple-ios17: decode {word:#x}"));
        let history = Vec::from_iter((0..1000).map(decode));
        let necessary = [decode(17), decode(600)];
        let reproduces =
            |inputs: &[TestInput]| Some(necessary.iter().all(|input| inputs.contains(input)));
        assert_eq!(
            minimize_sequence(&history, &decode(5000), reproduces),
            Some(necessary.to_vec())
        );
        assert_eq!(
            minimize_sequence(&history[..600], &decode(5000), reproduces),
            None
        );
    }
}
