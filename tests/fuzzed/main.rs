//! Replays the inputs that `cargo fuzz` found. Each fuzz target has a directory of them here.

mod readers;

fn replay_inputs(directory_name: &str, check: fn(&[u8])) {
    let directory = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzzed");
    for entry in directory.join(directory_name).read_dir().unwrap() {
        let path = entry.unwrap().path();
        println!("{}", path.display());
        check(&std::fs::read(path).unwrap());
    }
}

#[test]
fn table_inputs_satisfy_invariants() {
    replay_inputs("tables", readers::check_table);
}

#[test]
fn arff_inputs_satisfy_invariants() {
    replay_inputs("arff", readers::check_arff);
}

#[test]
fn model_inputs_satisfy_invariants() {
    replay_inputs("models", readers::check_model_file);
    // Few fuzzed inputs are valid models, so this one ensures that the later checks run.
    readers::check_model_file(include_bytes!("../../examples/models/penguins.json"));
}

#[test]
fn import_inputs_satisfy_invariants() {
    replay_inputs("imports", readers::check_foreign_file);
    readers::check_foreign_file(include_bytes!("../imported/xgboost_binary.json"));
}
