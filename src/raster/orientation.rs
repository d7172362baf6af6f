//! Between an image as stored and as its EXIF orientation displays it.

pub use image::metadata::Orientation;

/// Which stored axes are reversed, and whether they then trade places.
fn flips_and_swap(orientation: Orientation) -> ([bool; 2], bool) {
    let code = orientation.to_exif();
    ([matches!(code, 2 | 3 | 7 | 8), matches!(code, 3 | 4 | 6 | 7)], code >= 5)
}

fn swapped<T>([x, y]: [T; 2], swap: bool) -> [T; 2] {
    if swap { [y, x] } else { [x, y] }
}

pub(crate) fn displayed_size(orientation: Orientation, stored: [usize; 2]) -> [usize; 2] {
    swapped(stored, flips_and_swap(orientation).1)
}

pub(crate) fn displayed_position(
    orientation: Orientation,
    at: [usize; 2],
    stored_size: [usize; 2],
) -> [usize; 2] {
    let (flips, swap) = flips_and_swap(orientation);
    swapped(
        [0, 1].map(|axis| if flips[axis] { stored_size[axis] - 1 - at[axis] } else { at[axis] }),
        swap,
    )
}

pub(crate) fn stored_offset(orientation: Orientation, displayed: [isize; 2]) -> [isize; 2] {
    let (flips, swap) = flips_and_swap(orientation);
    let offset = swapped(displayed, swap);
    [0, 1].map(|axis| if flips[axis] { -offset[axis] } else { offset[axis] })
}
