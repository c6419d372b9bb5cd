//! The devices that code can be checked against.

#[derive(Debug, PartialEq, Eq)]
pub struct Device {
    /// As `--target` takes it.
    pub name: &'static str,
    /// As messages write it.
    pub title: &'static str,
    /// Ascending.
    pub sub_group_sizes: &'static [u32],
    /// Whether a sub-group ends where a row of the work-group (its last dimension) ends.
    pub splits_rows: bool,
    pub has_fp64: bool,
    /// The most work-items in a work-group.
    pub largest_work_group: i64,
    /// The bytes of local memory that one work-group can have. The page of `oversized-local-memory` gives the sources.
    pub local_memory: i64,
}

impl Device {
    /// Whether DPC++ compiles for it through SPIR-V.
    pub fn runs_spirv(&self) -> bool {
        self.name.starts_with("intel")
    }
}

/// The length of the longest list of sub-group sizes.
pub const MOST_SIZES: usize = 5;

const KIB: i64 = 1024;

const fn gpu(name: &'static str, title: &'static str, sub_group_sizes: &'static [u32]) -> Device {
    Device {
        name,
        title,
        sub_group_sizes,
        splits_rows: false,
        has_fp64: true,
        largest_work_group: 1024,
        local_memory: 64 * KIB,
    }
}

pub static DEVICES: [Device; 9] = [
    Device {
        name: "intel-cpu",
        title: "Intel CPUs",
        sub_group_sizes: &[4, 8, 16, 32, 64],
        splits_rows: true,
        has_fp64: true,
        largest_work_group: 8192,
        local_memory: 256 * KIB,
    },
    Device { has_fp64: false, largest_work_group: 512, ..gpu("intel-xe-lp", "Intel Xe-LP", &[8, 16, 32]) },
    Device { has_fp64: false, ..gpu("intel-arc", "Intel Arc A-series", &[8, 16, 32]) },
    gpu("intel-mtl", "Intel Meteor Lake", &[8, 16, 32]),
    Device { local_memory: 128 * KIB, ..gpu("intel-pvc", "Intel PVC", &[16, 32]) },
    Device { local_memory: 128 * KIB, ..gpu("intel-bmg", "Intel Battlemage", &[16, 32]) },
    Device { local_memory: 48 * KIB, ..gpu("nvidia", "NVIDIA", &[32]) },
    gpu("amd-cdna", "AMD CDNA", &[64]),
    gpu("amd-rdna", "AMD RDNA", &[32]),
];

/// The devices that the code must run on, in the order of [`DEVICES`].
#[derive(Clone, Debug)]
pub struct Targets(pub Vec<&'static Device>);

impl Default for Targets {
    fn default() -> Targets {
        Targets(DEVICES.iter().collect())
    }
}

impl Targets {
    /// Every size that some target offers, ascending.
    pub fn sizes(&self) -> Vec<u32> {
        let mut sizes: Vec<u32> = self.0.iter().flat_map(|device| device.sub_group_sizes).copied().collect();
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }

    pub fn offering(&self, size: u32) -> Vec<&'static Device> {
        self.0.iter().copied().filter(|device| device.sub_group_sizes.contains(&size)).collect()
    }

    pub fn lacking(&self, size: u32) -> Vec<&'static Device> {
        self.0.iter().copied().filter(|device| !device.sub_group_sizes.contains(&size)).collect()
    }
}
