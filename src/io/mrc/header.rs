//! What the fields of a header mean for axes, samples and history.

use super::statistics::Statistics;
use crate::io::AxisKind::{Q, S, X, Y, Z};
use crate::io::raw::Number::{self, Float, Signed, Unsigned};
use crate::io::raw::Storage;
use crate::io::{Axes, Cause, history, units};
use mrc::FileEndian;
use std::io::Read;

pub const BYTES: usize = 1024;
const LABEL_BYTES: usize = 80;
const MAX_LABELS: usize = 10;
const MICROMETRES_PER_ANGSTROM: f64 = 1e-4;
/// Each mode, with the meaning and the bytes of its samples.
const MODES: [(i32, Number, usize); 5] =
    [(0, Signed, 1), (1, Signed, 2), (2, Float, 4), (6, Unsigned, 2), (12, Float, 2)];
/// The space groups of a stack of images, of a volume, and of a stack of volumes.
const IMAGES: i32 = 0;
const VOLUME: i32 = 1;
const VOLUMES: i32 = 401;
/// IMOD's stamp and flags, as offsets into the spare bytes.
const IMOD_STAMP: usize = 56;
const IMOD_FLAGS: usize = 60;

/// Whether a file that starts so has the mark of the format, which old files lack.
pub fn has_mark(start: &[u8]) -> bool {
    matches!(start.get(208..212), Some(b"MAP " | b"MAP\0"))
}

/// Whether it assigns its columns, rows and sections to the three axes of the cell.
pub fn has_axis_order(start: &[u8]) -> bool {
    let words = start.get(64..76).unwrap_or_default().as_chunks().0;
    [i32::from_le_bytes, i32::from_be_bytes].into_iter().any(|decode| {
        (1..=3).all(|axis| words.iter().any(|&word| decode(word).unsigned_abs() == axis))
    })
}

#[derive(Debug, Clone, PartialEq)]
pub struct Header(mrc::Header);

impl Header {
    pub fn read(file: &mut impl Read) -> Result<Self, Cause> {
        let mut bytes = [0; BYTES];
        file.read_exact(&mut bytes).map_err(|_| "the MRC file is truncated")?;
        Ok(Self(mrc::Header::decode_from_bytes(&bytes)))
    }

    /// For an array that has Z just before Y and X.
    pub fn new(axes: &Axes) -> Result<Self, Cause> {
        let mut fields = mrc::Header::new();
        let (sections, depth) = (axes.plane_count() * axes.length(S), axes.length(Z));
        let is_volume =
            depth > 1 && (axes.certain_kinds().any(|kind| kind == Z) || axes.spacing(Z).is_some());
        [fields.nx, fields.ny] = [axes.length(X).try_into()?, axes.length(Y).try_into()?];
        [fields.nz, fields.mx, fields.my] = [sections.try_into()?, fields.nx, fields.ny];
        [fields.ispg, fields.mz] = match is_volume {
            true => [if depth < sections { VOLUMES } else { VOLUME }, depth.try_into()?],
            false => [IMAGES, 1],
        };
        [fields.xlen, fields.ylen, fields.zlen] = [0.0; 3];
        let mut header = Self(fields);
        header.set_voxel(axes.voxel());
        Ok(header)
    }

    pub fn to_bytes(&self) -> [u8; BYTES] {
        let (mut bytes, machst) = ([0; BYTES], self.0.detect_endian().to_machst());
        mrc::Header { map: *b"MAP ", machst, ..self.0 }.encode_to_bytes(&mut bytes);
        bytes
    }

    pub fn data_offset(&self) -> usize {
        self.0.data_offset()
    }

    pub fn is_big_endian(&self) -> bool {
        self.0.detect_endian() == FileEndian::BigEndian
    }

    /// The byte that holds IMOD's flag for signed bytes, if IMOD has stamped the file.
    fn imod_flags(&self) -> Option<usize> {
        let (stamp, lowest) = if self.is_big_endian() { (b"DOMI", 3) } else { (b"IMOD", 0) };
        self.0.extra[IMOD_STAMP..].starts_with(stamp).then_some(IMOD_FLAGS + lowest)
    }

    pub fn storage(&self) -> Result<Storage, Cause> {
        let mode = self.0.mode;
        let &(_, number, bytes) = MODES.iter().find(|row| row.0 == mode).ok_or_else(|| match mode {
            3 | 4 => "MRC with complex numbers is not supported".into(),
            16 => "MRC with colours is not supported".into(),
            101 => "MRC with 4-bit samples is not supported; widen them with IMOD's `newstack -mode 1`".into(),
            _ => format!("the MRC file is damaged: its mode is {mode}"),
        })?;
        let is_unsigned =
            mode == 0 && self.imod_flags().is_some_and(|at| self.0.extra[at] & 1 == 0);
        let number = if is_unsigned { Unsigned } else { number };
        Ok(Storage { number, bytes, is_big_endian: self.is_big_endian() })
    }

    pub fn set_storage(&mut self, storage: Storage) -> Result<(), Cause> {
        if self.storage().is_ok_and(|own| own == storage) {
            return Ok(());
        }
        let row = MODES.iter().find(|row| (row.1, row.2) == (storage.number, storage.bytes));
        self.0.mode = row.ok_or("MRC cannot hold these samples")?.0;
        if let Some(flags) = self.imod_flags() {
            self.0.extra[flags] |= 1;
        }
        Ok(())
    }

    /// For sections, rows and columns, the index of their axis of the cell.
    fn cell_axes(&self) -> [usize; 3] {
        let axes = [self.0.maps, self.0.mapr, self.0.mapc].map(|axis| axis.unsigned_abs() as usize);
        if (1..=3).all(|axis| axes.contains(&axis)) { axes.map(|axis| axis - 1) } else { [2, 1, 0] }
    }

    pub fn axes(&self) -> Result<Axes, Cause> {
        let mrc::Header { nx, ny, nz, mz, nsymbt, .. } = self.0;
        if nx.min(ny).min(nz).min(nsymbt) < 0 {
            return Err("the MRC file is damaged: its header has a negative size".into());
        }
        let outer = match self.0.is_volume_stack() && mz > 0 && nz % mz == 0 {
            true => vec![(Some(Q), nz / mz), (Some(Z), mz)],
            false => vec![((!self.0.is_image_stack()).then_some(Z), nz)],
        };
        let outer = outer.into_iter().filter(|extent| extent.1 != 1);
        let extents = outer.chain([(Some(Y), ny), (Some(X), nx)]);
        let sides = self.cell_axes().map(|axis| units::decimal(self.0.voxel_size()[axis]));
        // The images of a stack lie no distance apart, but some programs call a tomogram a stack.
        let has_depth = !self.0.is_image_stack() || mz == nz;
        Ok(Axes::new(extents.map(|(kind, length)| (kind, length as usize))).spaced(|kind| {
            let side = [Z, Y, X].iter().position(|&own| own == kind && (own != Z || has_depth))?;
            Some(sides[side] * MICROMETRES_PER_ANGSTROM)
        }))
    }

    /// In µm along Z, Y and X.
    pub fn set_voxel(&mut self, voxel: [Option<f64>; 3]) {
        if self.0.is_image_stack() && self.0.nz > 1 && voxel[0].is_some() {
            (self.0.ispg, self.0.mz) = (VOLUME, self.0.nz);
        }
        let axes = self.cell_axes();
        let mrc::Header { mx, my, mz, xlen, ylen, zlen, .. } = &mut self.0;
        let mut cell = [(mx, xlen), (my, ylen), (mz, zlen)];
        for (axis, side) in axes.into_iter().zip(voxel) {
            let (Some(side), (steps, length)) = (side, &mut cell[axis]) else { continue };
            **steps = (**steps).max(1);
            **length = (f64::from(**steps) * side / MICROMETRES_PER_ANGSTROM) as f32;
        }
    }

    pub fn set_statistics(&mut self, statistics: &Statistics) {
        let (fields, unknown) = (&mut self.0, mrc::Header::new());
        [fields.dmin, fields.dmax, fields.dmean, fields.rms] = statistics
            .summary()
            .map_or([unknown.dmin, unknown.dmax, unknown.dmean, unknown.rms], |all| {
                all.map(|value| value as f32)
            });
    }

    /// Those that are in use and not blank.
    fn labels(&self) -> impl Iterator<Item = &[u8]> {
        let counted = self.0.label.chunks(LABEL_BYTES).take(self.0.nlabl.max(0) as usize);
        counted.filter(|label| label.iter().any(|byte| !matches!(byte, 0 | b' ')))
    }

    pub fn history(&self) -> Vec<String> {
        history::ours_in_records(self.labels())
    }

    /// Where the labels run out, the oldest give way, except the first, which names the origin.
    pub fn add_history(&mut self, line: &str) {
        let mut labels: Vec<_> = self.labels().map(<[u8]>::to_vec).collect();
        for part in line.as_bytes().chunks(LABEL_BYTES).take(MAX_LABELS - 1) {
            if labels.len() == MAX_LABELS {
                labels.remove(1);
            }
            labels.push([part, &[b' '; LABEL_BYTES][part.len()..]].concat());
        }
        self.0.nlabl = labels.len() as i32;
        self.0.label.fill(0);
        self.0.label[..labels.len() * LABEL_BYTES].copy_from_slice(&labels.concat());
    }
}
