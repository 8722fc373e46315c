//! A layered tree layout that grows from left to right, so that long names stay horizontal.
//!
//! Each depth has one column, and each subtree has its own horizontal band, so no two boxes overlap.

use crate::view::View;

/// The margin around the diagram.
pub(super) const MARGIN: f64 = 16.0;
/// The vertical gap between the bands of two siblings.
pub(super) const ROW_GAP: f64 = 8.0;
const COLUMN_GAP: f64 = 44.0;
const MIN_COLUMN_WIDTH: f64 = 90.0;

/// The size that the box of one visible node needs.
pub(super) struct BoxSize {
    pub node: usize,
    pub width: f64,
    pub height: f64,
}

/// The position of a node's box.
#[derive(Clone, Copy, Default)]
pub(super) struct NodeBox {
    pub left: f64,
    pub width: f64,
    pub center_y: f64,
    pub height: f64,
}

/// The vertical range that a subtree occupies.
#[derive(Clone, Copy, Default)]
struct Band {
    top: f64,
    height: f64,
}

pub(super) struct TreeLayout {
    /// The box of each node. The boxes of hidden nodes are empty.
    pub boxes: Vec<NodeBox>,
    pub width: f64,
    pub height: f64,
}

impl TreeLayout {
    /// Positions the boxes horizontally. `sizes` has the visible nodes of `view`, in preorder.
    pub fn new(view: &View, sizes: &[BoxSize]) -> Self {
        let column_count = sizes.iter().map(|size| view.depths[size.node] + 1).max().unwrap_or(1);
        let mut column_widths = vec![MIN_COLUMN_WIDTH; column_count];
        for size in sizes {
            let column_width = &mut column_widths[view.depths[size.node]];
            *column_width = column_width.max(size.width);
        }
        let mut column_lefts = Vec::with_capacity(column_count);
        let mut next_left = MARGIN;
        for column_width in &column_widths {
            column_lefts.push(next_left);
            next_left += column_width + COLUMN_GAP;
        }
        let mut boxes = vec![NodeBox::default(); view.nodes().len()];
        for &BoxSize { node, height, .. } in sizes {
            let left = column_lefts[view.depths[node]];
            let width = column_widths[view.depths[node]];
            boxes[node] = NodeBox { left, width, center_y: 0.0, height };
        }
        Self { boxes, width: next_left - COLUMN_GAP - MARGIN, height: 0.0 }
    }

    /// Positions the boxes vertically, starting at `top`, and sets the height of the layout.
    pub fn position_vertically(&mut self, view: &View, top: f64) {
        let preorder: Vec<usize> = view.iter_preorder().collect();
        let bands = self.allocate_bands(view, &preorder, top);
        // A node is centered between its children, as far as its band allows.
        for &node in preorder.iter().rev() {
            let band = bands[node];
            let half_height = self.boxes[node].height / 2.0;
            let preferred_y = view.get_children(node).map_or(band.top, |[left, right]| {
                self.boxes[left].center_y.midpoint(self.boxes[right].center_y)
            });
            self.boxes[node].center_y =
                preferred_y.min(band.top + band.height - half_height).max(band.top + half_height);
        }
        self.height = bands[0].height;
    }

    /// Computes the band heights bottom-up, and then centers each pair of children in its parent's band.
    fn allocate_bands(&self, view: &View, preorder: &[usize], top: f64) -> Vec<Band> {
        let mut bands = vec![Band::default(); self.boxes.len()];
        let measure_children = |bands: &[Band], [left, right]: [usize; 2]| {
            bands[left].height + ROW_GAP + bands[right].height
        };
        for &node in preorder.iter().rev() {
            let children_height =
                view.get_children(node).map_or(0.0, |children| measure_children(&bands, children));
            bands[node].height = children_height.max(self.boxes[node].height);
        }
        bands[0].top = top;
        for &node in preorder {
            let Some(children @ [left, right]) = view.get_children(node) else { continue };
            let slack = bands[node].height - measure_children(&bands, children);
            bands[left].top = bands[node].top + slack / 2.0;
            bands[right].top = bands[left].top + bands[left].height + ROW_GAP;
        }
        bands
    }
}
