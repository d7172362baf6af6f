//! The named axes of a file's array.

use super::Stored;
use super::limits::count;
use crate::{Error, Layout, Result, Shape};
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

/// What an axis runs over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum AxisKind {
    /// Time.
    T,
    /// Depth, or anything else along which neighbouring planes are alike, such as wavelength.
    Z,
    /// Channels that were measured apart.
    C,
    /// Rows.
    Y,
    /// Columns.
    X,
    /// The samples of a pixel: grey and alpha, RGB, or RGB and alpha.
    S,
    /// Anything else, such as stage positions or chips. An array may have several.
    Q,
}

use AxisKind::{C, Q, S, T, X, Y, Z};

impl AxisKind {
    pub(super) fn of_letter(letter: char) -> Option<Self> {
        let index = "TZCYXSQ".find(letter.to_ascii_uppercase())?;
        Some([T, Z, C, Y, X, S, Q][index])
    }

    /// Whether each step along it leads to another plane.
    pub(super) fn is_outer(self) -> bool {
        !matches!(self, Y | X | S)
    }
}

impl fmt::Display for AxisKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

/// One axis of an array.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Axis {
    /// What it runs over.
    pub kind: AxisKind,
    /// The number of places on it.
    pub length: usize,
    /// The step between places: in µm for Z, Y and X, and in seconds for T.
    pub spacing: Option<f64>,
}

/// Where the names of the axes came from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum AxesSource {
    /// [`Reading::axes`](super::Reading::axes) gave them.
    Stated,
    /// The file's format or metadata gave them.
    File,
    /// At least one was chosen from the shape or the data.
    #[default]
    Guessed,
}

/// The axes of an array, outermost first. They display as their letters, such as `ZCYX`.
///
/// A plane spans Y, X and S. The planes are counted along the other axes, the last one fastest.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Axes {
    pub(super) list: Vec<Axis>,
    pub(super) source: AxesSource,
}

/// An axis as a file gives it: its kind if that is known, and its length.
pub(super) type Extent = (Option<AxisKind>, usize);

impl Axes {
    /// The longest unknown axis becomes Z, unless there is a Z or T. The others become Q.
    pub(super) fn new(extents: impl IntoIterator<Item = Extent>) -> Self {
        let extents: Vec<_> = extents.into_iter().collect();
        let is_unknown = |&axis: &usize| matches!(extents[axis], (None, 2..));
        let longest = (0..extents.len()).rev().filter(is_unknown).max_by_key(|&a| extents[a].1);
        let has_series = extents.iter().any(|extent| matches!(extent, (Some(T | Z), _)));
        let source = if longest.is_some() { AxesSource::Guessed } else { AxesSource::File };
        let mut axes = Self { list: Vec::new(), source };
        for (axis, &(kind, length)) in extents.iter().enumerate() {
            let kind = match kind {
                Some(S) if !(2..=4).contains(&length) => C,
                Some(kind) => kind,
                None if Some(axis) == longest && !has_series => Z,
                None => Q,
            };
            let kind = if axes.find(kind).is_some() { Q } else { kind };
            axes.list.push(Axis { kind, length, spacing: None });
        }
        axes
    }

    /// Whether they were stated, read from the file, or guessed.
    pub fn source(&self) -> AxesSource {
        self.source
    }

    /// The first axis of this kind.
    pub fn find(&self, kind: AxisKind) -> Option<&Axis> {
        self.iter().find(|axis| axis.kind == kind)
    }

    /// The length of each axis.
    pub fn shape(&self) -> Vec<usize> {
        self.iter().map(|axis| axis.length).collect()
    }

    /// The spacing along Z, Y and X, in µm.
    pub fn voxel(&self) -> [Option<f64>; 3] {
        [Z, Y, X].map(|kind| self.spacing(kind))
    }

    /// Where a plane lies on each axis. It starts at 0 on Y, X and S.
    pub fn position(&self, mut plane: usize) -> Vec<usize> {
        let mut position = vec![0; self.len()];
        for (place, axis) in position.iter_mut().zip(self.iter()).rev() {
            if axis.kind.is_outer() {
                (*place, plane) = (plane % axis.length, plane / axis.length);
            }
        }
        position
    }

    /// The part of a plane's position that its whole series shares.
    pub(super) fn series_key(&self, plane: usize) -> Vec<usize> {
        let places = self.iter().zip(self.position(plane));
        places.filter(|(axis, _)| matches!(axis.kind, C | Q)).map(|(_, place)| place).collect()
    }

    pub(super) fn spacing(&self, kind: AxisKind) -> Option<f64> {
        self.find(kind)?.spacing
    }

    /// Takes each spacing that `spacing_of` knows, if it is above zero.
    pub(super) fn spaced(mut self, spacing_of: impl Fn(AxisKind) -> Option<f64>) -> Self {
        for axis in &mut self.list {
            let step = spacing_of(axis.kind).filter(|step| step.is_normal() && *step > 0.0);
            axis.spacing = step.or(axis.spacing);
        }
        self
    }

    /// 1 if there is no such axis.
    pub(super) fn length(&self, kind: AxisKind) -> usize {
        self.find(kind).map_or(1, |axis| axis.length)
    }

    pub(super) fn outer(&self) -> impl DoubleEndedIterator<Item = &Axis> {
        self.iter().filter(|axis| axis.kind.is_outer())
    }

    pub(super) fn plane_count(&self) -> usize {
        count(&self.outer().map(|axis| axis.length).collect::<Vec<_>>())
    }

    pub(super) fn plane_shape(&self) -> Shape {
        let layouts = [Layout::Grey, Layout::GreyAlpha, Layout::Rgb, Layout::Rgba];
        Shape::new(self.length(X), self.length(Y), layouts[self.length(S) - 1])
    }

    /// Whether `planes` make up an array with these axes. Their sample types may differ.
    pub(super) fn describe(&self, planes: &[&dyn Stored]) -> bool {
        let shape = self.plane_shape();
        !self.is_empty()
            && planes.len() == self.plane_count()
            && planes.iter().all(|plane| plane.shape() == shape)
    }

    /// For the same planes, with the outer axes first and those of a plane in this order.
    pub(super) fn with_plane_last(&self, order: [AxisKind; 3]) -> Self {
        let inner = order.into_iter().filter_map(|kind| self.find(kind));
        Self { list: self.outer().chain(inner).copied().collect(), source: self.source }
    }

    /// The kinds that an output may state as fact. A guessed Z could as well be time.
    pub(super) fn certain_kinds(&self) -> impl Iterator<Item = AxisKind> {
        let is_guess = self.source == AxesSource::Guessed;
        self.iter().map(move |axis| if is_guess && axis.kind == Z { Q } else { axis.kind })
    }
}

impl Deref for Axes {
    type Target = [Axis];

    fn deref(&self) -> &[Axis] {
        &self.list
    }
}

impl fmt::Display for Axes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.iter().try_for_each(|axis| axis.kind.fmt(f))
    }
}

/// What each axis of an array is, outermost first. It is parsed from letters such as `YXC`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AxisOrder(pub(super) Vec<AxisKind>);

impl FromStr for AxisOrder {
    type Err = Error;

    fn from_str(letters: &str) -> Result<Self> {
        let fault = |cause| Err(Error::InvalidOption(format!("the axes \"{letters}\" {cause}")));
        let mut kinds = Vec::new();
        for letter in letters.chars() {
            match AxisKind::of_letter(letter) {
                None => {
                    return fault(format!(
                        "have the unknown letter {letter}; use T (time), Z (depth), C (channels), \
                         Y, X, S (RGB or RGBA) and Q (anything else)"
                    ));
                }
                Some(kind) if kind != Q && kinds.contains(&kind) => {
                    return fault(format!("name {kind} twice"));
                }
                Some(kind) => kinds.push(kind),
            }
        }
        if !kinds.contains(&Y) || !kinds.contains(&X) {
            return fault("need both Y and X".into());
        }
        Ok(Self(kinds))
    }
}

impl fmt::Display for AxisOrder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|kind| kind.fmt(f))
    }
}

impl AxisOrder {
    /// Gives `axes` these names. Axes of length 1, or a first Q such as a file's chips, need none.
    pub(super) fn rename(&self, axes: &Axes) -> Result<Axes> {
        let (shape, given) = (axes.shape(), self.0.len());
        let fault = |cause: String| {
            let misfit = format!("the axes {self} do not fit an array of shape {shape:?}");
            Err(Error::InvalidOption(format!("{misfit}: {cause}")))
        };
        let skips_first = given + 1 == shape.len() && axes[0].kind == Q && shape[0] > 1;
        let is_named = |axis: usize| match skips_first {
            true => axis > 0,
            false => given == shape.len() || shape[axis] > 1,
        };
        if (0..shape.len()).filter(|&axis| is_named(axis)).count() != given {
            return fault(format!("it needs {} letters", shape.len()));
        }
        let mut kinds = self.0.iter().copied();
        let kind_of = |axis| is_named(axis).then(|| kinds.next()).flatten().unwrap_or(Q);
        let extents: Vec<_> = (0..shape.len()).map(kind_of).map(Some).zip(shape.clone()).collect();
        if let Some((_, length @ 5..)) = extents.iter().find(|extent| extent.0 == Some(S)) {
            return fault(format!("S has at most 4 samples, so use C for {length} channels"));
        }
        let renamed = Axes::new(extents).spaced(|kind| axes.spacing(kind));
        Ok(Axes { source: AxesSource::Stated, ..renamed })
    }
}
