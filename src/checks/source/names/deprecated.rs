//! Uses of the forms that SYCL 2020 or DPC++ deprecates or has removed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::modernise::{self, Rewrite};
use super::scopes::Scopes;
use super::ty::Ty;
use crate::api::deprecated::{self, Change, Form};
use crate::checks::Input;
use crate::preprocess::Token;
use crate::source::{Loc, Span, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Function, Ident, Path};

#[derive(Clone, Debug)]
pub struct DeprecatedUse {
    pub loc: Loc,
    pub form: &'static Form,
    pub rewrite: Option<Rewrite>,
}

#[derive(Clone, Debug, Default)]
pub struct Deprecated {
    uses: FxHashMap<(Loc, &'static str), DeprecatedUse>,
    /// Places in macros where some expansion calls a like-named method of another class.
    ambiguous: FxHashSet<Span>,
}

impl Deprecated {
    pub fn count(&self) -> usize {
        self.uses.len() + self.ambiguous.len()
    }

    pub fn merge(&mut self, other: Deprecated) {
        other.uses.into_values().for_each(|found| self.add(found.loc, found.form, found.rewrite));
        self.ambiguous.extend(other.ambiguous);
    }

    /// In no fixed order. A macro is rewritten only if all its expansions want the same edit.
    pub fn uses(&self) -> Vec<DeprecatedUse> {
        let mut disputed = self.ambiguous.clone();
        let mut wanted = FxHashMap::default();
        for found in self.uses.values().filter(|found| found.form.is_method()) {
            if *wanted.entry(found.loc.spelling).or_insert(&found.rewrite) != &found.rewrite {
                disputed.insert(found.loc.spelling);
            }
        }
        let mut uses: Vec<DeprecatedUse> = self.uses.values().cloned().collect();
        uses.iter_mut().filter(|found| disputed.contains(&found.loc.spelling)).for_each(|found| found.rewrite = None);
        uses
    }

    fn add(&mut self, loc: Loc, form: &'static Form, rewrite: Option<Rewrite>) {
        let known =
            self.uses.entry((loc, form.title)).or_insert_with(|| DeprecatedUse { loc, form, rewrite: rewrite.clone() });
        known.rewrite.take_if(|known| Some(&*known) != rewrite.as_ref());
    }
}

pub struct MethodCall<'c> {
    pub loc: Loc,
    pub base: &'c Expr,
    pub method: Ident,
    pub arrow: bool,
    pub args: &'c [Expr],
}

pub struct Finder<'f> {
    pub input: &'f Input<'f>,
    pub found: &'f mut Deprecated,
}

impl Finder<'_> {
    fn add(&mut self, loc: Loc, form: &'static Form, rewrite: impl FnOnce() -> Option<Rewrite>) {
        self.found.add(loc, form, self.input.wants_fixes.then(rewrite).flatten());
    }

    /// A using-declaration is not rewritten, as other code relies on the name that it brings in.
    pub fn path(&mut self, path: &Path, spellings: &[Vec<Symbol>], is_introduction: bool) {
        let sources = self.input.sources;
        for (position, segment) in path.segments.iter().enumerate() {
            let later = path.segments.len() - 1 - position;
            for (form, full) in deprecated::ending_in(segment.ident.name) {
                let is_it = |name: &Vec<Symbol>| name.len() == full.len() + later && name.starts_with(full);
                let is_sure = is_it(&spellings[0])
                    || spellings[0].len() > 1 + later
                    || deprecated::is_distinctive(&segment.ident.name);
                if is_sure && spellings.iter().any(is_it) {
                    let segments = &path.segments[..=position];
                    let loc = segments[0].ident.loc.to(segment.ident.loc);
                    self.add(loc, form, || modernise::name(sources, form, segments, full).filter(|_| !is_introduction));
                }
            }
        }
    }

    pub fn method(&mut self, scopes: &Scopes, receiver: &Ty, call: &MethodCall) {
        let mut forms = deprecated::methods(call.method.name).peekable();
        if forms.peek().is_none() {
            return;
        }
        let is_fence = |arg: &Expr| matches!(&arg.kind, ExprKind::Name(path) if path.segments.iter().any(|it| it.ident.name == "fence_space"));
        // A kernel's `auto` parameter has no type to go by, but only SYCL's objects take a fence space.
        let is_guess = receiver.library_class().is_none() && !receiver.is_object() && call.args.iter().any(is_fence);
        let class = if is_guess { Some("nd_item") } else { receiver.library_class() };
        let is_on_host = || call.args.first().is_none_or(|first| scopes.typing().value(first).ty == Ty::Int);
        let sources = self.input.sources;
        match forms.find(|form| class.is_some_and(|class| form.is_of(class))) {
            Some(form) if form.change == Change::HostAccess && !is_on_host() => {}
            Some(form) => {
                self.add(call.method.loc, form, || modernise::method(sources, form, call).filter(|_| !is_guess))
            }
            None => self.found.ambiguous.extend(call.method.loc.macro_body()),
        }
    }

    /// `nd_range(global, local, offset)`.
    pub fn construction(&mut self, class: &Path, args: &[Expr]) {
        if let ([_, _, offset], "nd_range") = (args, class.unqualified().as_str()) {
            self.add(offset.loc, &deprecated::OFFSET, || None);
        }
    }

    /// `parallel_for(range, offset, kernel)`.
    pub fn launch(&mut self, scopes: &Scopes, call: &MethodCall) {
        if let ([range, offset, _], "parallel_for") = (call.args, call.method.name.as_str())
            && [range, offset].iter().all(|arg| scopes.typing().value(arg).ty == Ty::Int)
            && scopes.typing().receiver(call.base, call.arrow).library_class().is_some()
        {
            self.add(offset.loc, &deprecated::OFFSET, || None);
        }
    }

    pub fn attributes(&mut self, function: &Function, is_lambda: bool) {
        let sources = self.input.sources;
        for attribute in &function.attributes {
            if let Some(form) = deprecated::attribute(attribute.namespace.map(|it| it.as_str()), &attribute.name) {
                self.add(attribute.loc, form, || modernise::attribute(sources, form, attribute, is_lambda));
            }
        }
    }

    /// The old header and namespace. The tree drops some of the places where a namespace is named.
    pub fn old_namespace(&mut self) {
        let input = self.input;
        let (cl, tokens) = (Symbol::from("cl"), input.tokens);
        let text = |at: usize| tokens.get(at).map_or("", |token: &Token| token.text.as_str());
        let uses: Vec<usize> = (1..tokens.len())
            .filter(|&at| tokens[at].text == cl && text(at + 1) == "::" && text(at + 2) == "sycl")
            .collect();
        let is_hidden = !uses.is_empty() && (1..tokens.len()).any(|at| text(at) == "sycl" && text(at + 1) == "{");
        for &at in &uses {
            let loc = tokens[at].loc.to(tokens[at + 2].loc);
            self.add(loc, &deprecated::NAMESPACE, || modernise::namespace(input.sources, tokens, at, is_hidden));
        }
        for include in input.trivia.includes.iter().filter(|it| it.name == "CL/sycl.hpp") {
            self.add(Loc::plain(include.span), &deprecated::HEADER, || modernise::header(input, include));
        }
    }
}
