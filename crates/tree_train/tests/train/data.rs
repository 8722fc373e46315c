//! Small, seeded datasets.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use tree_data::{Column, Dataset, Labels, Table};
use tree_model::{Model, Split, Target};
use tree_train::{Cart, Prune};

pub struct Random(Pcg32);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Pcg32::new(seed, 0))
    }

    pub fn next_index(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    /// Returns a value in [0, 1).
    pub fn uniform(&mut self) -> f64 {
        f64::from(self.0.next_u32()) / 2_f64.powi(32)
    }
}

pub fn create_unpruned_params() -> Cart {
    Cart::new().prune(Prune::None)
}

pub fn create_dataset(columns: Vec<Column>, labels: Labels) -> Dataset {
    Dataset::new(Table::new(columns).unwrap(), "y", labels).unwrap()
}

/// Columns `x0`, `x1`, ….
pub fn create_numeric_dataset(columns: &[&[f32]], labels: Labels) -> Dataset {
    let column =
        |(index, values): (usize, &&[f32])| Column::f32(format!("x{index}"), values.to_vec());
    create_dataset(columns.iter().enumerate().map(column).collect(), labels)
}

/// One column for each way that values are stored, and labels that depend on them with noise.
/// With 0 `classes`, a regression.
pub fn make_mixed_dataset(seed: u64, rows: usize, classes: usize) -> Dataset {
    let mut random = Random::new(seed);
    let latent: Vec<f64> = (0..rows).map(|_| random.uniform()).collect();
    let mut draw_values = |transform: &dyn Fn(f64) -> f64| -> Vec<f64> {
        let missing_rate = [0.0, 0.0, 0.05, 0.4][random.next_index(4)];
        let mut draw_value = |latent: &f64| {
            let value = latent.midpoint(random.uniform());
            if random.uniform() < missing_rate * 2.0 * latent { f64::NAN } else { transform(value) }
        };
        latent.iter().map(&mut draw_value).collect()
    };
    let to_f32_column = |name: &str, values: Vec<f64>| {
        Column::f32(name, values.iter().map(|&value| value as f32).collect())
    };
    let to_categorical = |name: &str, values: Vec<f64>| {
        Column::categories(
            name,
            values.iter().map(|value| (!value.is_nan()).then(|| value.to_string())),
        )
    };
    let mut columns = vec![
        to_f32_column("continuous", draw_values(&|v| v * 8.0 - 4.0)),
        to_f32_column("few", draw_values(&|v| (v * 9.0).floor() - 3.0)),
        to_f32_column("large whole", draw_values(&|v| (v * 1e6).floor())),
        to_f32_column("common lowest", draw_values(&|v| v.max(0.55))),
        to_f32_column("common highest", draw_values(&|v| v.min(0.45))),
        to_f32_column(
            "common between",
            draw_values(&|v| if (v - 0.5).abs() < 0.15 { 0.0 } else { v - 0.5 }),
        ),
        to_f32_column("constant", draw_values(&|_| 1.0)),
        Column::f64("timestamp", draw_values(&|v| 1.7e9 + (v * 500.0).floor().max(220.0))),
        to_categorical("colour", draw_values(&|v| (v * 7.0).floor() * 3.0 % 7.0)),
        to_categorical("flag", draw_values(&|v| f64::from(v > 0.7))),
    ];
    columns.rotate_left(seed as usize % 10);
    let noisy = latent.iter().map(|latent| latent * 0.75 + random.uniform() * 0.25);
    let labels = match classes {
        0 => Labels::Regression(noisy.map(|y| (y * 6.0).exp()).collect()),
        _ => Labels::classes(noisy.map(|y| (y * classes as f64) as usize)),
    };
    create_dataset(columns, labels)
}

/// Returns the tree at index `tree` as a single-tree model.
pub fn extract_tree(model: &Model, tree: usize) -> Model {
    let mut schema = model.schema().clone();
    if model.score_range(tree).len() == 1 {
        schema.target = Target::number("y", schema.target.precision);
    }
    Model::new(schema, model.trees()[tree].clone()).unwrap()
}

pub fn get_root_split(model: &Model) -> &Split {
    model.tree().nodes[0].split.as_ref().expect("the root is split")
}

/// Returns the rows that reach each node, and the node's depth.
pub fn group_rows_by_node(model: &Model, data: &Dataset) -> Vec<(Vec<usize>, usize)> {
    let nodes = &model.tree().nodes;
    let mut reached = vec![(Vec::new(), 0); nodes.len()];
    for row in 0..data.row_count() {
        let (mut node, mut depth) = (Some(0), 0);
        while let Some(index) = node {
            reached[index].0.push(row);
            reached[index].1 = depth;
            depth += 1;
            node = nodes[index].split.as_ref().map(|split| {
                split.child(
                    split.side(data.features().columns()[split.feature as usize].values.get(row)),
                )
            });
        }
    }
    reached
}
