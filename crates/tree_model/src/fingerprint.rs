//! The model id: a 32-bit FNV-1a hash of everything that affects prediction.
//!
//! Users store these ids in firmware, so the hashed bytes and their order must never change.

use crate::{Aggregation, Input, Model, Schema, Side, Split, SplitCondition};

struct Fnv1a(u32);

impl Fnv1a {
    const OFFSET_BASIS: u32 = 0x811c_9dc5;
    const PRIME: u32 = 0x0100_0193;

    /// Hashes `bytes` with a length prefix, so that adjacent fields cannot be confused.
    fn write(&mut self, bytes: &[u8]) {
        for &byte in (bytes.len() as u64).to_le_bytes().iter().chain(bytes) {
            self.0 = (self.0 ^ u32::from(byte)).wrapping_mul(Self::PRIME);
        }
    }

    fn write_floats(&mut self, values: &[f64]) {
        for value in values {
            self.write(&value.to_le_bytes());
        }
    }

    fn write_integers(&mut self, values: &[u32]) {
        for value in values {
            self.write(&value.to_le_bytes());
        }
    }

    fn write_names(&mut self, names: Option<&[String]>) {
        for name in names.into_iter().flatten() {
            self.write(name.as_bytes());
        }
    }

    fn write_schema(&mut self, schema: &Schema) {
        for feature in &schema.features {
            self.write(feature.name.as_bytes());
            self.write(&[feature.precision() as u8]);
            if !feature.coercion.is_identity() {
                self.write(&[feature.coercion as u8]);
            }
            self.write_floats(&feature.missing_values);
            self.write_names(feature.categories());
        }
        self.write_names(schema.target.classes.as_deref());
    }

    fn write_input(&mut self, input: &Input) {
        self.write(input.kind.to_string().as_bytes());
        for quantization in &input.quantizations {
            let parameters = [
                quantization.scale.unwrap_or(1.0),
                quantization.offset + 0.0,
                // No sentinel is equal to 0.5.
                quantization.missing_sentinel.map_or(0.5, |sentinel| sentinel as f64),
            ];
            self.write(parameters.map(f64::to_le_bytes).as_flattened());
        }
    }

    fn write_aggregation(&mut self, aggregation: &Aggregation) {
        self.write_floats(&aggregation.base_scores);
        self.write_integers(&aggregation.tree_class_ids);
        let integer_divisor = aggregation.divisor as u32;
        if f64::from(integer_divisor) == aggregation.divisor {
            self.write_integers(&[integer_divisor]);
        } else {
            self.write_floats(&[aggregation.divisor]);
        }
        self.write(&[aggregation.link as u8]);
    }

    fn write_split(&mut self, split: &Split) {
        let missing_side = u32::from(split.missing == Side::Right);
        self.write_integers(&[split.feature, missing_side, split.left, split.right]);
        match &split.test {
            SplitCondition::LessEqual(threshold) => self.write_floats(&[*threshold]),
            SplitCondition::InSet(codes) => self.write_integers(codes),
        }
    }
}

impl Model {
    /// Returns a hash of the names, the splits, the leaf values, the aggregation and the input.
    /// Node statistics and training metadata do not affect it.
    pub fn id(&self) -> u32 {
        let mut hasher = Fnv1a(Fnv1a::OFFSET_BASIS);
        hasher.write_schema(self.schema());
        if let Some(input) = self.input() {
            hasher.write_input(input);
        }
        let decision = &self.schema().target.decision;
        if let Some(aggregation) = self.aggregation() {
            hasher.write_aggregation(aggregation);
            hasher.write(&serde_json::to_vec(decision).unwrap_or_default());
        }
        let hashes_leaf_classes = !decision.is_argmax() && self.aggregation().is_none();
        for (tree_index, tree) in self.trees().iter().enumerate() {
            let node_values = tree.values.chunks(self.score_range(tree_index).len());
            for (node, values) in tree.nodes.iter().zip(node_values) {
                if let Some(split) = &node.split {
                    hasher.write_split(split);
                    continue;
                }
                hasher.write_floats(values);
                if hashes_leaf_classes {
                    hasher.write_integers(&[decision.class(values) as u32]);
                }
            }
        }
        hasher.0
    }
}
