//! Constant tables: defines them, and reads the elements of packed arrays.

use super::builder::Builder;
use crate::ir::{
    Block, ConstTable, Expr, Function, Inlining, Name, Operand, ScalarType, TableData, TableId,
    Variable,
};
use crate::lower::{Addressing, Matrix, PackedArray};

/// A packed array, and how generated code refers to it.
#[derive(Clone, Copy)]
pub(super) struct NamedArray<'a> {
    /// The words of its name. The first may be an output's name.
    pub words: [&'static str; 2],
    pub doc: &'static str,
    pub array: &'a PackedArray,
}

impl Builder<'_> {
    /// Returns the element at `index`.
    pub fn read_array(&mut self, named_array: NamedArray, index: impl Operand) -> Expr {
        let NamedArray { words: [first_word, second_word], doc, array } = named_array;
        let element_type = array.element_type;
        let stored_type = element_type.to_unsigned();
        let decode = |stored: Expr| {
            let bits = (stored << array.shift) + (array.bias & stored_type.all_ones());
            if element_type.is_float() {
                bits.bitcast_to_float()
            } else {
                bits.convert(element_type)
            }
        };
        if let Addressing::Identity(index_type) = array.addressing {
            return decode(index.convert(index_type).convert(stored_type));
        } else if array.element_size == 0 {
            return Expr::from_bits(array.bias, element_type);
        }
        let name = Name::from_words([first_word, second_word, ""]);
        let table = self.define_table(name, || {
            let element_size = array.element_size;
            let stride = if array.addressing == Addressing::ByteOffset { 1 } else { element_size };
            let data = TableData::Packed { bytes: array.bytes.clone(), element_size, stride };
            ConstTable { name, doc, element_type: stored_type, data }
        });
        let arguments = vec![index.convert(ScalarType::Index)];
        if element_type == stored_type && array.shift == 0 && array.bias == 0 {
            return self.load(table, arguments);
        }
        self.call_helper(
            Name::from_words(["decode", first_word, second_word]),
            arguments,
            |builder| {
                let index = Variable::new("index", ScalarType::Index);
                let element = decode(builder.load(table, vec![index.into()]));
                Function::new(Inlining::Hint, vec![index.into()], Block::from_result(element))
            },
        )
    }

    /// Returns the aligned table that holds `matrix`.
    pub fn define_matrix(
        &mut self,
        name: &'static str,
        doc: &'static str,
        matrix: &Matrix,
    ) -> TableId {
        self.define_table(name.into(), || {
            let data = TableData::Aligned {
                elements: matrix.elements.clone(),
                column_count: matrix.column_count,
            };
            ConstTable { name: name.into(), doc, element_type: matrix.element_type, data }
        })
    }

    /// Returns element `index` of the concatenated leaf vectors.
    pub fn read_leaf_vectors(&mut self, index: Expr) -> Expr {
        let array = self.program.leaf_vectors.as_ref().expect("the output indexes leaf vectors");
        let doc = "The value for each class, of each distinct leaf.";
        self.read_array(NamedArray { words: ["leaf", "vectors"], doc, array }, index)
    }
}
