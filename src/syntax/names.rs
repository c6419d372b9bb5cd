//! What each name declared so far is, as far as parsing cares. Namespaces share one table.

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::source::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Variable,
    /// A value that may be a template argument.
    Constant,
    Function,
    /// A function template or a variable template.
    Template,
    Type,
    TypeTemplate,
}

impl Meaning {
    pub fn is_value(self) -> bool {
        matches!(self, Meaning::Variable | Meaning::Constant)
    }

    pub fn is_type(self) -> bool {
        matches!(self, Meaning::Type | Meaning::TypeTemplate)
    }

    pub fn is_template(self) -> bool {
        matches!(self, Meaning::Template | Meaning::TypeTemplate)
    }
}

/// All that a declaration's parse took from the names before it, and all that it added to them.
pub struct Footprint {
    asked: Vec<(Symbol, Option<Meaning>)>,
    declared: Vec<(Symbol, Meaning)>,
}

#[derive(Default)]
pub struct Names<'a> {
    /// The names of the translation unit, when these are the names of one of its declarations.
    outer: Option<&'a FxHashMap<Symbol, Meaning>>,
    asked: RefCell<FxHashMap<Symbol, Option<Meaning>>>,
    own: FxHashMap<Symbol, Meaning>,
    /// Each change to `own`, with what it replaced.
    log: Vec<(Symbol, Option<Meaning>)>,
}

impl Names<'_> {
    /// The names for one declaration that follows these.
    pub fn inner(&self) -> Names<'_> {
        Names { outer: Some(&self.own), ..Names::default() }
    }

    pub fn get(&self, name: Symbol) -> Option<Meaning> {
        self.own.get(&name).copied().or_else(|| {
            let outer = self.outer?;
            *self.asked.borrow_mut().entry(name).or_insert_with(|| outer.get(&name).copied())
        })
    }

    pub fn declare(&mut self, name: Symbol, meaning: Meaning) {
        // One template among its overloads lets a name take template arguments.
        if meaning != Meaning::Function || self.get(name) != Some(Meaning::Template) {
            self.set(name, Some(meaning));
        }
    }

    fn set(&mut self, name: Symbol, meaning: Option<Meaning>) {
        let previous = self.replace(name, meaning);
        self.log.push((name, previous));
    }

    fn replace(&mut self, name: Symbol, meaning: Option<Meaning>) -> Option<Meaning> {
        match meaning {
            Some(meaning) => self.own.insert(name, meaning),
            None => self.own.remove(&name),
        }
    }

    /// A point in the order of declarations.
    pub fn mark(&self) -> usize {
        self.log.len()
    }

    /// Takes back everything declared since a mark.
    pub fn leave(&mut self, mark: usize) {
        for (name, previous) in self.log.split_off(mark).into_iter().rev() {
            self.replace(name, previous);
        }
    }

    /// Takes back what was declared between two marks, and keeps what came later.
    pub fn forget(&mut self, marks: Range<usize>) {
        for index in marks.rev() {
            let (name, previous) = self.log[index];
            self.set(name, previous);
        }
    }

    pub fn into_footprint(self) -> Footprint {
        Footprint { asked: self.asked.into_inner().into_iter().collect(), declared: self.own.into_iter().collect() }
    }

    /// Whether the declaration would parse after these names as it did before.
    pub fn agrees_with(&self, footprint: &Footprint) -> bool {
        footprint.asked.iter().all(|(name, meaning)| self.own.get(name) == meaning.as_ref())
    }

    pub fn adopt(&mut self, footprint: &Footprint) {
        self.own.extend(footprint.declared.iter().copied());
    }
}

/// Whether an undeclared name is spelled as macros are.
pub fn looks_like_macro(name: &str) -> bool {
    let is_shouted = name.len() > 2 && !name.bytes().any(|byte| byte.is_ascii_lowercase());
    is_shouted || name.starts_with("__") || name == "restrict"
}

/// Whether an undeclared name is spelled as the types of the standard library, SYCL and CUDA are.
pub fn looks_like_type(name: &str) -> bool {
    const SCALARS: [&str; 8] = ["uchar", "schar", "ushort", "uint", "ulong", "longlong", "ulonglong", "half"];
    const ELEMENTS: [&str; 8] = ["char", "short", "int", "long", "float", "double", "bfloat", "__half"];
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    name.ends_with("_t")
        || name.ends_with("_type")
        || name.starts_with("cl_")
        || matches!(name, "type" | "string" | "dim3" | "FILE")
        || SCALARS.contains(&stem)
        || ELEMENTS.contains(&stem)
}
