//! Reads the options of clang's, GCC's and Intel's drivers that change what a source file means.

use std::path::PathBuf;
use std::sync::Arc;

use super::command::Command;
use super::directory::Directory;
use super::targets::Offload;
use crate::preprocess::{Flags, MacroFlag, SearchPath};

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Define,
    Undefine,
    Search,
    SearchQuoted,
    SearchSystem,
    SearchLast,
    Include,
    IncludeMacros,
    Standard,
    FloatModel,
    SubGroupSize,
    Targets,
    AdaptiveCppTargets,
    Architectures,
    /// Its value holds options for the device compiler.
    BackEnd,
    /// Its value holds options for the preprocessor.
    Preprocessor,
    PreprocessorList,
    /// Its value is an option for the compiler proper.
    Frontend,
    FrontendList,
    /// Its value is an option for the host pass.
    Host,
    /// Listed only so that its value is not taken for an option.
    Other,
}

use Meaning::*;

/// Options whose value is joined or follows. One that starts with another comes before it.
const JOINED_OR_SEPARATE: &[(&str, Meaning)] = &[
    ("-D", Define),
    ("-U", Undefine),
    ("-I", Search),
    ("-iquote", SearchQuoted),
    ("-isystem-after", SearchLast),
    ("-isystem", SearchSystem),
    ("-cxx-isystem", SearchSystem),
    ("-idirafter", SearchLast),
    ("-include-pch", Other),
    ("-include", Include),
    ("-imacros", IncludeMacros),
    ("-Wp,", PreprocessorList),
    ("-Xs", BackEnd),
];

/// Options whose value follows `=` or a space.
const NAMED: &[(&str, Meaning)] = &[
    ("--define-macro", Define),
    ("--undefine-macro", Undefine),
    ("--include-directory", Search),
    ("--include-directory-after", SearchLast),
    ("--include", Include),
    ("--imacros", IncludeMacros),
    ("-std", Standard),
    ("--std", Standard),
    ("-fp-model", FloatModel),
    ("-ffp-model", FloatModel),
    ("-fsycl-default-sub-group-size", SubGroupSize),
    ("-fsycl-targets", Targets),
    ("--acpp-targets", AdaptiveCppTargets),
    ("--hipsycl-targets", AdaptiveCppTargets),
    ("--offload-arch", Architectures),
    ("-Xpreprocessor", Preprocessor),
    ("-Xclang", Frontend),
    ("-Xarch_host", Host),
    ("-Xlinker", Other),
    ("-Xassembler", Other),
    ("-mllvm", Other),
    ("-o", Other),
];

/// They take the next argument, and a target after `=`.
const FOR_A_TARGET: &[(&str, Meaning)] =
    &[("-Xsycl-target-frontend", FrontendList), ("-Xsycl-target-backend", BackEnd), ("-Xsycl-target-linker", Other)];

/// MSVC's, whose value is joined or follows.
const CL: &[(&str, Meaning)] = &[
    ("-FI", Include),
    ("-external:I", SearchSystem),
    ("-imsvc", SearchSystem),
    ("-std:", Standard),
    ("-Qstd:", Standard),
    ("-Qstd=", Standard),
    ("-fp:", FloatModel),
    ("-clang:", Frontend),
];

/// With MSVC's driver, `-MT` chooses a runtime and has no value.
const DEPENDENCY_FILES: &[(&str, Meaning)] = &[("-MF", Other), ("-MT", Other), ("-MQ", Other)];

/// How a build for Windows differs from the predefined macros.
const WINDOWS_DEFINES: &[&str] = &["_WIN32", "_WIN64", "_MSC_VER=1933"];
const WINDOWS_UNDEFINES: &[&str] = &["__linux__", "__linux", "__unix__", "__GNUC__", "__LP64__"];

/// They leave other macros open; the caller knows whether these are all of a file's flags.
pub fn read(command: &Command, directory: &Directory) -> Flags {
    let mut reader = Reader {
        directory,
        flags: Flags::default(),
        folders: Vec::new(),
        standard: None,
        offload: Offload::default(),
        for_preprocessor: Vec::new(),
        for_frontend: Vec::new(),
    };
    reader.arguments(&command.arguments, command.is_cl);
    // The driver puts what it passes through after its own options, wherever that stood.
    let passed_through = std::mem::take(&mut reader.for_preprocessor);
    reader.arguments(&passed_through, false);
    let passed_through = std::mem::take(&mut reader.for_frontend);
    reader.arguments(&passed_through, false);
    let mut flags = reader.finish();
    if !command.is_whole {
        reopen_undefined(&mut flags.macros);
    }
    if command.is_cl {
        let defines = WINDOWS_DEFINES.iter().map(|name| MacroFlag::Define((*name).to_owned()));
        let undefines = WINDOWS_UNDEFINES.iter().map(|name| MacroFlag::Undefine((*name).to_owned()));
        flags.macros.splice(..0, defines.chain(undefines));
    }
    flags
}

/// A response file that was not read may define what the command undefines.
fn reopen_undefined(macros: &mut Vec<MacroFlag>) {
    for flag in std::mem::take(macros) {
        match flag {
            MacroFlag::Define(_) => macros.push(flag),
            MacroFlag::Undefine(name) => macros.retain(
                |earlier| !matches!(earlier, MacroFlag::Define(it) if it.split(['=', '(']).next() == Some(&name)),
            ),
        }
    }
}

struct Reader<'a> {
    directory: &'a Directory,
    flags: Flags,
    folders: Vec<(Meaning, PathBuf)>,
    standard: Option<u32>,
    offload: Offload,
    for_preprocessor: Vec<String>,
    for_frontend: Vec<String>,
}

impl Reader<'_> {
    fn arguments(&mut self, arguments: &[String], is_cl: bool) {
        let mut rest = arguments.iter().map(String::as_str);
        while let Some(written) = rest.next() {
            let dashed = written.strip_prefix('/').filter(|_| is_cl).map(|name| format!("-{name}"));
            let argument = dashed.as_deref().unwrap_or(written);
            if argument == "--" || (is_cl && argument == "-link") {
                break;
            }
            self.flags.fast_math = fast_math(argument).unwrap_or(self.flags.fast_math);
            let Some((meaning, joined)) = option(argument, is_cl) else { continue };
            let Some(value) = joined.or_else(|| rest.next()) else { break };
            self.apply(meaning, value, is_cl);
        }
    }

    fn apply(&mut self, meaning: Meaning, value: &str, is_cl: bool) {
        match meaning {
            Define | Undefine => self.flags.macros.extend(macro_flag(meaning, value, is_cl)),
            Search | SearchQuoted | SearchSystem | SearchLast => {
                self.folders.push((meaning, self.directory.path(value)))
            }
            Include | IncludeMacros => {
                let path = Some(self.directory.path(value)).filter(|path| path.is_file());
                let at = if meaning == Include { self.flags.forced_includes.len() } else { 0 };
                self.flags.forced_includes.insert(at, path.unwrap_or_else(|| value.replace('\\', "/").into()));
            }
            Standard => self.standard = language_version(value),
            FloatModel => self.flags.fast_math = matches!(value, "fast=2" | "aggressive"),
            SubGroupSize => self.flags.default_sub_group_size = value.parse().ok(),
            Targets => self.offload.targets = value.split(',').map(str::to_owned).collect(),
            AdaptiveCppTargets => self.offload.targets = value.split(';').map(str::to_owned).collect(),
            Architectures => self.offload.back_end.push(format!("--offload-arch={value}")),
            BackEnd => self.offload.back_end.extend(value.split_whitespace().map(str::to_owned)),
            Preprocessor => self.for_preprocessor.push(value.to_owned()),
            PreprocessorList => self.for_preprocessor.extend(value.split(',').map(str::to_owned)),
            Frontend => self.for_frontend.push(value.to_owned()),
            FrontendList => self.for_frontend.extend(value.split_whitespace().map(str::to_owned)),
            // Launches are host code, so its macros count. Its math does not.
            Host if fast_math(value).is_none() => self.arguments(&[value.to_owned()], false),
            Host | Other => {}
        }
    }

    fn finish(mut self) -> Flags {
        let folders = |wanted: &[Meaning]| {
            let of = |wanted| self.folders.iter().filter(move |(meaning, _)| *meaning == wanted);
            wanted.iter().copied().flat_map(of).map(|(_, folder)| folder.clone()).collect()
        };
        let search = SearchPath { quoted: folders(&[SearchQuoted]), all: folders(&[Search, SearchSystem, SearchLast]) };
        self.flags.macros.splice(..0, self.standard.map(|year| MacroFlag::Define(format!("__cplusplus={year}L"))));
        Flags { search: Arc::new(search), targets: self.offload.devices(), ..self.flags }
    }
}

/// What an option that takes a value means, and the value if it is joined.
fn option(argument: &str, is_cl: bool) -> Option<(Meaning, Option<&str>)> {
    let (name, value) = argument.split_once('=').map_or((argument, None), |(name, value)| (name, Some(value)));
    let named = |table: &[(&str, Meaning)]| table.iter().find(|row| row.0 == name).map(|row| row.1);
    let mut joined = JOINED_OR_SEPARATE.iter().chain(if is_cl { CL } else { DEPENDENCY_FILES });
    let split = |&(start, meaning): &(&str, Meaning)| {
        argument.strip_prefix(start).map(|value| (meaning, Some(value).filter(|value| !value.is_empty())))
    };
    (named(NAMED).map(|meaning| (meaning, value)))
        .or_else(|| named(FOR_A_TARGET).map(|meaning| (meaning, None)))
        .or_else(|| joined.find_map(split))
}

/// `None` unless it names a macro: to MSVC's driver, `/Users/me/a.cpp` looks like an option.
fn macro_flag(meaning: Meaning, value: &str, is_cl: bool) -> Option<MacroFlag> {
    let end = value.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').unwrap_or(value.len());
    let flag = match value[end..].chars().next() {
        _ if end == 0 => return None,
        Some('#') if is_cl => value.replacen('#', "=", 1),
        None | Some('=' | '(' | ' ') => value.to_owned(),
        _ => return None,
    };
    Some(if meaning == Define { MacroFlag::Define(flag) } else { MacroFlag::Undefine(flag) })
}

/// The `__cplusplus` of a standard later than C++17, which is the default.
fn language_version(standard: &str) -> Option<u32> {
    match standard.split_once("++")?.1 {
        "20" | "2a" => Some(202002),
        "23" | "2b" | "23preview" => Some(202302),
        "26" | "2c" | "latest" => Some(202400),
        _ => None,
    }
}

/// Fast math is all of its parts, so turning one off ends it.
fn fast_math(argument: &str) -> Option<bool> {
    match argument {
        "-ffast-math" | "-Ofast" | "-fast" => Some(true),
        "-fno-fast-math" | "-fno-finite-math-only" | "-fmath-errno" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn flags(line: &str) -> Flags {
        let directory = Directory::at(Path::new("build"));
        read(&Command::from_line(line, &directory).unwrap(), &directory)
    }

    #[test]
    fn only_the_flags_that_matter_are_read() {
        let flags = flags(
            "icpx -idirafter z -isystem s -Ii -o -Dout -Xlinker -Ux -std=gnu++20 -Xclang -include-pch -Xclang p /Dir",
        );
        assert_eq!(flags.search.all, ["build/i", "build/s", "build/z"].map(Path::new));
        assert_eq!(flags.macros, [MacroFlag::Define("__cplusplus=202002L".to_owned())]);
        assert!(flags.forced_includes.is_empty());
    }

    #[test]
    fn every_spelling_of_an_option_means_the_same() {
        let plain = flags("icpx -DA=1 -UB -Ii -include f.h -std=c++20 -fsycl-default-sub-group-size=32");
        for line in [
            "icpx --define-macro A=1 --undefine-macro=B --include-directory i --include f.h --std c++20",
            "icpx -Wp,-D,A=1,-UB -Wp,-Ii,-include,f.h,-MD,k.d -std=c++14 --std=c++2a",
            "icpx -Xclang -D -Xclang A=1 -Xclang=-UB -Xpreprocessor -I -Xpreprocessor i --include=f.h -std=c++20",
            "icpx -Xsycl-target-frontend=spir64 '-DA=1 -UB' -Xarch_device -Ii -includef.h -std=c++20",
        ] {
            assert_eq!(flags(&format!("{line} -fsycl-default-sub-group-size 32")), plain, "{line}");
        }
        assert_eq!(plain.default_sub_group_size, Some(32));
    }

    #[test]
    fn msvc_options_are_read_with_either_sign() {
        let dashed = flags("icx-cl -DA=1 -UB -Ia/b -isystem s -include f.h -std=c++20 -ffast-math");
        for line in [
            r"icx-cl /DA=1 /UB /Ia\b /external:Is /FIf.h /std:c++20 /fp:fast=2 /Users/me/k.cpp /link /DEBUG",
            r#"sccache "C:\Program Files\ICX.EXE" -MT /D A#1 /U B /I "a\b" -imsvc s -FI f.h /Qstd=c++20 /fast"#,
            r"clang++ --driver-mode=cl /clang:-DA=1 /clang:-UB /Ia\b /imsvcs /FIf.h /Qstd:c++20 /fast -- /Dir",
        ] {
            assert_eq!(flags(line), dashed, "{line}");
        }
        assert!(dashed.macros.contains(&MacroFlag::Define("A=1".to_owned())));
    }

    #[test]
    fn targets_are_read_from_triples_and_device_names() {
        const INTEL_GPUS: &str = "intel-xe-lp intel-arc intel-mtl intel-pvc intel-bmg";
        for (options, expected) in [
            ("-fsycl", ""),
            ("-fsycl-targets=spir64 -fsycl-targets=intel_gpu_pvc,nvidia_gpu_sm_80", "intel-pvc nvidia"),
            ("-fsycl-targets=spir64_gen -Xs '-device acm-g10,bmg_g21 -device_options pvc -g'", "intel-arc intel-bmg"),
            ("-Xs -device -Xs 12.60.7", "intel-pvc"),
            (
                "-fsycl-targets=spir64_gen,spir64_x86_64 -Xsycl-target-backend=spir64_gen '-device tgllp'",
                "intel-cpu intel-xe-lp",
            ),
            ("-fsycl-targets=spir64_gen-unknown-unknown", INTEL_GPUS),
            ("-fsycl-targets=spir64_gen -Xs '-device pvc,0x56a0'", INTEL_GPUS),
            ("-fsycl-targets=spir64_gen -Xs '-device dg2:bmg'", INTEL_GPUS),
            ("-fsycl-targets=spir64_gen,spir64 -Xs '-device pvc'", &format!("intel-cpu {INTEL_GPUS}")),
            ("-fsycl-targets=amdgcn-amd-amdhsa -Xsycl-target-backend --offload-arch=gfx90a", "amd-cdna"),
            ("-fsycl-targets=nvptx64-nvidia-cuda,amdgcn-amd-amdhsa --offload-arch=sm_80", "nvidia amd-cdna amd-rdna"),
            ("-fsycl-targets=amd_gpu_gfx1100", "amd-rdna"),
            ("'--acpp-targets=cuda:sm_70,sm_80;hip:gfx942'", "nvidia amd-cdna"),
            ("-fsycl-targets=native_cpu", &format!("intel-cpu {INTEL_GPUS} nvidia amd-cdna amd-rdna")),
        ] {
            let names: Vec<_> = flags(&format!("icpx {options}")).targets.iter().map(|device| device.name).collect();
            assert_eq!(names.join(" "), expected, "{options}");
        }
    }

    #[test]
    fn what_is_passed_through_comes_last() {
        assert_eq!(flags("icpx -Xclang -DB -Wp,-UA -DA -UB"), flags("icpx -DA -UB -UA -DB"));
    }

    /// As `icpx -###` of DPC++ 2025.3 shows it.
    #[test]
    fn the_last_word_on_fast_math_counts() {
        for on in ["-fast", "-Ofast -O2", "-ffp-model=aggressive", "-fp-model fast=2", "-fp-model=precise -fast"] {
            assert!(flags(&format!("icpx {on}")).fast_math, "{on}");
        }
        for off in ["-ffp-model=fast", "-fast -fp-model precise", "-Ofast -fno-fast-math", "-Xarch_host -ffast-math"] {
            assert!(!flags(&format!("icpx {off}")).fast_math, "{off}");
        }
    }
}
