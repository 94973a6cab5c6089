mod cli;

fn main() -> std::process::ExitCode {
    prmend::process::become_helper_if_asked();
    cli::main()
}
