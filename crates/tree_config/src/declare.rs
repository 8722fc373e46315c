//! The macro that declares a struct of options.

/// Declares a struct of options, and implements [`Options`](crate::Options) for it. The crate's
/// documentation has an example.
///
/// Each option is a doc comment, which is also its help text, and a field whose type is `bool`,
/// `Option<T>` or `Vec<T>`. Its properties follow in this order:
///
/// | property | required | meaning |
/// | --- | --- | --- |
/// | `value_name` | except for a `bool` | the placeholder in help text |
/// | `setter` | | the parameter type of a builder method with the option's name |
/// | `default` | | a description of the default |
/// | `valid` | | a [`Constraint`](crate::Constraint) on each value |
/// | `merge` | | a variant of [`Merge`](crate::Merge); `Replace` if omitted |
/// | `has_none_value` | | `true` if the text `none` is a value, and does not clear the option |
/// | `usage` | yes | a constant of the type that follows the struct's name |
#[macro_export]
macro_rules! declare_options {
    (
        $(#[$attribute:meta])*
        pub struct $options:ident: $usage_type:ty;

        $(group $group:literal {$(
            $(#[doc = $doc:literal])+
            $field:ident: $slot:ty {
                $(value_name: $value_name:literal,)?
                $(setter: $setter:ty,)?
                $(default: $default:literal,)?
                $(valid: $constraint:expr,)?
                $(merge: $merge:ident,)?
                $(has_none_value: $has_none_value:literal,)?
                usage: $usage:expr,
            }
        )+})+
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default, PartialEq)]
        #[non_exhaustive]
        #[must_use]
        pub struct $options {$($(
            $(#[doc = $doc])+
            $(#[doc = concat!("\n\nDefault: ", $default, ".")])?
            pub $field: $slot,
        )+)+}

        impl $options {$($(
            $crate::declare_options!(@setter $field [$($setter)?] [$($doc)+] [$($default)?]);
        )+)+}

        impl $crate::Options for $options {
            type Usage = $usage_type;

            const SPECS: &'static [$crate::OptionSpec<$usage_type>] = &[$($($crate::OptionSpec {
                name: stringify!($field),
                group: $group,
                value_name: concat!($($value_name)?),
                description: concat!($($doc),+),
                default: [$(Some($default),)? None][0],
                format_keywords:
                    <<$slot as $crate::Slot>::Value as $crate::OptionValue>::format_keywords,
                arity: <$slot as $crate::Slot>::ARITY,
                merge: [$($crate::Merge::$merge,)? $crate::Merge::Replace][0],
                has_none_value: [$($has_none_value,)? false][0],
                contains_commas:
                    <<$slot as $crate::Slot>::Value as $crate::OptionValue>::CONTAINS_COMMAS,
                usage: $usage,
            },)+)+];

            fn format_values(&self, spec: &$crate::OptionSpec<$usage_type>) -> Vec<String> {
                match spec.name {
                    $($(stringify!($field) => {
                        let values = $crate::Slot::values(&self.$field);
                        values.iter().map($crate::OptionValue::to_text).collect()
                    })+)+
                    _ => Vec::new(),
                }
            }

            fn add_text(
                &mut self,
                spec: &$crate::OptionSpec<$usage_type>,
                text: &str,
            ) -> Result<(), $crate::Expected> {
                match spec.name {
                    $($(stringify!($field) => $crate::Slot::add_text(&mut self.$field, text),)+)+
                    _ => Err(concat!("an option of ", stringify!($options)).into()),
                }
            }

            fn filter(&self, is_retained: impl Fn(&$crate::OptionSpec<$usage_type>) -> bool) -> Self {
                let mut specs = Self::SPECS.iter();
                let mut filtered = Self::default();
                $($(if specs.next().is_some_and(&is_retained) {
                    filtered.$field.clone_from(&self.$field);
                })+)+
                filtered
            }

            fn overlay(&self, other: &Self) -> Self {
                let mut specs = Self::SPECS.iter();
                let mut merged = self.clone();
                $($(if let Some(spec) = specs.next() {
                    $crate::Slot::merge_from(&mut merged.$field, &other.$field, spec.merge);
                })+)+
                merged
            }

            fn check_ranges(&self) -> Result<(), $crate::__private::InvalidParameter> {
                $($($(if let values @ [_, ..] = $crate::Slot::values(&self.$field) {
                    let constraint: $crate::Constraint<<$slot as $crate::Slot>::Value> = $constraint;
                    constraint.check(stringify!($field), values)?;
                })?)+)+
                Ok(())
            }
        }
    };

    (@setter $field:ident [] $docs:tt $default:tt) => {};

    (@setter $field:ident [$setter:ty] [$($doc:literal)+] [$($default:literal)?]) => {
        $(#[doc = $doc])+
        $(#[doc = concat!("\n\nDefault: ", $default, ".")])?
        pub fn $field(self, $field: $setter) -> Self {
            Self { $field: Some($field.into()), ..self }
        }
    };
}
