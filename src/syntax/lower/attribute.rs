//! The attributes of functions and lambdas.

use crate::source::Symbol;
use crate::syntax::ast::{Attribute, Expr};
use crate::syntax::code::Extent;
use crate::syntax::kind::Kind;
use crate::syntax::scan::{Context, Reader};

impl Reader<'_> {
    /// The attributes in a signature, but not among its parameters. An unknown macro counts as one,
    /// since it may stand for one.
    pub(super) fn attributes(
        &mut self,
        signature: Extent,
        parameters: Option<usize>,
        macros: &[Extent],
    ) -> Vec<Attribute> {
        let excluded = parameters.map_or(0..0, |open| open + 1..self.after(open));
        let asides = self.code.asides(signature.start..signature.end + 1).iter();
        let lists: Vec<_> = asides.filter(|it| !excluded.contains(&it.before)).map(|it| it.extent.clone()).collect();
        let mut attributes = Vec::new();
        for list in lists {
            self.attribute_list(list, &mut attributes);
        }
        for extent in macros {
            attributes.push(self.attribute(None, extent.clone()));
        }
        attributes
    }

    fn attribute_list(&mut self, whole: Extent, attributes: &mut Vec<Attribute>) {
        let mut list = match self.kind(whole.start) {
            Kind::CudaAttribute => return attributes.push(self.attribute(None, whole)),
            Kind::GnuAttribute if whole.len() < 5 => return,
            Kind::GnuAttribute => self.inside(whole.start + 2),
            _ => self.inside(whole.start + 1),
        };
        let namespace = (self.kind(list.start) == Kind::Using).then(|| self.text(list.start + 1));
        if namespace.is_some() {
            list.start += 3;
        }
        let items = self.split(list, Context::Type);
        for item in items.iter().filter(|item| !item.is_empty()) {
            let Attribute { namespace, name, args, loc } = self.attribute(namespace, item.clone());
            let loc = if items.len() == 1 { self.loc(whole.clone()) } else { loc };
            attributes.push(Attribute { namespace: namespace.map(unreserved), name: unreserved(name), args, loc });
        }
    }

    fn attribute(&mut self, namespace: Option<Symbol>, extent: Extent) -> Attribute {
        let is_qualified = extent.len() > 2 && self.kind(extent.start + 1) == Kind::Scope;
        let name = if is_qualified { extent.start + 2 } else { extent.start };
        let has_arguments = name + 1 < extent.end && self.kind(name + 1) == Kind::LParen;
        Attribute {
            namespace: if is_qualified { Some(self.text(extent.start)) } else { namespace },
            name: self.text(name),
            args: if has_arguments { self.attribute_arguments(self.inside(name + 1)) } else { Vec::new() },
            loc: self.loc(extent),
        }
    }

    /// An attribute's arguments need not be expressions.
    fn attribute_arguments(&mut self, list: Extent) -> Vec<Expr> {
        let arguments = self.split(list.clone(), Context::Expression(list.end));
        arguments.into_iter().map(|it| self.element(it.clone()).unwrap_or_else(|| self.opaque(it))).collect()
    }
}

/// `__name__` is another spelling of an attribute's `name`.
fn unreserved(name: Symbol) -> Symbol {
    name.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).map_or(name, Symbol::from)
}
