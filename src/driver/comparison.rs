//! Pairs the port's entry points with those of its CUDA original, links each side, and compares them.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::threads::catch;
use super::{Options, origins};
use crate::analysis::Facts;
use crate::api::devices::Targets;
use crate::api::model::Dialect;
use crate::compare::{self, Comparison, Export, Models, Side};
use crate::config::lists;
use crate::limits::MOST_LINKED;
use crate::lints::differs_from_cuda;
use crate::preprocess::{self, Assumptions, Configurations, File, Flags, MacroFlag, Preprocessed, Store, TokenKind};
use crate::project::definers::{Definers, is_cuda};
use crate::project::discover::{Plan, Root};
use crate::project::link::Linker;
use crate::source::{FileId, Symbol, suffix};
use crate::syntax::{Parser, ast};

struct Comparer<'a> {
    store: &'a Store<'a>,
    options: &'a Options,
    linker: Linker<'a>,
    parser: Parser,
    /// The files in which the other rules find errors.
    faulty: FxHashSet<FileId>,
    models: [OnceLock<Models>; 2],
}

/// A source of the port, with what may be linked to it and to its counterpart.
struct Job<'a> {
    root: &'a Root,
    neighbours: Definers,
    originals: &'a Definers,
    /// The source with the `main` that calls into it, if the original has one too.
    main: Option<Arc<File>>,
    /// What the source assumes to avoid an `#error`, as flags.
    assumed: OnceLock<Vec<String>>,
}

/// The sources that are linked, and all the files that they read.
#[derive(Default)]
struct Units {
    trees: Vec<Arc<ast::Unit>>,
    read: Vec<Arc<File>>,
    has_streams: bool,
}

/// A source's tokens, and the files that they come from.
type Read = (Preprocessed, Vec<Arc<File>>);

/// The folder of the original that a root is compared with.
fn folder<'o>(options: &'o Options, root: &'o Root) -> Option<&'o Path> {
    let given = options.cuda_source.as_deref().or(root.settings.cuda_source.as_deref());
    given.filter(|_| lists(&root.settings.rules, differs_from_cuda::RULE.name))
}

/// `None` if no file has an original.
pub fn compare_all(
    plan: &Plan,
    store: &Store,
    facts: &[(Targets, Facts)],
    options: &Options,
    failures: &mut Vec<String>,
) -> Option<Vec<Comparison>> {
    let roots: Vec<(&Root, &Path)> =
        plan.roots.iter().filter_map(|root| Some((root, folder(options, root)?))).collect();
    // A run that only vets repairs has its own way of telling that they keep a kernel's results.
    if roots.is_empty() || !options.repaired.is_empty() && !options.wants_fixes {
        return None;
    }
    let mut originals: FxHashMap<&Path, Definers> = FxHashMap::default();
    for &(_, folder) in &roots {
        originals.entry(folder).or_insert_with(|| Definers::of_original(folder, store));
    }
    let (linker, parser) = (Linker::new(plan, store), Parser::with_tables());
    let faulty = origins::faulty_files(facts, store.sources);
    let comparer = Comparer { store, options, linker, parser, faulty, models: Default::default() };
    let sources = roots.par_iter().filter(|(root, _)| suffix::is_source(&root.file.path));
    let mut jobs: Vec<Job> = sources.map(|(root, folder)| comparer.job(root, &originals[folder])).collect();
    // A program is read with the flags of the source that has its `main`.
    jobs.sort_by_key(|job| !job.root.file.survey.defines("main"));
    let mut seen = FxHashSet::default();
    let programs = jobs.iter().filter(|job| job.main.as_ref().is_some_and(|main| seen.insert(main.key())));
    let mut all = comparer.each(programs.collect(), Comparer::program, failures);
    // What a program calls is compared as it calls it.
    let launching: FxHashSet<_> = all.iter().flat_map(|it| &it.answers).map(|answer| answer.launch.file).collect();
    let libraries = jobs.iter().filter(|job| !launching.contains(&store.id(&job.root.file)));
    all.extend(comparer.each(libraries.collect(), Comparer::library, failures));
    Some(all)
}

impl<'a> Comparer<'a> {
    fn job<'j>(&self, root: &'j Root, originals: &'j Definers) -> Job<'j> {
        let (neighbours, name) = (Definers::around(&root.file, self.store), Symbol::from("main"));
        let own = Some(&root.file).filter(|file| file.survey.defines("main"));
        // A `main` with no SYCL is no root, and the port may share it with the original.
        let plain = || neighbours.only_program().or(originals.only_program().filter(|file| !is_cuda(file)));
        let main = own.or_else(|| Some(&self.linker.definer(root, name)?.file)).or_else(plain);
        let main = main.filter(|main| originals.counterpart(name, &main.path).is_some()).cloned();
        Job { root, neighbours, originals, main, assumed: OnceLock::new() }
    }

    fn each(
        &self,
        jobs: Vec<&Job>,
        compare: fn(&Self, &Job) -> Vec<Comparison>,
        failures: &mut Vec<String>,
    ) -> Vec<Comparison> {
        let attempt = |job: &&Job| {
            let name = self.store.name(&job.root.file.path);
            catch(|| compare(self, job)).map_err(|panic| format!("internal error in comparing {name}: {panic}"))
        };
        let wanted = jobs.par_iter().with_max_len(1).filter(|_| !self.options.progress.is_abandoned());
        let outcomes: Vec<_> = wanted.map(attempt).collect();
        outcomes
            .into_iter()
            .filter_map(|outcome| outcome.map_err(|failure| failures.push(failure)).ok())
            .flatten()
            .collect()
    }

    fn program(&self, job: &Job) -> Vec<Comparison> {
        let name = Symbol::from("main");
        let original = |main: &Arc<File>| job.originals.counterpart(name, &main.path);
        let Some((ours, theirs)) = job.main.as_ref().and_then(|main| Some((main, original(main)?))) else {
            return Vec::new();
        };
        self.compare(
            &self.original(job, theirs, true),
            &self.port(job, ours, true),
            &[Export { name, is_inner: false }],
        )
    }

    fn library(&self, job: &Job) -> Vec<Comparison> {
        let file = &job.root.file;
        let original = |name: Symbol| job.originals.counterpart(name, &file.path).filter(|_| name != "main");
        if !file.survey.functions.iter().any(|&name| original(name).is_some()) {
            return Vec::new();
        }
        let port = self.port(job, file, false);
        let exports = self.side(&port, Dialect::Sycl).exports(self.store.id(file));
        let mut paired: Vec<_> = exports.into_iter().filter_map(|it| Some((original(it.name)?, it))).collect();
        paired.sort_by_key(|(file, export)| (&file.path, export.is_inner, export.name.as_str()));
        let compare = |of_one_file: &[(&Arc<File>, Export)]| {
            let exports: Vec<Export> = of_one_file.iter().map(|(_, export)| *export).collect();
            self.compare(&self.original(job, of_one_file[0].0, false), &port, &exports)
        };
        paired.chunk_by(|a, b| Arc::ptr_eq(a.0, b.0)).flat_map(compare).collect()
    }

    fn compare(&self, original: &Units, port: &Units, exports: &[Export]) -> Vec<Comparison> {
        let ids = |units: &Units| units.read.iter().map(|file| self.store.id(file)).collect::<Vec<_>>();
        let compare = || {
            let sides = [&self.side(original, Dialect::Cuda), &self.side(port, Dialect::Sycl)];
            let found = compare::compare(sides, exports, ids(port).iter().any(|file| self.faulty.contains(file)));
            found
                .into_iter()
                .map(|it| Comparison { files: ids(port), has_streams: original.has_streams, ..it })
                .collect()
        };
        match &self.options.memo {
            Some(memo) => memo.comparisons(([ids(port), ids(original)].concat(), exports.to_vec()), compare),
            None => compare(),
        }
    }

    fn side<'s>(&'s self, units: &'s Units, dialect: Dialect) -> Side<'s> {
        let models = self.models[dialect as usize].get_or_init(|| {
            let file = self.store.text("<library>", &dialect.headers());
            let (preprocessed, _) = preprocess::once(self.store, &file, &Flags::default());
            Models { unit: self.parser.parse(&preprocessed.tokens), file: self.store.id(&file) }
        });
        Side::new(models, &units.trees, self.store.sources)
    }

    fn configurations<'c>(&'c self, file: &'c Arc<File>, flags: &'c Flags) -> Configurations<'c> {
        Configurations::new(self.store, file, flags, Assumptions::default(), &|_| false)
    }

    /// A source under its flags. It avoids an `#error` only as the port does, lest it turn into another back end.
    fn like_port(&self, job: &Job, file: &Arc<File>, flags: &Flags) -> Read {
        self.configurations(file, flags).into_default(|assumed| {
            let ports = job.assumed.get_or_init(|| {
                let flags = with_macros_of(Dialect::Sycl, &job.root.flags[0]);
                self.configurations(&job.root.file, &flags).into_assumptions().as_flags()
            });
            assumed.as_flags().iter().all(|flag| ports.contains(flag) && !flag.contains("SYCL"))
        })
    }

    /// It gets the user's own `-D` and `-I`. A macro that picks the SYCL back end picks CUDA's here.
    fn original(&self, job: &Job, first: &Arc<File>, is_program: bool) -> Units {
        let mut flags = job.root.settings.flags.clone();
        for flag in &mut flags.macros {
            if let MacroFlag::Define(definition) = flag {
                *definition = definition.replace("SYCL", "CUDA").replace("DPCPP", "CUDA");
            }
        }
        let flags = with_macros_of(Dialect::Cuda, &flags);
        // A source with no SYCL that the port takes from the original's own tree serves both.
        let shared = |name| Some(&self.linker.definer(job.root, name)?.file).filter(|it| job.originals.may_share(it));
        let definer = |name| job.originals.definer(name, first).or_else(|| shared(name)).cloned();
        self.linked(first, is_program, &|file| self.like_port(job, file, &flags), &definer)
    }

    /// It gets the flags of its build too.
    fn port(&self, job: &Job, first: &Arc<File>, is_program: bool) -> Units {
        let flags = with_macros_of(Dialect::Sycl, &job.root.flags[0]);
        let read = |file: &Arc<File>| {
            let as_sycl = self.configurations(file, &flags).next();
            as_sycl.map_or_else(|| self.like_port(job, file, &flags), |it| (it.preprocessed, it.files))
        };
        let definer = |name| {
            let ported = || Some(&self.linker.definer(job.root, name)?.file).filter(|it| !it.survey.defines("main"));
            let shared = || job.originals.definer(name, first).filter(|file| !is_cuda(file));
            job.neighbours.definer(name, first).or_else(ported).or_else(shared).cloned()
        };
        self.linked(first, is_program, &read, &definer)
    }

    /// A program gets the sources that define anything which it or they name. A library gets those for what its own
    /// text names, since its headers declare all the rest of it.
    fn linked(
        &self,
        first: &Arc<File>,
        is_program: bool,
        read: &dyn Fn(&Arc<File>) -> Read,
        definer: &dyn Fn(Symbol) -> Option<Arc<File>>,
    ) -> Units {
        let (mut units, mut pending, mut asked) =
            (Units::default(), VecDeque::from([Arc::clone(first)]), FxHashSet::default());
        while let Some(file) = pending.pop_front().filter(|_| units.trees.len() <= MOST_LINKED) {
            if units.read.iter().any(|known| Arc::ptr_eq(known, &file)) {
                continue;
            }
            let (Preprocessed { tokens, .. }, files) = read(&file);
            let own = self.store.id(first);
            let words =
                tokens.iter().filter(|it| it.kind == TokenKind::Word && (is_program || it.loc.site.file == own));
            for word in words.map(|token| token.text).filter(|&word| asked.insert(word)) {
                units.has_streams |= Dialect::is_asynchronous(&word);
                pending.extend(definer(word));
            }
            units.trees.push(Arc::new(self.parser.parse(&tokens)));
            units.read.extend(files.into_iter().chain([file]));
        }
        units
    }
}

fn with_macros_of(dialect: Dialect, flags: &Flags) -> Flags {
    let defined = dialect.defined().map(|it| MacroFlag::Define(it.to_owned()));
    let undefined = dialect.undefined().iter().map(|&it| MacroFlag::Undefine(it.to_owned()));
    Flags { macros: defined.chain(undefined).chain(flags.macros.iter().cloned()).collect(), ..flags.clone() }
}
