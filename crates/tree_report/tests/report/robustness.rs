//! Special characters in names, and very deep, large or wide inputs.

use tree_data::{Column, ColumnData, Dataset, Labels, Sparse, Table};
use tree_report::{Error, Report, View, explain};
use tree_train::{Cart, Prune};

use crate::fixtures::{
    ReportData, SPECIAL_NAMES, create_dataset, create_special_name_dataset, fit_unpruned,
    load_penguin_model, render_every_format,
};

#[test]
fn tree_index_out_of_range_is_an_error() {
    let error = View::new(&load_penguin_model(), 1).unwrap_err();
    assert!(matches!(error, Error::TreeIndex { index: 1, tree_count: 1 }));
    assert_eq!(error.to_string(), "invalid value 1 for `tree`: expected a tree index from 0 to 0");
}

#[test]
fn names_never_become_markup_or_control_characters() {
    let data = create_special_name_dataset();
    let model = fit_unpruned(&data);
    let html = Report::new(&model).data(&data).rows(100).html().unwrap();
    assert_eq!(html.matches("<script").count(), 2);
    assert_eq!(html.matches("</script").count(), 2);
    assert_eq!(html.matches("<!--").count(), 0);

    let view = View::new(&model, 0).unwrap();
    let svg = view.svg();
    assert!(!svg.contains("<script") && svg.contains("&lt;script&gt;"));
    for text in [view.text(), view.rules()] {
        assert!(text.contains(SPECIAL_NAMES[0]) && !text.contains('\t'));
    }
}

#[test]
fn deep_tree_needs_little_stack_and_linear_output() {
    const ROW_COUNT: u16 = 4000;
    let column = Column::f32("x", (0..ROW_COUNT).map(f32::from).collect());
    let data = create_dataset(column, Labels::classes((0..ROW_COUNT).map(|row| row % 2)));
    let model = fit_unpruned(&data);
    assert!(model.max_depth() > 3000);
    let check_outputs = move || {
        let explanation = explain(&model, &[2000.0]).unwrap();
        assert!((explanation.base[0] + explanation.contributions[0][0] - 1.0).abs() < 1e-9);
        for output in render_every_format(&model, &data) {
            let bytes_per_node = output.len() / model.node_count();
            assert!(bytes_per_node < 1200, "{bytes_per_node} bytes per node");
        }
    };
    std::thread::Builder::new().stack_size(1 << 18).spawn(check_outputs).unwrap().join().unwrap();
}

#[test]
fn report_of_a_large_forest_is_under_five_megabytes() {
    let data = create_special_name_dataset();
    let model = Cart::forest().trees(500).max_leaf_nodes(80).fit(&data).unwrap();
    assert!(Report::new(&model).data(&data).html().unwrap().len() < 5_000_000);
}

/// As a dense matrix, this table would take 16 GB.
#[test]
fn wide_sparse_table_is_not_densified() {
    let row_count = 100_000;
    let create_column = |index: u32| {
        let row_indices: Vec<u32> = if index == 0 { (0..50_000).collect() } else { vec![index] };
        let values = vec![1.0; row_indices.len()];
        let sparse = Sparse::new(row_count, row_indices, values);
        Column { name: format!("x{index}"), values: ColumnData::Sparse(sparse) }
    };
    let table = Table::new((0..20_000).map(create_column).collect()).unwrap();
    let labels = Labels::classes((0..row_count).map(|row| row < 50_000));
    let data = Dataset::new(table, "y", labels).unwrap();
    let model = Cart::new().prune(Prune::None).max_depth(1).fit(&data).unwrap();
    let report_data = ReportData::parse(&Report::new(&model).data(&data).rows(2).html().unwrap());
    assert_eq!(report_data.sample_rows()[0]["values"][0], "1");
    assert_eq!(report_data.sample_rows()[1]["values"][0], "0");
    assert_eq!(report_data.decode_nodes()[0].bar_row_counts, [50_000, 50_000]);
}
