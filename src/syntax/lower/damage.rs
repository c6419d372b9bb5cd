//! Code that could not be read, and why. Lowering notes where it first gave up; the damage around that place takes it.

use std::sync::Arc;

use crate::syntax::ast::{Damage, Ident, Reason};
use crate::syntax::code::Extent;
use crate::syntax::kind::Kind;
use crate::syntax::scan::{Reader, Stop};

impl Reader<'_> {
    /// Gives up at a token.
    pub(super) fn stop_at<T>(&mut self, at: usize) -> Option<T> {
        self.stop.get_or_insert(Stop::At(at));
        None
    }

    /// The position after a token or group, without which the code cannot be read.
    pub(super) fn demand(&mut self, at: usize, kind: Kind) -> Option<usize> {
        self.expect(at, kind).or_else(|| self.stop_at(at))
    }

    pub fn damage(&mut self, extent: Extent) -> Arc<Damage> {
        let reason = match self.stop.take() {
            Some(Stop::TooDeep) => Reason::TooDeep,
            Some(Stop::TooLong) => Reason::TooLong,
            Some(Stop::At(at)) => self.reason_at(at, extent.clone()),
            None => self.reason_at(extent.start, extent.clone()),
        };
        self.damage_for(reason, extent)
    }

    pub fn damage_for(&mut self, reason: Reason, extent: Extent) -> Arc<Damage> {
        let damage = Damage { loc: self.loc(extent.clone()), reason, words: self.words(extent).collect() };
        self.first_damage.get_or_insert(damage.error());
        Arc::new(damage)
    }

    fn reason_at(&self, at: usize, extent: Extent) -> Reason {
        let is_unpaired = |&at: &usize| {
            matches!(self.kind(at), Kind::Stray | Kind::Unclosed)
                && self.text(at).starts_with(['(', ')', '[', ']', '{', '}'])
        };
        if let Some(bracket) = self.outermost(extent.clone()).chain([at]).find(is_unpaired) {
            return Reason::Unpaired(self.text(bracket));
        }
        match self.macro_near(at, extent) {
            Some(name) => Reason::UndefinedMacro(self.text(name)),
            None => Reason::Unexpected(self.text(at)),
        }
    }

    /// An unknown macro that ends just before a position, or starts there, or has it among its arguments.
    fn macro_near(&self, at: usize, extent: Extent) -> Option<usize> {
        let macros = || (extent.start..extent.end.min(at + 1)).filter_map(|name| Some(name..self.macro_end(name)?));
        let before = macros().find(|call| call.end == at);
        before.or_else(|| macros().rfind(|call| call.contains(&at))).map(|call| call.start)
    }

    pub(super) fn words(&self, extent: Extent) -> impl Iterator<Item = Ident> {
        let is_identifier = |token: &&_| matches!(Kind::of(token), Kind::Name | Kind::CudaAttribute);
        self.code.tokens(extent).iter().filter(is_identifier).map(|token| Ident { name: token.text, loc: token.loc })
    }
}
