//! Kernels: joining their sources and compiling each variant once.

use super::device::{Gpu, lock};
use super::unroll::unroll;
use rayon::prelude::*;
use std::collections::HashSet;
use std::fmt::Display;

/// The text of `shaders/NAME.wgsl`.
macro_rules! shader {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $name, ".wgsl"))
    };
}
pub(crate) use shader;

/// Invocations per workgroup. No kernel shares memory within a group.
pub(super) const GROUP_SIZE: u32 = 64;

/// WGSL sources that define `run(index)`, and the constants that they expect.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Kernel {
    pub(super) label: &'static str,
    sources: Vec<&'static str>,
    constants: Vec<(&'static str, String)>,
}

impl Kernel {
    pub fn new(label: &'static str, source: &'static str) -> Self {
        let sources = vec![shader!("shared/invocation"), source];
        Self { label, sources, constants: Vec::new() }.constant("GROUP_SIZE", GROUP_SIZE)
    }

    pub fn include(mut self, source: &'static str) -> Self {
        self.sources.push(source);
        self
    }

    /// Declares a `const`. An `override` would not do: it cannot size an array in a function.
    pub fn constant(mut self, name: &'static str, value: impl Display) -> Self {
        self.constants.push((name, value.to_string()));
        self
    }

    fn source(&self) -> String {
        let count = |name: &str| self.constants.iter().find(|pair| pair.0 == name)?.1.parse().ok();
        let declare = |(name, value): &(_, String)| format!("const {name} = {value};\n");
        unroll(&self.sources.concat(), &count)
            + &self.constants.iter().map(declare).collect::<String>()
    }
}

impl Gpu {
    /// Compiles the kernels that are new, on all cores.
    pub(super) fn compile<'a>(&self, kernels: impl Iterator<Item = &'a Kernel>) {
        let new: HashSet<_> =
            kernels.filter(|kernel| !lock(&self.pipelines).contains_key(kernel)).collect();
        let compiled: Vec<_> =
            new.into_par_iter().map(|kernel| (kernel.clone(), self.translate(kernel))).collect();
        lock(&self.pipelines).extend(compiled);
    }

    /// Of a kernel that has been compiled.
    pub(super) fn pipeline(&self, kernel: &Kernel) -> wgpu::ComputePipeline {
        lock(&self.pipelines)[kernel].clone()
    }

    fn translate(&self, kernel: &Kernel) -> wgpu::ComputePipeline {
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(kernel.label),
            source: wgpu::ShaderSource::Wgsl(kernel.source().into()),
        };
        let module = self.device.create_shader_module(descriptor);
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(kernel.label),
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions::default(),
            cache: None,
        })
    }
}

/// The byte offset of each member of a WGSL struct, and the struct's size.
#[cfg(test)]
pub(crate) fn struct_layout(kernel: &Kernel, name: &str) -> (Vec<(String, usize)>, usize) {
    let module = wgpu::naga::front::wgsl::parse_str(&kernel.source()).unwrap();
    let (_, found) = module.types.iter().find(|(_, t)| t.name.as_deref() == Some(name)).unwrap();
    let wgpu::naga::TypeInner::Struct { members, span } = &found.inner else {
        panic!("{name} is not a struct");
    };
    let offsets = members.iter().map(|m| (m.name.clone().unwrap(), m.offset as usize));
    (offsets.collect(), *span as usize)
}
