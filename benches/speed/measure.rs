//! What a process costs, from start to exit.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Cost {
    /// In seconds, as is `cpu`.
    pub wall: f64,
    pub cpu: f64,
    /// The peak of resident memory.
    pub mebibytes: f64,
}

/// The least of each figure, since other load only adds. An exit status above `worst_status` is an error.
pub fn best_of(runs: u32, command: &mut Command, worst_status: i32) -> Result<Cost> {
    let program = command.get_program().display().to_string();
    let mut best = Cost { wall: f64::MAX, cpu: f64::MAX, mebibytes: f64::MAX };
    for _ in 0..runs {
        let start = Instant::now();
        let child = command.stdout(Stdio::null()).spawn().with_context(|| format!("cannot start {program}"))?;
        let used = child.wait4()?;
        best.wall = best.wall.min(start.elapsed().as_secs_f64());
        best.cpu = best.cpu.min((used.rusage.utime + used.rusage.stime).as_secs_f64());
        best.mebibytes = best.mebibytes.min(used.rusage.maxrss as f64 / f64::from(1 << 20));
        ensure!(used.status.code().is_some_and(|code| code <= worst_status), "{program} ended with {}", used.status);
    }
    Ok(best)
}
