//! What precedes the trees: fields of `Input` become a row, and an import's values are coerced.

use super::builder::Builder;
use super::float_bits::bitcast_to_signed;
use crate::ir::{
    Array, ArrayInitializer, ArrayStorage, Block, Expr, ExprKind, Function, Inlining, Operand,
};
use crate::lower::Coercion;

impl Builder<'_> {
    /// Returns the value in a row of a field of `Input`.
    pub fn build_field_value(&mut self, feature_index: usize) -> Expr {
        let value_type = self.value.ty;
        let feature = &self.encoding.features[feature_index];
        let Some(categories) = feature.categories() else {
            let field_type = self.encoding.field_type(feature_index);
            return Expr::new(field_type, ExprKind::NumericField(feature_index))
                .convert(value_type);
        };
        if !value_type.is_float() {
            return Expr::new(value_type, ExprKind::CategoryField(feature_index));
        }
        let index = Expr::new(value_type.to_unsigned(), ExprKind::CategoryField(feature_index));
        let value = self.call_encode_category(index.clone());
        if !feature.coercion.has_catch_all() {
            return value;
        }
        // The variant `Missing` follows the categories. As a number, it would be an unknown
        // category.
        index.equals(categories.len()).select(Expr::from_number(f64::NAN, value_type), value)
    }

    /// Returns the row that the trees read. If the model has coercions, that is a copy of the
    /// parameter `row`, which is declared in `body`.
    pub fn declare_coerced_row(&mut self, body: &mut Block) -> Array {
        if self.encoding.coercions.is_empty() {
            return self.row;
        }
        let coerced_row = Array::new("coerced_row", self.value.ty, self.row.length);
        let call = self.call_helper("coerce_row", vec![self.row.to_copied_argument()], |builder| {
            let mut body = Block::default();
            for &(feature, coercion) in &builder.encoding.coercions {
                let element = builder.load_raw_feature(feature);
                builder.push_coercion(&mut body, element, coercion);
            }
            let row = builder.row.with_storage(ArrayStorage::Copied);
            Function::new(Inlining::Hint, vec![row.into()], body).with_output(row).with_doc(
                "Coerces the values of a copy of the row, as the model's source library does.",
            )
        });
        body.declare_array(coerced_row, ArrayInitializer::Call(call))
    }

    fn push_coercion(&mut self, body: &mut Block, element: Expr, coercion: Coercion) {
        let get_element = || element.clone();
        let (condition, new_value) = match coercion {
            Coercion::Truncate => {
                return body.assign(get_element(), self.call_truncate(get_element()));
            }
            Coercion::TruncateIfPositive => {
                (bitcast_to_signed(get_element()).gt(0), self.call_truncate(get_element()))
            }
            Coercion::NearZeroToMissing { max_key } => {
                let is_near_zero = self.call_magnitude(get_element()).le(max_key);
                (is_near_zero, Expr::from_number(f64::NAN, element.ty))
            }
            Coercion::UnknownToLast { category_count } => {
                let index = self.call_decode_category(get_element());
                let is_unknown = if element.ty.is_float() {
                    index.ge(category_count).and(!self.call_is_nan(get_element()))
                } else {
                    // In an integer input, the index after the last category is missing.
                    index.gt(category_count)
                };
                (is_unknown, Expr::from_number((category_count - 1) as f64, element.ty))
            }
        };
        body.push_if(condition, |body| body.assign(element, new_value));
    }
}
