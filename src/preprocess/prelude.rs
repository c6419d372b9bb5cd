//! The macros of the compiler and of the headers that are never read, and which macros name a platform.

use super::MacroFlag;

/// DPC++ 2025.3 on Linux, compiling for SPIR-V, and the constants of the C headers.
pub const COMPILER: &str = "\
#define __cplusplus 201703L
#define __STDC__ 1
#define __STDC_HOSTED__ 1
#define __clang__ 1
#define __clang_major__ 21
#define __clang_minor__ 0
#define __GNUC__ 4
#define __GNUC_MINOR__ 2
#define __INTEL_LLVM_COMPILER 20250300
#define __linux__ 1
#define __linux 1
#define __unix__ 1
#define __x86_64__ 1
#define __LP64__ 1
#define __SPIR__ 1
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ 1234
#define __DATE__ \"Jan  1 1970\"
#define __TIME__ \"00:00:00\"
#define _Pragma(text)
#define __pragma(...)
#define SYCL_LANGUAGE_VERSION 202012L
#define SYCL_IMPLEMENTATION_ONEAPI 1
#define __SYCL_COMPILER_VERSION 20251001
#define __LIBSYCL_MAJOR_VERSION 8
#define __LIBSYCL_MINOR_VERSION 0
#define SYCL_EXTERNAL
#define __SYCL_ALWAYS_INLINE
#define CHAR_BIT 8
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-2147483647 - 1)
#define UINT_MAX 4294967295U
#define LONG_MAX 9223372036854775807L
#define LONG_MIN (-9223372036854775807L - 1)
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MAX 9223372036854775807LL
#define LLONG_MIN (-9223372036854775807LL - 1)
#define ULLONG_MAX 18446744073709551615ULL
#define INT8_MAX 127
#define INT16_MAX 32767
#define INT32_MAX 2147483647
#define INT32_MIN (-2147483647 - 1)
#define INT64_MAX 9223372036854775807L
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define UINT32_MAX 4294967295U
#define UINT64_MAX 18446744073709551615UL
#define UINTPTR_MAX 18446744073709551615UL
#define SIZE_MAX 18446744073709551615UL
#define FLT_MAX 3.40282347e+38F
#define FLT_MIN 1.17549435e-38F
#define FLT_EPSILON 1.19209290e-7F
#define DBL_MAX 1.7976931348623157e+308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.2204460492503131e-16
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LN2 0.69314718055994530942
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define PRId32 \"d\"
#define PRIi32 \"i\"
#define PRIu32 \"u\"
#define PRIx32 \"x\"
#define PRId64 \"ld\"
#define PRIi64 \"li\"
#define PRIu64 \"lu\"
#define PRIx64 \"lx\"
";

/// These expand everywhere, since the header that includes dpct may be missing; `defined` needs the include.
pub const DPCT: &str = "\
#define __DPCT_HPP__
#define DPCT_COMPATIBILITY_TEMP 900
#define DPCT_CHECK_ERROR(...) ((__VA_ARGS__), 0)
#define DPCT_PI 3.141592653589793
#define DPCT_PI_F 3.14159274f
#define __dpct_inline__ inline
#define __dpct_noinline__
#define __dpct_align__(n)
#define SYCLCOMPAT_COMPATIBILITY_TEMP 900
#define SYCLCOMPAT_CHECK_ERROR(...) ((__VA_ARGS__), 0)
#define __syclcompat_inline__ inline
#define __syclcompat_noinline__
#define __syclcompat_align__(n)
";

/// Defined in a SYCL compiler's device pass, and not in its host pass.
pub const DEVICE_PASS: &str = "__SYCL_DEVICE_ONLY__";
pub const CUDA_COMPILER: &str = "__CUDACC__";

/// What DPC++ defines for the code that it makes for each kind of device.
pub const BACK_ENDS: [&str; 4] = ["__SPIR__", "__SPIRV__", "__NVPTX__", "__AMDGCN__"];

/// How the names of other compilers, systems, processors and their libraries start, after any underscores.
const RESERVED_PLATFORMS: &str = "CUDA NVCC NVPTX NVCOMPILER HIP HCC AMDGCN AMDGPU gfx MUSA METAL OPENCL OPENMP OPENACC \
    ACPP ADAPTIVECPP COMPUTECPP TRISYCL WIN MSC MSVC M_ MINGW CYGWIN APPLE MACH ANDROID FreeBSD NetBSD OpenBSD sun SUNPRO \
    AIX hpux sgi irix bgq PGI IBM xl CRAY MWERKS BORLAND WATCOM EMSCRIPTEN wasm INTEL_COMPILER ICC ICL ARM arm aarch64 \
    i386 ppc PPC powerpc POWER riscv s390 mips loongarch SSE SSSE AVX FMA F16C STDC";
const PLAIN_PLATFORMS: &str = "WIN32 WIN64 MACOSX CUDA_VERSION CUDART_VERSION HIP_VERSION CL_SYCL_LANGUAGE_VERSION";

/// Whether a macro tells of another compiler, platform or library header, and so is no feature of the project.
pub fn names_platform(name: &str) -> bool {
    let bare = name.trim_matches('_');
    let is_reserved = name.starts_with('_') && RESERVED_PLATFORMS.split(' ').any(|start| bare.starts_with(start));
    let is_include_guard =
        (bare.ends_with("_H") || bare.ends_with("_HPP")) && !bare.contains("HAVE_") && !bare.contains("HAS_");
    is_reserved || is_include_guard || PLAIN_PLATFORMS.split(' ').any(|plain| plain == name)
}

/// The directive that a `-D` or `-U` stands for.
pub fn directive(flag: &MacroFlag) -> String {
    let line = match flag {
        MacroFlag::Define(definition) => {
            let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
            format!("#define {name} {value}")
        }
        MacroFlag::Undefine(name) => format!("#undef {name}"),
    };
    line.replace('\n', " ")
}
