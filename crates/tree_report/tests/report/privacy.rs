//! What the report and the diagrams disclose about the data.

use tree_data::{Column, Dataset, Labels};
use tree_model::Model;
use tree_report::Report;
use tree_train::{Cart, Prune};

use crate::fixtures::{
    ReportData, create_dataset, fit_unpruned, load_penguins, render_every_format,
};

fn fit_stump(data: &Dataset) -> Model {
    Cart::new().prune(Prune::None).max_depth(1).fit(data).unwrap()
}

#[test]
fn rows_are_embedded_only_on_request() {
    let data = load_penguins("species");
    let model = fit_stump(&data);
    let count_rows =
        |report: Report| ReportData::parse(&report.data(&data).html().unwrap()).sample_rows().len();
    assert_eq!(count_rows(Report::new(&model)), 0);
    assert_eq!(count_rows(Report::new(&model).rows(7)), 7);
}

#[test]
fn only_the_smaller_side_of_a_split_is_named() {
    let format_name = |patient: usize| format!("Smith{patient:02}");
    for (patient_count, positive_count) in [(5, 2), (20, 3), (20, 9), (20, 17)] {
        let patients = (0..400).map(|row| row % patient_count);
        let names = patients.clone().map(|patient| Some(format_name(patient)));
        let labels = Labels::classes(patients.map(|patient| patient < positive_count));
        let data = create_dataset(Column::categories("patient", names), labels);
        let expected: Vec<usize> = if 2 * positive_count < patient_count {
            (0..positive_count).collect()
        } else {
            (positive_count..patient_count).collect()
        };
        for output in render_every_format(&fit_stump(&data), &data) {
            let is_named = |&patient: &usize| output.contains(&format_name(patient));
            assert_eq!((0..patient_count).filter(is_named).collect::<Vec<_>>(), expected);
        }
    }
}

#[test]
fn report_is_independent_of_an_outlier_value() {
    let create_data = |outlier: f32| {
        let mut values: Vec<f32> = (0..60_u8).map(f32::from).collect();
        values[59] = outlier;
        create_dataset(Column::f32("salary", values), Labels::classes((0..60).map(|row| row < 30)))
    };
    let model = fit_stump(&create_data(59.0));
    let render = |outlier| Report::new(&model).data(&create_data(outlier)).html().unwrap();
    let html = render(1234.0);
    let has_root_histogram = !ReportData::parse(&html).decode_nodes()[0].bar_row_counts.is_empty();
    assert!(has_root_histogram);
    assert_eq!(html, render(98765.0));
}

#[test]
fn every_histogram_bar_has_at_least_five_rows() {
    let data = load_penguins("sex");
    let html = Report::new(&fit_unpruned(&data)).data(&data).html().unwrap();
    let report_data = ReportData::parse(&html);
    let nodes = report_data.decode_nodes();
    assert!(nodes.iter().filter(|node| !node.bar_row_counts.is_empty()).count() > 5);
    for node in nodes {
        assert!(node.bar_row_counts.iter().all(|&row_count| row_count >= 5), "{node:?}");
    }
}

#[test]
fn regression_charts_plot_only_the_requested_rows() {
    let data = load_penguins("body_mass_g");
    let model = fit_stump(&data);
    let count_dots = |row_count| {
        let html = Report::new(&model).data(&data).rows(row_count).html().unwrap();
        html.matches("h0\"/>").count()
    };
    // Each of the two charts has one dot for each leaf.
    assert_eq!(count_dots(0), 2 * 2);
    assert_eq!(count_dots(10), 2 * (2 + 10));
}
