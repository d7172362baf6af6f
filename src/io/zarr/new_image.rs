//! An OME-Zarr 0.5 image for planes from another format.

use super::node::Node;
use super::{Level, Structure};
use crate::io::Axes;
use crate::io::AxisKind::{C, Q, S, T, X, Y, Z};
use crate::io::arrangement::Order;
use crate::io::raw::Storage;
use serde_json::json;

/// OME prescribes it, and has one axis for Q, C and S.
pub const ORDER: Order = [T, Q, C, S, Z];
/// A chunk is a tile of one plane with this side. The coarsest level fits into one.
const TILE_SIDE: usize = 512;

impl Structure {
    /// Each level halves Y and X.
    pub(super) fn new(axes: &Axes, storage: Storage) -> Self {
        let length = |kind| if kind == C { axes.channel_count() } else { axes.length(kind) };
        let is_halved = |kind| matches!(kind, Y | X);
        let kinds: Vec<_> = [T, C, Z, Y, X]
            .into_iter()
            .filter(|&kind| is_halved(kind) || length(kind) > 1)
            .collect();
        let names: Vec<_> = kinds.iter().map(|kind| kind.to_string().to_lowercase()).collect();
        let describe = |(&kind, name)| {
            let (role, unit) = match kind {
                T => ("time", "second"),
                C => ("channel", ""),
                _ => ("space", "micrometer"),
            };
            match axes.spacing(kind) {
                Some(_) => json!({"name": name, "type": role, "unit": unit}),
                None => json!({"name": name, "type": role}),
            }
        };

        let (mut levels, mut datasets) = (Vec::new(), Vec::new());
        for number in 0..=length(Y).max(length(X)).div_ceil(TILE_SIDE).next_power_of_two().ilog2() {
            let (mut shape, mut chunk, mut scale, mut translation) =
                (vec![], vec![], vec![], vec![]);
            for &kind in &kinds {
                let (factor, side) =
                    if is_halved(kind) { (1 << number, TILE_SIDE) } else { (1, 1) };
                let step = axes.spacing(kind).unwrap_or(1.0);
                shape.push(length(kind).div_ceil(factor));
                chunk.push(length(kind).div_ceil(factor).min(side));
                scale.push(step * factor as f64);
                // Coordinates are those of a pixel's centre.
                translation.push(step * (factor - 1) as f64 / 2.0);
            }
            datasets.push(json!({"path": number.to_string(), "coordinateTransformations": [
                {"type": "scale", "scale": scale},
                {"type": "translation", "translation": translation},
            ]}));
            let fields = json!({
                "zarr_format": 3,
                "node_type": "array",
                "shape": shape,
                "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk}},
                "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
                "codecs": ["bytes", {"name": "zstd", "configuration": {"level": 1, "checksum": true}}],
                "dimension_names": names,
            });
            let mut array = Node { path: number.to_string().into(), fields, attributes: json!({}) };
            array.set_storage(storage);
            levels.push(Level { array, scale });
        }
        let described: Vec<_> = kinds.iter().zip(&names).map(describe).collect();
        let image = Node {
            path: "".into(),
            fields: json!({"zarr_format": 3, "node_type": "group"}),
            attributes: json!({"ome": {"version": "0.5", "multiscales": [
                {"name": "image", "type": "mean", "axes": described, "datasets": datasets},
            ]}}),
        };
        Self { groups: vec![image], levels, source: None, storage, axes: axes.clone() }
    }
}
