//! Node colors agree with the legend.

use tree_report::{Report, View};
use tree_train::Cart;

use crate::fixtures::{ReportData, load_penguins};

#[test]
fn boosted_node_has_the_legend_color_of_its_favored_class() {
    for target in ["sex", "species"] {
        let model = Cart::boost().trees(2).fit(&load_penguins(target)).unwrap();
        let classes = model.schema().target.classes.as_ref().unwrap();
        let html = Report::new(&model).html().unwrap();
        let find_legend_class = |color: &str| {
            classes.iter().find(|name| html.contains(&format!("background:{color}\"></i>{name}<")))
        };
        for node in ReportData::parse(&html).decode_nodes() {
            let (increment, class) = node.prediction.split_once(" for ").unwrap();
            let expected = match increment {
                "+0" => None,
                _ if increment.starts_with('+') => classes.iter().find(|name| *name == class),
                _ if classes.len() == 2 => classes.iter().find(|name| *name != class),
                _ => None,
            };
            assert_eq!(find_legend_class(node.color), expected, "{node:?}");
        }
        let svg = View::new(&model, 0).unwrap().svg();
        for class in classes {
            assert!(svg.contains(&format!(">{class}</text>")), "the legend omits {class}");
        }
    }
}
