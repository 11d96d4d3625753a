//! Keeps a verdict from flickering, by looking back over a few seconds.

use std::time::Duration;

use super::{Doubt, Judged, Verdict, VerdictKind};

/// A new outcome takes over once it has held this long, over at least two intervals.
const SETTLED: Duration = Duration::from_millis(1500);
/// One interval of this length speaks for itself.
const LONG: Duration = Duration::from_secs(3);
/// At the shortest intervals the look-back ends before [`SETTLED`] does.
const MANY: usize = 40;
const WINDOW: Duration = Duration::from_secs(6);

/// The outcome to show for the last of these intervals, which are oldest first.
pub fn steady<'a>(past: impl DoubleEndedIterator<Item = &'a Judged>) -> Result<Verdict, Doubt> {
    let mut age = Duration::ZERO;
    let in_window = |judged: &&Judged| {
        let next = age.saturating_add(judged.interval);
        std::mem::replace(&mut age, next) < WINDOW
    };
    let window: Vec<_> = past.rev().take_while(in_window).collect();
    // Nothing is said over missing or doubtful counts, and such an interval is no vote either.
    let blind = |judged: &Judged| matches!(judged.outcome, Err(Doubt::NoBandwidth | Doubt::Untrusted));
    let newest = *window.first().ok_or(Doubt::NoBandwidth)?;
    let seeing: Vec<_> = window.iter().copied().filter(|judged| !blind(judged)).collect();
    let chosen = if blind(newest) { None } else { last_settled(&seeing).or_else(|| gravest_common(&seeing)) };
    // A burst on an idle machine must show at once.
    let chosen = chosen.filter(|chosen| *chosen != Ok(VerdictKind::Idle));
    let Some(held) = chosen.and_then(|chosen| window.iter().position(|judged| kind(judged) == chosen)) else {
        return newest.outcome.clone();
    };
    let mut verdict = window[held].outcome.clone()?;
    if held > 0 {
        let age: f64 = window[..held].iter().map(|judged| judged.interval.as_secs_f64()).sum();
        verdict.evidence = format!("{age:.1} s ago, {}", verdict.evidence);
    }
    Ok(verdict)
}

type Outcome = Result<VerdictKind, Doubt>;

fn kind(judged: &Judged) -> Outcome {
    judged.outcome.as_ref().map(|verdict| verdict.kind).map_err(|doubt| *doubt)
}

fn last_settled(newest_first: &[&Judged]) -> Option<Outcome> {
    let settled = |run: &&[&Judged]| {
        let held = run.iter().fold(Duration::ZERO, |held, judged| held.saturating_add(judged.interval));
        held >= LONG || run.len() >= MANY || (run.len() >= 2 && held >= SETTLED)
    };
    newest_first.chunk_by(|a, b| kind(a) == kind(b)).find(settled).map(|run| kind(run[0]))
}

/// Where outcomes take turns, a majority would take turns too.
fn gravest_common(window: &[&Judged]) -> Option<Outcome> {
    let kinds = crate::machine::distinct(window.iter().map(|judged| kind(judged)));
    kinds.into_iter().find(|each| 3 * window.iter().filter(|judged| kind(judged) == *each).count() >= window.len())
}
