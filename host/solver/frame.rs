//! Shares a plate with unlike sides between the pipeline and a frame of tiles.

use gridstride_std::__private::Edge;
use gridstride_std::__private::general::{Axis, Condition, Hole};

/// The edge that the pipeline takes, and the condition of the sides that it then gets right.
pub(super) fn inner_edge<T>([slices, _, cols]: &[Axis<T>; 3]) -> (Edge, Condition) {
    let count = |wanted| slices.ends.iter().chain(&cols.ends).filter(|end| end.condition == wanted).count();
    if count(Condition::Periodic) > 0 {
        (Edge::Periodic, Condition::Periodic)
    } else if count(Condition::Insulated) > count(Condition::Held) {
        (Edge::Insulated, Condition::Insulated)
    } else {
        (Edge::Fixed, Condition::Held)
    }
}

/// The tiles in which no other side spoils a cell in so many steps. The axes must have been cut.
pub(super) fn hole<T>(axes: &[Axis<T>; 3], steps: usize) -> Hole {
    let (_, right) = inner_edge(axes);
    let [rows, cols] = [&axes[0], &axes[2]].map(|Axis { len, cut, ends, .. }| {
        let is_wrong = |end: usize| ends[end].condition != right;
        let (first, last) = (is_wrong(0) && cut.first < steps, is_wrong(1) && cut.end + steps > *len);
        u32::from(first)..cut.tiles - u32::from(last)
    });
    Hole::new(rows, cols, axes[2].cut.tiles)
}
