//! `oversized-local-memory`: more local memory than some target has.

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::checks::kernel::launch::Overfull;

pub static RULE: Rule = Rule {
    name: "oversized-local-memory",
    severity: Severity::Warning,
    summary: "More local memory than some target has, with no query",
    page: include_str!("oversized_local_memory.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let launches = group_by(&cx.facts.kernels.shapes.overfull, |overfull| overfull.blocks[0].loc.site);
    launches.iter().filter_map(|all| all.iter().max_by_key(|overfull| overfull.bytes())).map(|it| advise(it)).collect()
}

fn amount(bytes: i64) -> String {
    if bytes % 1024 == 0 { format!("{} KiB", bytes / 1024) } else { format!("{bytes} bytes") }
}

fn advise(overfull: &Overfull) -> Advisory {
    let Overfull { blocks, devices, constants, launch } = overfull;
    let limits = wording::limits(devices, |device| device.local_memory, amount);
    let message = format!(
        "the kernel's {} of local memory are past the limit of {limits}, where the launch fails",
        amount(overfull.bytes())
    );
    let help = "use smaller tiles, choose them by `device.get_info<sycl::info::device::local_mem_size>()`, or leave out \
                the devices that the code is not for with `--target`";
    let mut advisory = RULE.advise(blocks[0].loc, amount(blocks[0].bytes), message, help.to_owned());
    constants.iter().for_each(|&constant| advisory.relate(constant, "it rests on this constant"));
    for block in blocks.iter().take(8) {
        let name = block.name.map_or_else(|| "this".to_owned(), |name| format!("`{name}`"));
        advisory.relate(block.loc, format!("{name} takes {}", amount(block.bytes)));
    }
    advisory.relate(*launch, "launched here");
    advisory
}
