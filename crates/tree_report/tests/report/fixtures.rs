//! Datasets, models and accessors that the tests share.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use serde_json::Value;
use tree_data::{Column, Dataset, Labels, Reader, Table};
use tree_model::Model;
use tree_report::{Report, View};
use tree_train::{Cart, Prune};

/// Names that need escaping in HTML, JSON, DOT or a terminal, or that have wide characters.
pub const SPECIAL_NAMES: [&str; 5] = [
    "<script>alert(1)</script>",
    "a \"b\" \\N &amp; \\",
    "</script><!--",
    "含糖率很高的西瓜",
    "tab\tand\nline",
];

pub fn load_penguins(target: &str) -> Dataset {
    Reader::new("../../examples/data/penguins.csv").dataset(target, None).unwrap().data
}

pub fn load_penguin_model() -> Model {
    Model::load("../../examples/models/penguins.json").unwrap()
}

pub fn create_dataset(column: Column, labels: Labels) -> Dataset {
    Dataset::new(Table::new(vec![column]).unwrap(), "y", labels).unwrap()
}

pub fn fit_unpruned(data: &Dataset) -> Model {
    Cart::new().prune(Prune::None).fit(data).unwrap()
}

/// Creates 26 classes and a feature with 40 categories, with long names and [`SPECIAL_NAMES`].
pub fn create_special_name_dataset() -> Dataset {
    const ROW_COUNT: usize = 3000;
    let mut random = Pcg32::new(1, 0);
    let mut generate_column =
        |bound: u32| -> Vec<u32> { (0..ROW_COUNT).map(|_| random.next_u32() % bound).collect() };
    let first = generate_column(1000);
    let second = generate_column(1000);
    let categories = generate_column(40);
    let format_name = |prefix: &str, index: u32| match SPECIAL_NAMES.get(index as usize) {
        Some(name) => name.to_string(),
        None => format!("{prefix} {index} WWW"),
    };
    let first_name =
        "the_mean_acceleration_of_the_left_forearm_along_the_vertical_axis_over_ten_seconds";
    let second_name = SPECIAL_NAMES[3].repeat(4) + SPECIAL_NAMES[0];
    let category_names = categories.iter().map(|&category| Some(format_name("level", category)));
    let columns = vec![
        Column::f32(first_name, first.iter().map(|&value| value as f32 / 7.0).collect()),
        Column::f32(second_name, second.iter().map(|&value| value as f32).collect()),
        Column::categories(SPECIAL_NAMES[1], category_names),
    ];
    let labels = (0..ROW_COUNT).map(|row| {
        let class = (categories[row] % 2 * 13 + first[row] / 250 * 3 + second[row] / 260) % 26;
        format_name("class", class)
    });
    Dataset::new(Table::new(columns).unwrap(), SPECIAL_NAMES[2], Labels::classes(labels)).unwrap()
}

/// Renders the first tree of `model` as text, rules, DOT and SVG, and then the report on `data`.
pub fn render_every_format(model: &Model, data: &Dataset) -> [String; 5] {
    let view = View::new(model, 0).unwrap();
    let html = Report::new(model).data(data).html().unwrap();
    [view.text(), view.rules(), view.dot(), view.svg(), html]
}

/// The JSON that a report embeds for its script.
pub struct ReportData(Value);

/// One node of [`ReportData`].
#[derive(Debug)]
pub struct ReportNode<'a> {
    pub prediction: &'a str,
    pub color: &'a str,
    /// The number of rows in each bar of the node's histogram. Empty if it has none.
    pub bar_row_counts: Vec<u64>,
}

impl ReportData {
    pub fn parse(html: &str) -> Self {
        let (_, suffix) = html.split_once("id=\"data\">").unwrap();
        let (json, _) = suffix.split_once("</script>").unwrap();
        Self(serde_json::from_str(json).unwrap())
    }

    pub fn sample_rows(&self) -> &[Value] {
        self.0["sample"]["rows"].as_array().unwrap()
    }

    /// Decodes the nodes of all trees, starting with the root of the first.
    pub fn decode_nodes(&self) -> Vec<ReportNode<'_>> {
        let trees = self.0["trees"].as_array().unwrap();
        trees.iter().flat_map(|tree| tree["nodes"].as_array().unwrap()).map(decode_node).collect()
    }
}

/// The indices are those of `decodeNode` and `decodeHistogram` in `report.js`.
fn decode_node(fields: &Value) -> ReportNode<'_> {
    let parts = fields[9][4].as_array().map_or(&[][..], Vec::as_slice).as_chunks::<3>().0;
    let bars = parts.chunk_by(|[left_bin, ..], [right_bin, ..]| left_bin == right_bin);
    let count_rows = |bar: &[[Value; 3]]| bar.iter().filter_map(|[.., count]| count.as_u64()).sum();
    ReportNode {
        prediction: fields[1].as_str().unwrap(),
        color: fields[3].as_str().unwrap(),
        bar_row_counts: bars.map(count_rows).collect(),
    }
}
