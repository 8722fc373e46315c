//! Growth of one tree of a forest, on a sample of the rows.

use std::sync::atomic::AtomicU32;

use super::cart::{CartContext, GrowConfig};
use super::node_context::NodeContext;
use super::row_indexed_splitter::{GrowthMode, NodeRows, RowIndexedSplitter, Scratch};
use super::training_tree::TrainingTree;
use crate::Error;
use crate::buffer_pool::BufferPool;
use crate::split_search::SplitSelection;
use crate::split_search::histogram::{LabelBackend, NodeHistogram};
use crate::storage::{RowIndexedColumn, Samples};

/// The rows of one tree. Growth reorders `samples` and the index lists.
#[derive(Default)]
pub(crate) struct Bag {
    pub samples: Samples,
    /// The row index of each of `samples`, in ascending order.
    pub indices: Vec<u32>,
    /// The indices of all other rows, in ascending order.
    pub oob_indices: Vec<u32>,
    /// Receives the leaf index of every row of the dataset.
    pub leaf_indices: Vec<AtomicU32>,
}

/// The state that the trees of a forest share.
pub(crate) struct ForestGrower<'a, B> {
    columns: &'a [RowIndexedColumn<'a>],
    backend: &'a B,
    selection: SplitSelection,
    scratch_pool: BufferPool<Scratch>,
}

impl<'a, B: LabelBackend> ForestGrower<'a, B> {
    /// Each of `columns` must hold ranks.
    pub fn new(
        columns: &'a [RowIndexedColumn<'a>],
        backend: &'a B,
        selection: SplitSelection,
    ) -> Self {
        Self { columns, backend, selection, scratch_pool: BufferPool::default() }
    }

    pub fn grow_tree(&self, config: GrowConfig, bag: &mut Bag) -> Result<TrainingTree, Error> {
        let cart = &CartContext::new(config, &bag.samples);
        let splitter = RowIndexedSplitter {
            cart,
            columns: self.columns,
            backend: self.backend,
            mode: GrowthMode::Forest { selection: self.selection, leaf_indices: &bag.leaf_indices },
            class_layout: None,
        };
        let root = NodeRows {
            samples: bag.samples.as_root(),
            indices: &mut bag.indices,
            oob_indices: &mut bag.oob_indices,
            context: NodeContext::for_root(cart.config.seed),
            class_histogram: NodeHistogram::Absent,
        };
        splitter.grow(root, &self.scratch_pool)
    }
}
