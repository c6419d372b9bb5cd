//! Headers that are modelled or irrelevant, and so never read: SYCL, dpct, syclcompat and the system's.

use std::path::Path;

use super::suffix;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    Sycl,
    /// dpct, or its successor syclcompat.
    Dpct,
}

/// The top level of SYCLomatic's `dpct` folder, without suffixes.
const DPCT_HEADERS: &str = "atomic bindless_images blas_gemm_utils blas_utils ccl_utils codepin compat_service detail \
    device dnnl_utils dpct dpl_extras dpl_utils fft_utils graph group_utils image kernel lapack_utils \
    lib_common_utils math memory rng_utils sparse_utils util";

const SYSTEM_HEADERS: &str = "assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal \
    stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib string tgmath threads time uchar wchar wctype \
    alloca dirent dlfcn endian err execinfo fcntl features getopt glob libgen malloc memory netdb poll pthread pwd regex \
    sched semaphore strings syslog termios unistd values omp mpi immintrin emmintrin smmintrin tmmintrin xmmintrin \
    x86intrin cpuid windows io direct process intrin conio mkl cuda cuda_runtime cuda_runtime_api cuda_fp16";

const SYSTEM_FOLDERS: &[&str] = &["sys/", "bits/", "linux/", "arpa/", "netinet/", "experimental/", "hip/"];

fn lists(list: &str, word: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|listed| listed == word.as_bytes())
}

fn is_dpct_header(below_folder: &str) -> bool {
    below_folder.split(['/', '.']).next().is_some_and(|stem| lists(DPCT_HEADERS, stem))
}

/// The library that an `#include` of this name means, whatever the tree holds.
pub fn named(name: &str) -> Option<Library> {
    let folders = ["sycl/ext/", "CL/sycl/", "hipSYCL/", "AdaptiveCpp/", "oneapi/dpl/", "oneapi/mkl", "oneapi/math"];
    if ["sycl/sycl.hpp", "CL/sycl.hpp", "SYCL/sycl.hpp"].contains(&name) || folders.iter().any(|f| name.starts_with(f))
    {
        return Some(Library::Sycl);
    }
    let dpct = name.strip_prefix("dpct/").is_some_and(is_dpct_header);
    (dpct || name == "syclcompat.hpp" || name.starts_with("syclcompat/")).then_some(Library::Dpct)
}

/// The library that a name means when the project has no such file.
pub fn implied(name: &str) -> Option<Library> {
    match name.rsplit('/').next() {
        Some("dpct.hpp" | "syclcompat.hpp") => Some(Library::Dpct),
        Some("sycl.hpp") => Some(Library::Sycl),
        _ => name.starts_with("sycl/").then_some(Library::Sycl),
    }
}

/// Whether the name is that of a standard or system header.
pub fn is_system(name: &str) -> bool {
    let bare = !name.contains(['.', '/']);
    let listed = name.strip_suffix(".h").is_some_and(|stem| lists(SYSTEM_HEADERS, stem));
    bare || listed || SYSTEM_FOLDERS.iter().any(|folder| name.starts_with(folder))
}

/// Whether the name is that of a system header, or of one of a known library.
pub fn is_known(name: &str) -> bool {
    is_system(name) || named(name).or(implied(name)).is_some()
}

/// The library that this file is a copy from. A project's own file in a folder of the same name is not one.
pub fn vendored(path: &Path) -> Option<Library> {
    if !suffix::is_header(path) {
        return None;
    }
    if path.ends_with("syclcompat.hpp") {
        return Some(Library::Dpct);
    }
    path.ancestors().skip(1).find_map(|folder| {
        let name = folder.file_name()?.to_str()?;
        let below = || path.strip_prefix(folder).unwrap_or(path).to_string_lossy().replace('\\', "/");
        let holds = |file: &str| folder.join(file).exists();
        match name {
            "sycl" | "SYCL" | "CL" => {
                (below() == "sycl.hpp" || (holds("sycl.hpp") && holds("handler.hpp"))).then_some(Library::Sycl)
            }
            "dpct" => (is_dpct_header(&below()) && (holds("dpct.hpp") || opens(path, name))).then_some(Library::Dpct),
            "syclcompat" => (holds("../syclcompat.hpp") || opens(path, name)).then_some(Library::Dpct),
            _ => None,
        }
    })
}

fn opens(path: &Path, namespace: &str) -> bool {
    super::read_text(path).is_ok_and(|text| text.contains(&format!("namespace {namespace} {{")))
}
