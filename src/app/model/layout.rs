//! Where nodes go when nobody has placed them.

use indexmap::IndexMap;

use crate::flow::{Document, split_wire};

pub const NODE_SIZE: [f32; 2] = [196.0, 62.0];
/// From one node to the next, with room for a count on the wire between.
pub const STRIDE: [f32; 2] = [294.0, 92.0];
/// Extra room between rows for the wire that leads back to the left.
const RETURN_LANE: f32 = 38.0;

/// Nodes in columns by their distance from a source, wrapped into rows like text.
pub fn tidy(document: &Document) -> IndexMap<String, [f32; 2]> {
    let nodes = &document.nodes;
    let inputs: Vec<Vec<usize>> = (nodes.iter())
        .map(|node| {
            node.from.iter().filter_map(|wire| nodes.iter().position(|other| other.id == split_wire(wire).0)).collect()
        })
        .collect();
    let mut depths = vec![0; nodes.len()];
    // A loop would push its nodes on for ever, so the rounds are counted.
    for _ in 0..nodes.len() {
        let deeper: Vec<usize> =
            inputs.iter().map(|inputs| inputs.iter().map(|&input| depths[input] + 1).max().unwrap_or(0)).collect();
        if std::mem::replace(&mut depths, deeper) == depths {
            break;
        }
    }
    for source in (0..nodes.len()).filter(|&node| inputs[node].is_empty()) {
        let users = (0..nodes.len()).filter(|&node| inputs[node].contains(&source));
        depths[source] = users.map(|user| depths[user].saturating_sub(1)).min().unwrap_or(0);
    }
    let columns = depths.iter().max().map_or(0, |deepest| deepest + 1);
    let per_row = ((columns as f32).sqrt().ceil() as usize).max(3);
    let (mut positions, mut top) = (IndexMap::new(), 0.0);
    for first in (0..columns).step_by(per_row) {
        let mut lanes = 0;
        for column in first..first + per_row {
            for (lane, node) in (0..nodes.len()).filter(|&node| depths[node] == column).enumerate() {
                positions.insert(
                    nodes[node].id.clone(),
                    [(column - first) as f32 * STRIDE[0], top + lane as f32 * STRIDE[1]],
                );
                lanes = lanes.max(lane + 1);
            }
        }
        top += lanes as f32 * STRIDE[1] + RETURN_LANE;
    }
    positions
}

/// A free place for a node that follows `after`, or that starts a new row.
pub fn place_after(document: &Document, after: Option<&str>) -> [f32; 2] {
    let taken = || document.positions.values();
    let left = taken().map(|[x, _]| *x).reduce(f32::min).unwrap_or(0.0);
    let new_row = [left, taken().map(|[_, y]| y + STRIDE[1] + RETURN_LANE).reduce(f32::max).unwrap_or(0.0)];
    let beside = after.and_then(|id| document.positions.get(id)).map(|[x, y]| [x + STRIDE[0], *y]);
    let [x, mut y] = beside.filter(|[x, _]| x - left < 2.5 * STRIDE[0]).unwrap_or(new_row);
    while taken().any(|other| (other[0] - x).abs() < NODE_SIZE[0] && (other[1] - y).abs() < NODE_SIZE[1]) {
        y += STRIDE[1];
    }
    [x, y]
}

/// Moves what lies to the right of a wire's start further right, and gives the place that this frees.
pub fn make_room(document: &mut Document, wire: &str) -> Option<[f32; 2]> {
    let [x, y] = *document.positions.get(split_wire(wire).0)?;
    document.nodes.iter().flat_map(|node| &node.from).find(|from| split_wire(from) == split_wire(wire))?;
    document
        .positions
        .values_mut()
        .filter(|[other, _]| *other > x + NODE_SIZE[0] / 2.0)
        .for_each(|at| at[0] += STRIDE[0]);
    Some([x + STRIDE[0], y])
}
