//! Files through the library, with no device.

mod arrays;
