//! The warnings of code generation.

use tree_model::{Diagnostic, Hint, Wording};

use crate::cpu::Cpu;
use crate::layout::Layout;

/// Something that the user should know about a model that can still be compiled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// The model is so large that compilers take long to build it as branches.
    #[non_exhaustive]
    SlowBuild {
        /// The number of nodes in the model.
        node_count: usize,
    },
    /// No layout is guaranteed to fit the budget that the model was trained for, as can happen with
    /// a wider input type.
    #[non_exhaustive]
    StoredBudgetExceeded {
        /// The budget in bytes.
        flash: usize,
        /// The CPU of the budget.
        cpu: Cpu,
        /// The upper bound on the size of the smallest layout.
        max_bytes: usize,
    },
    /// A warning from importing another library's model.
    #[cfg(feature = "import")]
    Import(tree_import::Warning),
}

impl Diagnostic for Warning {
    #[cfg_attr(not(feature = "import"), expect(unused_variables))]
    fn format_message(&self, wording: &dyn Wording) -> String {
        match self {
            Self::SlowBuild { node_count } => format!(
                "the model has {node_count} nodes, and more than {} are slow to build as branches",
                Layout::MAX_BRANCH_NODES
            ),
            Self::StoredBudgetExceeded { flash, cpu, max_bytes } => format!(
                "the model's budget is {flash} bytes on {cpu}, but its smallest layout may take up to {max_bytes}; check the linked size, or prune the model to the budget"
            ),
            #[cfg(feature = "import")]
            Self::Import(warning) => warning.format_message(wording),
        }
    }

    fn hints(&self) -> Vec<Hint> {
        match self {
            Self::SlowBuild { .. } => vec![
                Hint::set_value("layout", Layout::Table).with_purpose("for a microcontroller"),
                Hint::set_value("layout", Layout::BranchFree).with_purpose("for a host"),
            ],
            Self::StoredBudgetExceeded { .. } => Vec::new(),
            #[cfg(feature = "import")]
            Self::Import(warning) => warning.hints(),
        }
    }
}

tree_model::impl_display!(Warning);
