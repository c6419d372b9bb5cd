//! The terms that stand for inputs, and for what is out of sight.

use std::hash::Hash;

use super::{Deps, Op, Term, Terms, fingerprint};
use crate::coverage::Cause;
use crate::source::{Loc, Symbol};

impl Terms {
    /// The unknown that `key` and `inputs` determine. It remembers if the device decides it.
    pub fn symbol(&mut self, key: impl Hash, inputs: &[Term], loc: Loc) -> Term {
        let key = inputs.iter().fold(fingerprint(key), |key, &input| fingerprint((key, self[input].fingerprint)));
        let inherited = inputs.iter().fold(Deps::empty(), |deps, &input| deps | self[input].deps)
            & (Deps::DEVICE | Deps::VENDOR | Deps::OPAQUE | Deps::HIDES_VARYING);
        let symbol = self.push(Op::Symbol(key), loc);
        self.nodes[symbol.position()].deps |= inherited;
        symbol
    }

    /// An unknown that is a constant of the program: a macro from a missing header, or a template argument.
    pub fn unseen(&mut self, key: impl Hash, loc: Loc) -> Term {
        self.marked(key, Deps::UNSEEN, loc)
    }

    /// An [unseen](Terms::unseen) constant that the source calls by name.
    pub fn unseen_named(&mut self, name: Symbol, loc: Loc) -> Term {
        self.unseen_member(0, name, loc)
    }

    /// The same for a member of a class, of which `owner` is a hash.
    pub fn unseen_member(&mut self, owner: u64, name: Symbol, loc: Loc) -> Term {
        let term = self.unseen((owner, name), loc);
        self.unseen_names.insert(self[term].fingerprint, name);
        term
    }

    /// Makes the newest unknown one that is [unseen](Terms::unseen).
    pub fn mark_unseen(&mut self, term: Term, name: Symbol) {
        self.nodes[term.position()].deps |= Deps::UNSEEN;
        self.unseen_names.insert(self[term].fingerprint, name);
        self.unseen_results.insert(self[term].fingerprint);
    }

    pub fn is_unseen_result(&self, term: Term) -> bool {
        self.unseen_results.contains(&self[term].fingerprint)
    }

    pub fn unseen_cause(&self, term: Term) -> Option<Cause> {
        let name = self.unseen_name(term)?;
        Some(if self.is_unseen_result(term) { Cause::NoBody(name) } else { Cause::UndefinedMacro(name) })
    }

    pub fn unseen_name(&self, term: Term) -> Option<Symbol> {
        self.unseen_names.get(&self[term].fingerprint).copied()
    }

    /// An unknown that stands for something which depends on `deps`.
    pub fn marked(&mut self, key: impl Hash, deps: Deps, loc: Loc) -> Term {
        let symbol = self.symbol(key, &[], loc);
        self.nodes[symbol.position()].deps |= deps;
        symbol
    }

    /// An unknown that equals no other.
    pub fn fresh(&mut self, inputs: &[Term], loc: Loc) -> Term {
        let unknown = self.symbol(self.nodes.len(), inputs, loc);
        self.note_opaque(unknown);
        unknown
    }

    /// Marks an unknown as [opaque](Deps::OPAQUE), if a kernel makes it.
    pub fn note_opaque(&mut self, unknown: Term) {
        if self.is_in_kernel {
            self.nodes[unknown.position()].deps |= Deps::OPAQUE;
        }
    }

    /// Marks what a function out of sight gives for arguments that differ between work-items.
    pub fn note_hidden_variation(&mut self, result: Term, cause: Cause) {
        self.nodes[result.position()].deps |= Deps::HIDES_VARYING;
        self.notes.hidden_variations.push((result, cause));
    }

    /// A new term for the same unknown, or for another if `term` is no plain one.
    pub fn twin(&mut self, term: Term, loc: Loc) -> Term {
        let op @ Op::Symbol(_) = self[term].op else { return self.fresh(&[term], loc) };
        let twin = self.add(op, loc).with_type(term.ty);
        self.nodes[twin.position()].deps = self[term].deps;
        twin
    }

    /// The key of a term that is a plain unknown.
    pub fn key(&self, term: Term) -> Option<u64> {
        if let Op::Symbol(key) = self[term].op { Some(key) } else { None }
    }
}
