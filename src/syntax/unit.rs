//! Walks a translation unit's namespaces, and parses each declaration in them by itself.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ast::{Ident, Item, Reason, Unit};
use super::cache::{Cache, Key, Reading, fingerprint};
use super::code::Extent;
use super::kind::Kind;
use super::names::Names;
use super::scan::{Place, Reader};
use crate::limits::MAX_NAMESPACE_DEPTH;
use crate::preprocess::Token;

pub fn parse(tokens: &[Token], cache: &Cache, keeps_tables: bool) -> Unit {
    let reader = Reader { keeps_tables, ..Reader::new(tokens, Names::default()) };
    let whole = reader.code.whole();
    let mut walk =
        Walk { reader, cache, added: Vec::new(), repeats: FxHashMap::default(), hashes: FxHashMap::default() };
    let items = walk.items(whole, 0);
    cache.end_unit(walk.added);
    Unit { items, hashes: walk.hashes }
}

/// The start of a namespace or of `extern "C" {`, for which a macro may stand.
struct Scope {
    /// Outermost first, each with whether it is inline.
    namespaces: Vec<(Option<Ident>, bool)>,
    open: usize,
}

struct Walk<'a> {
    reader: Reader<'a>,
    cache: &'a Cache,
    added: Vec<Key>,
    repeats: FxHashMap<u64, usize>,
    hashes: FxHashMap<usize, u64>,
}

impl Walk<'_> {
    fn items(&mut self, extent: Extent, depth: usize) -> Vec<Item> {
        let mut items = Vec::new();
        let mut at = extent.start;
        while at < extent.end {
            let start = at;
            if let Some(scope) = self.scope(at) {
                at = self.reader.after(scope.open);
                match depth + scope.namespaces.len().max(1) {
                    depth @ ..MAX_NAMESPACE_DEPTH => items.extend(self.scope_items(scope, depth)),
                    _ => items.push(Item::Damaged(self.reader.damage_for(Reason::TooDeep, start..at))),
                }
            } else {
                at = self.reader.declaration_end(at, extent.end);
                items.extend_from_slice(&self.declaration(start..at).items);
            }
        }
        items
    }

    fn scope(&self, start: usize) -> Option<Scope> {
        let reader = &self.reader;
        let mut namespaces = Vec::new();
        let mut inline = reader.text(start) == "inline";
        let mut at = start + usize::from(inline);
        if reader.text(at) == "extern" && reader.kind(at + 1) == Kind::String {
            at += 2;
        } else if reader.is_macro(at) && reader.kind(at + 1) == Kind::LBrace {
            at += 1;
        } else if reader.kind(at) == Kind::Namespace {
            loop {
                at += 1;
                if reader.text(at) == "inline" {
                    (inline, at) = (true, at + 1);
                }
                at += usize::from(reader.is_macro(at) && reader.kind(at + 1) == Kind::Name && !reader.is_macro(at + 1));
                let name = (reader.kind(at) == Kind::Name).then(|| reader.ident(at));
                at += usize::from(name.is_some());
                namespaces.push((name, std::mem::take(&mut inline)));
                if reader.kind(at) != Kind::Scope {
                    break;
                }
            }
            at = reader.macro_end(at).unwrap_or(at);
        } else {
            return None;
        }
        matches!(reader.kind(at), Kind::LBrace | Kind::Unclosed).then_some(Scope { namespaces, open: at })
    }

    fn scope_items(&mut self, scope: Scope, depth: usize) -> Vec<Item> {
        let mut items = self.items(self.reader.inside(scope.open), depth);
        if self.reader.kind(scope.open) == Kind::Unclosed {
            items.push(Item::Damaged(self.reader.damage(scope.open..scope.open + 1)));
        }
        let wrap = |items, (name, inline)| vec![Item::Namespace { name, inline, items }];
        scope.namespaces.into_iter().rev().fold(items, wrap)
    }

    fn declaration(&mut self, extent: Extent) -> Arc<Reading> {
        let tokens = self.reader.code.tokens(extent.clone());
        let hash = fingerprint(tokens);
        let repeat = *self.repeats.entry(hash).and_modify(|count| *count += 1).or_default();
        let key = Key { start: self.reader.loc(extent), tokens: tokens.len(), hash, repeat };
        let (names, keeps_tables) = (&mut self.reader.names, self.reader.keeps_tables);
        let reading = self.cache.get(&key, names).unwrap_or_else(|| {
            // A reader of its own cannot see past these tokens, which are all that the key covers.
            let mut reader = Reader { keeps_tables, ..Reader::new(tokens, names.inner()) };
            let items = reader.items_or_damage(reader.code.whole(), Place::Namespace);
            let reading = Arc::new(Reading { items, footprint: reader.names.into_footprint() });
            self.cache.insert(key, Arc::clone(&reading));
            self.added.push(key);
            reading
        });
        names.adopt(&reading.footprint);
        if let ([only], 0) = (&reading.items[..], repeat) {
            self.hashes.extend(only.address().map(|address| (address, hash)));
        }
        reading
    }
}
