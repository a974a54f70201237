fn main() -> std::process::ExitCode {
    odonto::cli::main()
}
