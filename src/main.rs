fn main() -> std::process::ExitCode {
    memtop::main()
}
