//! The rules: facts in, advisories out. Each has one source file, one page and one line here.

mod commands;
mod launches;
mod settled;
pub(crate) mod wording;

use std::path::PathBuf;

use crate::advisory::{Advisory, Label, Severity};
use crate::analysis::{Facts, group_by};
use crate::api::devices::Targets;
use crate::compare::Comparison;
use crate::coverage::Rules;
use crate::source::{FileId, Loc, Sources};

macro_rules! rules {
    ($($rule:ident,)*) => {
        $(pub(crate) mod $rule;)*
        pub static RULES: &[&Rule] = &[$(&$rule::RULE),*];
    };
}

rules! {
    native_math,
    pinned_sub_group_size,
    assumed_sub_group_size,
    sub_group_launch_mismatch,
    divergent_collective,
    non_uniform_argument,
    leftover_dpct,
    unresolved_dpct_comment,
    leftover_cuda,
    implicit_fp64,
    missing_barrier,
    weak_fence,
    atomic_address_space,
    global_race,
    out_of_bounds,
    missing_wait,
    device_pointer_on_host,
    wrong_copy,
    uninitialised_memory,
    use_after_free,
    wrong_context,
    blocking_accessor,
    invalid_nd_range,
    oversized_work_group,
    oversized_local_memory,
    dimension_order,
    wrong_identity,
    differs_from_cuda,
    index_overflow,
    narrow_accumulator,
    not_analysed,
    partly_analysed,
    deprecated_sycl,
    unused_suppression,
}

pub use unresolved_dpct_comment::page as comment_page;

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
    /// The folder of the CUDA original of a file.
    pub cuda_source: &'a dyn Fn(FileId) -> Option<PathBuf>,
    pub comparisons: &'a [Comparison],
}

impl Rule {
    /// Whether it reads what execution finds. A suppression is unused only if its rule, whichever it is, found nothing.
    pub fn needs_execution(&self) -> bool {
        let of_any_rule = [
            &not_analysed::RULE,
            &partly_analysed::RULE,
            &unused_suppression::RULE,
            &unresolved_dpct_comment::RULE,
            &differs_from_cuda::RULE,
        ];
        !Rules::named(self.name).is_empty() || of_any_rule.iter().any(|rule| rule.name == self.name)
    }

    /// An advisory of this rule at `loc`, with the macro definition behind it as evidence.
    pub fn advise(&self, loc: Loc, label: impl Into<String>, message: String, help: String) -> Advisory {
        let primary = Label { span: loc.site, message: label.into(), gives_number: false };
        let mut advisory = Advisory {
            rule: self.name,
            severity: self.severity,
            message,
            help,
            primary,
            related: Vec::new(),
            fix: None,
            fallback: None,
            witness: None,
            origin: None,
        };
        advisory.relate(loc, "");
        advisory
    }
}
