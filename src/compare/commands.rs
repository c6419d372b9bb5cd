//! The command lines on which two programs are tried.

use super::attempt::Tried;
use super::judge::Mismatch;
use super::reasons::Weight;
use super::search::Search;
use super::{Kind, Shown, inputs};
use crate::api::model::Primitive;
use crate::ir::program::{Action, WholeProgram};
use crate::ir::term::{Function, Op, Term, Type};
use crate::limits::{OPTION_VALUES, PAIR_VALUES, RUN_VALUES};
use crate::solve::player::whole::{Run, Trial};
use crate::source::Symbol;

/// The least integer that a `float` cannot hold.
const WIDE: i64 = (1 << 24) + 1;
/// What an option is given: a small odd number, or if the original refuses that, a round one.
const OPTION_NUMBERS: [i64; 2] = [3, 32];

/// With so large an argument the original may overflow, so only lost digits count.
pub fn counts(trial: &Trial, mismatch: &Mismatch) -> bool {
    !trial.arguments.contains(&WIDE)
        || matches!(mismatch.kind, Kind::Value { port: Shown::Int(ours), original: Shown::Int(theirs), .. }
            if ours.abs_diff(theirs) <= theirs.unsigned_abs() >> 16)
}

/// Whether a kernel turns a floating-point number into an integer.
fn truncates(program: &WholeProgram) -> bool {
    let truncates = |term: Term| matches!(program.terms[term].op, Op::Apply(Function::ToInt { .. }, from) if matches!(from.ty(), Type::Float(_)));
    program.terms.from(0).any(|term| truncates(term) && !program.is_hosts(term))
}

/// The words such as `-n` that a program names, and those of its `getopt` that take a value.
fn options(program: &WholeProgram) -> Vec<Symbol> {
    let calls = program.effects.iter().filter(|it| matches!(it.action, Action::Call(Primitive::Options)));
    let lists: Vec<usize> = calls.filter_map(|it| Some(it.args.first()?.position())).collect();
    let mut found = Vec::new();
    for effect in &program.effects {
        let (Action::Text(text), Some(address)) = (effect.action, effect.result) else { continue };
        let word = text.trim_start_matches('-');
        if lists.contains(&address.position()) {
            let letters = text.chars().zip(text.chars().skip(1)).filter(|&(it, next)| it != ':' && next == ':');
            found.extend(letters.map(|(letter, _)| Symbol::from(&format!("-{letter}"))));
        } else if word.len() < text.len() && word.starts_with(char::is_alphabetic) && !word.contains(' ') {
            found.push(text);
        }
    }
    found
}

impl Search<'_> {
    /// Plays the original up to its first launch, if it gets there.
    fn start(&mut self, trial: &Trial) -> Option<Run> {
        let run = self.wholes[0].play(&Trial { is_sampled: true, ends_at_launch: true, ..trial.clone() });
        self.spent.update(|it| it + run.spent);
        self.note_end(0, run.end, &run);
        run.has_launched().then_some(run)
    }

    pub fn command_lines(&mut self) {
        let original = &self.wholes[0].program;
        let mut lines: Vec<Vec<i64>> = inputs::argument_counts(original)
            .into_iter()
            .flat_map(|count| (0..).map_while(move |row| inputs::first_command_line(count, row)))
            .collect();
        lines.dedup();
        let mut start = |line: Vec<i64>| {
            let (count, trial) = (line.len(), self.trial(line));
            Some((count, (self.spent.get() <= PAIR_VALUES / 4).then(|| self.start(&trial))??))
        };
        let Some((count, run)) = lines.into_iter().find_map(&mut start) else {
            return self.give_up(
                Weight::NoInput,
                "no arguments were found with which the CUDA original launches a kernel".to_owned(),
            );
        };
        let (mut too_large, mut compared) = (Vec::new(), None);
        for line in inputs::command_lines(original, &run, count) {
            let is_larger = |known: &Vec<i64>| line.iter().zip(known).all(|(new, known)| new >= known);
            let is_wanted = self.goes_on() && too_large.len() < 2 && !too_large.iter().any(is_larger);
            match is_wanted.then(|| self.attempt(self.trial(line.clone()), false)) {
                Some(Tried::TooLarge) => too_large.push(line),
                Some(Tried::Hopeless) => return,
                Some(Tried::Compared) => _ = compared.get_or_insert(line),
                _ => {}
            }
        }
        compared.iter().for_each(|line| self.wide_integers(line));
        let is_open = self.standings.iter().any(|it| it.verdict.is_none()) && !self.differs();
        if let Some(line) = too_large.into_iter().next().filter(|_| is_open)
            && self.attempt(Trial { is_sampled: true, ..self.trial(line.clone()) }, false) == Tried::Compared
        {
            compared.get_or_insert(line);
        }
        compared.iter().for_each(|line| self.each_option(line));
    }

    /// A port that takes integers through floats, where its original does not, may lose digits of large ones.
    fn wide_integers(&mut self, line: &[i64]) {
        if !truncates(&self.wholes[1].program) || truncates(&self.wholes[0].program) {
            return;
        }
        for at in 0..line.len() {
            let mut trial = Trial { fuel: RUN_VALUES / 4, ..self.trial(line.to_vec()) };
            trial.arguments[at] = WIDE;
            if !self.differs() && self.spent.get() < PAIR_VALUES {
                self.attempt(trial, false);
            }
        }
    }

    /// Puts each option that both programs have, with a number, before a line that they take.
    fn each_option(&mut self, line: &[i64]) {
        let [theirs, ours] = self.programs().map(options);
        let budget = self.spent.get() + OPTION_VALUES;
        for option in theirs.into_iter().filter(|it| ours.contains(it)) {
            for number in OPTION_NUMBERS {
                if self.differs() || self.spent.get() > budget {
                    return;
                }
                let trial = Trial { option: Some(option), ..self.trial([&[number], line].concat()) };
                let Some(run) = self.start(&trial) else { continue };
                if run.parsed.iter().any(|it| it.position == 1) && self.attempt(trial.clone(), false) == Tried::TooLarge
                {
                    self.attempt(Trial { is_sampled: true, ..trial }, false);
                }
                break;
            }
        }
    }
}
