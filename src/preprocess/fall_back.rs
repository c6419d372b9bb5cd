//! A portable header's choice of CUDA where the build has chosen no back end.
//!
//! The build of a SYCL port does choose, with a flag or in a header that it generates and that is missing here.

use super::condition::Condition;
use super::macros::Macro;
use super::pass::Pass;
use crate::api::cuda;

impl Pass<'_> {
    /// Whether to pass over this `#define`. If the code offers SYCL instead, the search for a configuration takes that.
    pub fn declines(&mut self, definition: &Macro) -> bool {
        if self.guards.is_empty() || !selects_cuda(definition) {
            return false;
        }
        let (guard, is_default) = (self.guard(), self.expansion.reads.contains(&definition.name));
        let mut offers_sycl = false;
        guard.visit(&mut |node| {
            if let Condition::Value(name) | Condition::Defined(name) = *node {
                offers_sycl |= cuda::is_sycl_selector(&name) && !self.assumptions.defines(name);
            }
        });
        if offers_sycl && (is_default || self.lacks_header) {
            self.report.errors.push((definition.span, guard));
            return false;
        }
        let declines = is_default && self.lacks_header;
        if declines && !cuda::is_rival_selector(&definition.name) {
            // It holds the choice as a value, which is now as unknown as any feature.
            self.controlled.remove(&definition.name);
        }
        declines
    }
}

/// `USE_CUDA`, `USE_CUDA 1` or `BACKEND BACKEND_CUDA`.
fn selects_cuda(definition: &Macro) -> bool {
    let selector = match &definition.body[..] {
        _ if definition.parameters.is_some() => return false,
        [] => definition.name,
        [value] if value.text() == "1" => definition.name,
        [value] => value.token.text,
        _ => return false,
    };
    cuda::is_rival_selector(&selector)
}
