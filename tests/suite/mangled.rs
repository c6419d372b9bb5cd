//! Sources as accidents leave them, and as people save them.

use std::fs;
use std::path::PathBuf;

use crate::common::Project;
use fastrand::Rng;
use serde_json::Value;

type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;

/// In path order.
fn fixtures(pattern: &str) -> Vec<Vec<u8>> {
    let pattern = format!("{}/tests/{pattern}", glob::Pattern::escape(env!("CARGO_MANIFEST_DIR")));
    let paths: Vec<PathBuf> = glob::glob(&pattern).unwrap().map(Result::unwrap).collect();
    assert!(!paths.is_empty(), "{pattern}");
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

/// Each in a folder of its own, so that none is linked to another.
fn project_of(sources: impl IntoIterator<Item = Vec<u8>>) -> Project {
    let project = Project::with(&[]);
    sources.into_iter().enumerate().for_each(|(at, source)| project.write(&format!("{at}/main.cpp"), source));
    project
}

fn mangle(source: &mut Vec<u8>, donor: &[u8], random: &mut Rng) {
    const MARKS: &[u8] = b"(){}[]<>;,:#\"'\\/*&=!?.\n 01\xe9\xff";
    let (at, from) = (random.usize(..source.len()), random.usize(..donor.len()));
    let (end, piece) = (source.len().min(at + random.usize(1..40)), &donor[from..donor.len().min(from + 200)]);
    match random.u8(..8) {
        0 => source.truncate(at + 1),
        1 | 2 => drop(source.splice(at..end, piece.iter().copied())),
        3 | 4 => drop(source.splice(at..end, [b' '])),
        _ => source[at] = MARKS[random.usize(..MARKS.len())],
    }
}

#[track_caller]
fn assert_in_bounds(project: &Project, label: &Value) {
    let text = String::from_utf8_lossy(&fs::read(project.path(label["path"].as_str().unwrap())).unwrap()).into_owned();
    let ends = [("line", "column"), ("end_line", "end_column")];
    for (line, column) in ends.iter().filter_map(|(line, column)| label[line].as_u64().zip(label[column].as_u64())) {
        let length = text.split('\n').nth(line as usize - 1).map(|line| line.chars().count() as u64);
        assert!(length.is_some_and(|length| (1..=length + 1).contains(&column)), "{label}");
    }
}

#[test]
fn mangled_sources_give_one_report_at_any_thread_count_with_every_span_in_bounds() {
    let (originals, mut random) = (fixtures("fixtures/**/*.cpp"), Rng::with_seed(7));
    let project = project_of((0..200).map(|_| {
        let mut source = originals[random.usize(..originals.len())].clone();
        for _ in 0..random.usize(1..5) {
            mangle(&mut source, &originals[random.usize(..originals.len())], &mut random);
        }
        source
    }));
    let report = project.lint(&["-j", "1"]);
    assert!(report == project.lint(&["-j", "3"]));
    assert!(report.of("not-analysed").len() > 20 && report.advisories().len() > 100);
    for advisory in report.advisories() {
        let related = advisory["related"].as_array().unwrap();
        related.iter().chain([advisory]).for_each(|label| assert_in_bounds(&project, label));
    }
}

#[test]
fn how_a_file_is_saved_changes_no_advisory() {
    let originals: Vec<String> = fixtures("fixtures/*/*.cpp").into_iter().flat_map(String::from_utf8).collect();
    let places = |save: Save| {
        let report = project_of(originals.iter().step_by(4).map(|text| save(text))).lint(&[]);
        let place = |advisory: &Value| ["rule", "path", "line", "end_line", "message"].map(|key| advisory[key].clone());
        (report.advisories().iter().map(place).collect::<Vec<_>>(), report.coverage().clone())
    };
    let utf16 = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().collect::<Vec<_>>();
    let plain = places(&|text| text.into());
    assert!(plain.0.len() > 20);
    let ways: [(&str, Save); 6] = [
        ("CRLF", &|text| text.replace('\n', "\r\n").into()),
        ("byte-order mark", &|text| format!("\u{feff}{text}").into()),
        ("UTF-16LE", &|text| utf16(text).into_iter().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", &|text| utf16(text).into_iter().flat_map(u16::to_be_bytes).collect()),
        ("Latin-1", &|text| [b"/* Gr\xf6\xdfe \xe9*/", text.as_bytes(), b"// \xe9"].concat()),
        ("tabs", &|text| text.replace("\n  ", "\n\t").into()),
    ];
    for (name, save) in ways {
        assert!(places(save) == plain, "{name}");
    }
}
