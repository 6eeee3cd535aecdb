//! Compares PFOR with the baseline on the files that are named.

fn main() -> std::process::ExitCode {
    marquetry_prototype::main(&[&pfor::PFOR])
}
