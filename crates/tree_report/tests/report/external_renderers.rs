//! The diagrams and the HTML report, as Chromium and Graphviz render them.

use std::process::Command;

use serde_json::{Value, json};
use tree_report::{Report, View};
use tree_train::Cart;

use crate::fixtures::{SPECIAL_NAMES, create_special_name_dataset, load_penguins};

const CHROMIUM_ARGUMENTS: [&str; 10] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--user-data-dir=profile",
    "--enable-logging=stderr",
    "--dump-dom",
];

struct CommandOutput {
    stdout: String,
    stderr: String,
}

/// Runs `command` in a temporary directory, on a file with the given name and contents.
fn run_on_file(command: &mut Command, file_name: &str, contents: &str) -> CommandOutput {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join(file_name), contents).unwrap();
    command.arg(file_name).current_dir(directory.path());
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{stderr}");
    CommandOutput { stdout: String::from_utf8(output.stdout).unwrap(), stderr }
}

/// Returns the measurements that `inspect_page.js` makes of `html` in a window of `window_width`.
fn inspect_in_chromium(html: &str, window_width: usize) -> Value {
    let mut command = Command::new("chromium");
    command.args(CHROMIUM_ARGUMENTS).arg(format!("--window-size={window_width},900"));
    // Chromium does not start as root with its sandbox.
    if Command::new("id").arg("-u").output().unwrap().stdout == b"0\n" {
        command.arg("--no-sandbox");
    }
    let html = format!("{html}<script>{}</script>", include_str!("inspect_page.js"));
    let CommandOutput { stdout, stderr } = run_on_file(&mut command, "report.html", &html);
    assert!(!stderr.contains(":CONSOLE"), "{stderr}");
    let (_, suffix) = stdout.rsplit_once("<output>").unwrap();
    let (measurements, _) = suffix.split_once("</output>").unwrap();
    serde_json::from_str(measurements).unwrap()
}

#[test]
#[ignore = "needs Chromium; CI runs it"]
fn report_is_offline_interactive_and_responsive() {
    for (data, cart, window_width) in [
        (create_special_name_dataset(), Cart::new(), 500),
        (load_penguins("species"), Cart::boost().trees(3), 1300),
        (load_penguins("bill_length_mm"), Cart::new(), 500),
    ] {
        let model = cart.fit(&data).unwrap();
        let path = View::new(&model, 0).unwrap().path(&data.features().row(0)).unwrap();
        let html = Report::new(&model).data(&data).rows(100).html().unwrap();
        let expected = json!({
            "requestCount": 0,
            "scriptCount": 3,
            "overflowingText": [],
            "overlapCount": 0,
            "collapsedNodeCount": 1,
            "canExpand": true,
            "canZoom": true,
            "highlightedNodeCount": path.len() + 1,
        });
        assert_eq!(inspect_in_chromium(&html, window_width), expected);
    }
}

#[test]
#[ignore = "needs Chromium; CI runs it"]
fn svg_has_no_overlap_or_clipping() {
    let model = Cart::new().fit(&create_special_name_dataset()).unwrap();
    let svg = View::new(&model, 0).unwrap().svg();
    assert_eq!(
        inspect_in_chromium(&format!("<!doctype html><meta charset=utf-8>{svg}"), 1300),
        json!({ "requestCount": 0, "scriptCount": 1, "overflowingText": [], "overlapCount": 0 })
    );
}

#[test]
#[ignore = "needs Graphviz; CI runs it"]
fn graphviz_renders_every_node_with_verbatim_names() {
    let model = Cart::new().fit(&create_special_name_dataset()).unwrap();
    let dot = View::new(&model, 0).unwrap().dot();
    let output = run_on_file(Command::new("dot").arg("-Tjson"), "tree.dot", &dot);
    assert_eq!(output.stderr, "");
    let graph: Value = serde_json::from_str(&output.stdout).unwrap();
    let nodes = graph["objects"].as_array().unwrap();
    assert_eq!(nodes.len(), model.node_count());
    let lines: Vec<&str> = nodes
        .iter()
        .flat_map(|node| node["_ldraw_"].as_array().unwrap())
        .filter_map(|operation| operation["text"].as_str())
        .collect();
    for name in SPECIAL_NAMES.iter().filter(|name| !name.contains(char::is_control)) {
        assert!(lines.iter().any(|line| line.contains(name)), "{name}");
    }
}
