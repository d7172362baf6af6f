//! Files through the library, with no device.

mod arrays;
mod axes;
mod build;
mod conversions;
mod damage;
mod fits;
mod foreign;
mod gaps;
mod history;
mod jpeg;
mod mrc;
mod nifti;
mod scratch;
mod stacks;
mod tiff;
mod tiles;
mod zarr;
