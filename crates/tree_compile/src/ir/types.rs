//! The IR's scalar and array types, its variables, and the identifiers of a module's items.

use tree_model::Precision;

/// The type of an expression. Constants of every type are represented by their bits in a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalarType {
    /// The type of a call that returns no scalar, and of an array argument.
    Unit,
    /// `bool` in Rust and `int` in C.
    Bool,
    /// The enum `Class` in Rust and `int` in C.
    Class,
    /// `usize` or `size_t`, which has only 16 bits on an AVR.
    Index,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    Float(Precision),
}

impl ScalarType {
    pub const F32: Self = Self::Float(Precision::F32);
    pub const F64: Self = Self::Float(Precision::F64);

    /// Returns the narrowest unsigned type that holds `max_value`.
    pub fn smallest_unsigned(max_value: u64) -> Self {
        [Self::U8, Self::U16, Self::U32]
            .into_iter()
            .find(|candidate| max_value >> candidate.bit_width() == 0)
            .unwrap_or(Self::U64)
    }

    /// Returns `Index` if it holds `bit_count` bits on every target, and otherwise `U32`.
    pub fn index_with_width(bit_count: u32) -> Self {
        if bit_count <= 16 { Self::Index } else { Self::U32 }
    }

    /// The width in bits. For `Index` and `Class`, it is the width on a 32-bit target.
    pub fn bit_width(self) -> u32 {
        match self {
            Self::Unit | Self::Bool | Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 => 16,
            Self::Class | Self::Index | Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
        }
    }

    pub fn byte_size(self) -> usize {
        self.bit_width() as usize / 8
    }

    /// Whether this is a signed integer type.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_float(self) -> bool {
        self.precision().is_some()
    }

    /// The precision of a floating-point type.
    pub fn precision(self) -> Option<Precision> {
        if let Self::Float(precision) = self { Some(precision) } else { None }
    }

    /// Returns the unsigned integer type of the same width.
    pub fn to_unsigned(self) -> Self {
        Self::smallest_unsigned(self.all_ones())
    }

    /// Returns the signed integer type of the same width.
    pub fn to_signed(self) -> Self {
        match self.bit_width() {
            8 => Self::I8,
            16 => Self::I16,
            32 => Self::I32,
            _ => Self::I64,
        }
    }

    /// A mask of the bits that a value of this type occupies.
    pub fn all_ones(self) -> u64 {
        u64::MAX >> (64 - self.bit_width())
    }

    /// Returns the bits of `value` in this type. A negative integer is sign-extended to 64 bits.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
            _ => (value as i64) as u64,
        }
    }

    /// Returns the integer that the low bits of `bits` represent. A float's bits count as unsigned.
    pub fn decode_integer(self, bits: u64) -> i128 {
        let unused_bits = 64 - self.bit_width();
        if self.is_signed() {
            (((bits << unused_bits) as i64) >> unused_bits).into()
        } else {
            (bits & self.all_ones()).into()
        }
    }

    /// Returns the float that `bits` represent, or `None` for another type.
    pub fn decode_float(self, bits: u64) -> Option<f64> {
        self.precision().map(|precision| match precision {
            Precision::F32 => f32::from_bits(bits as u32).into(),
            Precision::F64 => f64::from_bits(bits),
        })
    }
}

/// An index into a module's functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FunctionId(pub usize);

/// An index into a module's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TableId(pub usize);

/// An index into a module's named constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ConstantId(pub usize);

/// A scalar local or parameter. A name must not shadow another, because C compilers warn about
/// that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Variable {
    pub name: &'static str,
    pub ty: ScalarType,
}

impl Variable {
    pub fn new(name: &'static str, ty: ScalarType) -> Self {
        Self { name, ty }
    }
}

/// The length of an array, and the named constant that has this value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Length {
    pub constant: ConstantId,
    pub count: usize,
}

/// Who owns an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ArrayStorage {
    /// It is on the function's stack, or it is the function's output.
    Local,
    /// It is on the function's stack, and aligned for [`Stmt::VectorAnd`](super::Stmt::VectorAnd).
    AlignedLocal,
    /// It is a parameter that the function only reads.
    Borrowed,
    /// It is a parameter that the function may write.
    MutablyBorrowed,
    /// It is a parameter that is passed by value, and it is also the function's output.
    Copied,
}

/// An array local or parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Array {
    pub name: &'static str,
    pub element_type: ScalarType,
    pub length: Length,
    pub storage: ArrayStorage,
}

impl Array {
    /// Creates a local array.
    pub fn new(name: &'static str, element_type: ScalarType, length: Length) -> Self {
        Self { name, element_type, length, storage: ArrayStorage::Local }
    }

    pub fn with_storage(self, storage: ArrayStorage) -> Self {
        Self { storage, ..self }
    }

    pub fn byte_size(self) -> usize {
        self.length.count * self.element_type.byte_size()
    }
}
