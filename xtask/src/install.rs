//! Installs treec outside the checkout, as a user would, and builds the documented examples in a
//! new crate.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::doc_blocks::read_code_blocks;
use crate::{root, shell};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn check_installation() -> Result<()> {
    let temporary_directory = tempfile::tempdir()?;
    check_packages(&temporary_directory.path().join("packaged"))?;
    println!("The packages install and work.");
    check_last_commit(&temporary_directory.path().join("cloned"))?;
    println!("The last commit installs from git and works.");
    Ok(())
}

/// Installs from the output of `cargo package`, which is patched in for crates.io.
fn check_packages(directory: &Path) -> Result<()> {
    let mut crate_names = Vec::new();
    for entry in root().join("crates").read_dir()? {
        crate_names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    let packages = format!("--package {}", crate_names.join(" --package "));
    shell(root(), &format!("cargo package --quiet --locked --no-verify --allow-dirty {packages}"))?;

    fs::create_dir_all(directory)?;
    let mut patches = "[patch.crates-io]\n".to_owned();
    for name in &crate_names {
        let archive = root().join(format!("target/package/{name}-{VERSION}.crate"));
        shell(directory, &format!("tar xzf '{}'", archive.display()))?;
        writeln!(patches, "{name}.path = '{name}-{VERSION}'")?;
    }
    write_cargo_config(directory, &patches)?;
    install_cli(directory, &format!("--path tree_cli-{VERSION}"))?;
    check_documented_examples(directory, &format!("version = '{VERSION}'"))
}

fn check_last_commit(directory: &Path) -> Result<()> {
    let url = format!("'file://{}'", root().display());
    write_cargo_config(directory, "")?;
    install_cli(directory, &format!("--locked --git {url} tree_cli"))?;
    check_documented_examples(directory, &format!("git = {url}"))
}

/// Configures unoptimized builds in a shared target directory, so that third-party crates are
/// built once for both installations.
fn write_cargo_config(directory: &Path, patches: &str) -> Result<()> {
    let target_directory = root().join("target/install");
    let config = format!(
        "[build]\ntarget-dir = '{}'\n[profile.dev]\nopt-level = 0\ndebug = false\n{patches}",
        target_directory.display()
    );
    fs::create_dir_all(directory.join(".cargo"))?;
    Ok(fs::write(directory.join(".cargo/config.toml"), config)?)
}

/// Installs `bin/treec` under `directory`.
fn install_cli(directory: &Path, source_flags: &str) -> Result<()> {
    let command_line = "cargo install --quiet --debug --config .cargo/config.toml --root .";
    shell(directory, &format!("{command_line} {source_flags}"))?;
    Ok(())
}

/// Returns a manifest with the README's dependencies, where `dependency_source` replaces each
/// `path` key.
fn format_manifest(dependency_source: &str) -> Result<String> {
    let mut manifest =
        "[package]\nname = 'user'\nedition = '2021'\ndefault-run = 'user'\n".to_owned();
    for line in read_code_blocks(&root().join("README.md"), &["toml"])?.concat().lines() {
        match line.split_once("path = ") {
            Some((prefix, _)) => writeln!(manifest, "{prefix}{dependency_source} }}")?,
            None => writeln!(manifest, "{line}")?,
        }
    }
    writeln!(manifest, "[dev-dependencies]\ntree_compile = {{ {dependency_source} }}")?;
    Ok(manifest)
}

/// Writes the documented program, build script and xtask into the crate at `crate_directory`.
fn write_example_sources(crate_directory: &Path) -> Result<()> {
    let rust_blocks = read_code_blocks(&root().join("README.md"), &["rust"])?;
    let [program, build_script] = &rust_blocks[..] else {
        bail!(
            "README.md has {} Rust blocks, expected a program and a build script",
            rust_blocks.len()
        )
    };
    let (_, include_statement) = build_script
        .lines()
        .find_map(|line| line.split_once("In the crate: "))
        .context("the build script in README.md has no \"In the crate: \" comment")?;
    let xtask = read_code_blocks(&root().join("docs/generated-code.md"), &["rust"])?
        .pop()
        .context("docs/generated-code.md has no Rust block, expected an xtask")?;
    fs::create_dir(crate_directory.join("examples"))?;
    fs::write(crate_directory.join("build.rs"), build_script)?;
    fs::write(crate_directory.join("src/main.rs"), format!("{program}{include_statement}"))?;
    Ok(fs::write(crate_directory.join("examples/xtask.rs"), xtask)?)
}

fn check_documented_examples(directory: &Path, dependency_source: &str) -> Result<()> {
    shell(directory, "cargo new --quiet --vcs none user")?;
    let crate_directory = directory.join("user");
    fs::write(crate_directory.join("Cargo.toml"), format_manifest(dependency_source)?)?;
    write_example_sources(&crate_directory)?;
    fs::copy(root().join("examples/data/penguins.csv"), crate_directory.join("penguins.csv"))?;
    let run_in_crate = |command_line| shell(&crate_directory, command_line);

    run_in_crate("../bin/treec train penguins.csv --target species --drop year -o penguins.json")?;
    let stdout = run_in_crate("cargo run --quiet")?;
    ensure!(
        stdout.starts_with("Gentoo"),
        "the README's program printed {stdout:?}, expected Gentoo"
    );

    fs::write(crate_directory.join("src/penguins.rs"), "\n")?;
    let check_result = run_in_crate("cargo run --quiet --example xtask -- --check");
    ensure!(
        check_result.is_err_and(|error| error.to_string().contains("run `cargo xtask`")),
        "`xtask --check` did not report that src/penguins.rs is out of date"
    );
    run_in_crate("cargo run --quiet --example xtask")?;
    run_in_crate("../bin/treec compile penguins.json -o src/penguins.rs --check")?;
    Ok(())
}
