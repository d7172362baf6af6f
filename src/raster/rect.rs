//! Rectangles of pixels.

use super::Shape;
use std::ops::Range;

/// The shaders work on this many neighbours of a row at once, so regions start at its multiples.
pub(crate) const QUAD: usize = 4;

/// `right` and `bottom` are one past the last pixel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Rect {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

impl Rect {
    pub fn whole(shape: Shape) -> Self {
        Self::of_size(shape.width, shape.height)
    }

    /// With its corner at the origin.
    pub const fn of_size(width: usize, height: usize) -> Self {
        Self { left: 0, top: 0, right: width, bottom: height }
    }

    pub fn pixel(x: usize, y: usize) -> Self {
        Self { left: x, top: y, right: x + 1, bottom: y + 1 }
    }

    pub fn width(self) -> usize {
        self.right - self.left
    }

    pub fn height(self) -> usize {
        self.bottom - self.top
    }

    pub fn pixels(self) -> usize {
        self.width() * self.height()
    }

    pub fn quads(self) -> usize {
        self.width().div_ceil(QUAD)
    }

    pub fn rows(self) -> Range<usize> {
        self.top..self.bottom
    }

    /// Each pixel's (x, y), in reading order.
    pub fn positions(self) -> impl Iterator<Item = (usize, usize)> {
        self.rows().flat_map(move |y| (self.left..self.right).map(move |x| (x, y)))
    }

    /// This rectangle with a margin, as far as it stays within `bounds`.
    pub fn grown(self, margin: usize, bounds: Self) -> Self {
        Self {
            left: self.left.saturating_sub(margin).max(bounds.left),
            top: self.top.saturating_sub(margin).max(bounds.top),
            right: (self.right + margin).min(bounds.right),
            bottom: (self.bottom + margin).min(bounds.bottom),
        }
    }

    /// A square with about this middle, moved and cut to lie within `whole`.
    pub fn square_around(self, side: usize, whole: Self) -> Self {
        let span = |start: usize, end: usize, length: usize| {
            let first = (start + end).saturating_sub(side) / 2;
            let first = first.min(length.saturating_sub(side)) / QUAD * QUAD;
            (first, (first + side).min(length))
        };
        let (left, right) = span(self.left, self.right, whole.right);
        let (top, bottom) = span(self.top, self.bottom, whole.bottom);
        Self { left, top, right, bottom }
    }

    pub fn piece_count(self, width: usize, height: usize) -> usize {
        self.width().div_ceil(width) * self.height().div_ceil(height)
    }

    /// One of the pieces that cover this rectangle, counted in reading order. The last ones of
    /// each row and column may be smaller.
    pub fn piece(self, width: usize, height: usize, index: usize) -> Self {
        let across = self.width().div_ceil(width);
        let left = self.left + index % across * width;
        let top = self.top + index / across * height;
        let (right, bottom) = ((left + width).min(self.right), (top + height).min(self.bottom));
        Self { left, top, right, bottom }
    }

    pub fn pieces(self, width: usize, height: usize) -> impl Iterator<Item = Self> {
        (0..self.piece_count(width, height)).map(move |index| self.piece(width, height, index))
    }
}
