//! The devices that a compile command builds for. Where a name leaves a doubt, it stands for more devices, not fewer.

use crate::api::devices::{DEVICES, Device};
use crate::api::pattern::matches_any;

const INTEL: &str = "intel-*";
const INTEL_GPUS: &str = "intel-xe-lp intel-arc intel-mtl intel-pvc intel-bmg";
const ANY: &str = "*";

/// Intel's names, families and IP versions, in lower case and with `_` between parts. Lunar Lake and Panther Lake
/// have Battlemage's sub-group sizes, and Arrow Lake has Meteor Lake's.
const INTEL_ARCHITECTURES: &[(&str, &str)] = &[
    ("tgl* rkl adl* rpl* dg1 gen12lp xe_lp 12_0_* 12_1_* 12_2_* 12_3_* 12_4_* 12_10_*", "intel-xe-lp"),
    ("acm* dg2* ats_m* xe_hpg 12_55_* 12_56_* 12_57_*", "intel-arc"),
    ("mtl* arl* xe_lpg* 12_70_* 12_71_* 12_74_*", "intel-mtl"),
    ("pvc* xe_hpc* 12_60_* 12_61_*", "intel-pvc"),
    ("bmg* lnl* ptl* wcl xe2* xe3_lpg 20_* 30_*", "intel-bmg"),
];

/// What a command says of its targets.
#[derive(Default)]
pub struct Offload {
    /// From `-fsycl-targets` or AdaptiveCpp's like option.
    pub targets: Vec<String>,
    /// The options for the device compilers.
    pub back_end: Vec<String>,
}

impl Offload {
    /// In the order of [`DEVICES`]; none if the command does not say.
    pub fn devices(&self) -> Vec<&'static Device> {
        let mut names: Vec<&str> = self.targets.iter().flat_map(|target| self.of_target(target)).collect();
        if self.targets.is_empty() {
            names.extend(self.values("-device").chain(self.values("--offload-arch")).map(architecture));
        }
        DEVICES.iter().filter(|device| names.iter().any(|names| matches_any(names, device.name))).collect()
    }

    fn of_target(&self, target: &str) -> Vec<&'static str> {
        let chosen_by = |option, family| {
            let named: Vec<_> = self.values(option).map(architecture).collect();
            let of_family: Vec<_> = named.into_iter().filter(|it| it.get(..3) == str::get(family, ..3)).collect();
            if of_family.is_empty() { vec![family] } else { of_family }
        };
        if let Some(architectures) = target.strip_prefix("hip:") {
            return architectures.split(',').map(architecture).collect();
        }
        match target.split(['-', ':']).next().unwrap_or(target) {
            "spir" | "spir64" | "spirv64" => vec![INTEL],
            "spir64_x86_64" | "x86_64" => vec!["intel-cpu"],
            "spir64_gen" => chosen_by("-device", INTEL_GPUS),
            "nvptx" | "nvptx64" | "cuda" => vec!["nvidia"],
            "amdgcn" | "hip" => chosen_by("--offload-arch", "amd-*"),
            name if matches_any("intel_gpu_* amd_gpu_* nvidia_gpu_*", name) => vec![architecture(name)],
            _ => vec![ANY],
        }
    }

    /// The items of the lists that follow an option, after `=` or a space.
    fn values(&self, option: &'static str) -> impl Iterator<Item = &str> {
        let lists = self.back_end.iter().enumerate().filter_map(move |(at, word)| match word.strip_prefix(option)? {
            "" => self.back_end.get(at + 1).map(String::as_str),
            joined => joined.strip_prefix('='),
        });
        lists.flat_map(|list| list.trim_matches(['"', '\'']).split(','))
    }
}

/// The names of the devices that a GPU's name may stand for.
fn architecture(written: &str) -> &'static str {
    let lower = written.to_lowercase().replace(['-', '.'], "_");
    let name = lower.split_once("_gpu_").map_or(&*lower, |(_, name)| name);
    match name.strip_prefix("gfx") {
        Some(version) if version.starts_with('1') => "amd-rdna",
        Some(_) => "amd-cdna",
        None if name.starts_with("sm_") => "nvidia",
        // `first:last` is a range.
        None => (INTEL_ARCHITECTURES.iter().find(|(names, _)| matches_any(names, name) && !name.contains(':')))
            .map_or(INTEL_GPUS, |(_, device)| device),
    }
}
