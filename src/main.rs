fn main() -> std::process::ExitCode {
    sycl_lint::cli::main()
}
