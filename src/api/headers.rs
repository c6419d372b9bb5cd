//! The standard headers that `dpct/dpct.hpp` brings in, and the names for which code leans on them.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::pattern::matches_any;

/// Each also has forms that end in `f` and `l`.
const MATH: &str = "abs fabs sqrt cbrt pow exp exp2 exp10 log log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh \
    erf erfc floor ceil round trunc rint fmod fmin fmax fma hypot ldexp frexp copysign isnan isinf isfinite isnormal \
    acosh asinh atanh expm1 fdim ilogb lgamma llrint llround log1p logb lrint lround modf nearbyint nextafter nexttoward \
    remainder remquo scalbn scalbln signbit tgamma nan fpclassify sincos finite isgreater isgreaterequal isless \
    islessequal islessgreater isunordered j0 j1 jn y0 y1 yn drem gamma lgamma_r lgammaf_r significand roundeven lerp \
    beta expint hermite laguerre legendre riemann_zeta float_t double_t";
const STRING: &str =
    "memcpy memset memcmp memmove strlen strcpy strncpy strcat strcmp strncmp strchr strrchr strstr strtok";
const STDIO: &str = "printf fprintf sprintf snprintf sscanf fscanf puts fputs fgets fopen fclose fread fwrite fflush";
const STDLIB: &str = "malloc calloc realloc free exit abort atoi atol atof strtol strtod rand srand getenv qsort";

static IN_STD: LazyLock<Table> = LazyLock::new(|| {
    Table::of(&[
        (
            "algorithm",
            "min max sort stable_sort find find_if copy fill fill_n transform reverse min_element max_element",
        ),
        ("algorithm", "for_each generate equal count count_if all_of any_of clamp lower_bound upper_bound shuffle"),
        ("array", "array"),
        ("chrono", "chrono"),
        ("cmath", MATH),
        ("cmath", "assoc_* comp_ellint_* cyl_* ellint_* sph_*"),
        ("complex", "complex complex_literals conj polar"),
        ("cstdint", "int8_t uint8_t int16_t uint16_t int64_t uint64_t"),
        ("cstdio", STDIO),
        ("cstdlib", STDLIB),
        ("cstring", STRING),
        ("filesystem", "filesystem"),
        ("fstream", "fstream ifstream ofstream"),
        ("iomanip", "setw setprecision setfill quoted"),
        ("iostream", "cout cerr clog cin wcout wcerr wclog wcin endl ostream istream"),
        ("limits", "numeric_limits"),
        ("map", "map multimap"),
        ("memory", "shared_ptr unique_ptr make_shared make_unique"),
        ("mutex", "mutex recursive_mutex lock_guard unique_lock call_once"),
        ("numeric", "accumulate iota partial_sum inner_product"),
        ("random", "mt19937 mt19937_64 random_device minstd_rand minstd_rand0 ranlux* knuth_b seed_seq"),
        ("random", "generate_canonical *_distribution *_engine"),
        ("set", "set multiset"),
        ("sstream", "stringstream istringstream ostringstream"),
        ("stack", "stack"),
        ("deque", "deque"),
        ("utility", "pair make_pair"),
        ("stdexcept", "runtime_error logic_error invalid_argument out_of_range"),
        ("string", "string to_string stoi stof stod getline"),
        ("thread", "thread jthread this_thread"),
        ("type_traits", "remove_reference_t is_same is_same_v enable_if enable_if_t conditional_t"),
        ("unordered_map", "unordered_map"),
        ("unordered_set", "unordered_set"),
        ("vector", "vector"),
    ])
});

/// `<math.h>` and not `<cmath>`: only it puts the `float` overloads, and `abs` for floating point, outside `std`.
static FUNCTIONS: LazyLock<Table> = LazyLock::new(|| {
    Table::of(&[
        ("cassert", "assert"),
        ("math.h", MATH),
        ("cstdio", STDIO),
        ("cstdlib", STDLIB),
        ("cstring", STRING),
        ("dlfcn.h", "dlopen dlsym dlclose dlerror dladdr dlinfo dlmopen dlvsym"),
        ("sys/mman.h", "mmap munmap mremap mprotect msync mlock* munlock* madvise posix_madvise mincore memfd_create"),
        ("sys/mman.h", "shm_open shm_unlink"),
        (
            "unistd.h",
            "access alarm brk chdir chown chroot close confstr crypt ctermid daemon dup dup2 dup3 execl execle",
        ),
        (
            "unistd.h",
            "execlp execv execve execvp _exit faccessat fchdir fchown fdatasync fork fpathconf fsync ftruncate",
        ),
        ("unistd.h", "get_current_dir_name getcwd getdomainname getegid getentropy geteuid getgid getgroups gethostid"),
        (
            "unistd.h",
            "gethostname getlogin getlogin_r getopt getpagesize getpass getpgid getpgrp getpid getppid getsid",
        ),
        (
            "unistd.h",
            "gettid getuid isatty lchown link linkat lockf lseek lseek64 nice pathconf pause pipe pipe2 pread",
        ),
        ("unistd.h", "pwrite read readlink readlinkat rmdir sbrk setgid setpgid setsid setuid sleep swab symlink sync"),
        ("unistd.h", "syscall sysconf truncate ttyname ualarm unlink unlinkat usleep vfork write"),
        ("windows.h", "Sleep GetTickCount* QueryPerformance* GetCurrentProcess* GetCurrentThread* LoadLibrary*"),
        ("windows.h", "GetProcAddress FreeLibrary GetLastError GetSystem* VirtualAlloc VirtualFree CloseHandle"),
    ])
});

static CONSTANTS: LazyLock<Table> = LazyLock::new(|| {
    Table::of(&[
        ("climits", "CHAR_BIT CHAR_MAX UCHAR_MAX SHRT_MAX USHRT_MAX INT_MIN INT_MAX UINT_MAX LONG_MIN LONG_MAX"),
        ("climits", "ULONG_MAX LLONG_MIN LLONG_MAX ULLONG_MAX PATH_MAX CHAR_MIN SCHAR_MIN SCHAR_MAX SHRT_MIN"),
        (
            "cmath",
            "M_PI* M_E M_Ef M_El M_SQRT* M_LN* M_LOG* M_1_PI* M_2_PI* M_2_SQRTPI* INFINITY NAN HUGE_VAL* MAXFLOAT",
        ),
        ("cmath", "FP_NAN FP_INFINITE FP_ZERO FP_SUBNORMAL FP_NORMAL FP_ILOGB* FP_FAST_* MATH_ERR* math_errhandling"),
        ("math.h", "float_t double_t signgam"),
        ("dlfcn.h", "RTLD_* Dl_info"),
        ("sys/mman.h", "PROT_* MAP_FAILED MAP_SHARED MAP_PRIVATE MAP_ANON* MADV_* MCL_*"),
        ("sys/syscall.h", "SYS_* __NR_*"),
        (
            "unistd.h",
            "STDIN_FILENO STDOUT_FILENO STDERR_FILENO _SC_* _PC_* _POSIX_VERSION _POSIX_TIMERS R_OK W_OK X_OK",
        ),
        ("unistd.h", "F_OK optarg optind opterr optopt environ"),
        ("windows.h", "DWORD HANDLE HMODULE LARGE_INTEGER"),
    ])
});

/// A `*` stands for any start or ending.
#[derive(Default)]
struct Table {
    names: FxHashMap<&'static str, &'static str>,
    patterns: Vec<(&'static str, &'static str, &'static str)>,
}

impl Table {
    fn of(rows: &[(&'static str, &'static str)]) -> Table {
        let mut table = Table::default();
        for (header, name) in rows.iter().flat_map(|&(header, names)| names.split(' ').map(move |it| (header, it))) {
            match name.split_once('*') {
                Some((start, end)) => table.patterns.push((start, end, header)),
                None => drop(table.names.insert(name, header)),
            }
        }
        table
    }

    fn get(&self, name: &str) -> Option<&'static str> {
        let typed = || self.names.get(name.strip_suffix(['f', 'l'])?).filter(|header| header.contains("math"));
        let fitting = || self.patterns.iter().find(|(start, end, _)| name.starts_with(start) && name.ends_with(end));
        self.names.get(name).or_else(typed).or_else(|| fitting().map(|(_, _, header)| header)).copied()
    }
}

pub enum Platform {
    Any,
    Posix,
    Windows,
}

pub fn platform(header: &str) -> Platform {
    match header {
        "windows.h" => Platform::Windows,
        "dlfcn.h" | "sys/mman.h" | "sys/syscall.h" | "unistd.h" => Platform::Posix,
        _ => Platform::Any,
    }
}

/// For `std::name`.
pub fn of_std(name: &str) -> Option<&'static str> {
    IN_STD.get(name)
}

/// For an unqualified name.
pub fn of_global(name: &str, is_function: bool) -> Option<&'static str> {
    if is_function { &FUNCTIONS } else { &CONSTANTS }.get(name)
}

/// Whether the name, when it is not called, is still more likely a library function than a variable.
pub fn is_passed_around(name: &str) -> bool {
    FUNCTIONS.get(name) == Some("math.h") && !matches_any("j0 j1 jn y0 y1 yn beta gamma nan round remainder", name)
}

/// Whether including the one header does for the other.
pub fn provides(included: &str, needed: &str) -> bool {
    included == needed || included.strip_suffix(".h").is_some_and(|stem| needed.strip_prefix('c') == Some(stem))
}
