//! Sets of integers: unions of a few runs, each a range together with a congruence.
//!
//! A set that would need more runs loses some, so every operation gives all of the true answer or a part of it.

use crate::limits::MOST_RUNS;

/// Stands for no bound. Products of two such numbers still fit.
const FAR: i128 = 1 << 60;

/// `first`, `first + step` and so on, up to `last`.
#[derive(Clone, Copy, Debug)]
struct Run {
    first: i128,
    last: i128,
    step: i128,
}

#[derive(Clone, Debug, Default)]
pub struct Values(Vec<Run>);

impl Run {
    /// The numbers from `low` to `high` that are congruent to `anchor`.
    fn new(low: i128, high: i128, step: i128, anchor: i128) -> Option<Run> {
        let (low, high) = (low.max(-FAR), high.min(FAR));
        if step == 1 {
            return (low <= high).then_some(Run { first: low, last: high, step });
        }
        let first = low + (anchor - low).rem_euclid(step);
        let last = first + (high - first) / step * step;
        (first <= high).then_some(Run { first, last, step: if first == last { 1 } else { step } })
    }

    /// By the Chinese remainder theorem.
    fn and(self, other: Run) -> Option<Run> {
        let (low, high) = (self.first.max(other.first), self.last.min(other.last));
        if let (Run { step: 1, .. }, run) | (run, Run { step: 1, .. }) = (self, other) {
            return Run::new(low, high, run.step, run.first);
        }
        let (divisor, inverse) = bezout(self.step, other.step);
        let (gap, period) = (other.first - self.first, other.step / divisor);
        let steps = (gap % divisor == 0).then(|| (gap / divisor * inverse).rem_euclid(period))?;
        Run::new(low, high, self.step * period, self.first + self.step * steps)
    }

    fn nearest(self, value: i128) -> i128 {
        let offset = value.clamp(self.first, self.last) - self.first;
        self.first + if self.step == 1 { offset } else { (offset + self.step / 2) / self.step * self.step }
    }

    fn members(self) -> impl Iterator<Item = i128> {
        (0..=(self.last - self.first) / self.step).map(move |count| self.first + count * self.step)
    }
}

/// The greatest common divisor, and the factor of `a` in Bézout's identity.
fn bezout(a: i128, b: i128) -> (i128, i128) {
    let (mut now, mut next) = ((a, 1), (b, 0));
    while next.0 != 0 {
        let quotient = now.0 / next.0;
        (now, next) = (next, (now.0 - quotient * next.0, now.1 - quotient * next.1));
    }
    now
}

impl Values {
    fn of(runs: impl IntoIterator<Item = Option<Run>>) -> Values {
        Values(runs.into_iter().flatten().take(MOST_RUNS).collect())
    }

    pub fn all() -> Values {
        Values::multiples(1)
    }

    pub fn between(low: i64, high: i64) -> Values {
        Values::of([Run::new(low.into(), high.into(), 1, 0)])
    }

    pub fn from(low: i64) -> Values {
        Values::between(low, i64::MAX)
    }

    pub fn only(value: i64) -> Values {
        Values::between(value, value)
    }

    pub fn except(value: i64) -> Values {
        Values::from(value.saturating_add(1)).or(&Values::between(i64::MIN, value.saturating_sub(1)))
    }

    /// What counts as this truth in a test.
    pub fn truth(truth: bool) -> Values {
        if truth { Values::except(0) } else { Values::only(0) }
    }

    pub fn multiples(step: i64) -> Values {
        Values::of([Run::new(-FAR, FAR, i128::from(step).abs().max(1), 0)])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, value: i64) -> bool {
        let value = i128::from(value).clamp(-FAR, FAR);
        self.0.iter().any(|run| run.nearest(value) == value)
    }

    pub fn nearest(&self, value: i64) -> Option<i64> {
        let value = i128::from(value);
        self.0.iter().map(|run| run.nearest(value)).min_by_key(|near| (near - value).abs()).map(|near| near as i64)
    }

    pub fn and(&self, other: &Values) -> Values {
        Values::of(self.0.iter().flat_map(|run| other.0.iter().map(|&with| run.and(with))))
    }

    pub fn or(&self, other: &Values) -> Values {
        Values::of(self.0.iter().chain(&other.0).copied().map(Some))
    }

    /// The `x` for which `x + addend` is in the set.
    pub fn before_adding(&self, addend: i64) -> Values {
        let by = i128::from(addend);
        Values::of(self.0.iter().map(|run| Run::new(run.first - by, run.last - by, run.step, run.first - by)))
    }

    /// The `x` for which `x * factor` is in the set.
    pub fn before_multiplying(&self, factor: i64) -> Values {
        if factor == 0 {
            return if self.contains(0) { Values::all() } else { Values::default() };
        }
        let by = i128::from(factor);
        let divided = |run: &Run| {
            let (a, b) = (run.first / by, run.last / by);
            Run::new(a.min(b), a.max(b), (run.step / by.abs()).max(1), a)
        };
        Values::of(self.and(&Values::multiples(factor)).0.iter().map(divided))
    }

    /// The `x` from 0 up for which `x / divisor` is in the set. The divisor is positive.
    pub fn before_dividing(&self, divisor: i64) -> Values {
        let by = i128::from(divisor);
        let widened = |run: &Run| {
            let Run { first, last, step } = *run;
            let (count, end) = if step == 1 { (1, by - 1) } else { (by.min(MOST_RUNS as i128), 0) };
            let stride = if step == 1 { 1 } else { step * by };
            (0..count).map(move |rest| Run::new(first * by + rest, last * by + rest + end, stride, first * by + rest))
        };
        Values::of(self.and(&Values::from(0)).0.iter().flat_map(widened))
    }

    /// The `x` from 0 up for which `x % modulus` is in the set. The modulus is positive.
    pub fn before_remainder(&self, modulus: i64) -> Values {
        let rests = self.and(&Values::between(0, modulus - 1));
        let rests = rests.0.iter().flat_map(|run| run.members()).take(MOST_RUNS);
        Values::of(rests.map(|rest| Run::new(0, FAR, modulus.into(), rest)))
    }
}
