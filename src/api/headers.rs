//! The standard headers that `dpct/dpct.hpp` brings in, and the names for which code leans on them.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

type Table = LazyLock<FxHashMap<&'static str, &'static str>>;

const MATH: &str = "abs fabs fabsf sqrt sqrtf cbrt pow powf exp expf exp2 exp2f log logf log2 log2f log10 log10f sin sinf \
    cos cosf tan tanf asin acos acosf atan atanf atan2 atan2f sinh cosh tanh tanhf erf erff erfc floor floorf ceil ceilf \
    round roundf trunc rint fmod fmodf fmin fminf fmax fmaxf fma fmaf hypot ldexp frexp copysign isnan isinf isfinite \
    acosh asinh atanh expm1 fdim ilogb lgamma llrint llround log1p logb lrint lround modf nearbyint nextafter remainder \
    scalbn signbit tgamma";
const STRING: &str =
    "memcpy memset memcmp memmove strlen strcpy strncpy strcat strcmp strncmp strchr strrchr strstr strtok";
const STDIO: &str = "printf fprintf sprintf snprintf sscanf fscanf puts fputs fgets fopen fclose fread fwrite fflush";
const STDLIB: &str = "malloc calloc realloc free exit abort atoi atol atof strtol strtod rand srand getenv qsort";

static IN_STD: Table = LazyLock::new(|| {
    table(&[
        (
            "algorithm",
            "min max sort stable_sort find find_if copy fill fill_n transform reverse min_element max_element",
        ),
        ("algorithm", "for_each generate equal count count_if all_of any_of clamp lower_bound upper_bound shuffle"),
        ("array", "array"),
        ("chrono", "chrono"),
        ("cmath", MATH),
        ("complex", "complex"),
        ("cstdint", "int64_t uint64_t"),
        ("cstdio", STDIO),
        ("cstdlib", STDLIB),
        ("cstring", STRING),
        ("filesystem", "filesystem"),
        ("fstream", "fstream ifstream ofstream"),
        ("iomanip", "setw setprecision setfill quoted"),
        ("iostream", "cout cerr clog cin endl ostream istream"),
        ("limits", "numeric_limits"),
        ("map", "map multimap"),
        ("memory", "shared_ptr unique_ptr make_shared make_unique"),
        ("mutex", "mutex recursive_mutex lock_guard unique_lock call_once"),
        ("numeric", "accumulate iota partial_sum inner_product"),
        ("random", "mt19937 mt19937_64 default_random_engine random_device minstd_rand minstd_rand0"),
        ("random", "uniform_int_distribution uniform_real_distribution normal_distribution bernoulli_distribution"),
        ("random", "binomial_distribution discrete_distribution exponential_distribution gamma_distribution"),
        ("random", "geometric_distribution lognormal_distribution poisson_distribution ranlux24 ranlux48 seed_seq"),
        ("set", "set multiset"),
        ("sstream", "stringstream istringstream ostringstream"),
        ("stack", "stack"),
        ("deque", "deque"),
        ("stdexcept", "runtime_error logic_error invalid_argument out_of_range"),
        ("string", "string to_string stoi stof stod getline"),
        ("thread", "thread this_thread"),
        ("type_traits", "remove_reference_t is_same is_same_v enable_if enable_if_t conditional_t"),
        ("unordered_map", "unordered_map"),
        ("unordered_set", "unordered_set"),
        ("vector", "vector"),
    ])
});

/// `<math.h>` and not `<cmath>`: only it puts the `float` overloads, and `abs` for floating point, outside `std`.
static FUNCTIONS: Table = LazyLock::new(|| {
    table(&[
        ("cassert", "assert"),
        ("math.h", MATH),
        ("cstdio", STDIO),
        ("cstdlib", STDLIB),
        ("cstring", STRING),
        ("dlfcn.h", "dlopen dlsym dlclose"),
        ("sys/mman.h", "mmap munmap mlock munlock"),
        ("unistd.h", "sleep usleep getpid getopt sysconf getcwd gethostname isatty unlink syscall"),
        ("unistd.h", "chdir fork ftruncate getpagesize lseek readlink"),
    ])
});

static CONSTANTS: Table = LazyLock::new(|| {
    table(&[
        ("climits", "CHAR_BIT CHAR_MAX UCHAR_MAX SHRT_MAX USHRT_MAX INT_MIN INT_MAX UINT_MAX LONG_MIN LONG_MAX"),
        ("climits", "ULONG_MAX LLONG_MIN LLONG_MAX ULLONG_MAX PATH_MAX"),
        ("cmath", "M_PI M_E M_SQRT2 M_LN2 INFINITY NAN HUGE_VAL"),
    ])
});

fn table(rows: &[(&'static str, &'static str)]) -> FxHashMap<&'static str, &'static str> {
    rows.iter().flat_map(|&(header, names)| names.split(' ').map(move |name| (name, header))).collect()
}

/// For `std::name`.
pub fn of_std(name: &str) -> Option<&'static str> {
    IN_STD.get(name).copied()
}

/// For an unqualified name.
pub fn of_global(name: &str, is_called: bool) -> Option<&'static str> {
    if is_called { &FUNCTIONS } else { &CONSTANTS }.get(name).copied()
}

/// Whether including the one header does for the other.
pub fn provides(included: &str, needed: &str) -> bool {
    included == needed || included.strip_suffix(".h").is_some_and(|stem| needed.strip_prefix('c') == Some(stem))
}
