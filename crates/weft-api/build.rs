fn main() {
    // Workers and fork handlers outlive any `dlclose`, so their code must stay mapped.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
