//! The `trainyard` program.

fn main() -> std::process::ExitCode {
    trainyard_cli::run(std::env::args_os()).into()
}
