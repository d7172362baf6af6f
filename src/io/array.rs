//! Between an array with named axes and its planes.

use super::AxisKind::{S, X, Y};
use super::limits::count;
use super::shelf::load_all;
use super::{Axes, Cause, Shelf, Shelved, Stored, raw};
use crate::raster::with_samples;
use crate::{Image, Samples};
use std::borrow::Cow;
use std::io::Write;

/// A run of an array's samples.
pub(super) type Piece<'a> = Result<Cow<'a, Samples>, Cause>;

impl Axes {
    /// The planes of an array in C order. `read` gives its next so many samples.
    pub(super) fn read_planes(
        &self,
        shelf: &Shelf,
        mut read: impl FnMut(usize) -> Result<Samples, Cause>,
    ) -> Result<Vec<Shelved>, Cause> {
        let (block, mut planes) = (self.block(), Vec::new());
        while planes.len() < self.plane_count() {
            planes.extend(shelf.put_all(block.split(read(count(&block.shape()))?)?)?);
        }
        Ok(planes)
    }

    /// Undoes [`Axes::read_planes`] piece by piece, for planes that these axes describe.
    pub(super) fn blocks<'a>(&self, planes: &[&'a dyn Stored]) -> impl Iterator<Item = Piece<'a>> {
        let block = self.block();
        planes.chunks(block.plane_count()).map(move |own| {
            if own.iter().any(|plane| plane.sample_type() != planes[0].sample_type()) {
                return Err("the planes differ in their sample type".into());
            }
            block.join(load_all(own)?)
        })
    }

    /// The whole array. Each plane is freed once it has been copied.
    pub(super) fn drain(
        &self,
        mut planes: impl Iterator<Item = Shelved>,
    ) -> Result<Samples, Cause> {
        let block = self.block();
        let next = || {
            let own = planes
                .by_ref()
                .take(block.plane_count())
                .map(|plane| plane.into_image().map(Cow::Owned));
            block.join(own.collect::<Result<_, _>>()?)
        };
        recut(std::iter::repeat_with(next))(count(&self.shape()))
    }

    /// The axes of the shortest run of the array that holds whole planes.
    fn block(&self) -> Self {
        let first = self.iter().position(|axis| !axis.kind.is_outer() && axis.length > 1);
        Self { list: self[first.unwrap_or(self.len())..].to_vec(), source: self.source }
    }

    fn split(&self, array: Samples) -> Result<Vec<Image>, Cause> {
        let shape = self.plane_shape();
        if self.plane_count() == 1 && self.has_whole_planes() {
            return Ok(vec![Image::new(shape, array)?]);
        }
        let plane = |index| {
            let length = shape.pixels() * shape.layout.channels();
            let mut samples = raw::zeros(array.sample_type(), length)?;
            with_samples!(&mut samples, plane => {
                let array: &[_] = bytemuck::cast_slice(raw::bytes(&array));
                self.visit(index, |in_plane, in_array| plane[in_plane] = array[in_array]);
            });
            Ok(Image::new(shape, samples)?)
        };
        (0..self.plane_count()).map(plane).collect()
    }

    fn join<'a>(&self, mut planes: Vec<Cow<'a, Image>>) -> Piece<'a> {
        if planes.len() == 1 && self.has_whole_planes() {
            return Ok(samples_of(planes.remove(0)));
        }
        let mut samples = raw::zeros(planes[0].sample_type(), count(&self.shape()))?;
        with_samples!(&mut samples, array => for (index, plane) in planes.iter().enumerate() {
            let plane: &[_] = bytemuck::cast_slice(plane.bytes());
            self.visit(index, |in_plane, in_array| array[in_array] = plane[in_plane]);
        });
        Ok(Cow::Owned(samples))
    }

    /// Whether the array is its planes, one after the other.
    fn has_whole_planes(&self) -> bool {
        self.splits_like(&self.with_plane_last([Y, X, S]))
    }

    /// Whether both cut one array into the same planes.
    pub(super) fn splits_like(&self, other: &Self) -> bool {
        self.plane_shape() == other.plane_shape() && self.plane_strides() == other.plane_strides()
    }

    /// The samples between neighbours along an axis.
    fn stride(&self, axis: usize) -> usize {
        self[axis + 1..].iter().map(|inner| inner.length).product()
    }

    /// Of Y, X and S. It is 0 where there is no neighbour.
    fn plane_strides(&self) -> [usize; 3] {
        let axis_of = |kind| self.iter().position(|axis| axis.kind == kind && axis.length > 1);
        [Y, X, S].map(|kind| axis_of(kind).map_or(0, |axis| self.stride(axis)))
    }

    /// Calls `copy` with the index of each sample of a plane, in the plane and in the array.
    fn visit(&self, plane: usize, mut copy: impl FnMut(usize, usize)) {
        let places = self.position(plane).into_iter().enumerate();
        let start: usize = places.map(|(axis, place)| place * self.stride(axis)).sum();
        let [height, width, samples] = [Y, X, S].map(|kind| self.length(kind));
        let [down, across, within] = self.plane_strides();
        for y in 0..height {
            for s in 0..samples {
                let (in_plane, in_array) = (y * width * samples + s, start + y * down + s * within);
                (0..width).for_each(|x| copy(in_plane + x * samples, in_array + x * across));
            }
        }
    }
}

pub(super) fn samples_of(image: Cow<'_, Image>) -> Cow<'_, Samples> {
    match image {
        Cow::Borrowed(image) => Cow::Borrowed(image.samples()),
        Cow::Owned(image) => Cow::Owned(image.into_samples()),
    }
}

/// A function that gives the next so many samples of `pieces`, which have one type.
pub(super) fn recut<'a>(
    mut pieces: impl Iterator<Item = Piece<'a>>,
) -> impl FnMut(usize) -> Result<Samples, Cause> {
    let mut next = move || pieces.next().unwrap_or_else(|| Err("there are too few samples".into()));
    // The piece that is under way, and how many of its bytes have been given.
    let mut begun: Option<(Cow<Samples>, usize)> = None;
    move |count| {
        let (mut piece, mut used) = begun.take().map_or_else(|| next().map(|p| (p, 0)), Ok)?;
        if used == 0 && raw::count(&piece) == count {
            return Ok(piece.into_owned());
        }
        let mut samples = raw::zeros(piece.sample_type(), count)?;
        let mut rest = raw::bytes_mut(&mut samples);
        while !rest.is_empty() {
            if used == raw::bytes(&piece).len() {
                (piece, used) = (next()?, 0);
            }
            used += rest.write(&raw::bytes(&piece)[used..])?;
        }
        begun = (used < raw::bytes(&piece).len()).then_some((piece, used));
        Ok(samples)
    }
}
