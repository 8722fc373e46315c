//! The items of generated code: functions, constant tables and named constants.

use std::fmt;

use super::expr::{Expr, ExprKind};
use super::stmt::Block;
use super::types::{Array, FunctionId, ScalarType, Variable};

/// An item's name in snake case, such as `evaluate_leaf_3`. Printers add the prefix and the case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Name {
    /// Empty words are omitted.
    words: [&'static str; 3],
    index: Option<usize>,
}

impl Name {
    pub fn from_words(words: [&'static str; 3]) -> Self {
        Self { words, index: None }
    }

    pub fn with_index(text: impl Into<Self>, index: usize) -> Self {
        Self { index: Some(index), ..text.into() }
    }
}

impl From<&'static str> for Name {
    fn from(text: &'static str) -> Self {
        Self::from_words([text, "", ""])
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.words[0])?;
        for word in self.words[1..].iter().filter(|word| !word.is_empty()) {
            write!(formatter, "_{word}")?;
        }
        self.index.map_or(Ok(()), |index| write!(formatter, "_{index}"))
    }
}

/// An item's comment.
#[derive(Debug, Default)]
pub(crate) enum Doc {
    #[default]
    None,
    Text(&'static str),
    /// Lists categories of a feature. Each printer escapes their names for its own comments.
    Categories {
        feature: usize,
        codes: Vec<u32>,
    },
}

/// A function's inlining attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inlining {
    Always,
    /// `#[inline]` in Rust. In C, it is the same as `Default`.
    Hint,
    Default,
    /// Firmware always calls the function, so that its size is predictable. A host may inline it.
    NeverInFirmware,
    Never,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Parameter {
    Scalar(Variable),
    Array(Array),
}

impl Parameter {
    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar(variable) => variable.name,
            Self::Array(array) => array.name,
        }
    }
}

impl From<Variable> for Parameter {
    fn from(variable: Variable) -> Self {
        Self::Scalar(variable)
    }
}

impl From<Array> for Parameter {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

#[derive(Debug)]
pub(crate) struct Function {
    pub doc: Doc,
    pub inlining: Inlining,
    pub parameters: Vec<Parameter>,
    /// [`ScalarType::Unit`] if the function returns no scalar.
    pub return_type: ScalarType,
    /// The array that is the function's result. The body declares it like any other local, unless
    /// it is a parameter that is passed by value.
    pub output: Option<Array>,
    pub body: Block,
}

impl Function {
    /// Creates a function whose return type is that of the `Return` statements in `body`.
    pub fn new(inlining: Inlining, parameters: Vec<Parameter>, body: Block) -> Self {
        let return_type = body.find_return_type().unwrap_or(ScalarType::Unit);
        Self { doc: Doc::None, inlining, parameters, return_type, output: None, body }
    }

    pub fn with_doc(self, text: &'static str) -> Self {
        Self { doc: Doc::Text(text), ..self }
    }

    pub fn with_output(self, output: Array) -> Self {
        Self { output: Some(output), ..self }
    }
}

/// The contents of a constant table.
#[derive(Debug)]
pub(crate) enum TableData {
    /// Little-endian unsigned integers of `element_size` bytes. Element `i` starts at byte
    /// `i * stride`, and `stride` is either `element_size` or 1. On an AVR, the bytes stay in
    /// flash.
    Packed { bytes: Vec<u8>, element_size: usize, stride: usize },
    /// Rows of `column_count` elements, starting at a cache line.
    Aligned { elements: Vec<u64>, column_count: usize },
    /// A few rows of `column_count` elements, whose indices are provably in bounds.
    Small { elements: Vec<u64>, column_count: usize },
}

#[derive(Debug)]
pub(crate) struct ConstTable {
    pub name: Name,
    pub doc: &'static str,
    pub element_type: ScalarType,
    pub data: TableData,
}

impl ConstTable {
    pub fn byte_size(&self) -> usize {
        match &self.data {
            TableData::Packed { bytes, .. } => bytes.len(),
            TableData::Aligned { elements, .. } | TableData::Small { elements, .. } => {
                elements.len() * self.element_type.byte_size()
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Constant {
    pub name: Name,
    pub doc: Doc,
    pub ty: ScalarType,
    pub bits: u64,
    /// Whether the public API declares it, as it does `FEATURES`.
    pub is_public: bool,
}

/// The public functions that take a row. Each printer adds the wrappers for an `Input` and a batch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EntryPoints {
    pub predict: FunctionId,
    pub predict_fixed: Option<FunctionId>,
    pub probabilities: Option<FunctionId>,
    pub raw_scores: Option<FunctionId>,
    pub self_test: Option<FunctionId>,
}

impl EntryPoints {
    pub fn iter(self) -> impl Iterator<Item = FunctionId> {
        let optional = [self.predict_fixed, self.probabilities, self.raw_scores, self.self_test];
        [self.predict].into_iter().chain(optional.into_iter().flatten())
    }
}

/// All the code of one model.
#[derive(Debug)]
pub(crate) struct Module {
    /// A function calls only those before it.
    pub functions: Vec<(Name, Function)>,
    pub tables: Vec<ConstTable>,
    pub constants: Vec<Constant>,
    pub entry_points: EntryPoints,
    /// For each feature, the value in a row of the corresponding field of `Input`.
    pub field_values: Vec<Expr>,
    /// The features that `predict` copies from its `Input` to a row; `None` if it copies all.
    pub copied_features: Option<Vec<usize>>,
}

impl Module {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0].1
    }

    #[cfg(feature = "files")]
    pub fn function_name(&self, id: FunctionId) -> Name {
        self.functions[id.0].0
    }

    /// Returns the bits of a literal or of a named constant.
    pub fn evaluate_constant(&self, expr: &Expr) -> Option<u64> {
        match expr.kind {
            ExprKind::Constant(id) => Some(self.constants[id.0].bits),
            _ => expr.as_literal(),
        }
    }
}
