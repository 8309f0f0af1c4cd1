//! Timing several ways to do the same steps, and checking that they agree.

use std::{
    hint::black_box,
    ops::Range,
    time::{Duration, Instant},
};

/// One way to do a case's steps.
pub trait Runner {
    /// Does a step and gives the keys that it delivers.
    fn step(&mut self, nth: usize) -> &[u32];

    /// Does the steps and sums their keys.
    fn run(&mut self, steps: Range<usize>) -> u32 {
        steps.fold(0, |sum, nth| self.step(nth).iter().fold(sum, |sum, &key| sum.wrapping_add(key)))
    }
}

/// A runner made of some state and a function of it.
struct Stepper<S, F>(S, F);

impl<S, F: FnMut(&mut S, usize) -> &[u32]> Runner for Stepper<S, F> {
    #[inline]
    fn step(&mut self, nth: usize) -> &[u32] {
        (self.1)(&mut self.0, nth)
    }
}

/// A named runner, which starts from the same state in every round.
pub struct Entrant<'a> {
    name: &'static str,
    start: Box<dyn Fn() -> Box<dyn Runner + 'a> + 'a>,
}

impl<'a> Entrant<'a> {
    /// `start` is not timed; `step` is.
    pub fn new<S: 'a>(
        name: &'static str,
        start: impl Fn() -> S + 'a,
        step: impl Fn(&mut S, usize) -> &[u32] + Copy + 'a,
    ) -> Self {
        Self { name, start: Box::new(move || Box::new(Stepper(start(), step))) }
    }
}

/// Our time for a step, and that of the fastest peer.
pub struct Outcome {
    pub ours_ns: f64,
    pub peer: &'static str,
    pub peer_ns: f64,
}

/// The elapsed time and the sum of the keys at each checkpoint.
type Splits = Vec<(Duration, u32)>;

/// Step 0 warms up; the others are timed. Every entrant must deliver the same keys.
///
/// A peer leaves the race once it is far behind the best one so far, so list the likely winner
/// first. Those that stay take turns with us, and each side's best round counts.
pub fn race<'a>(steps: usize, ours: &Entrant<'a>, peers: &[Entrant<'a>]) -> Outcome {
    let mut first_answer = None;
    let mut round = |entrant: &Entrant<'_>, pace: Option<&Splits>| {
        let mut runner = (entrant.start)();
        let answer = runner.step(0);
        let expected = first_answer.get_or_insert_with(|| answer.to_vec());
        assert!(answer == expected, "{} gives other keys, or another order", entrant.name);
        time(runner.as_mut(), steps, pace)
    };
    let total = |splits: &Splits| splits.last().map_or(Duration::ZERO, |split| split.0);

    let mut our_best = round(ours, None).expect("a round without a pace is finished");
    let mut finishers: Vec<(&Entrant<'_>, Splits)> = Vec::new();
    for peer in peers {
        let pace = finishers.iter().map(|(_, splits)| splits).min_by_key(|splits| total(splits));
        if let Some(splits) = round(peer, pace) {
            let agrees = splits.iter().zip(&our_best).all(|(theirs, ours)| theirs.1 == ours.1);
            assert!(agrees, "{} gives other keys", peer.name);
            finishers.push((peer, splits));
        }
    }
    finishers.sort_by_key(|(_, splits)| total(splits));
    finishers.truncate(3);

    let started = Instant::now();
    for _ in 0..6 {
        let finalists = finishers.iter_mut().map(|(peer, best)| (*peer, best));
        for (entrant, best) in std::iter::once((ours, &mut our_best)).chain(finalists) {
            if let Some(splits) = round(entrant, None).filter(|splits| total(splits) < total(best))
            {
                *best = splits;
            }
        }
        if started.elapsed() > Duration::from_millis(40) {
            break;
        }
    }
    let per_step = |splits: &Splits| total(splits).as_secs_f64() * 1e9 / (steps - 1) as f64;
    let (peer, splits) = finishers.iter().min_by_key(|(_, splits)| total(splits)).expect("a peer");
    Outcome { ours_ns: per_step(&our_best), peer: peer.name, peer_ns: per_step(splits) }
}

/// Times steps `1..steps`, with a checkpoint at each power of two. Gives up when far behind `pace`.
fn time(runner: &mut dyn Runner, steps: usize, pace: Option<&Splits>) -> Option<Splits> {
    let (mut splits, mut done) = (Splits::with_capacity(32), 1);
    let started = Instant::now();
    while done < steps {
        let next = steps.min(2 * done);
        let sum = black_box(runner.run(done..next));
        let elapsed = started.elapsed();
        let limit = |pace: &Splits| pace[splits.len()].0.mul_f64(1.5) + Duration::from_millis(1);
        if pace.is_some_and(|pace| elapsed > limit(pace)) {
            return None;
        }
        splits.push((elapsed, sum));
        done = next;
    }
    Some(splits)
}
