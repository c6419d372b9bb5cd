//! The rows of the table that is printed.

pub fn row(measure: &str, [ours, other]: [String; 2], ratio: f64) {
    let decimals = (2.0 - ratio.log10().floor()).clamp(0.0, 3.0) as usize;
    println!("| {measure} | {ours} | {other} | {ratio:.decimals$} |");
}

pub fn time(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", seconds * 1000.0) } else { format!("{seconds:.2} s") }
}

pub fn memory(mebibytes: f64) -> String {
    format!("{mebibytes:.0} MiB")
}
