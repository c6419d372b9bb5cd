//! The rules reported, and their counts, do not depend on how a program is written.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;
use rayon::prelude::*;
use regex::{Captures, Regex};

// Enough for each step to come first, pinned and unpinned.
const SEEDS: u64 = 2 * STEPS.len() as u64;

const PINNED: &str = "pinned-sub-group-size";
const ASSUMED: &str = "assumed-sub-group-size";
const MISMATCH: &str = "sub-group-launch-mismatch";
const DIVERGENT: &str = "divergent-collective";
const NON_UNIFORM: &str = "non-uniform-argument";

type Counts = BTreeMap<String, usize>;

/// A statement, with the rule that it breaks unpinned and with 32 pinned.
type Step = (&'static str, Option<&'static str>, Option<&'static str>);

const STEPS: &[Step] = &[
    ("if (my_id < my_count) sycl::group_barrier(my_item.get_group());", Some(DIVERGENT), Some(DIVERGENT)),
    ("if (my_item.get_group(0) < my_count) sycl::group_barrier(my_item.get_group());", None, None),
    (
        "for (int my_i = my_id; my_i < my_count; my_i += 256) sycl::group_barrier(my_item.get_group());",
        Some(DIVERGENT),
        Some(DIVERGENT),
    ),
    ("for (int my_i = 0; my_i < my_count; my_i += 256) sycl::group_barrier(my_item.get_group());", None, None),
    ("if (my_sg.get_group_linear_id() == 0) sycl::group_barrier(my_sg);", None, None),
    ("my_value += sycl::group_broadcast(my_sg, my_value, my_id % 2);", Some(NON_UNIFORM), Some(NON_UNIFORM)),
    ("my_value += sycl::select_from_group(my_sg, my_value, my_id % 2);", None, None),
    (
        "for (int my_m = 16; my_m > 0; my_m /= 2) my_value += sycl::permute_group_by_xor(my_sg, my_value, my_m);",
        Some(ASSUMED),
        None,
    ),
    (
        "if (const int my_row = my_item.get_group(0) * my_sg.get_group_linear_range() + my_sg.get_group_linear_id(); \
         my_row < my_count) my_rows[my_row] = 1;",
        Some(MISMATCH),
        None,
    ),
];

const PARAMETERS: &str =
    "sycl::nd_item<1> my_item, sycl::sub_group my_sg, int my_id, int my_count, int *my_rows, float &my_value";
const ARGUMENTS: &str = "my_item, my_sg, my_id, my_count, my_rows, my_value";

/// Where a kernel's statement is written.
#[derive(Clone, Copy)]
enum Home {
    Kernel,
    Helper,
    Macro,
    Lambda,
}

struct Kernel {
    step: Step,
    pinned: bool,
}

impl Kernel {
    fn rules(&self) -> impl Iterator<Item = &'static str> {
        if self.pinned { [Some(PINNED), self.step.2] } else { [None, self.step.1] }.into_iter().flatten()
    }

    fn source(&self, number: usize, home: Home) -> String {
        let step = self.step.0;
        let call = format!("my_step{number}({ARGUMENTS});");
        let (top, statement) = match home {
            Home::Kernel => (String::new(), step.to_owned()),
            Home::Helper => (format!("void my_step{number}({PARAMETERS}) {{ {step} }}"), call),
            Home::Macro => (format!("#define my_step{number}({ARGUMENTS}) do {{ {step} }} while (0)"), call),
            Home::Lambda => (String::new(), format!("auto my_step = [&] {{ {step} }}; my_step();")),
        };
        let pin = if self.pinned { "[[sycl::reqd_sub_group_size(32)]]" } else { "" };
        format!(
            "{top}
             void my_launch{number}(sycl::queue &my_queue, float *my_data, int *my_rows, int my_count) {{
               const int my_each = 256 / 32;
               const sycl::nd_range<1> my_shape((my_count + my_each - 1) / my_each * 256, 256);
               my_queue.parallel_for(my_shape, [=](sycl::nd_item<1> my_item) {pin} {{
                 const sycl::sub_group my_sg = my_item.get_sub_group();
                 const int my_id = my_item.get_global_id(0);
                 float my_value = my_data[my_id];
                 {statement}
                 my_data[my_id] = my_value;
               }});
             }}\n"
        )
    }
}

fn program(kernels: &[Kernel], home: Home) -> String {
    let sources: String = kernels.iter().enumerate().map(|(number, kernel)| kernel.source(number, home)).collect();
    format!("#include <sycl/sycl.hpp>\n{sources}")
}

fn tally<'a>(rules: impl IntoIterator<Item = &'a str>) -> Counts {
    let mut counts = Counts::new();
    for rule in rules {
        *counts.entry(rule.to_owned()).or_default() += 1;
    }
    counts
}

fn counts(source: &str) -> Counts {
    tally(crate::common::lint(source).rules())
}

/// Holds each generated program, as `write` spells it, to the faults that its model has.
fn check_programs(write: impl Fn(&[Kernel], &mut Rng) -> String + Sync) {
    (0..SEEDS).into_par_iter().for_each(|seed| {
        let mut rng = Rng::with_seed(seed);
        let steps = [seed as usize % STEPS.len(), rng.usize(..STEPS.len()), rng.usize(..STEPS.len())];
        let mut kernels = steps.map(|step| Kernel { step: STEPS[step], pinned: rng.bool() });
        kernels[0].pinned = seed as usize / STEPS.len() == 1;
        let source = write(&kernels, &mut rng);
        assert_eq!(counts(&source), tally(kernels.iter().flat_map(Kernel::rules)), "seed {seed}:\n{source}");
    });
}

/// Holds every third fixture of a kernel rule, once transformed, to what it gave before.
fn check_fixtures(transform: impl Fn(&str, &mut Rng) -> String + Sync) {
    for rule in [PINNED, ASSUMED, MISMATCH, DIVERGENT, NON_UNIFORM] {
        let paths: Vec<_> = glob::glob(&format!("tests/fixtures/{rule}/*.cpp")).unwrap().map(Result::unwrap).collect();
        assert!(!paths.is_empty(), "{rule} has no fixture");
        paths.par_iter().step_by(3).for_each(|path| {
            let before = fs::read_to_string(path).unwrap();
            let after = transform(&before, &mut Rng::with_seed(before.len() as u64));
            assert_ne!(after, before, "{} did not change", path.display());
            assert_eq!(counts(&after), counts(&before), "{}:\n{after}", path.display());
        });
    }
}

/// Gives new names to the model's identifiers and to those that the fixtures commonly declare.
fn rename(source: &str, rng: &mut Rng) -> String {
    const DECLARED: &str = r"my_\w+|it|item_ct1|sg|g|q|h|gid|tid|lane|n|v|m|in|out|idx|rows?|width|warpSize|tile|sizes";
    // Names that suggest a meaning which the variable does not have.
    let mut misleading = vec!["warp_size", "laneId", "thread_id", "block_id", "WARP_SIZE", "local_id", "uniform"];
    misleading.retain(|name| !source.contains(name));
    rng.shuffle(&mut misleading);
    let mut names = BTreeMap::new();
    let renamed = Regex::new(&format!(r"\b({DECLARED})\b")).unwrap().replace_all(source, |found: &Captures| {
        let fresh = format!("name{}", names.len());
        names.entry(found[0].to_owned()).or_insert_with(|| misleading.pop().map_or(fresh, str::to_owned)).clone()
    });
    renamed.into_owned()
}

/// Changes the space between tokens, outside directives.
fn reformat(source: &str, rng: &mut Rng) -> String {
    const SPACES: [&str; 7] = [" ", " ", "\t", "\n", "\r\n  ", " /* 32 */ ", " // barrier();\n"];
    let pieces = Regex::new(r#"(?m)(?<kept>^[ \t]*#(\\\n|.)*\n|//.*\n|".*?")|(?<mark>[(),;{}]|::)|[ \n]"#).unwrap();
    let changed = pieces.replace_all(source, |found: &Captures| {
        let space = SPACES[rng.usize(..SPACES.len())];
        match (found.name("kept"), found.name("mark")) {
            (Some(kept), _) => format!("\n{}", kept.as_str()),
            (_, Some(mark)) if rng.bool() => format!("{space}{}{space}", mark.as_str()),
            (_, Some(mark)) => mark.as_str().to_owned(),
            _ => space.to_owned(),
        }
    });
    changed.into_owned()
}

/// Reaches `sycl` by other names. An attribute's namespace takes no alias.
fn alias(source: &str, rng: &mut Rng) -> String {
    let (declaration, prefix) = [
        ("namespace sx = sycl;", "sx::"),
        ("namespace one = ::sycl; namespace two = one;", "two::"),
        ("namespace project { namespace api = sycl; }", "project::api::"),
        ("using namespace sycl;", ""),
    ][rng.usize(..4)];
    let aliased = source.replace("sycl::", prefix).replace(&format!("[[{prefix}reqd"), "[[sycl::reqd");
    aliased.replacen("sycl.hpp>\n", &format!("sycl.hpp>\n{declaration}\n"), 1)
}

#[test]
fn generated_programs_give_the_faults_of_their_model() {
    check_programs(|kernels, _| program(kernels, Home::Kernel));
}

#[test]
fn renaming_changes_nothing() {
    check_programs(|kernels, rng| rename(&program(kernels, Home::Helper), rng));
    check_fixtures(rename);
}

#[test]
fn reformatting_changes_nothing() {
    check_programs(|kernels, rng| reformat(&program(kernels, Home::Kernel), rng));
    check_fixtures(reformat);
}

#[test]
fn moving_a_statement_changes_nothing() {
    for home in [Home::Helper, Home::Macro, Home::Lambda] {
        check_programs(|kernels, _| program(kernels, home));
    }
}

#[test]
fn a_namespace_alias_changes_nothing() {
    check_programs(|kernels, rng| alias(&program(kernels, Home::Helper), rng));
}
