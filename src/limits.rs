//! Every limit on how much is read, followed or searched, with what it bounds and what happens past it.
//!
//! Each entry makes a number, `limits::NAME`, and its description, `Limit::NAME`, which a `Budget` or a `Cause` takes.
//! `docs/limits.md` is made from this table: `BLESS=1 cargo test --test suite limits::` rewrites it.

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Limit {
    pub name: &'static str,
    pub value: u64,
    /// What is counted. It completes "more than 100 ...".
    pub bounds: &'static str,
    /// What happens past it.
    pub past: &'static str,
}

impl Limit {
    /// "1,000,000".
    pub fn amount(&self) -> String {
        let digits = self.value.to_string();
        let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
        groups.join(",")
    }
}

macro_rules! limits {
    ($($section:literal { $($name:ident: $ty:ty = $value:expr, $bounds:literal, $past:literal;)* })*) => {
        $($(
            #[doc = concat!("The most ", $bounds, ".")]
            pub const $name: $ty = $value;
        )*)*

        impl Limit {
            $($(pub const $name: &'static Limit =
                &Limit { name: stringify!($name), value: $name as u64, bounds: $bounds, past: $past };)*)*
        }

        /// The limits under their headings.
        pub static SECTIONS: &[(&str, &[&Limit])] = &[$(($section, &[$(Limit::$name),*])),*];
    };
}

limits! {
    "Finding files" {
        MAX_FILE_BYTES: usize = 16 << 20,
            "bytes in one source file",
            "The file is refused";
        MAX_LEVELS_UP: usize = 3,
            "folders searched above a linted one, outside a repository",
            "A header further away is not found";
        MAX_NEARBY_ENTRIES: usize = 200_000,
            "folder entries listed in one search for headers",
            "A header among the rest is not found";
        MAX_AREA_ENTRIES: usize = 5000,
            "entries in a folder that is searched for a named file's users",
            "A smaller folder is searched; a gap if no launch is found there";
        MAX_COUNTED_ENTRIES: usize = 200_000,
            "entries listed below a named folder to count its skipped files",
            "The rest are not counted";
        MAX_RESPONSE_FILES: usize = 256,
            "response files of one compile command",
            "The command decides only the macros that it names";
        MAX_USERS: usize = 128,
            "sources analysed for the sake of one named file",
            "The nearest are taken, and the rest are a gap";
        MOST_LINKED: usize = 16,
            "other sources linked to one for the device functions that it calls",
            "Their functions have no body";
    }
    "Preprocessing" {
        MAX_CONFIGURATIONS: usize = 16,
            "macro configurations of one source",
            "A branch that matters and that none reaches is a gap";
        MAX_PASSES: usize = 3 * MAX_CONFIGURATIONS,
            "preprocessing passes over one source, with those that meet an `#error` or hold no SYCL",
            "A branch that matters and that none reaches is a gap";
        MAX_COMBINED: usize = 32,
            "other `#if` branches that one configuration tries to reach too",
            "They are left to later configurations";
        STEPS_PER_PASS: usize = 500_000,
            "steps in one preprocessing pass",
            "The pass counts as several";
        SEARCH_BUDGET: usize = 5_000_000,
            "macro look-ups in all of one source's searches for configurations",
            "A branch that matters and that none reaches is a gap";
        MAX_SEARCH_STEPS: usize = 200_000,
            "macro look-ups in one search for a configuration",
            "That branch is a gap";
        MAX_MACRO_VALUES: usize = 64,
            "values at and beside the constants of a condition that are tried for each macro",
            "A branch that matters and that may need another is a gap";
        MAX_DEPENDANTS: usize = 1000,
            "branches followed from the macros that one `#if` sets",
            "The rest do not count in choosing configurations";
        MAX_CONDITION_TOKENS: usize = 2000,
            "tokens in one `#if` condition",
            "The condition is not read";
        MAX_INCLUDES: usize = 100_000,
            "includes in one source",
            "A gap";
        MAX_INCLUDE_DEPTH: usize = 200,
            "nested includes",
            "A gap";
        MAX_UNIT_TOKENS: usize = 4_000_000,
            "tokens in one preprocessed source",
            "A gap";
        MAX_UNIT_STEPS: usize = 20_000_000,
            "tokens and directives read or produced for one source",
            "A gap";
        MAX_REFUSALS: usize = 100,
            "preprocessing gaps in one source",
            "The rest are not listed";
        MAX_IF_NESTING: usize = 256,
            "nested `#if`s",
            "A gap";
        MAX_BRANCHES: usize = 4096,
            "branches of one `#if`",
            "A gap";
        MAX_INVOCATION_STEPS: usize = 2_000_000,
            "tokens handled in expanding one macro",
            "A gap";
        MAX_ARGUMENT_DEPTH: usize = 200,
            "macros nested in each other's arguments",
            "A gap";
    }
    "Parsing" {
        MAX_NAMESPACE_DEPTH: usize = 128,
            "nested namespaces",
            "The code does not parse";
        MAX_TREE_DEPTH: usize = 2000,
            "levels in a syntax tree",
            "The code does not parse";
        MAX_DEAR_NESTING: usize = 50,
            "nested constructs that are costly to read again",
            "The code does not parse";
        MAX_PIECES: usize = 50_000,
            "operands and operators in one expression",
            "The code does not parse";
        MAX_LITERALS: usize = 64,
            "literals in one list",
            "The list is a data table, whose values are unknown";
        MAX_TABLE_DEPTH: usize = 8,
            "nested braces in a data table",
            "The list is read as code";
        MAX_SIGNATURE: usize = 512,
            "tokens examined to tell whether a definition starts after unbalanced brackets",
            "None starts there";
        MAX_DECLARATOR_PIECES: usize = 64,
            "pieces of one declarator",
            "The code does not parse";
        MAX_ARGUMENT_TOKENS: usize = 4096,
            "tokens outside brackets in one list of template arguments",
            "The `<` is a comparison";
        MAX_ANGLE_DEPTH: usize = 64,
            "nested lists of template arguments",
            "The `<` is a comparison";
        MAX_SEGMENTS: usize = 64,
            "parts of one qualified name",
            "The code does not parse";
        MAX_LAUNCH_TOKENS: usize = 256,
            "tokens outside brackets between `<<<` and `>>>`",
            "The code does not parse";
        MAX_SPECIFIERS: usize = 32,
            "specifiers before one declarator",
            "The code does not parse";
        MAX_MACROS_IN_A_ROW: usize = 8,
            "unknown macros before one declaration or loop",
            "The first are read by themselves";
        MAX_ATTRIBUTE_DEPTH: usize = 16,
            "nested brackets in one attribute",
            "The code does not parse";
        MAX_ATTRIBUTE: usize = 1024,
            "tokens in one attribute",
            "The code does not parse";
    }
    "Names and types" {
        MOST_HOPS: u32 = 6,
            "aliases and base classes passed in one look-up",
            "The name is not found";
        MOST_DETOURS: u32 = 256,
            "scopes searched through using-directives and base classes in one look-up",
            "The name is not found";
        MOST_RELATIVE: usize = 64,
            "relative namespaces opened in one scope",
            "The rest are not open";
        MOST_OUTER_DIRECTIVES: usize = 4,
            "using-directives in a function that a later one may be relative to",
            "It is not looked for inside the rest";
        MOST_BASES: usize = 64,
            "base classes of one class",
            "The class may derive from anything";
        LONGEST_SEQUENCE: i64 = 64,
            "indices in a `std::make_index_sequence`",
            "The pack is unknown";
        MOST_OPENED: usize = 128,
            "namespaces opened in one scope",
            "The rest are not open";
        MOST_TYPING_STEPS: u32 = 160,
            "steps in finding one expression's type",
            "The type is unknown";
        MOST_NESTED_FIELDS: u32 = 3,
            "levels of fields searched for a kernel's precision",
            "Deeper fields do not count";
    }
    "Execution" {
        HOST_FUEL: u32 = 400_000,
            "expressions evaluated under one host function",
            "Undecided; what is not reached is a gap, unless another caller covers it";
        KERNEL_FUEL: u32 = 1_000_000,
            "expressions evaluated in one kernel",
            "A gap";
        DEEPEST_CALL: u32 = 256,
            "nested calls, constants and types",
            "A gap in device code; undecided in host code";
        DEEPEST_NESTING: u32 = 2_000,
            "nested statements and expressions, over all the calls on the stack",
            "A gap in device code; undecided in host code";
        FULL_OVERRUNS: u32 = 16,
            "functions in one source that run out of steps",
            "Later ones get a thirty-second of the steps, and what that leaves undecided names this limit";
        DETAIL_FUEL: u32 = 30_000,
            "expressions in one kernel before helpers with no collective, work-item or lambda are passed over",
            "Their results are unknown";
        MOST_TERMS: usize = 1_000_000,
            "terms built under one host function",
            "A gap, unless another caller covers the code";
        MOST_GIVEN: usize = 20_000,
            "values and terms compared to tell whether two launches give a kernel the same, or run it alike",
            "The launch is taken to be new, and is checked";
        INSTANCES_FUEL: u32 = 300_000,
            "expressions evaluated in the different instances and launches of one kernel",
            "Undecided";
        SHARED_INSTANCES_FUEL: u64 = 1_000_000,
            "expressions evaluated in the instances and launches of one kernel, over all sources",
            "Each further source runs one, and the rest are undecided";
        CALLEE_FUEL: u64 = 300_000,
            "expressions evaluated in all calls that give one launching function the same code",
            "Later calls are undecided, and the function is run by itself";
        FRUITLESS_CALL: u64 = 8_000,
            "expressions evaluated in a call of a launching function that meets no launch",
            "Later calls are undecided, and the function is run by itself";
        REPEATS_FUEL: u32 = 100_000,
            "expressions evaluated in launches of one kernel that repeat an earlier one",
            "Undecided for the host's rules";
        TINY_FUNCTION: usize = 24,
            "expressions in a host function of numbers that is followed however much has been spent",
            "It counts as any other that leads to no command";
        SMALL_FUNCTION: usize = 300,
            "expressions in a host function that leads to no command",
            "Its result is unknown";
        LARGE_FUNCTION: usize = 3_000,
            "expressions in a host function that bears on commands but launches nothing",
            "Its result is unknown";
        MOST_RECURSIONS: usize = 10,
            "recursive calls, each with new constant arguments",
            "The next call is not followed";
        MOST_ABORTS: usize = 24,
            "checks that end the program, in the branches of one block",
            "After the block they count as one check";
        SIDE_CALL_FUEL: u32 = 2_000,
            "expressions evaluated in one host call that leads to no command",
            "Further calls in it have unknown results";
        FUNCTION_FUEL: u32 = 4_000,
            "expressions evaluated in all costly calls of one such function",
            "Its result is unknown";
        CHEAP_CALL: u32 = 150,
            "expressions in a host call that is followed however often it is made",
            "The call counts as costly";
        MOST_SHOWN_VALUES: usize = 256,
            "values searched for queues and events in one argument of an unseen call",
            "The rest do not escape";
        MOST_ELEMENTS: i64 = 64,
            "elements of a private array that are kept apart",
            "The others are merged";
        DEEPEST_ARGUMENT: u32 = 4,
            "objects nested in an argument of a call that is not followed",
            "A work-item or an address further in is not seen";
        MOST_TABLE_LAPS: usize = 8,
            "iterations of a host loop that fills a table and is run lap by lap",
            "The elements are unknown";
        MOST_CHOICES: usize = 16,
            "elements of an array among which an unknown index chooses",
            "The element is unknown";
    }
    "Host checks" {
        MOST_ADDRESS_STEPS: usize = 64,
            "steps from an address back to its allocation",
            "The memory is unknown";
        LENGTH_SAMPLES: u64 = 8,
            "samples on which a copy's length is compared with a size",
            "No witness there";
        MOST_FOOTPRINT: usize = 4,
            "reads, and writes, of one allocation in a kernel's footprint",
            "The first stand for all";
        MOST_HANDLE_TERMS: usize = 256,
            "terms searched for the queue or event that a value is",
            "It may be any";
        MOST_RUNNING: u32 = u64::BITS,
            "commands that run at once",
            "The oldest is undecided";
        MOST_WAITS: usize = 32,
            "waits that one command may miss",
            "It is undecided";
        MOST_UNRETURNED: usize = 9,
            "commands whose writes to buffers have yet to reach the host's memory",
            "The first ones and the latest are kept; undecided if the host reads what only another wrote";
        MOST_COMPARISONS: u32 = 4_000,
            "pairs of accesses compared under one host function",
            "Undecided";
        MOST_PAIRS: usize = 256,
            "pairs of conditions compared between two paths",
            "Undecided";
        MOST_MISPLACED: u32 = 8,
            "misplaced accesses reported for one allocation",
            "The rest are not listed";
    }
    "Witnesses" {
        KERNEL_VALUES: u64 = 100_000_000,
            "values computed for all questions about one kernel",
            "Undecided";
        INSTANCES_VALUES: u64 = 100_000_000,
            "values computed for all instances of one kernel, over all sources",
            "Undecided";
        UNDECIDED_VALUES: u64 = 40_000_000,
            "values computed for instances of one kernel that stay undecided",
            "Its other instances are undecided too";
        SEARCH_VALUES: u64 = 2_000_000,
            "values computed in sampling, or in solving, one question at one sub-group size",
            "Undecided";
        WORLD_VALUES: u64 = 3_000_000,
            "values computed for one sample",
            "Undecided";
        RANGE_VALUES: u64 = 100_000,
            "values computed for one launch's ranges",
            "No witness there";
        DEEPEST_TERM: u32 = 5_000,
            "nested terms in one evaluation",
            "No witness there";
        SAMPLES: u64 = 24,
            "samples for one question at one sub-group size",
            "No witness there";
        MOST_REFUSALS: u32 = 4,
            "samples for one question that the host's checks refuse",
            "No witness there";
        LAST_ITERATION: i64 = 1 << 24,
            "iterations searched for the one in which a work-item leaves a loop",
            "No witness there";
        SWEPT_ITERATIONS: i64 = 130,
            "iterations of a loop in which a shuffle's source is evaluated",
            "Undecided";
        MOST_REPAIRS: u64 = 48,
            "changes to one sample to pass the host's checks",
            "The sample is dropped";
        THOROUGH_FAILURES: u32 = 6,
            "samples of one kernel that are dropped in a row after all those changes",
            "The next get fewer, until one passes";
        FEW_REPAIRS: u64 = 4,
            "changes to such a sample",
            "The sample is dropped";
        MOST_RELAXATIONS: u32 = 3,
            "times that a kernel is checked again without the host's checks that no sample has passed",
            "Undecided";
        MOST_CHECKS: usize = 256,
            "host checks that a sample must pass",
            "The nearest are kept";
        MOST_CHECK_TERMS: usize = 400,
            "terms in one such check",
            "The check is left out";
        MOST_COMPARED: usize = 8,
            "constants that an input is compared with and sampled near",
            "The rest are not tried";
        SCALAR_ITERATIONS: i64 = 300,
            "iterations played of a loop on which all work-items agree",
            "No witness there";
        VECTOR_ITERATIONS: i64 = 34,
            "iterations played of a loop on which they may not",
            "No witness there";
        DATA_ITERATIONS: i64 = 6,
            "iterations played of a loop that memory bounds",
            "No witness there";
        TRACKED_ITERATIONS: i64 = 12,
            "iterations in which it is tracked who has left a loop",
            "The first ones and the latest decide";
        MOST_AIMS: usize = 8,
            "ways to split a group that are solved for on one path",
            "The rest are only sampled";
        AIM_VALUES: u64 = 100_000,
            "values computed in solving for one of them",
            "It is only sampled";
        MOST_MOVES: usize = 12,
            "changes to inputs, work-groups and iterations in solving one set of guards",
            "The guards are only sampled";
        MOST_MOVED: usize = 6,
            "inputs of one guard that are solved for",
            "The rest keep their values";
        INVERTED_TERMS: u32 = 64,
            "operations undone in solving a guard for one input",
            "The usual values are tried";
        MOST_RUNS: usize = 16,
            "ranges, each with a congruence, in one set of solutions",
            "The rest are not tried";
        EXAMPLE_VALUES: u64 = 100_000,
            "values computed for one host value",
            "The value is unknown";
        MOST_LAPS: i64 = 12,
            "iterations of a host loop whose result is needed",
            "The value is unknown";
        DEEPEST_INDEX: u32 = 400,
            "operations, one inside the other, in an index",
            "`index-overflow` is undecided";
        MOST_FACTORS: usize = 6,
            "sizes that are told apart in one product of an index",
            "`index-overflow` is undecided if the product has 32 bits, unless it finds a wrap";
        MOST_CONJUNCTS: usize = 64,
            "tests into which one condition is split",
            "The rest are evaluated as one, so none of them is seen as a bound or a guard";
        MOST_PRODUCT_TERMS: usize = 16,
            "factors and partial products searched for a `sizeof` or a size",
            "The product is evaluated in full, but one among its first factors is not seen";
        DEEPEST_SIGN: u32 = 6,
            "operations followed to tell whether the data of a maximum can be negative",
            "It is taken not to be, so a start or padding near zero is not reported";
        MOST_EXAMPLE_TERMS: usize = 600,
            "terms searched for a host value's inputs",
            "The nearest are kept";
    }
    "Launch and sub-group checks" {
        RANGE_SAMPLES: usize = 24,
            "samples of one launch's ranges",
            "No witness there";
        RANGE_ITERATIONS: i64 = 12,
            "iterations of a host loop in which a launch's ranges are evaluated",
            "No witness there";
        MOST_ROW_ACCESSES: usize = 16,
            "accesses examined for the dimension that runs along a row",
            "The first stand for all";
        MOST_COLLECTIVES: usize = 96,
            "sub-group collectives in a kernel whose results are followed to their stores",
            "Undecided";
        MOST_LOCKSTEP_ACCESSES: usize = 256,
            "accesses to one local array that are played for reliance on lockstep",
            "Undecided";
        MOST_RELAY_LOADS: usize = 64,
            "loads of the local array in which sub-groups leave their results",
            "Undecided";
        ROW_SAMPLES: u64 = 16,
            "samples of the row length at which a shuffle leaves its sub-group",
            "No witness there";
        MOST_SHUFFLE_READS: usize = 4,
            "paths on which one shuffle's result is read",
            "Every lane that shuffles is taken to read it";
        MOST_SUMMANDS: usize = 16,
            "terms of a sum that are searched for a lane or a local id",
            "The rest count as one term";
    }
    "Memory checks" {
        MOST_USES: usize = 4_000,
            "accesses in a kernel that one check watches",
            "The check is undecided";
        MOST_CELLS: i64 = 64,
            "cells of memory that are told apart in one access",
            "Races on it are undecided, and so are loads of unwritten memory after such a store";
        MOST_SAMPLES: u64 = 32,
            "samples considered for one check",
            "No witness there";
        MOST_GOALS: usize = 62,
            "branches and loops of the whole work-group that samples are picked to take",
            "No witness there, unless a sample takes the rest by chance";
        MOST_PLAYED: usize = 6,
            "samples played for races within a work-group",
            "No witness there";
        MOST_DRAWS: usize = 3,
            "sets of input data played in one such sample, while the data keeps every work-item from some access or places a store",
            "No witness there";
        MOST_RARE: usize = 16,
            "stores that no sample led to, and loads of each, that are played with the tests on data granted",
            "No witness there";
        RARE_DRAWS: u64 = 128,
            "sets of data on which those tests are tried first",
            "They are not granted";
        EXTREME_DRAWS: u64 = 12,
            "choices of small and large sizes tried for a second term of a sum in 16 bits",
            "The sum is taken to have one";
        MOST_TRIED: usize = 3,
            "samples played for bounds, unwritten memory or global races; suspect subscripts or missing guards tried",
            "No witness there";
        MOST_REFUSED: usize = 8,
            "samples that the host's checks refuse",
            "No witness there";
        PLAY_VALUES: u64 = 12_000_000,
            "values computed in one play of a work-group",
            "The check is undecided";
        RACE_ALLOWANCE: u64 = 200_000,
            "values computed in one loop over local memory",
            "Its last iterations are played next; undecided if those between may pass by a barrier or fill a slot";
        BOUNDS_ALLOWANCE: u64 = 20_000,
            "values computed in one loop for bounds, lockstep or global races",
            "Its last iterations are played next";
        DOUBTFUL_ITERATIONS: i64 = 8,
            "iterations played of a loop that data ends",
            "What it leaves is unknown";
        MOST_POINTER_CHOICES: usize = 64,
            "branches and loops searched for the arrays that one pointer may point into",
            "The rest are taken to be among those";
        MOST_SEED_DISTANCE: usize = 16,
            "accesses between a load and the compare-exchange that starts from it",
            "The load is a plain one";
        MOST_ATOMICS: usize = 32,
            "atomics examined for hand-overs in one kernel",
            "Undecided, if the result of a later one is tested";
    }
    "Reports" {
        MOST_LABELS: usize = 100,
            "labels of one advisory drawn in a terminal, as many on one line take cubic time",
            "The rest are counted";
        MOST_SHOWN_LABELS: usize = 24,
            "pieces of evidence shown for one advisory",
            "The rest are counted";
        MOST_DRAWN_MEMBERS: usize = 1024,
            "work-items in a work-group that is drawn",
            "Its witness is only told";
    }
    "Comparing with CUDA" {
        TRACE_FUEL: u32 = 900_000,
            "expressions in an entry point with all that it calls",
            "The launches that follow are undecided";
        SURE_INSTANCES: u32 = 2,
            "launches of one kernel in an entry point that has used a third of those",
            "The rest are undecided";
        MOST_TRACES: usize = 8,
            "passes over an entry point to learn which variables need an address",
            "Its kernels are undecided";
        MOST_PARTS: usize = 32,
            "numbers in an object that is followed number by number",
            "It is kept in memory";
        MOST_PEELED: usize = 33,
            "iterations of a loop that are worked out as constants",
            "The rest are played";
        DEEPEST_PARAMETER: u32 = 2,
            "pointers or references followed from a parameter to make up its data",
            "Data further off is not modelled";
        LARGEST_POINTEE: u32 = 1024,
            "bytes in an element of an array that a caller passes",
            "Its data is not modelled";
        RUN_VALUES: u64 = 30_000_000,
            "values computed in one run of a program",
            "Smaller inputs are tried, and then a sample of its work-groups";
        PAIR_VALUES: u64 = 80_000_000,
            "values computed in all the runs of one entry point and its original",
            "Its launches are compared one at a time";
        LAUNCH_VALUES: u64 = 12_000_000,
            "values computed in a launch that is compared by itself",
            "Its loops are cut short. Past half of them, only one work-group is tried";
        FEWEST_ITEMS: i64 = 6,
            "work-items that are run of that work-group, if they do nothing together",
            "The rest are left out";
        BRIEF_LOOP: u64 = 32,
            "iterations of a kernel's loop, when its launch has gone past those values",
            "The rest are left out, and its answer says so";
        BRIEF_ITERATIONS: u64 = 400,
            "iterations of all its loops together",
            "Each later loop makes two";
        ALONE_VALUES: u64 = 150_000_000,
            "values computed in all such launches of one entry point",
            "The rest are undecided";
        FULL_BYTES: u64 = 16 << 20,
            "bytes in an array of a program that is run in full",
            "A sample of its work-groups is run";
        FULL_ITEMS: i64 = 1 << 20,
            "work-items in a launch that is run in full",
            "A sample of its work-groups is run";
        SAMPLED_ITEMS: i64 = 1024,
            "work-items run at the start of a sampled launch",
            "Only its middle and last work-groups are run besides";
        SAMPLED_ITERATIONS: u64 = 4096,
            "iterations of a host loop in a sampled run",
            "The arrays that it fills repeat what it has stored";
        ALONE_ITERATIONS: u64 = 300,
            "iterations of a host loop before a launch that is compared by itself",
            "The arrays that it fills repeat what it has stored";
        MOST_SAMPLED_LAUNCHES: usize = 16,
            "launches of one entry point that are compared by themselves on several work-groups each",
            "Each gets one work-group";
        SAMPLED_REPEATS: u64 = 2,
            "iterations of a host loop that launches, in a sampled run",
            "The rest are left out";
        LONGEST_PATTERN: u64 = 1 << 18,
            "bytes that are repeated to fill an array in a sampled run",
            "The rest of the array stays as it was";
        LARGEST_OBJECT: u64 = 1 << 38,
            "bytes in one array",
            "The run ends";
        MOST_OBJECTS: usize = 200_000,
            "arrays and variables in memory in one run",
            "The run ends";
        MOST_PAGES: u64 = 20_000,
            "pages of 512 bytes written in one run",
            "The run ends";
        PARAMETER_BYTES: u64 = 1 << 30,
            "bytes in an array that a caller passes",
            "An access past them is out of bounds";
        POINTED_ARRAYS: u64 = 48,
            "arrays behind an array of pointers that a caller passes",
            "The rest are not modelled";
        KEPT_LAUNCHES: usize = 48,
            "launches of one run that are compared one by one",
            "The rest count only through the program's outputs";
        MOST_RESULTS: usize = 48,
            "arrays of results that are compared in one run",
            "The rest count only through what is printed";
        SETTLED_VALUES: u64 = 12_000_000,
            "values computed for an entry point all of whose kernels have an answer",
            "No more inputs are tried";
        OPTION_VALUES: u64 = 100_000_000,
            "values computed to try a program's options, one at a time",
            "The rest keep their defaults";
        WATCHED_VALUES: u64 = 8_000_000,
            "values in a run that is played again to find races, or at another sub-group size",
            "It is not played again";
        LOGGED_VALUES: usize = 1 << 20,
            "numbers of one launch that are searched for where a difference starts",
            "Only the store is blamed";
        MOST_DIFFERENCES: usize = 4,
            "kernels of one program that are shown to differ, each on the original's results of those before it",
            "The rest show once those are mended";
        MOST_ARGUMENTS: usize = 24,
            "arguments on a command line that is tried",
            "The program's kernels are undecided";
        LONGEST_TEXT: i64 = 512,
            "bytes of a string that a program parses or prints",
            "The rest are left out";
        LIBRARY_CALLS: u64 = 32,
            "calls of a library's entry point that are compared",
            "No more are tried";
        LIBRARY_TRIES: u64 = 400,
            "sets of arguments tried to find those calls",
            "No more are tried";
        AIMED_TRIES: u64 = 3,
            "calls that are aimed at a launch which those leave without an answer",
            "It is compared by itself";
        AIMED_VALUES: u64 = 400_000_000,
            "values computed in all the aimed calls of one entry point",
            "The launches that are left are compared by themselves";
        LARGEST_AIMED: i64 = 4096,
            "as the size in an aimed call",
            "A launch that needs more is compared by itself";
        DEEPEST_COPY: u32 = 4,
            "conversions and choices through which an input is still that input",
            "What comes of it is another value, which gives it no name and no constants to try";
        FURTHEST_HOLDER: usize = 64,
            "terms after an input that are searched for the variable which holds it",
            "It has no name, so it is not paired by one";
        MOST_MODES: usize = 6,
            "constants that an argument is tested against, and that are tried for it",
            "The launches behind the others are compared by themselves";
        MOST_ORIGINALS: usize = 500,
            "sources in the CUDA original's folder that are all read",
            "Only those in folders with a `.cu` file, or with `cuda` in their names, are";
        MOST_SIGHTED: usize = 2000,
            "entries of a folder among which a CUDA original is looked for, when none is given",
            "The report does not suggest one";
        MOST_LAUNCH_FUNCTIONS: usize = 8,
            "functions of a launch among which its kernel is looked for",
            "The kernel is undecided";
    }
    "Fixes" {
        MAX_FIX_PASSES: usize = 100,
            "rounds of nested fixes",
            "No fix is written";
        MOST_REPAIRED_FUNCTIONS: usize = 32,
            "functions that one repair changes",
            "No repair is offered";
        MOST_COMPARED_INSTANCES: usize = 3,
            "faulty instances of one kernel whose outputs are compared before and after a repair",
            "The others are checked for faults only";
        OUTPUTS_ALLOWANCE: u64 = 800_000,
            "values computed in one loop to compare a kernel's outputs before and after a repair",
            "What follows from its other iterations is not compared";
        MOST_EDITED_TOKENS: usize = 4096,
            "tokens in a list of arguments that a fix edits",
            "No fix is offered";
        MOST_HEAD_TOKENS: usize = 16,
            "tokens outside brackets between a kernel's name and its body",
            "No fix that requires a sub-group size is offered";
        MOST_COMPARED_TOKENS: usize = 256,
            "tokens of a call's arguments compared with the CUDA original's",
            "The rest are not compared";
        MAX_PROGRAM_ENTRIES: usize = 5000,
            "entries in a folder searched for the rest of a program",
            "Only the files beside its own are read";
        MAX_LINKAGE_ENTRIES: usize = 200_000,
            "entries in a repository searched for the sources that may link with a program",
            "It is not searched, and what else the program holds is in doubt";
        MAX_REWRITE_DEPTH: u32 = 24,
            "aliases and operators passed in finding a type for a rewrite",
            "The type is unknown";
        MOST_EFFECT_CALLS: u32 = 32,
            "calls followed to find the side effects of an expression that a rewrite moves",
            "Its effects are unknown";
    }
}
