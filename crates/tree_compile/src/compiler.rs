//! The options of code generation, and the steps that every output shares.

use proc_macro2::TokenStream;
use tree_model::{InputOptions, InputType, InvalidParameter, Model};

use crate::codegen::build_module;
use crate::cpu::Cpu;
use crate::error::Error;
use crate::ir::Module;
use crate::language::Language;
use crate::layout::Layout;
use crate::lower::{InputEncoding, Program, Scope, SelfTest};
use crate::rust;

/// The code generation options, which the command line, the macro and build scripts share.
///
/// ```
/// # use tree_model::*;
/// # let features = vec![Feature::number("x", Precision::F32)];
/// # let schema = Schema::new(features, Target::number("y", Precision::F32));
/// # let model = Model::new(schema, Tree::new(vec![Node::leaf()], vec![1.5]))?;
/// use tree_compile::{Compiler, Language};
///
/// let header = Compiler::new().name("price").generate(&model, Language::C)?;
/// assert!(header.contains("float price_predict_row(const float *row)"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Compiler {
    #[cfg(feature = "files")]
    pub(crate) name: Option<String>,
    pub(crate) derives: Vec<String>,
    pub(crate) layout: Option<Layout>,
    pub(crate) flash: Option<(usize, Cpu)>,
    pub(crate) input: InputOptions,
    pub(crate) self_test: bool,
}

impl Compiler {
    /// Creates a compiler with the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a derive, by its full path, to the Rust types: for example `defmt::Format`. With
    /// `serde::Serialize` or `serde::Deserialize`, fields and variants have their names in the
    /// data.
    pub fn derive(mut self, path: impl Into<String>) -> Self {
        self.derives.push(path.into());
        self
    }

    /// Sets the representation of the trees. The default is [`Layout::Branches`] or, for a model
    /// that was trained or compressed to a budget, the fastest layout that fits it.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// Sets a flash budget. The compiler selects the fastest layout in which the upper bound on the
    /// size of `predict`, with all that it calls, is at most `bytes` on `cpu`. Generation fails if
    /// no layout fits, or if a layout that was set does not.
    ///
    /// ```
    /// use tree_compile::{Compiler, Cpu, InputType, Language};
    ///
    /// let model = tree_model::Model::load("../../examples/models/penguins.json")?;
    /// let compiler = Compiler::new().input(InputType::I16).scale("bill_length_mm", 0.1).scale("bill_depth_mm", 0.1);
    /// assert!(compiler.clone().flash(1024, Cpu::Avr).generate(&model, Language::C).is_ok());
    /// assert!(compiler.flash(16, Cpu::Avr).generate(&model, Language::C).is_err());
    /// # Ok::<(), tree_compile::Error>(())
    /// ```
    pub fn flash(self, bytes: usize, cpu: Cpu) -> Self {
        Self { flash: Some((bytes, cpu)), ..self }
    }

    /// Sets the element type of a row, and the type of the numbers in `Input`. The default is the
    /// model's.
    pub fn input(mut self, input_type: InputType) -> Self {
        self.input.kind = Some(input_type);
        self
    }

    /// Sets the quantization step of an integer input, for a feature or `*` for every numeric
    /// feature.
    pub fn scale(mut self, feature: impl Into<String>, scale: f64) -> Self {
        self.input.scales.push((feature.into(), scale));
        self
    }

    /// Sets the value that the integer 0 represents.
    pub fn offset(mut self, feature: impl Into<String>, offset: f64) -> Self {
        self.input.offsets.push((feature.into(), offset));
        self
    }

    /// Sets the integer that represents a missing value.
    pub fn missing_marker(mut self, feature: impl Into<String>, marker: i64) -> Self {
        self.input.markers.push((feature.into(), marker));
        self
    }

    /// Sets whether there is a `self_test()`, which predicts a few built-in rows on the device.
    pub fn self_test(self, self_test: bool) -> Self {
        Self { self_test, ..self }
    }

    /// Generates the items of a Rust module, as tokens.
    ///
    /// # Errors
    /// If a derive is not a path, the input type cannot hold the features, or the code would exceed
    /// the flash budget.
    pub fn generate_tokens(&self, model: &Model) -> Result<TokenStream, Error> {
        let parse_path = |path: &String| {
            syn::parse_str(path).map_err(|_| {
                InvalidParameter::new("derive", path, "a Rust path, such as defmt::Format")
            })
        };
        let derives = self.derives.iter().map(parse_path).collect::<Result<Vec<syn::Path>, _>>()?;
        self.compile_with(model, Language::Rust, |program, module| {
            rust::print_module(program, module, &derives)
        })
    }

    pub(crate) fn resolve_encoding<'a>(
        &self,
        model: &'a Model,
    ) -> Result<InputEncoding<'a>, Error> {
        let schema = model.schema();
        let is_used = model.used_features();
        let input = self.input.resolve(model.input(), &schema.features, |feature| is_used[feature]);
        Ok(InputEncoding::new(schema, input?, &is_used))
    }

    /// Lowers `model`, builds its IR, and passes both to `print`.
    pub(crate) fn compile_with<T>(
        &self,
        model: &Model,
        language: Language,
        print: impl FnOnce(&Program, &Module) -> T,
    ) -> Result<T, Error> {
        let encoding = self.resolve_encoding(model)?;
        let program =
            Program::new(model, &encoding, self.select_layout(model, language)?, Scope::All);
        let self_test = self.self_test.then(|| SelfTest::new(model, &encoding));
        Ok(print(&program, &build_module(&program, self_test.as_ref())))
    }
}
