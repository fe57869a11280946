//! The polygon around some points.

use itertools::Itertools;

pub type Point = [i64; 2];

/// The corners, counter-clockwise, by Andrew's monotone chain. A line has two, and a point one.
pub fn around(points: impl IntoIterator<Item = Point>) -> Vec<Point> {
    let points = points.into_iter().sorted().dedup().collect_vec();
    if points.len() < 3 {
        return points;
    }
    let mut corners = chain(points.iter().copied());
    corners.extend(chain(points.into_iter().rev()));
    corners
}

/// One side of the hull, without its last corner.
fn chain(points: impl Iterator<Item = Point>) -> Vec<Point> {
    let turns_left = |a: Point, b: Point, c: Point| {
        let along = |to: Point, axis: usize| i128::from(to[axis]) - i128::from(a[axis]);
        along(b, 0) * along(c, 1) > along(b, 1) * along(c, 0)
    };
    let mut side: Vec<Point> = Vec::new();
    for point in points {
        while matches!(side[..], [.., a, b] if !turns_left(a, b, point)) {
            side.pop();
        }
        side.push(point);
    }
    side.pop();
    side
}
