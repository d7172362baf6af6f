//! Files through the library, with no device.

mod arrays;
mod build;
mod conversions;
mod damage;
mod fits;
mod jpeg;
mod scratch;
mod stacks;
mod tiff;
