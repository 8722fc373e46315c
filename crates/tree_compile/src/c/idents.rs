//! The C identifiers of a schema's features, categories and classes, without the model's prefix.

use tree_model::Schema;

use crate::identifiers::{Case, Namespace};

/// The keywords of C and C++; the lower-case macros of compilers and of the ISO C, POSIX, newlib
/// and Windows headers; and the types of other fields, which a C++ member must not hide.
const RESERVED_WORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char \
    char8_t char16_t char32_t class co_await co_return co_yield compl complex concept const const_cast \
    consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum \
    errno explicit export extern false float for friend goto i386 if imaginary inline int linux long \
    mips mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq private protected \
    public register reinterpret_cast requires restrict return short signed sizeof sparc static \
    static_assert static_cast stderr stdin stdout struct sun switch template this thread_local throw \
    true try typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void \
    volatile wchar_t while xor xor_eq \
    cdecl far fortran hyper interface near pascal small \
    d_fileno h_addr h_errno math_errhandling s_addr s6_addr sa_handler sa_sigaction si_addr si_band \
    si_pid si_status si_uid si_value signgam st_atime st_ctime st_mtime \
    int8_t int16_t int32_t uint8_t uint16_t";

pub(super) struct Idents {
    /// The fields of the input struct.
    pub fields: Vec<String>,
    /// The constant of each feature's index.
    pub indices: Vec<String>,
    /// For each feature, a constant for each category and then one for a missing value. A numeric
    /// feature has none.
    pub categories: Vec<Vec<String>>,
    pub classes: Vec<String>,
    /// The constant of each feature's missing-value sentinel.
    pub sentinels: Vec<String>,
}

impl Idents {
    pub fn new(schema: &Schema) -> Self {
        let feature_names = || schema.features.iter().map(|feature| &feature.name);
        // C has one namespace for all constants.
        let mut constants =
            Namespace::new(Case::Upper, "MODEL_ID TREEC_H FRACTION_BITS CHECK_FLOAT_OPTIONS");
        let mut allocate_group = |prefix: &str, members: &[String]| -> Vec<String> {
            members
                .iter()
                .map(|member| constants.allocate_unique(&format!("{prefix}_{member}")))
                .collect()
        };
        let feature_stems = Namespace::new(Case::Upper, "").allocate_all(feature_names());
        let class_stems =
            Namespace::new(Case::Upper, "").allocate_all(schema.target.classes.iter().flatten());
        let indices = allocate_group("FEATURE", &feature_stems);
        let classes = allocate_group("CLASS", &class_stems);
        let categories = schema.features.iter().zip(&feature_stems).map(|(feature, prefix)| {
            let Some(categories) = feature.categories() else { return Vec::new() };
            let mut members = Namespace::new(Case::Upper, "MISSING").allocate_all(categories);
            members.push("MISSING".into());
            allocate_group(prefix, &members)
        });
        Self {
            fields: Namespace::new(Case::Snake, RESERVED_WORDS).allocate_all(feature_names()),
            indices,
            categories: categories.collect(),
            classes,
            sentinels: allocate_group("MISSING", &feature_stems),
        }
    }
}
