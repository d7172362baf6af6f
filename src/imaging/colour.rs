//! The change from an image's colours to the normalised channels that are solved.

use crate::raster::{Colour, Layout, Survey, View};

/// How the three channels of a colour image are solved.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Channels {
    /// As `rgb`, but as one channel if all three are equal, and as `independent` if one is unused
    #[default]
    Auto,
    /// As luma and two chroma channels, in an orthonormal basis
    Rgb,
    /// Each by itself, for channels that are not the colours of one picture
    Independent,
}

/// Turns the colours that the device reads into sample units.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) struct Units {
    pub offset: f64,
    pub unit: f64,
}

impl Units {
    pub const SAME: Self = Self { offset: 0.0, unit: 1.0 };

    pub fn sample(self, colour: f64) -> f64 {
        colour * self.unit + self.offset
    }
}

/// One solved channel. Lanes hold `value(colour)`: near zero, with a spread near one.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) struct Channel {
    #[serde(deserialize_with = "Channel::known_name")]
    pub name: ChannelName,
    pub centre: Colour,
    pub from_colour: [f64; 3],
    pub to_colour: [f64; 3],
    /// `from_colour` of the guide: the channel whose brightness sets the level of this one's noise.
    pub to_guide: [f64; 3],
    /// Sample units per normalised unit.
    pub scale: f64,
    /// The RMS of the values.
    pub contrast: f64,
    pub units: Units,
}

/// Serde would borrow a `&str` from its input, but does not look through an alias.
pub(crate) type ChannelName = &'static str;

/// A channel's name and its direction in colour space, of any length.
type Axis = (&'static str, [f64; 3]);

const OPPONENT: [Axis; 3] =
    [("luma", [1., 1., 1.]), ("red-blue", [1., 0., -1.]), ("green-magenta", [-1., 2., -1.])];
const SEPARATE: [Axis; 3] =
    [("red", [1., 0., 0.]), ("green", [0., 1., 0.]), ("blue", [0., 0., 1.])];

fn unit(axis: [f64; 3]) -> [f64; 3] {
    let length = axis.iter().map(|weight| weight * weight).sum::<f64>().sqrt();
    axis.map(|weight| weight / length)
}

/// The orthonormal basis of luma and chroma.
pub(super) fn opponent_axes() -> [[f64; 3]; 3] {
    OPPONENT.map(|axis| unit(axis.1))
}

impl Channel {
    /// Grey samples as they are.
    pub const PLAIN: Self = Self {
        name: "grey",
        centre: [0.0; 3],
        from_colour: [1., 0., 0.],
        to_colour: [1.; 3],
        to_guide: [1., 0., 0.],
        scale: 1.0,
        contrast: 1.0,
        units: Units::SAME,
    };

    pub fn known_name<'de, D: serde::Deserializer<'de>>(from: D) -> Result<ChannelName, D::Error> {
        let name: String = serde::Deserialize::deserialize(from)?;
        let mut known = OPPONENT.iter().chain(&SEPARATE).map(|axis| axis.0);
        Ok(known.find(|known| *known == name).unwrap_or(Self::PLAIN.name))
    }

    /// One for each colour of a layout, whose values are the samples over `scale`.
    pub fn each_colour(layout: Layout, scale: f64) -> Vec<Self> {
        let channel = |(name, axis): Axis| {
            let from_colour = axis.map(|weight| weight / scale);
            let to_colour = axis.map(|weight| weight * scale);
            Self { name, from_colour, to_guide: from_colour, to_colour, scale, ..Self::PLAIN }
        };
        SEPARATE.into_iter().take(layout.colours()).map(channel).collect()
    }

    /// The same channel, for colours that are in other units.
    pub fn in_units(&self, units: Units) -> Self {
        let factor = units.unit / self.units.unit;
        let centre = |centre: f32| (self.units.sample(centre.into()) - units.offset) / units.unit;
        Self {
            centre: self.centre.map(|value| centre(value) as f32),
            from_colour: self.from_colour.map(|weight| weight * factor),
            to_guide: self.to_guide.map(|weight| weight * factor),
            to_colour: self.to_colour.map(|weight| weight / factor),
            units,
            ..*self
        }
    }

    pub fn value(&self, colour: Colour) -> f64 {
        self.project(colour, self.from_colour)
    }

    pub fn guide(&self, colour: Colour) -> f64 {
        self.project(colour, self.to_guide)
    }

    fn project(&self, colour: Colour, weights: [f64; 3]) -> f64 {
        (0..3).map(|c| (f64::from(colour[c]) - f64::from(self.centre[c])) * weights[c]).sum()
    }

    /// A value of the guide in sample units: for luma, the mean of the three colours.
    pub fn brightness(&self, guide: f64) -> f64 {
        self.units.sample((guide - self.guide([0.0; 3])) / self.to_guide.iter().sum::<f64>())
    }

    /// Undoes [`Channel::brightness`].
    pub fn guide_at(&self, brightness: f64) -> f64 {
        let colour = (brightness - self.units.offset) / self.units.unit;
        self.guide([0.0; 3]) + colour * self.to_guide.iter().sum::<f64>()
    }

    pub fn is_chroma(&self) -> bool {
        self.to_guide != self.from_colour
    }

    /// The channels in which `image` is solved. `keeps_apart` rules out luma and chroma.
    pub fn all(
        image: &View,
        survey: &Survey,
        units: Units,
        mode: Channels,
        keeps_apart: bool,
    ) -> Vec<Self> {
        let centre = survey.medians();
        let scale = survey.spread(centre);
        let channel = |name, forward: [f64; 3], back: [f64; 3]| Channel {
            name,
            centre,
            from_colour: forward.map(|weight| weight / scale),
            to_guide: forward.map(|weight| weight / scale),
            to_colour: back.map(|weight| weight * scale),
            scale: scale * units.unit,
            contrast: 1.0,
            units,
        };
        let has_unused_colour = || {
            let [low, high] = survey.extremes;
            (0..3).any(|c| low[c] == high[c])
        };
        let axes = match mode {
            _ if image.shape().layout.colours() == 1 => None,
            Channels::Auto if image.is_grey() => None,
            _ if keeps_apart => Some(SEPARATE),
            Channels::Auto if has_unused_colour() => Some(SEPARATE),
            Channels::Auto | Channels::Rgb => Some(OPPONENT),
            Channels::Independent => Some(SEPARATE),
        };
        let unit_channel = |(name, axis): Axis| channel(name, unit(axis), unit(axis));
        let grey = || vec![channel("grey", [1., 0., 0.], [1.; 3])];
        let mut channels = axes.map_or_else(grey, |axes| axes.map(unit_channel).to_vec());
        if axes == Some(OPPONENT) {
            let luma = channels[0].from_colour;
            channels.iter_mut().for_each(|channel| channel.to_guide = luma);
        }
        for channel in &mut channels {
            // The bounds keep out wild values, and constant channels.
            let energy: f64 =
                survey.thinned.iter().map(|&c| channel.value(c).powi(2).min(1e8)).sum();
            channel.contrast = (energy / survey.thinned.len().max(1) as f64).sqrt().max(1e-3);
        }
        channels
    }
}
