//! An array in the order that a format prescribes for its axes.

use super::AxisKind::{self, S, T, Z};
use super::array::{Piece, samples_of};
use super::{Axes, Stored};
use crate::Samples;
use std::borrow::Cow;

/// T, Z, C, S and Q, the slowest first. Y and X follow.
pub(super) type Order = [AxisKind; 5];

impl Axes {
    /// The array that `planes` make up: in `order`, or else as it is.
    pub(super) fn pieces<'a>(
        &'a self,
        planes: &'a [&'a dyn Stored],
        order: Option<Order>,
    ) -> Box<dyn Iterator<Item = Piece<'a>> + 'a> {
        let Some(order) = order else { return Box::new(self.blocks(planes)) };
        let (of_kind, samples) =
            (|kind| (0..self.len()).filter(move |&axis| self[axis].kind == kind), self.length(S));
        let axes: Vec<_> = order.into_iter().flat_map(of_kind).collect();
        let mut channels: Vec<_> =
            (0..planes.len() * samples).map(|n| (n / samples, n % samples)).collect();
        channels.sort_by_cached_key(|&(plane, channel)| {
            let position = self.position(plane);
            let place = |&axis: &usize| if self[axis].kind == S { channel } else { position[axis] };
            axes.iter().map(place).collect::<Vec<_>>()
        });
        Box::new(channels.into_iter().map(move |(plane, channel)| {
            let image = planes[plane].load()?;
            if samples == 1 {
                return Ok(samples_of(image));
            }
            let values = image.values().skip(channel).step_by(samples);
            Ok(Cow::Owned(Samples::from_values(image.sample_type(), values)))
        }))
    }

    /// The places on C, S and Q together, for formats that have one axis for them.
    pub(super) fn channel_count(&self) -> usize {
        self.plane_count() * self.length(S) / self.length(T) / self.length(Z)
    }
}
