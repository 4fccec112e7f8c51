//! The `apx` command.

fn main() -> std::process::ExitCode {
    apx::cli::main()
}
