//! CUDA that the migration did not reach.

use super::{Context, Rule};
use crate::advisory::{Advisory, Severity};
use crate::api::cuda::Kind;
use crate::checks::source::names::CudaUse;
use crate::source::Loc;

pub static RULE: Rule = Rule {
    name: "leftover-cuda",
    severity: Severity::Error,
    summary: "CUDA syntax or API that is still active in a SYCL file",
    page: include_str!("leftover_cuda.md"),
    check,
};

/// One advisory for each name in each file.
fn check(context: &Context) -> Vec<Advisory> {
    let mut uses: Vec<(Loc, &CudaUse)> = context.facts.names.cuda().collect();
    uses.sort_by_cached_key(|(loc, found)| (found.name, loc.site, context.sources.order(loc.spelling)));
    uses.chunk_by(|a, b| a.1.name == b.1.name && a.0.site.file == b.0.site.file).map(advise).collect()
}

fn advise(uses: &[(Loc, &CudaUse)]) -> Advisory {
    let (loc, found) = uses[0];
    let problem = match found.feature.kind {
        Kind::Index => "is a CUDA built-in that SYCL does not have, so this file does not compile for any device",
        Kind::Specifier => "is a CUDA keyword that SYCL does not have, so this file does not compile without CUDA",
        Kind::Intrinsic => "belongs to CUDA device code, so this file does not compile for Intel or AMD devices",
        Kind::Utility => "comes from CUDA's headers, so this code does not compile without them",
        Kind::Api => "is CUDA's own API: it needs the CUDA toolkit to build, and knows only NVIDIA devices",
        Kind::Launch => "is CUDA's launch syntax, which is not C++, so this file does not compile as SYCL",
        Kind::Header => "is a header of the CUDA toolkit, so this file builds only where CUDA is installed",
    };
    let message = format!("`{}` {problem}", found.name);
    let mut advisory = RULE.advise(loc, "still CUDA", message, format!("write {}", found.feature.instead));
    uses[1..].iter().for_each(|&(other, _)| advisory.relate(other, "also used here"));
    if let Some(include) = found.unseen {
        advisory.severity = Severity::Warning;
        advisory.message += ", unless a header that was not found defines it";
        advisory.relate(Loc::plain(include), "not found; pass its folder with -I");
    }
    advisory
}
