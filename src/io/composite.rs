//! Three channels of a stack, taken as the colours of one picture.

use super::bands::Bands;
use super::{Cause, Plane, Shelved, Stack, Stored};
use crate::{Error, Layout, Result};

/// The indices of the red, green and blue plane of each picture.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Composite(Vec<[usize; 3]>);

impl Composite {
    /// `None` unless the stack has three grey series of one size, type and length.
    pub fn of(stack: &Stack<impl Stored>) -> Option<Self> {
        let [red, green, blue] = <[_; 3]>::try_from(stack.series()).ok()?;
        let is_even = red.len() == green.len() && red.len() == blue.len();
        let triples = red.into_iter().zip(green).zip(blue).map(|((r, g), b)| [r, g, b]);
        Some(Self(triples.collect())).filter(|own| is_even && own.fits(&stack.planes))
    }

    fn fits(&self, planes: &[Plane<impl Stored>]) -> bool {
        let fits = |triple: &[usize; 3]| {
            let images = triple.map(|index| &planes[index].image as &dyn Stored);
            bands(images[0]).takes(&images)
        };
        planes.len() == 3 * self.0.len() && self.0.iter().all(fits)
    }

    /// One series of RGB planes.
    ///
    /// # Errors
    /// [`Error::InvalidImage`] if the planes are not laid out as the stack's were.
    pub fn join(&self, planes: &[Plane<impl Stored>]) -> Result<Vec<Plane<Shelved>>> {
        if !self.fits(planes) {
            return Err(invalid("the planes are not three grey channels of one size".into()));
        }
        let join = |triple: &[usize; 3]| -> Result<_, Cause> {
            let images = triple.map(|index| &planes[index].image as &dyn Stored);
            let colour = Bands { layouts: vec![Layout::Rgb], ..bands(images[0]) };
            let samples = bands(images[0]).join(&images)?.into_owned();
            Ok(Plane { image: images[2].shelf().put(colour.split(samples)?.remove(0))?, series: 0 })
        };
        self.0.iter().map(join).collect::<Result<_, _>>().map_err(invalid)
    }

    /// Undoes [`Composite::join`].
    ///
    /// # Errors
    /// [`Error::InvalidImage`] if a plane is not RGB.
    pub fn split(&self, planes: &[Plane<impl Stored>]) -> Result<Vec<Plane<Shelved>>> {
        let mut parts = Vec::new();
        for (triple, Plane { image, .. }) in self.0.iter().zip(planes) {
            if image.shape().layout != Layout::Rgb {
                return Err(invalid("the planes are not RGB".into()));
            }
            let images = bands(image).split_nth(image.load()?.samples(), 0).map_err(invalid)?;
            let images = image.shelf().put_all(images)?;
            let planes =
                images.into_iter().enumerate().map(|(series, image)| Plane { image, series });
            parts.extend(triple.iter().zip(planes));
        }
        parts.sort_by_key(|part| part.0);
        Ok(parts.into_iter().map(|part| part.1).collect())
    }
}

/// Three grey images of this size, side by side.
fn bands(image: &dyn Stored) -> Bands {
    Bands { layouts: vec![Layout::Grey; 3], ..Bands::of(image, false) }
}

fn invalid(cause: Cause) -> Error {
    Error::InvalidImage(cause.to_string())
}
