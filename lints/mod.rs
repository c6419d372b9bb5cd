//! The rules: facts in, advisories out. Each has one source file, one page and one line here.

mod assumed_sub_group_size;
mod atomic_address_space;
mod deprecated_sycl;
mod device_pointer_on_host;
mod dimension_order;
mod divergent_collective;
mod implicit_fp64;
mod invalid_nd_range;
mod launches;
mod leftover_cuda;
mod leftover_dpct;
mod missing_barrier;
mod missing_wait;
mod native_math;
mod non_uniform_argument;
mod not_analysed;
mod oversized_work_group;
mod pinned_sub_group_size;
mod sub_group_launch_mismatch;
mod unresolved_dpct_comment;
mod unused_suppression;
mod weak_fence;
mod width_fixes;
mod wording;

use std::path::Path;

use crate::advisory::{Advisory, Label, Severity};
use crate::analysis::Facts;
use crate::source::{Loc, Sources};
use crate::sycl::devices::Targets;

#[rustfmt::skip]
pub static RULES: &[&Rule] = &[
    &native_math::RULE,
    &pinned_sub_group_size::RULE,
    &assumed_sub_group_size::RULE,
    &sub_group_launch_mismatch::RULE,
    &divergent_collective::RULE,
    &non_uniform_argument::RULE,
    &leftover_dpct::RULE,
    &unresolved_dpct_comment::RULE,
    &leftover_cuda::RULE,
    &implicit_fp64::RULE,
    &missing_barrier::RULE,
    &weak_fence::RULE,
    &atomic_address_space::RULE,
    &missing_wait::RULE,
    &device_pointer_on_host::RULE,
    &invalid_nd_range::RULE,
    &oversized_work_group::RULE,
    &dimension_order::RULE,
    &not_analysed::RULE,
    &deprecated_sycl::RULE,
    &unused_suppression::RULE,
];

pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// One line, for `--list-rules`.
    pub summary: &'static str,
    /// Markdown, for `--explain` and SARIF.
    pub page: &'static str,
    pub check: fn(&Context) -> Vec<Advisory>,
}

/// The merged facts of a whole run.
pub struct Context<'a> {
    pub facts: &'a Facts,
    pub sources: &'a Sources,
    pub targets: &'a Targets,
    /// `--cuda-source`.
    pub cuda_source: Option<&'a Path>,
}

impl Rule {
    /// An advisory of this rule at `loc`, with the macro definition behind it as evidence.
    pub fn advise(&self, loc: Loc, label: impl Into<String>, message: String, help: String) -> Advisory {
        let primary = Label { span: loc.site, message: label.into() };
        let mut advisory = Advisory {
            rule: self.name,
            severity: self.severity,
            message,
            help,
            primary,
            related: Vec::new(),
            fix: None,
        };
        advisory.relate(loc, "");
        advisory
    }
}

/// Gathers the facts that share a cause, keeping their order.
fn group_by<'f, F, K: std::hash::Hash + Eq>(
    facts: impl IntoIterator<Item = &'f F>,
    cause: impl Fn(&F) -> K,
) -> Vec<Vec<&'f F>> {
    let mut positions = rustc_hash::FxHashMap::default();
    let mut groups: Vec<Vec<&F>> = Vec::new();
    for fact in facts {
        let position = *positions.entry(cause(fact)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(fact);
    }
    groups
}
