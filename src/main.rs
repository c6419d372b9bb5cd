use std::io::Write;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Whoever catches a panic reports it as an internal error, and cannot know the place.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|panic| {
            if let Some(place) = panic.location() {
                let _ = writeln!(std::io::stderr(), "note: sycl-lint has a bug at {place}; please report it");
            }
        }));
    }
    sycl_lint::cli::main()
}
