//! The module under construction, in which each item is defined once, on first use.

use crate::hash::FastHashMap;
use crate::ir::{
    Array, ArrayStorage, ConstTable, Constant, ConstantId, Doc, EntryPoints, Expr, ExprKind,
    Function, FunctionId, Length, Module, Name, ScalarType, TableId, Variable,
};
use crate::lower::{InputEncoding, Program};

pub(super) struct Builder<'a> {
    pub program: &'a Program<'a>,
    pub encoding: &'a InputEncoding<'a>,
    /// The parameter of every function that takes a row.
    pub row: Array,
    /// The parameter of every function that takes one feature value.
    pub value: Variable,
    /// The public constant `CLASSES`.
    pub class_count: Length,
    /// The public constant `SCORES`.
    pub score_count: Length,
    functions: Vec<(Name, Function)>,
    function_ids: FastHashMap<Name, FunctionId>,
    tables: Vec<ConstTable>,
    constants: Vec<Constant>,
    constant_ids: FastHashMap<Name, ConstantId>,
}

impl<'a> Builder<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        let mut constants = Vec::new();
        let mut declare_public_length = |name: &'static str, count: usize| {
            let constant = ConstantId(constants.len());
            constants.push(Constant {
                name: name.into(),
                doc: Doc::None,
                ty: ScalarType::Index,
                bits: count as u64,
                is_public: true,
            });
            Length { constant, count }
        };
        let encoding = program.encoding;
        let feature_count = declare_public_length("features", encoding.features.len());
        let class_count =
            declare_public_length("classes", program.model.schema().target.class_count());
        let score_count = declare_public_length("scores", program.model.score_count());
        let row = Array::new("row", encoding.value_type(), feature_count);
        Self {
            program,
            encoding,
            row: row.with_storage(ArrayStorage::Borrowed),
            value: Variable::new("value", encoding.value_type()),
            class_count,
            score_count,
            functions: Vec::new(),
            function_ids: FastHashMap::default(),
            tables: Vec::new(),
            constants,
            constant_ids: FastHashMap::default(),
        }
    }

    pub fn finish(self, entry_points: EntryPoints, field_values: Vec<Expr>) -> Module {
        let Self { functions, tables, constants, encoding, .. } = self;
        let copied_features = encoding.copied_features.clone();
        Module { functions, tables, constants, entry_points, field_values, copied_features }
    }

    pub fn find_function(&self, name: Name) -> Option<FunctionId> {
        self.function_ids.get(&name).copied()
    }

    /// Returns the function `name`. If it does not exist yet, `build` creates it.
    pub fn define_function(
        &mut self,
        name: impl Into<Name>,
        build: impl FnOnce(&mut Self) -> Function,
    ) -> FunctionId {
        let name = name.into();
        self.find_function(name).unwrap_or_else(|| {
            let function = build(self);
            let id = FunctionId(self.functions.len());
            self.functions.push((name, function));
            self.function_ids.insert(name, id);
            id
        })
    }

    pub fn call(&self, function: FunctionId, arguments: Vec<Expr>) -> Expr {
        let return_type = self.functions[function.0].1.return_type;
        Expr::new(return_type, ExprKind::Call { function, arguments })
    }

    /// Returns a call of the function `name`. If it does not exist yet, `build` creates it.
    pub fn call_helper(
        &mut self,
        name: impl Into<Name>,
        arguments: Vec<Expr>,
        build: impl FnOnce(&mut Self) -> Function,
    ) -> Expr {
        let function = self.define_function(name, build);
        self.call(function, arguments)
    }

    /// Returns the table `name`. If it does not exist yet, `build` creates it.
    pub fn define_table(&mut self, name: Name, build: impl FnOnce() -> ConstTable) -> TableId {
        let existing = self.tables.iter().position(|table| table.name == name);
        TableId(existing.unwrap_or_else(|| {
            self.tables.push(build());
            self.tables.len() - 1
        }))
    }

    pub fn load(&self, table: TableId, indices: Vec<Expr>) -> Expr {
        Expr::new(self.tables[table.0].element_type, ExprKind::Load { table, indices })
    }

    /// Returns the private constant `name`. If it does not exist yet, it is defined.
    pub fn define_constant(
        &mut self,
        name: Name,
        ty: ScalarType,
        bits: u64,
        make_doc: impl FnOnce() -> Doc,
    ) -> ConstantId {
        *self.constant_ids.entry(name).or_insert_with(|| {
            self.constants.push(Constant { name, doc: make_doc(), ty, bits, is_public: false });
            ConstantId(self.constants.len() - 1)
        })
    }

    /// Returns a private constant that can be the length of an array.
    pub fn define_length(&mut self, name: &'static str, doc: &'static str, count: usize) -> Length {
        let constant =
            self.define_constant(name.into(), ScalarType::Index, count as u64, || Doc::Text(doc));
        Length { constant, count }
    }

    /// Returns a feature's value in the parameter `row`, without replacing markers.
    pub fn load_raw_feature(&self, feature: usize) -> Expr {
        Expr::new(self.value.ty, ExprKind::FeatureValue { row: self.row.name, feature })
    }
}
