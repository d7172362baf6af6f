//! OME's description of an image: its axes, and the path and scale of each level.

use super::node::{Node, damaged};
use crate::io::AxisKind::{self, C, Q, T, X, Y, Z};
use crate::io::{Axes, Cause, units};
use serde::Deserialize;
use serde_json::Value;
use std::path::{Component, PathBuf};

const TRANSFORMATIONS: &str = "coordinateTransformations";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Multiscale {
    axes: Vec<Dimension>,
    pub datasets: Vec<Dataset>,
    #[serde(default)]
    coordinate_transformations: Option<Vec<Transformation>>,
}

#[derive(Deserialize)]
struct Dimension {
    name: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    unit: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dataset {
    pub path: PathBuf,
    #[serde(default)]
    coordinate_transformations: Option<Vec<Transformation>>,
}

#[derive(Deserialize)]
struct Transformation {
    scale: Option<Vec<f64>>,
}

/// Along one axis, of all the transformations together.
fn scale(transformations: &Option<Vec<Transformation>>, axis: usize) -> f64 {
    transformations.iter().flatten().filter_map(|step| step.scale.as_ref()?.get(axis)).product()
}

impl Dataset {
    pub fn scale(&self, axis: usize) -> f64 {
        scale(&self.coordinate_transformations, axis)
    }
}

/// The kind that the name of an axis stands for.
pub fn kind_of_name(name: &str) -> Option<AxisKind> {
    Some(match &*name.to_lowercase() {
        "t" | "time" => T,
        "z" | "depth" => Z,
        "c" | "channel" | "band" => C,
        "y" => Y,
        "x" => X,
        _ => return None,
    })
}

impl Multiscale {
    pub fn of(group: &Node) -> Result<Self, Cause> {
        let ome = group.ome();
        let all = ome["multiscales"].as_array().map_or(&[][..], Vec::as_slice);
        let [only] = all else {
            return Err(
                format!("it has {} images in one group, where one is needed", all.len()).into()
            );
        };
        let version = ome["version"].as_str().or(only["version"].as_str());
        if let Some(version) =
            version.filter(|own| !["0.4", "0.5"].iter().any(|known| own.starts_with(known)))
        {
            return Err(
                format!("it is OME-Zarr {version}, and only 0.4 and 0.5 are supported").into()
            );
        }
        let multiscale =
            Self::deserialize(only).map_err(|error| damaged(format!("multiscales: {error}")))?;
        // An output gets these paths, so they must stay inside it.
        let is_inside = |path: &PathBuf| {
            path.file_name().is_some()
                && path.components().all(|part| matches!(part, Component::Normal(_)))
        };
        if multiscale.datasets.is_empty()
            || !multiscale.datasets.iter().all(|level| is_inside(&level.path))
        {
            return Err(damaged("the paths of its levels must lie inside the image"));
        }
        Ok(multiscale)
    }

    /// Axes in space that have other names than x, y and z are taken in the usual order.
    fn kinds(&self) -> Vec<AxisKind> {
        let kind = |axis: &Dimension| match axis.kind.as_deref() {
            Some("time") => T,
            Some("channel") => C,
            _ => kind_of_name(&axis.name).unwrap_or(Q),
        };
        let mut kinds: Vec<_> = self.axes.iter().map(kind).collect();
        if !kinds.contains(&X) || !kinds.contains(&Y) {
            let all = kinds.iter_mut().zip(&self.axes).rev();
            let spatial = all.filter(|pair| pair.1.kind.as_deref() == Some("space"));
            spatial.zip([X, Y, Z]).for_each(|((kind, _), usual)| *kind = usual);
        }
        kinds
    }

    /// The step of the finest level, in the axis's own unit.
    fn step(&self, axis: usize) -> f64 {
        self.datasets[0].scale(axis) * scale(&self.coordinate_transformations, axis)
    }

    pub fn axes(&self, shape: &[usize]) -> Result<Axes, Cause> {
        let kinds = self.kinds();
        if kinds.len() != shape.len() || !kinds.contains(&X) || !kinds.contains(&Y) {
            return Err(damaged(format!("its axes do not describe an image of shape {shape:?}")));
        }
        Ok(Axes::new(kinds.iter().copied().map(Some).zip(shape.iter().copied())).spaced(|kind| {
            let axis = kinds.iter().position(|&own| own == kind)?;
            let unit = self.axes[axis].unit.as_deref()?;
            Some(
                self.step(axis)
                    * match kind {
                        T => units::seconds(unit)?,
                        Z | Y | X => units::micrometres(unit)?,
                        _ => return None,
                    },
            )
        }))
    }

    /// What gives this image the voxel of `axes`.
    pub fn stretches(&self, axes: &Axes) -> Vec<Stretch> {
        let stretch = |(axis, kind): (usize, AxisKind)| {
            let side = axes.spacing(kind).filter(|_| matches!(kind, Z | Y | X))?;
            let factor = Some(side / self.step(axis)).filter(|factor| factor.is_normal())?;
            Some(Stretch { axis: self.axes[axis].name.clone(), factor })
        };
        self.kinds().into_iter().enumerate().filter_map(stretch).collect()
    }
}

/// The factor that turns the coordinates along an axis into µm.
pub struct Stretch {
    axis: String,
    factor: f64,
}

impl Stretch {
    /// To an image or to its labels, which so keep their place on it.
    pub fn apply(&self, group: &mut Node) {
        fn list<'a>(
            object: &'a mut Value,
            key: &str,
        ) -> impl Iterator<Item = &'a mut Value> + use<'a> {
            object.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
        }
        for multiscale in list(group.ome_mut(), "multiscales") {
            let found =
                list(multiscale, "axes").enumerate().find(|pair| pair.1["name"] == self.axis);
            let Some((axis, description)) = found else { continue };
            description["unit"] = "micrometer".into();
            let stretch = |owner: &mut Value, keys: &[&str]| {
                for step in list(owner, TRANSFORMATIONS) {
                    for key in keys {
                        let Some(value) = list(step, key).nth(axis) else { continue };
                        *value = (value.as_f64().unwrap_or(0.0) * self.factor).into();
                    }
                }
            };
            list(multiscale, "datasets")
                .for_each(|level| stretch(level, &["scale", "translation"]));
            stretch(multiscale, &["translation"]);
        }
    }
}
