//! The metadata files of a group or an array.

use crate::io::file::PartialFolder;
use crate::io::{Cause, history};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};

/// Version 3 has all in one file. Version 2 has the attributes apart.
const V3: &str = "zarr.json";
const V2_ARRAY: &str = ".zarray";
const V2_GROUP: &str = ".zgroup";
const V2_ATTRIBUTES: &str = ".zattrs";
pub const FILES: [&str; 4] = [V3, V2_ARRAY, V2_GROUP, V2_ATTRIBUTES];
/// The attribute that lists what this program did.
const HISTORY: &str = env!("CARGO_PKG_NAME");

/// Whether `path` is a folder that holds a Zarr group or array, whatever its name.
pub fn is_zarr(path: impl AsRef<Path>) -> bool {
    [V3, V2_ARRAY, V2_GROUP].iter().any(|name| path.as_ref().join(name).is_file())
}

/// A group or an array.
#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    /// Relative to the root.
    pub path: PathBuf,
    /// An object with all but the attributes.
    pub fields: Value,
    /// An object.
    pub attributes: Value,
}

impl Node {
    pub fn open(root: &Path, path: &Path) -> Result<Self, Cause> {
        let parse = |name: &str| -> Result<Option<Map<_, _>>, Cause> {
            let name = path.join(name);
            let fault = |cause: &dyn std::fmt::Display| format!("{}: {cause}", name.display());
            match std::fs::read(root.join(&name)) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
                Err(error) => Err(fault(&error).into()),
                Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| damaged(fault(&error))),
            }
        };
        let found = [V3, V2_ARRAY, V2_GROUP].into_iter().find_map(|name| parse(name).transpose());
        let mut fields = found.ok_or_else(|| match path.as_os_str().is_empty() {
            true => {
                format!("it is a folder without {V3}, {V2_GROUP} or {V2_ARRAY}, so it is no Zarr")
                    .into()
            }
            false => damaged(format!("it lacks {}", path.display())),
        })??;
        // A copy of the members' metadata would be out of date in an output.
        fields.shift_remove("consolidated_metadata");
        let attributes = match fields.shift_remove("attributes") {
            Some(Value::Object(attributes)) => attributes,
            _ => parse(V2_ATTRIBUTES)?.unwrap_or_default(),
        };
        Ok(Self { path: path.into(), fields: fields.into(), attributes: attributes.into() })
    }

    pub fn write(&self, folder: &PartialFolder) -> Result<(), Cause> {
        let add = |name, value: &Value| {
            Ok(folder.add(self.path.join(name), &*serde_json::to_vec_pretty(value)?)?)
        };
        if self.is_v3() {
            let mut all = self.fields.clone();
            all["attributes"] = self.attributes.clone();
            return add(V3, &all);
        }
        add(V2_ATTRIBUTES, &self.attributes)?;
        add(if self.is_array() { V2_ARRAY } else { V2_GROUP }, &self.fields)
    }

    pub fn is_v3(&self) -> bool {
        self.fields["zarr_format"] == 3
    }

    pub fn is_array(&self) -> bool {
        self.fields.get("shape").is_some()
    }

    pub fn has_attributes(&self) -> bool {
        self.attributes.as_object().is_some_and(|all| all.keys().any(|key| key != HISTORY))
    }

    pub fn shape(&self) -> Result<Vec<usize>, Cause> {
        Vec::deserialize(&self.fields["shape"]).map_err(|_| damaged("an array has no valid shape"))
    }

    /// The attributes that OME defines. From 0.5 on they have a key of their own.
    pub fn ome(&self) -> &Value {
        self.attributes.get("ome").unwrap_or(&self.attributes)
    }

    pub fn ome_mut(&mut self) -> &mut Value {
        match self.attributes.get("ome") {
            Some(_) => &mut self.attributes["ome"],
            None => &mut self.attributes,
        }
    }

    pub fn history(&self) -> Vec<String> {
        history::ours(
            self.attributes[HISTORY].as_array().into_iter().flatten().filter_map(Value::as_str),
        )
    }

    pub fn add_history(&mut self, lines: Vec<String>) {
        if !lines.is_empty() {
            self.attributes[HISTORY] = [self.history(), lines].concat().into();
        }
    }
}

pub fn damaged(cause: impl std::fmt::Display) -> Cause {
    format!("the Zarr is damaged: {cause}").into()
}
