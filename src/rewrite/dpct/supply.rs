//! Adds the support functions that a program's rewrites call.

use std::collections::BTreeSet;

use super::mentions::all_of;
use super::plan::Planner;
use super::render::Setting;
use super::support::{BLOCKS, Block};
use super::{Unit, programs, sites};
use crate::advisory::Edit;
use crate::source::{FileId, Sources, Span, suffix};

/// Where the support functions go in one program.
pub struct Supply<'a> {
    /// Each unit that uses dpct, its site, and the blocks that it has already.
    units: Vec<(&'a Unit, Option<Span>, [bool; BLOCKS.len()])>,
    texts: [String; BLOCKS.len()],
    suffixes: [String; BLOCKS.len()],
    is_filtered: bool,
    sources: &'a Sources,
}

impl<'a> Supply<'a> {
    pub fn new(planner: &Planner<'a>, setting: &Setting) -> Supply<'a> {
        let sources = planner.files.sources;
        let units: Vec<&Unit> = planner.program.units.iter().copied().filter(|unit| unit.uses_dpct).collect();
        let is_untouched = |site: Span| planner.mentions.range(all_of(site.file)).next().is_none();
        let sites = sites::choose(&units, |site| (is_untouched(site), sources.order(site)));
        let suffix = |block: Block| &setting.suffixes[block as usize];
        let has = |unit: &'a Unit| BLOCKS.map(|block| planner.mentions_word(&unit.files, &block.guard(suffix(block))));
        // The macro may come from a build that was not given.
        let profiles = units.iter().any(|unit| unit.profiles) || planner.is_in_program("get_profiling_info");
        Supply {
            units: units.iter().zip(sites).map(|(&unit, site)| (unit, site, has(unit))).collect(),
            texts: BLOCKS.map(|block| block.text(suffix(block), setting.several_devices, profiles)),
            suffixes: setting.suffixes.clone(),
            is_filtered: planner.mentions.values().any(|name| matches!(&**name, "filter_device" | "dev_mgr::filter")),
            sources,
        }
    }

    /// The edits that add the blocks, and what to say if any goes into a header.
    pub fn edits(&self, needs: &BTreeSet<(Block, FileId)>) -> Result<(Vec<Edit>, Option<String>), String> {
        let mut wanted = BTreeSet::new();
        for &(block, file) in needs {
            if block == Block::Devices && self.is_filtered {
                return Err("the program filters dpct's list of devices".to_owned());
            }
            for (unit, site, _) in self.units.iter().filter(|it| it.0.files.contains(&file) && !it.2[block as usize]) {
                match site {
                    Some(site) => drop(wanted.insert((block, *site))),
                    // A header that no source was seen to include gets dpct from its includer.
                    None if suffix::is_header(&programs::path(unit.files[0], self.sources)) && self.units.len() > 1 => {
                    }
                    None => return Err("no `#include` of dpct shows where the code that replaces it can go".to_owned()),
                }
            }
        }
        let edits = wanted.iter().map(|&(block, span)| Edit { span, text: self.texts[block as usize].clone() });
        Ok((edits.collect(), self.note(&wanted)))
    }

    /// Every includer of a header sees the new names.
    fn note(&self, added: &BTreeSet<(Block, Span)>) -> Option<String> {
        let (mut functions, mut headers) = (BTreeSet::new(), BTreeSet::new());
        for (block, site) in
            added.iter().filter(|(_, site)| suffix::is_header(&programs::path(site.file, self.sources)))
        {
            let names = block.members().iter().map(|member| member.name(&self.suffixes[*block as usize]));
            functions
                .extend(names.filter(|name| self.texts[*block as usize].contains(name)).map(|it| format!("`{it}()`")));
            headers.insert(self.sources.file(site.file).name.clone());
        }
        let list = |names: BTreeSet<String>| Vec::from_iter(names).join(", ");
        let noun = if headers.len() == 1 { "header" } else { "headers" };
        (!headers.is_empty()).then(|| format!("adds {} to the {noun} {}", list(functions), list(headers)))
    }
}
