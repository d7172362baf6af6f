//! Finding the adapters and choosing one.

use crate::{Error, Result};
use std::fmt;

/// The kinds of adapter, fastest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AdapterKind {
    /// A graphics card with its own memory.
    Discrete,
    /// A GPU that shares the host's memory.
    Integrated,
    /// A GPU behind a hypervisor, or of unknown kind.
    Other,
    /// A driver that runs the shaders on the CPU.
    Software,
}

impl fmt::Display for AdapterKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Discrete => "discrete GPU",
            Self::Integrated => "integrated GPU",
            Self::Other => "GPU",
            Self::Software => "software",
        })
    }
}

/// A device that can run the shaders.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct AdapterInfo {
    /// The name that the driver gives it.
    pub name: String,
    /// Hardware or software.
    pub kind: AdapterKind,
    /// `vulkan`, `metal` or `dx12`.
    pub backend: &'static str,
    /// The driver's name and version.
    pub driver: String,
    /// Tells identical cards apart. Empty if the driver does not report it.
    pub pci_bus_id: String,
}

impl AdapterInfo {
    fn of(adapter: &wgpu::Adapter) -> Self {
        let info = adapter.get_info();
        Self {
            name: info.name,
            kind: match info.device_type {
                wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
                wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
                wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => AdapterKind::Other,
                wgpu::DeviceType::Cpu => AdapterKind::Software,
            },
            backend: info.backend.to_str(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            pci_bus_id: info.device_pci_bus_id,
        }
    }
}

/// Lists the adapters, best first. The first is the default.
///
/// # Errors
/// [`Error::NoAdapter`] if there is none.
pub fn adapters() -> Result<Vec<AdapterInfo>> {
    Ok(enumerate()?.0)
}

pub(super) const REQUIRED_FEATURES: wgpu::Features = wgpu::Features::IMMEDIATES;

/// The adapter with this index or part of a name, or else the best one.
pub(super) fn choose(wanted: Option<&str>) -> Result<(AdapterInfo, wgpu::Adapter)> {
    let (mut infos, mut handles) = enumerate()?;
    let index = wanted.map_or(Ok(0), |wanted| position(&infos, wanted))?;
    Ok((infos.swap_remove(index), handles.swap_remove(index)))
}

fn enumerate() -> Result<(Vec<AdapterInfo>, Vec<wgpu::Adapter>)> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let instance = wgpu::Instance::new(descriptor);
    let mut found: Vec<_> = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()))
        .into_iter()
        .filter(|adapter| adapter.features().contains(REQUIRED_FEATURES))
        .map(|adapter| (AdapterInfo::of(&adapter), adapter))
        .collect();
    if found.is_empty() {
        return Err(Error::NoAdapter);
    }
    found.sort_by_key(|(info, _)| rank(info));
    Ok(found.into_iter().unzip())
}

/// A card appears once per backend. Vulkan comes first because the tests run on it.
pub(super) fn rank(info: &AdapterInfo) -> impl Ord + use<> {
    (info.kind, info.backend != "vulkan", info.pci_bus_id.clone())
}

/// A number that is no index, such as 4090, is looked for in the names.
pub(super) fn position(infos: &[AdapterInfo], wanted: &str) -> Result<usize> {
    let part = wanted.to_lowercase();
    let by_name = || {
        let is_digit = part.len() == 1 && part.parse::<u8>().is_ok();
        infos.iter().position(|info| !is_digit && info.name.to_lowercase().contains(&part))
    };
    let by_index = wanted.parse().ok().filter(|&index| index < infos.len());
    by_index.or_else(by_name).ok_or_else(|| {
        let names = infos.iter().enumerate().map(|(index, info)| format!("{index}: {}", info.name));
        Error::UnknownAdapter {
            wanted: wanted.to_owned(),
            available: names.collect::<Vec<_>>().join("; "),
        }
    })
}
