//! The commands as users call them, in CPU time and memory. It reads `/proc`, so it runs only on Linux.
//!
//! `cargo bench --bench commands -- batch live worst starved` runs those parts. `soak` runs only when named.

mod batch;
mod live;
mod meter;
mod soak;

fn main() {
    // `cargo test --all-targets` also starts this, without that flag.
    if !std::env::args().any(|word| word == "--bench") {
        return;
    }
    let named: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts: [(&str, fn()); 5] = [
        ("batch", batch::run),
        ("live", live::loads),
        ("worst", live::worst_cases),
        ("starved", live::starved),
        ("soak", soak::run),
    ];
    for (name, part) in parts {
        if named.iter().any(|wanted| wanted == name) || (named.is_empty() && name != "soak") {
            println!("\n{name}");
            part();
        }
    }
}
