//! An array's data type, and the codecs that depend on it.

use super::node::Node;
use crate::io::Cause;
use crate::io::raw::Number::{self, Float, Signed, Unsigned};
use crate::io::raw::Storage;
use serde_json::{Value, json};

/// With their names in versions 2 and 3.
const NUMBERS: [(Number, &str, &str); 3] =
    [(Unsigned, "u", "uint"), (Signed, "i", "int"), (Float, "f", "float")];
/// Codecs that turn the samples into other numbers, by parameters that suit only one type.
const TIED_TO_TYPE: [&str; 4] = ["bitround", "fixedscaleoffset", "packbits", "delta"];

impl Node {
    /// As the chunks are decoded: in this machine's byte order.
    pub fn storage(&self) -> Result<Storage, Cause> {
        let name = &self.fields[if self.is_v3() { "data_type" } else { "dtype" }];
        let text = name.as_str().unwrap_or_default().trim_start_matches(['<', '>', '|']);
        let sizes = NUMBERS.iter().flat_map(|row| [1, 2, 4, 8].map(|bytes| (row.0, bytes)));
        let mut all = sizes.map(|(number, bytes)| Storage {
            number,
            bytes,
            is_big_endian: cfg!(target_endian = "big"),
        });
        let found =
            all.find(|&storage| self.type_name(storage) == text && storage.sample_type().is_ok());
        Ok(found.ok_or_else(|| format!("it holds {name}, not real numbers"))?)
    }

    fn type_name(&self, Storage { number, bytes, .. }: Storage) -> String {
        let (_, v2, v3) = NUMBERS.iter().find(|row| row.0 == number).expect("all are listed");
        if self.is_v3() { format!("{v3}{}", 8 * bytes) } else { format!("{v2}{bytes}") }
    }

    /// The chunks and the compression stay.
    pub fn set_storage(&mut self, storage: Storage) {
        if self.storage().is_ok_and(|own| own == storage) {
            return;
        }
        let name = self.type_name(storage);
        self.fields["fill_value"] = 0.into();
        if self.is_v3() {
            self.fields["data_type"] = name.into();
            refit(&mut self.fields["codecs"], storage.bytes);
        } else {
            self.fields["dtype"] =
                format!("{}{name}", if storage.bytes == 1 { '|' } else { '<' }).into();
            self.fields["filters"] = Value::Null;
        }
    }
}

/// Sets codecs of version 3 up for samples of so many bytes.
fn refit(codecs: &mut Value, bytes: usize) {
    let Some(codecs) = codecs.as_array_mut() else { return };
    let name = |codec: &Value| {
        codec["name"].as_str().or(codec.as_str()).unwrap_or_default().replace("numcodecs.", "")
    };
    codecs.retain(|codec| !TIED_TO_TYPE.contains(&&*name(codec)));
    for codec in codecs {
        if name(codec) == "bytes" {
            *codec = json!({"name": "bytes", "configuration": {"endian": "little"}});
        } else if let Some(size) = codec.pointer_mut("/configuration/typesize") {
            *size = bytes.into();
        } else if let Some(inner) = codec.pointer_mut("/configuration/codecs") {
            refit(inner, bytes);
        }
    }
}
