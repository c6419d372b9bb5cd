//! The IR of one root as text, for developers: `--dump ir`. Its form is no contract.
//!
//! A term is `%n` and is defined once, before the first line that uses it. A constant stands for itself.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::host::Host;
use super::kernel::{Entry, Kernel};
use super::term::{Num, Op, PathId, Term, Terms};
use crate::coverage::Ledger;
use crate::source::{Loc, Sources};

pub struct Dump<'d> {
    terms: &'d Terms,
    sources: &'d Sources,
    defined: BTreeSet<Term>,
    paths: BTreeSet<PathId>,
    text: String,
}

impl<'d> Dump<'d> {
    pub fn of(root: Loc, terms: &'d Terms, kernels: &[Kernel], host: &Host, sources: &'d Sources) -> String {
        let mut dump = Dump { terms, sources, defined: BTreeSet::new(), paths: BTreeSet::new(), text: String::new() };
        dump.line(0, format!("root {}", sources.text(root.site)), root);
        kernels.iter().for_each(|kernel| dump.kernel(kernel));
        dump.host(host, root);
        dump.text
    }

    fn line(&mut self, indent: usize, text: String, loc: Loc) {
        let file = self.sources.file(loc.site.file);
        let text = format!("{:indent$}{text}", "");
        let _ = writeln!(self.text, "{text:79} ; {}:{}", file.name, file.line(loc.site.start));
    }

    fn kernel(&mut self, kernel: &Kernel) {
        let how = if let Entry::Launch { .. } = kernel.entry { "launched" } else { "alone" };
        self.line(2, format!("kernel, {how}"), kernel.function);
        let (global, local) = (self.list(kernel.global), self.list(kernel.local));
        let (pin, path) = (self.list(kernel.pin.map(|pin| pin.size)), self.path(kernel.root));
        self.line(4, format!("global [{global}] local [{local}] sub-group [{pin}]{path}"), kernel.launched_at);
        let mut syncs = kernel.syncs.iter().peekable();
        for position in 0..=kernel.accesses.len() {
            while let Some(sync) = syncs.next_if(|sync| sync.position <= position) {
                let what = sync.waits.map_or("fence".to_owned(), |scope| format!("barrier {scope:?}"));
                let (space, path) = (sync.model.space, self.path(sync.path));
                self.line(4, format!("{what} over {space:?}{path}"), sync.model.declared);
            }
            let Some(access) = kernel.accesses.get(position) else { break };
            let (address, path) = (self.term(access.address), self.path(access.path));
            let what = access.stored.map_or("load".to_owned(), |value| format!("store {} at", self.term(value)));
            let kind = if access.atomic.is_some() { "atomic " } else { "" };
            self.line(4, format!("{kind}{what} {address}{path}"), access.loc);
        }
        for collective in &kernel.collectives {
            let (operands, path) = (self.list([collective.operand, collective.source]), self.path(collective.path));
            self.line(
                4,
                format!("collective {} {:?} ({operands}){path}", collective.name, collective.scope),
                collective.loc,
            );
        }
        self.ledger(&kernel.ledger);
    }

    fn host(&mut self, host: &Host, root: Loc) {
        self.line(2, "host".to_owned(), root);
        for event in &host.events {
            let path = self.path(event.path);
            let _ = writeln!(self.text, "    {:?}{path}", event.action);
        }
        self.ledger(&host.ledger);
    }

    fn ledger(&mut self, ledger: &Ledger) {
        for entry in ledger.entries() {
            let rules: Vec<_> = entry.rules.names().collect();
            self.line(4, format!("undecided {}: {}", rules.join(" "), entry.cause.reason()), entry.loc);
        }
    }

    /// Defines the steps of a path that are new, and gives " on" and its name.
    fn path(&mut self, path: PathId) -> String {
        let terms = self.terms;
        let new: Vec<PathId> = terms.steps(path, PathId::ROOT).take_while(|&step| self.paths.insert(step)).collect();
        for step in new.into_iter().rev() {
            let (condition, reason) = (self.term(terms[step].condition), format!("{:?}", terms[step].reason));
            let reason = reason.split([' ', '(']).next().unwrap_or_default();
            self.line(6, format!("{step:?} = {:?} and {condition} ({reason})", terms[step].parent), terms[step].loc);
        }
        if path == PathId::ROOT { String::new() } else { format!(" on {path:?}") }
    }

    fn list(&mut self, terms: impl IntoIterator<Item = Term>) -> String {
        terms.into_iter().map(|term| self.term(term)).collect::<Vec<_>>().join(", ")
    }

    /// Defines what is new in a term, and gives its name.
    fn term(&mut self, root: Term) -> String {
        let terms = self.terms;
        let is_new = |term: Term| terms[term].constant.is_none() && !self.defined.contains(&term);
        let new: BTreeSet<Term> = terms.reachable([root], is_new).into_iter().filter(|&term| is_new(term)).collect();
        for term in new {
            self.defined.insert(term);
            let node = &terms[term];
            let operation = match node.op {
                Op::Binary(op, ..) => op.spelling().to_owned(),
                Op::Apply(function, _) => format!("{function:?}"),
                Op::Query(query) => format!("{query:?}"),
                Op::Symbol(key) => format!("unknown #{:04x}", key as u16),
                other => format!("{other:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
            };
            let operands: String = terms.operands(node.op).map(|operand| format!(" {}", self.name(operand))).collect();
            let variable = node.name.map_or(String::new(), |variable| format!(" `{}`", variable.name));
            self.line(6, format!("{} = {operation}{operands}{variable}", self.name(term)), node.loc);
        }
        self.name(root)
    }

    fn name(&self, term: Term) -> String {
        match self.terms[term].constant {
            Some(Num::Float(value)) => format!("{value:?}"),
            Some(whole) => whole.int().to_string(),
            None => format!("%{}", term.position()),
        }
    }
}
