//! Which CUDA names are leftovers. One that the project may define, or means to use, is not.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::uses::Unresolved;
use super::{CudaUse, Names, ported};
use crate::api::cuda::{self, Feature, Kind};
use crate::checks::Input;
use crate::preprocess::{Include, Token, TokenKind};
use crate::source::{Loc, Span, Symbol, library};

/// What a unit shows of where its CUDA names could come from.
pub struct Sight<'i> {
    input: &'i Input<'i>,
    /// The first header that was not found and could define anything.
    unseen: Option<Span>,
}

impl<'i> Sight<'i> {
    pub fn of(input: &'i Input<'i>) -> Sight<'i> {
        let unseen = input.trivia.includes.iter().find(|include| could_define_anything(input, include));
        Sight { input, unseen: unseen.map(|include| include.span) }
    }

    pub fn is_complete(&self) -> bool {
        self.unseen.is_none()
    }

    pub fn judge(&self, unresolved: Unresolved, names: &mut Names) {
        let Unresolved { mut uses, in_damage } = unresolved;
        uses.retain(|(_, found)| !in_damage.contains(&found.name));
        uses.extend(syntax_uses(self.input.tokens));
        let headers = self.input.trivia.includes.iter().filter(|it| it.file.is_none() && cuda::is_header(&it.name));
        uses.extend(headers.map(|it| used(Loc::plain(it.span), it.name.as_str().into(), &cuda::HEADER)));
        if uses.is_empty() {
            return;
        }
        let declared = LazyCell::new(|| forward_declared(self.input.tokens));
        let is_defined = |name: &Symbol| declared.contains(name) || self.input.trivia.macro_names.contains(name);
        let intent = self.intent(&uses);
        let is_meant =
            |(loc, found): &mut (Loc, CudaUse)| intent.allows(found.feature.kind) || self.is_for_other_builds(*loc);
        names.cuda_cleared.extend(uses.extract_if(.., is_meant).map(|(loc, _)| loc));
        if uses.is_empty() || self.is_rival_build() {
            return;
        }
        let ported = ported::files(self.input, names);
        for (loc, found) in uses {
            let kind = found.feature.kind;
            if !ported.contains(&loc.site.file) || is_defined(&found.name) {
                continue;
            } else if self.is_complete() || matches!(kind, Kind::Launch | Kind::Header) {
                names.add_cuda(loc, found);
            } else if matches!(kind, Kind::Index | Kind::Api) {
                // Ports often give the other kinds a SYCL definition in a header of their own; these, hardly ever.
                names.add_cuda(loc, CudaUse { unseen: self.unseen, ..found });
            }
        }
    }

    fn intent(&self, uses: &[(Loc, CudaUse)]) -> Intent {
        let includes = || self.input.trivia.includes.iter().map(|include| include.name.as_str());
        let has_header = includes().any(|name| cuda::is_header(name) || cuda::is_interop_header(name));
        if !has_header || !self.input.tokens.iter().any(|token| cuda::is_interop_name(&token.text)) {
            Intent::None
        } else if uses.iter().any(|(_, found)| found.name == "__global__") {
            Intent::NativeKernels
        } else {
            Intent::HostInterop
        }
    }

    /// Such a configuration may lack the definitions that the SYCL build gives to CUDA's names.
    fn is_rival_build(&self) -> bool {
        self.input.trivia.switches.iter().any(|switch| switch.is_on && cuda::is_rival_switch(&switch.name))
    }

    /// A SYCL build is only known to reach code that needs SYCL's switches on, and no other.
    fn is_for_other_builds(&self, loc: Loc) -> bool {
        let governs = |span: Span| span.contains(loc.site) || span.contains(loc.spelling);
        let mut switches = self.input.trivia.switches.iter().filter(|switch| governs(switch.span));
        switches.any(|switch| switch.is_on != cuda::is_sycl_switch(&switch.name))
    }
}

/// How much CUDA a unit uses on purpose, beside SYCL.
enum Intent {
    None,
    HostInterop,
    NativeKernels,
}

impl Intent {
    fn allows(&self, kind: Kind) -> bool {
        match self {
            Intent::None => false,
            Intent::HostInterop => !matches!(kind, Kind::Index | Kind::Intrinsic),
            Intent::NativeKernels => true,
        }
    }
}

/// The project's own headers can; of the others, only those that wrap or emulate CUDA.
fn could_define_anything(input: &Input, include: &Include) -> bool {
    let name = include.name.as_str();
    let is_own = || input.sources.text(include.span).contains('"') || name.contains("cuda");
    include.file.is_none()
        && !cuda::is_header(name)
        && (cuda::is_emulating_header(name) || (!library::is_known(name) && is_own()))
}

fn used(loc: Loc, name: Symbol, feature: &'static Feature) -> (Loc, CudaUse) {
    (loc, CudaUse { name, feature, unseen: None })
}

/// Specifiers and launches, which the tree drops or may fail to hold.
fn syntax_uses(tokens: &[Token]) -> impl Iterator<Item = (Loc, CudaUse)> {
    let specifiers = tokens.iter().filter(|token| token.kind == TokenKind::Word && token.text.starts_with("__"));
    let specifiers = specifiers.filter_map(|token| {
        let feature = cuda::feature(&token.text).filter(|feature| feature.kind == Kind::Specifier)?;
        Some(used(token.loc, token.text, feature))
    });
    let shift = Symbol::from("<<");
    let launches = tokens.windows(3).filter(move |it| {
        it[1].text == shift && it[2].text == "<" && !matches!(it[0].text.as_str(), "operator" | "<<")
    });
    specifiers.chain(launches.map(|it| used(it[1].loc.to(it[2].loc), "<<<...>>>".into(), &cuda::LAUNCH)))
}

/// The names in `struct name;`, which leaves no item in the tree.
fn forward_declared(tokens: &[Token]) -> FxHashSet<Symbol> {
    let (end, keys) = (Symbol::from(";"), ["struct", "class"].map(Symbol::from));
    let declarations = tokens.windows(3).filter(|it| it[2].text == end && keys.contains(&it[0].text));
    declarations.map(|it| it[1].text).collect()
}
