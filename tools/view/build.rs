fn main() {
    // `include_dir!` does not tell cargo what it reads.
    println!("cargo::rerun-if-changed=page");
}
