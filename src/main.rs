//! The `boardwatch` binary.

fn main() -> std::process::ExitCode {
    boardwatch::commands::main()
}
