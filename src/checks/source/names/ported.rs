//! Which files of a unit are SYCL code, and not another back end's code that shares a header with it.

use rustc_hash::FxHashSet;

use super::Names;
use crate::api::{self, cuda};
use crate::checks::Input;
use crate::preprocess::{Include, Token};
use crate::source::{FileId, library, symbol};

/// The files in which CUDA is out of place: those that do SYCL's work, and all that they include.
/// Naming SYCL is enough, unless some other file of the unit asks for CUDA's or HIP's headers.
pub fn files(input: &Input, names: &Names) -> FxHashSet<FileId> {
    let includes = &input.trivia.includes;
    // One place is enough for a stretch of one file.
    let token_files = |test: fn(&[Token]) -> bool| {
        let mut latest = None;
        input.tokens.windows(4).filter_map(move |tokens| {
            let file = tokens[1].loc.site.file;
            (latest != Some(file) && test(tokens)).then(|| *latest.insert(file))
        })
    };
    let migrated = names.dpct_uses().map(|loc| loc.site.file).chain(names.comments().map(|(span, _)| span.file));
    let working = input.trivia.with_included(token_files(is_work).chain(migrated));
    if includes.iter().any(|include| is_toolkit(include) && !working.contains(&include.span.file)) {
        return working;
    }
    let includers = includes.iter().filter(|include| is_sycl(include)).map(|include| include.span.file);
    input.trivia.with_included(token_files(names_sycl).chain(includers).chain(working))
}

fn is_toolkit(include: &Include) -> bool {
    include.file.is_none() && (cuda::is_header(&include.name) || cuda::is_hip_header(&include.name))
}

fn is_sycl(include: &Include) -> bool {
    library::named(&include.name).or(library::implied(&include.name)).is_some()
}

fn names_sycl(tokens: &[Token]) -> bool {
    api::is_sycl_namespace(&tokens[1].text) && matches!(&*tokens[2].text, "::" | ";")
}

/// A launch, a queue operation or work-item code. A pointer to a queue may be a handle that every back end carries.
fn is_work(tokens: &[Token]) -> bool {
    let text = |at: usize| tokens[at].text.as_str();
    // Few places get past this, which costs less.
    if tokens[1].text != symbol!("::") && ![symbol!("<"), symbol!("(")].contains(&tokens[2].text) {
        return false;
    }
    match [text(0), text(1), text(2), text(3)] {
        ["sycl", "::", "queue", next] => !matches!(next, "*" | ">"),
        ["sycl", "::", "handler" | "item" | "group" | "sub_group" | "buffer" | "accessor" | "local_accessor", _] => {
            true
        }
        ["sycl", "::", "free" | "group_barrier", _] => true,
        [_, "nd_item" | "nd_range" | "malloc_device" | "malloc_shared" | "malloc_host", "<" | "(", _] => true,
        ["." | "->" | "template", method, "<" | "(", next] => {
            api::is_launch_name(method)
                || method == "wait_and_throw"
                || matches!(method, "submit" | "memcpy" | "memset") && next != ")"
                || matches!(method, "get_local_id" | "get_global_id" | "get_sub_group")
        }
        _ => false,
    }
}
