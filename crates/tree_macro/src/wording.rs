//! Formats hints in the syntax of the macro's arguments.

use tree_model::{Setting, Wording};

pub struct MacroWording;

impl Wording for MacroWording {
    fn format_name(&self, name: &str) -> String {
        format!("`{name}`")
    }

    fn format_settings(&self, settings: &[Setting]) -> String {
        if let Some(arguments) = settings.iter().map(format_argument).collect::<Option<Vec<_>>>() {
            return format!("use `{}`", arguments.join(", "));
        }
        // The macro imports with the default options, so any other parameter needs the command.
        let format_flag = |Setting { name, value, .. }: &Setting| {
            let value = value.as_ref().map_or_default(|value| format!(" '{value}'"));
            format!(" --{}{value}", name.replace('_', "-"))
        };
        format!("run `treec import{}`", settings.iter().map(format_flag).collect::<String>())
    }

    fn format_import(&self, with_data: bool) -> String {
        if with_data {
            "run `treec import --data FILE`".into()
        } else {
            "enable the cargo feature `import` of tree_macro, or run `treec import`".into()
        }
    }
}

/// Returns `None` if the macro has no such argument.
fn format_argument(setting: &Setting) -> Option<String> {
    let name = setting.name.as_str();
    let value = setting.value.as_deref();
    Some(match name {
        "layout" | "input" => format!("{name} = {}", value.unwrap_or("..").replace('-', "_")),
        "scale" | "offset" | "missing_marker" => match value.and_then(|text| text.rsplit_once('='))
        {
            Some((feature, number)) => format!("{name}({} = {number})", format_feature(feature)),
            None => format!("{name}(..)"),
        },
        "flash" => value.map_or("flash(..)".into(), |size| format!("flash({size:?}, ..)")),
        "cpu" => value.map_or("flash(..)".into(), |cpu| format!("flash(.., {cpu:?})")),
        "derive" => format!("derive({})", value.unwrap_or("..")),
        "self_test" => name.into(),
        _ => return None,
    })
}

/// Quotes a feature's name unless it is an identifier or the wildcard.
fn format_feature(name: &str) -> String {
    let is_identifier = syn::parse_str::<syn::Ident>(name).is_ok_and(|ident| ident == name);
    if is_identifier || name == "*" { name.into() } else { format!("{name:?}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_formatted_as_macro_arguments() {
        for (name, value, expected) in [
            ("scale", "mass=0.1", "use `scale(mass = 0.1)`"),
            ("offset", "mass (g)=-4", "use `offset(\"mass (g)\" = -4)`"),
            ("scale", "type=2", "use `scale(\"type\" = 2)`"),
            ("input", "i16", "use `input = i16`"),
            ("layout", "branch-free", "use `layout = branch_free`"),
            ("rounds", "best", "run `treec import --rounds 'best'`"),
        ] {
            assert_eq!(MacroWording.format_settings(&[Setting::new(name, value)]), expected);
        }
    }
}
