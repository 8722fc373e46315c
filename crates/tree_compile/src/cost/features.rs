//! The features of the code-size model. Each counts IR constructs that take about the same number
//! of bytes wherever they occur.

/// A feature of the linear code-size model. The coefficient table refers to each by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
#[expect(missing_docs, reason = "a comment describes each group of variants")]
#[non_exhaustive]
pub enum SizeFeature {
    Intercept,

    // Functions that are not inlined, and calls of them.
    Function,
    Call,
    /// A function that compilers inline, because it has one caller.
    InlinedFunction,
    /// A function with several callers, which compilers may or may not inline, and its calls.
    SharedFunction,
    SharedCall,
    /// A call whose callee writes an array.
    CallWithOutput,

    // Decision functions, which consist of nested branches.
    DecisionFunction,
    DecisionCall,
    TailCall,
    /// Branches beyond the first 12 and 64 of a function, where jumps get longer.
    BranchInLargeFunction,
    BranchInHugeFunction,
    /// A comparison in a branch's condition, by the operand's width.
    BranchCompare8,
    BranchCompare16,
    BranchCompare32,
    /// A comparison that may use the FPU.
    BranchCompareFloat,
    BranchCompareDouble,
    /// `&&` or `||` in a condition, on integers or on floats.
    BranchLogical,
    BranchLogicalFloat,
    /// Arithmetic in a condition.
    BranchArithmetic,
    BranchArithmetic64,
    /// The first load of a feature on a path.
    LoadUnsigned,
    LoadSigned,
    LoadFloat,
    /// Such a load of a feature from index 32 on, and of one at a byte offset from 512 on.
    LoadFar,
    LoadDistant,
    /// A call in a condition that returns a feature value: the first on its path, and any other.
    ValueCall,
    RepeatedValueCall,
    /// A call in a condition that returns a `Bool`, with one argument or with a mask too.
    PredicateCall,
    MaskCall,
    MaskCallFloat,
    WideMask,
    /// The first load of a feature on a path, as the argument of such a call.
    ArgumentLoad,
    /// A threshold that is no unsigned byte, by the immediate operand that it needs.
    NegativeThreshold,
    MediumThreshold,
    ShortThreshold,
    WideThreshold,
    /// A threshold that its function has not used yet, and so needs a slot in the literal pool.
    NewThreshold,
    NewFloatThreshold,
    /// A float threshold with bits in its lower half.
    LongFloatThreshold,
    Leaf,
    /// A branch between two leaves, which can become a conditional move.
    LeafPair,
    WideLeafPair,
    /// A leaf value that its function has not returned yet, by the immediate operand that it needs.
    SmallLeaf,
    MediumLeaf,
    ShortLeaf,
    WideLeaf,
    FloatLeaf,
    DoubleLeaf,
    /// Such a value in 32 bits.
    WordLeaf,

    // Integer operations in other functions: of up to 16 bits or an index, of 32 bits, and of 64
    // bits.
    Arithmetic16,
    Arithmetic32,
    Arithmetic64,
    Bitwise16,
    Bitwise32,
    Bitwise64,
    ConstantShift16,
    ConstantShift32,
    ConstantShift64,
    VariableShift16,
    VariableShift32,
    VariableShift64,
    Compare16,
    Compare32,
    Compare64,
    Multiply,
    Logical,
    Extension,
    /// An integer constant that is no unsigned byte.
    MediumConstant,
    WideConstant,

    // Floating-point operations, and whether the soft-float routine of each kind is needed.
    FloatOperation,
    DoubleOperation,
    Bitcast,
    FloatAddRoutine,
    DoubleAddRoutine,
    FloatMultiplyRoutine,
    DoubleMultiplyRoutine,
    FloatDivideRoutine,
    DoubleDivideRoutine,
    FloatCompareRoutine,
    DoubleCompareRoutine,
    IntegerToFloatRoutine,
    IntegerToDoubleRoutine,
    FloatToDoubleRoutine,

    // Control flow and memory in other functions.
    Select,
    If,
    /// An `If` that returns.
    EarlyReturn,
    CountedLoop,
    /// The iterations of a loop of at most 16, which compilers may unroll.
    ShortLoopIteration,
    UnboundedLoop,
    MatchCase,
    BoundsGuard,
    ClassConversion,
    /// An element of an array at a constant index or at a variable index.
    ConstantElement,
    IndexedElement,
    /// An element at a constant index that must be in memory, as its array is a parameter or
    /// indexed.
    StoredElement,
    ArrayInitializerElement,
    /// Arrays of zeros of over 8 bytes and over 32, which compilers may clear with `memset`.
    ZeroedArray,
    LargeZeroedArray,
    /// An array of constants of over 32 bytes, which compilers may fill with `memcpy`.
    LargeConstantArray,
    ArrayCopy,
    TableLoad,
    /// The bytes that loads assemble to integers, and loads whose stride needs a multiplication.
    TableLoadByte,
    OddStrideLoad,

    // What only `predict` has, to convert its `Input` to a row.
    Input,
    /// A field that compilers may keep out of memory, because one decision function reads the row.
    RegisterField,
    /// A field of a row that is passed to decision functions, or that is indexed by a loop.
    PassedField,
    IndexedField,
    /// A field beyond the first 16, and one at a byte offset from 512 on.
    FarField,
    DistantField,
    DoubleField,
    /// Where only the used fields are copied: the row, which Rust clears, and each field.
    SparseRow,
    SparseField,
    /// Rows of over 16 bytes and over 64, which compilers may copy with `memcpy`.
    LongRow,
    LongerRow,
    /// Whether any field is converted by a call, and each such field.
    FieldConverter,
    ConvertedField,
    /// Whether any field is converted from f32 to f64.
    WidenedFields,
}

impl SizeFeature {
    /// Every feature, in the order of a feature vector.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Its name in snake case.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it counts code that `predict` has and `predict_row` does not.
    pub fn is_input_conversion(self) -> bool {
        self as usize >= Self::Input as usize
    }
}

/// The value of each feature.
#[derive(Clone, Debug)]
pub(super) struct FeatureCounts([usize; SizeFeature::ALL.len()]);

impl Default for FeatureCounts {
    fn default() -> Self {
        Self([0; SizeFeature::ALL.len()])
    }
}

impl FeatureCounts {
    pub fn get(&self, feature: SizeFeature) -> usize {
        self.0[feature as usize]
    }

    pub fn add(&mut self, feature: SizeFeature, count: impl Into<usize>) {
        self.0[feature as usize] += count.into();
    }

    /// Sets an indicator feature to 1.
    pub fn set(&mut self, feature: SizeFeature) {
        self.0[feature as usize] = 1;
    }
}
