//! Trains, compiles and runs a model end to end through the CLI.

use std::process::Command;

use anyhow::Result;

use crate::{cargo, root, run};

const OUTPUT_DIR: &str = "target/demo";
const CSV_PATH: &str = "examples/data/penguins.csv";

pub fn run_demo() -> Result<()> {
    std::env::set_current_dir(root())?;
    std::fs::create_dir_all(OUTPUT_DIR)?;
    for source in ["main.rs", "main.c"] {
        std::fs::copy(format!("examples/checked_in/{source}"), format!("{OUTPUT_DIR}/{source}"))?;
    }
    for command_line in [
        format!(
            "treec train {CSV_PATH} --target species --drop year -o {OUTPUT_DIR}/penguins.json"
        ),
        format!("treec compile {OUTPUT_DIR}/penguins.json -o {OUTPUT_DIR}/penguins.rs"),
        format!("treec compile {OUTPUT_DIR}/penguins.json -o {OUTPUT_DIR}/penguins.h"),
        format!("rustc --edition 2024 -O {OUTPUT_DIR}/main.rs -o {OUTPUT_DIR}/score_rust"),
        format!("cc -O2 {OUTPUT_DIR}/main.c -o {OUTPUT_DIR}/score_c"),
        format!("{OUTPUT_DIR}/score_rust {CSV_PATH}"),
        format!("{OUTPUT_DIR}/score_c {CSV_PATH}"),
    ] {
        println!("\n$ {command_line}");
        let mut arguments = command_line.split(' ');
        match arguments.next().unwrap_or_default() {
            "treec" => {
                run(cargo().args(["run", "--quiet", "--bin", "treec", "--"]).args(arguments))?;
            }
            program => run(Command::new(program).args(arguments))?,
        }
    }
    Ok(())
}
