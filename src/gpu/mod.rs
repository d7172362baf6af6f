//! The only user of wgpu. Algorithms describe [`Kernel`]s and record work; this module runs it.

mod adapter;
mod device;
mod kernel;
mod recording;
mod resource;
#[cfg(test)]
mod tests;
mod timing;
mod unroll;

pub use adapter::{AdapterInfo, AdapterKind, adapters};
pub(crate) use device::Gpu;
#[cfg(test)]
pub(crate) use kernel::struct_layout;
pub(crate) use kernel::{Kernel, shader};
pub(crate) use recording::{Binding, Recording};
pub(crate) use resource::{Buffer, Plane};
pub use timing::KernelTime;
