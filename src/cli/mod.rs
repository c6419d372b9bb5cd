//! The `sycl-lint` command: arguments in; reports and an exit status out.

mod args;
mod destination;
mod fix;
mod progress;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ColorChoice;

use crate::config::text::Mistake;
use crate::driver;
use crate::lints::{RULES, comment_page};
use crate::report::{Format, Report, printable};
use args::{Args, Dump, Topic};
use destination::Destinations;

#[derive(Clone, Copy)]
enum Status {
    Clean = 0,
    /// Also what the protocol asks of a language server that ends without a shutdown request.
    Advisories = 1,
    Failed = 2,
}

pub fn main() -> ExitCode {
    let status = match std::panic::catch_unwind(run) {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => refuse(&error),
        Err(_) => fail("internal error; this is a bug in sycl-lint"),
    };
    ExitCode::from(status as u8)
}

fn run() -> Result<Status> {
    let args = match Args::from_env() {
        Ok(args) => args,
        Err(usage) => return Ok(show_usage(&usage)),
    };
    match (args.explain, args.completions) {
        (Some(Topic::Rule(rule)), _) => print(rule.page)?,
        (Some(Topic::Comment(id)), _) => print(comment_page(id))?,
        (_, Some(shell)) => print(args::completions(shell))?,
        _ if args.list_rules => print(rule_list())?,
        _ if args.lsp => return serve(&args),
        _ => return lint(&args),
    }
    Ok(Status::Clean)
}

fn serve(args: &Args) -> Result<Status> {
    let was_shut_down = crate::lsp::serve(args.options(), args.threads.map_or(0, usize::from))?;
    Ok(if was_shut_down { Status::Clean } else { Status::Advisories })
}

fn lint(args: &Args) -> Result<Status> {
    let destinations = Destinations::checked(args)?;
    let options = args.options();
    let pool = driver::pool(args.threads.map_or(0, usize::from))?;
    let shows_edits = matches!(args.format, Format::Json | Format::Sarif);
    let work = || args.fix.run(&options, &|options| pool.install(|| driver::run(options)), shows_edits);
    let fix::Fixed { outcome, diff, messages } = progress::shown_during(&options.progress, work)?;
    let report = Report::new(&outcome, &outcome.rules);

    // Files come first, so that a reader who closes the pipe cannot cost them.
    let saved = destinations.save(&report, args.format, &outcome);
    let printed = match diff {
        Some(diff) => print(diff),
        None if args.dump == Some(Dump::Witness) => print(report.witnesses()),
        None if args.dump == Some(Dump::Ir) => {
            print(outcome.dump.lines().map(|line| printable(line) + "\n").collect::<String>())
        }
        None if args.list_kernels && printed_format(args) != Format::Json => print(report.kernel_table()),
        None => report.render(printed_format(args), use_colour(args.color)).and_then(print),
    };
    messages.iter().for_each(|message| tell(message));
    let errors = [saved, printed].into_iter().filter_map(Result::err).map(|error| format!("{error:#}"));
    let failed = outcome.failures.iter().cloned().chain(errors).map(|message| fail(&message)).last();
    Ok(failed.unwrap_or(if outcome.is_failing && !args.exit_zero { Status::Advisories } else { Status::Clean }))
}

/// Once the results go to a file, standard output is a log for people.
fn printed_format(args: &Args) -> Format {
    match (&args.output, &args.record) {
        (None, None) => args.format,
        (None, Some(_)) if args.format != Format::Human => {
            tell("note: with --record, --format applies only to --output");
            Format::Human
        }
        _ => Format::Human,
    }
}

fn use_colour(choice: ColorChoice) -> bool {
    match choice {
        ColorChoice::Auto => anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
        _ => choice == ColorChoice::Always,
    }
}

fn rule_list() -> String {
    let width = RULES.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
    RULES.iter().map(|rule| format!("{:width$}  {:7}  {}\n", rule.name, rule.severity.name(), rule.summary)).collect()
}

fn show_usage(usage: &clap::Error) -> Status {
    if usage.use_stderr() {
        usage.to_string().lines().for_each(tell);
        return Status::Failed;
    }
    // Help into a closed pipe is no failure.
    let _ = usage.print();
    Status::Clean
}

/// A reader that has seen enough, such as `head`, does not change the exit status.
fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = anstream::AutoStream::always(io::stdout().lock());
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

fn refuse(error: &anyhow::Error) -> Status {
    let status = fail(&format!("{error:#}"));
    if let Some(mistake) = error.downcast_ref::<Mistake>() {
        tell(&mistake.excerpt);
    }
    status
}

fn fail(message: &str) -> Status {
    tell(&format!("error: {message}"));
    Status::Failed
}

/// Unlike `eprintln!`, this survives a closed standard error.
fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}
