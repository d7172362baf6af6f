//! A header and its extensions. The `nifti` crate parses the fields. It writes only whole volumes
//! from memory, so the few fields that change are set here, and the others keep their bytes.

use crate::io::AxisKind::{C, Q, S, T, X, Y, Z};
use crate::io::raw::Number::{self, Float, Signed, Unsigned};
use crate::io::raw::{self, Storage};
use crate::io::{Axes, Cause, history, units};
use bytemuck::Pod;
use nifti::{Endianness, Extension, NiftiHeader, NiftiType};
use std::io::Read;

pub const TRUNCATED: &str = "the NIfTI file is truncated";
pub const MAX_LENGTH: usize = i16::MAX as usize;
const FIELD_BYTES: usize = 348;
/// With the four bytes that announce extensions.
const BYTES: usize = 352;
const EXTENSION_HEAD_BYTES: usize = 8;
const COMMENT: i32 = 6;

/// The offsets of fields.
mod at {
    pub const DIM: usize = 40;
    pub const DATATYPE: usize = 70;
    pub const PIXDIM: usize = 76;
    pub const VOX_OFFSET: usize = 108;
    pub const SCL_SLOPE: usize = 112;
    pub const XYZT_UNITS: usize = 123;
    pub const SFORM_CODE: usize = 254;
    pub const SROW: usize = 280;
    pub const MAGIC: usize = 344;
}

/// Each type, with the meaning and the bytes of a sample, and the samples in a voxel.
const TYPES: [(NiftiType, Number, usize, usize); 12] = [
    (NiftiType::Uint8, Unsigned, 1, 1),
    (NiftiType::Int8, Signed, 1, 1),
    (NiftiType::Uint16, Unsigned, 2, 1),
    (NiftiType::Int16, Signed, 2, 1),
    (NiftiType::Uint32, Unsigned, 4, 1),
    (NiftiType::Int32, Signed, 4, 1),
    (NiftiType::Uint64, Unsigned, 8, 1),
    (NiftiType::Int64, Signed, 8, 1),
    (NiftiType::Float32, Float, 4, 1),
    (NiftiType::Float64, Float, 8, 1),
    (NiftiType::Rgb24, Unsigned, 1, 3),
    (NiftiType::Rgba32, Unsigned, 1, 4),
];

/// The bits of `xyzt_units` for lengths and for times, and the codes that new files get.
const LENGTH_BITS: u8 = 0o7;
const TIME_BITS: u8 = 0o70;
const MILLIMETRES: u8 = 2;
const SECONDS: u8 = 8;

pub fn has_mark(start: &[u8]) -> bool {
    start.get(at::MAGIC..FIELD_BYTES) == Some(b"n+1\0")
}

#[derive(Debug, Clone, PartialEq)]
pub struct Header {
    bytes: [u8; BYTES],
    is_big_endian: bool,
    extensions: Vec<Extension>,
}

impl Header {
    /// Leaves `file` at the first sample.
    pub fn read(file: &mut impl Read) -> Result<Self, Cause> {
        let mut bytes = [0; BYTES];
        file.read_exact(&mut bytes).map_err(|_| TRUNCATED)?;
        let fields = NiftiHeader::from_reader(&bytes[..]).map_err(damaged)?;
        let is_big_endian = fields.endianness == Endianness::Big;
        let (mut gap, length) =
            (Vec::new(), (fields.vox_offset as u64).saturating_sub(BYTES as u64));
        if (file.take(length).read_to_end(&mut gap)? as u64) < length {
            return Err(TRUNCATED.into());
        }
        let (mut extensions, mut rest) =
            (Vec::new(), if bytes[FIELD_BYTES] == 0 { &[] } else { &gap[..] });
        while let Some(&(mut head)) = rest.first_chunk::<EXTENSION_HEAD_BYTES>() {
            raw::reorder(&mut head, 4, is_big_endian);
            let [size, code]: [i32; 2] = bytemuck::cast(head);
            // The rest is padding.
            if size == 0 {
                break;
            }
            let data = rest.get(EXTENSION_HEAD_BYTES..size as usize);
            extensions.push(Extension::new(
                code,
                data.ok_or_else(|| damaged("an extension has a wrong size"))?.into(),
            ));
            rest = &rest[size as usize..];
        }
        Ok(Self { bytes, is_big_endian, extensions })
    }

    /// With a grid that is aligned to the world's axes.
    pub fn new(axes: &Axes) -> Self {
        const ALIGNED: i16 = 2;
        let mut header = Self { bytes: [0; BYTES], is_big_endian: false, extensions: Vec::new() };
        header.set(0, &[FIELD_BYTES as i32]);
        header.set(at::MAGIC, b"n+1\0");
        header.set(at::PIXDIM, &[1_f32; 8]);
        header.set(at::SFORM_CODE, &[ALIGNED]);
        header.set(at::SROW, &[1_f32, 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0.]);
        header.set_voxel(axes.voxel());
        // One unit serves all three axes, so a side of 1 would pass for a measured one.
        if axes.length(Z) > 1 && matches!(axes.voxel(), [None, _, Some(_)]) {
            header.set(at::PIXDIM + 4 * 3, &[0_f32]);
        }
        if let Some(seconds) = axes.spacing(T) {
            header.set(at::PIXDIM + 4 * 4, &[seconds as f32]);
            header.bytes[at::XYZT_UNITS] |= SECONDS;
        }
        header
    }

    fn fields(&self) -> NiftiHeader {
        NiftiHeader::from_reader(&self.bytes[..]).expect("it was parsed before, or has the mark")
    }

    fn encoded<T: Pod>(&self, values: &[T]) -> Vec<u8> {
        let mut bytes = bytemuck::cast_slice(values).to_vec();
        raw::reorder(&mut bytes, size_of::<T>(), self.is_big_endian);
        bytes
    }

    fn set<T: Pod>(&mut self, offset: usize, values: &[T]) {
        let bytes = self.encoded(values);
        self.bytes[offset..][..bytes.len()].copy_from_slice(&bytes);
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        let mut extensions = Vec::new();
        for extension in &self.extensions {
            extensions.extend(self.encoded(&[extension.size(), extension.code()]));
            extensions.extend(extension.data());
        }
        extensions.resize(extensions.len().next_multiple_of(16), 0);
        self.set(at::VOX_OFFSET, &[(BYTES + extensions.len()) as f32]);
        self.set(FIELD_BYTES, &[u8::from(!extensions.is_empty())]);
        [&self.bytes[..], &extensions].concat()
    }

    pub fn is_big_endian(&self) -> bool {
        self.is_big_endian
    }

    /// With the samples in a voxel.
    pub fn storage(&self) -> Result<(Storage, usize), Cause> {
        let own = self.fields().data_type().map_err(damaged)?;
        let row = TYPES.iter().find(|row| row.0 == own);
        let &(_, number, bytes, samples) =
            row.ok_or_else(|| format!("NIfTI with {own:?} samples is not supported"))?;
        Ok((Storage { number, bytes, is_big_endian: self.is_big_endian }, samples))
    }

    pub fn set_storage(&mut self, storage: Storage, samples: usize) -> Result<(), Cause> {
        let row = TYPES
            .iter()
            .find(|row| (row.1, row.2, row.3) == (storage.number, storage.bytes, samples));
        let code = row.ok_or("NIfTI cannot hold these samples")?.0;
        self.set(at::DATATYPE, &[code as i16, (8 * storage.bytes * samples) as i16]);
        Ok(())
    }

    /// The slope and the intercept, unless they leave the samples as they are.
    pub fn scaling(&self) -> Option<[f64; 2]> {
        let NiftiHeader { scl_slope, scl_inter, .. } = self.fields();
        let both = [scl_slope, if scl_inter.is_finite() { scl_inter } else { 0.0 }];
        (scl_slope.is_normal() && both != [1.0, 0.0]).then(|| both.map(f64::from))
    }

    pub fn set_scaling(&mut self, scaling: Option<[f64; 2]>) {
        if scaling != self.scaling() {
            self.set(at::SCL_SLOPE, &scaling.unwrap_or([1.0, 0.0]).map(|value| value as f32));
        }
    }

    /// The µm in its unit of length. Without a unit it is the millimetre, by common use.
    fn micrometres(&self) -> f64 {
        match self.bytes[at::XYZT_UNITS] & LENGTH_BITS {
            1 => 1e6,
            3 => 1.0,
            _ => 1e3,
        }
    }

    /// Axes of length 1 are left out.
    pub fn axes(&self) -> Result<Axes, Cause> {
        let (fields, samples) = (self.fields(), self.storage()?.1);
        let lengths = fields.dim().map_err(damaged)?;
        if lengths.len() < 2 {
            return Err("it has one axis, so it is no image".into());
        }
        let lengths = lengths.iter().map(|&length| usize::from(length));
        let extents =
            [(S, samples)].into_iter().chain([X, Y, Z, T, C, Q, Q].into_iter().zip(lengths));
        let mut extents: Vec<_> =
            extents.filter(|&(kind, length)| length != 1 || matches!(kind, X | Y)).collect();
        extents.reverse();
        let has_lengths = fields.xyzt_units & LENGTH_BITS != 0 || fields.pixdim[1..4] != [1.0; 3];
        let seconds = match fields.xyzt_units & TIME_BITS {
            SECONDS => Some(1.0),
            16 => Some(1e-3),
            24 => Some(1e-6),
            _ => None,
        };
        Ok(Axes::new(extents.into_iter().map(|(kind, length)| (Some(kind), length))).spaced(
            |kind| {
                let axis = [X, Y, Z, T].iter().position(|&own| own == kind)?;
                let unit =
                    if kind == T { seconds } else { has_lengths.then(|| self.micrometres()) };
                Some(units::decimal(fields.pixdim[1 + axis].abs()) * unit?)
            },
        ))
    }

    /// For an array in the order C, T, Z, Y, X.
    pub fn set_shape(&mut self, axes: &Axes) -> Result<(), Cause> {
        let lengths = lengths(axes);
        let count =
            lengths.iter().rposition(|&length| length > 1).map_or(2, |last| 2.max(last + 1));
        let mut dim = [1_i16; 8];
        for (field, length) in dim.iter_mut().zip([count].into_iter().chain(lengths)) {
            *field = length.try_into()?;
        }
        self.set(at::DIM, &dim);
        Ok(())
    }

    /// In µm along Z, Y and X. The grid keeps its origin and its directions.
    pub fn set_voxel(&mut self, voxel: [Option<f64>; 3]) {
        let fields = self.fields();
        let mut rows = [fields.srow_x, fields.srow_y, fields.srow_z];
        for (axis, side) in voxel.into_iter().rev().enumerate() {
            let Some(side) = side.map(|side| (side / self.micrometres()) as f32) else { continue };
            self.set(at::PIXDIM + 4 * (1 + axis), &[side]);
            let old = rows.iter().fold(0.0, |length: f32, row| length.hypot(row[axis]));
            if old > 0.0 {
                rows.iter_mut().for_each(|row| row[axis] *= side / old);
            }
            if fields.xyzt_units & LENGTH_BITS == 0 {
                self.bytes[at::XYZT_UNITS] |= MILLIMETRES;
            }
        }
        self.set(at::SROW, rows.as_flattened());
    }

    pub fn history(&self) -> Vec<String> {
        let comments = self.extensions.iter().filter(|extension| extension.code() == COMMENT);
        history::ours(comments.map(Extension::data))
    }

    pub fn add_history(&mut self, line: &str) {
        self.extensions.push(Extension::from_str(COMMENT, line));
    }
}

/// Of the axes of a new file, the fastest first.
pub fn lengths(axes: &Axes) -> [usize; 5] {
    [axes.length(X), axes.length(Y), axes.length(Z), axes.length(T), axes.channel_count()]
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("the NIfTI file is damaged: {cause}")
}
