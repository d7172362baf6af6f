use super::*;
use crate::Error;

const NUMBERING: &str = "
    @group(0) @binding(0) var<storage, read_write> numbers: array<u32>;
    fn run(index: u32) { numbers[index] += index + launch.arguments[1]; }";

fn number(gpu: &Gpu, count: usize) -> crate::Result<Vec<u32>> {
    let buffer = gpu.buffer_with(&vec![1_u32; count])?;
    let mut work = gpu.record();
    work.dispatch(&Kernel::new("numbering", NUMBERING), &[(&buffer).into()], count, &[0, 6]);
    work.finish(&buffer, <[u32]>::to_vec)
}

fn adapter(name: &str, kind: AdapterKind, backend: &'static str) -> AdapterInfo {
    let (driver, pci_bus_id) = Default::default();
    AdapterInfo { name: name.into(), kind, backend, driver, pci_bus_id }
}

#[test]
fn each_invocation_runs_once_beyond_one_axis_of_groups_and_one_upload_chunk() {
    let count = 65_535 * 64 + 1001;
    let numbers = number(&Gpu::open(None).unwrap(), count).unwrap();
    assert!(numbers.into_iter().eq(7..count as u32 + 7));
}

#[test]
fn a_lost_device_is_an_error_every_time() {
    let gpu = Gpu::open(None).unwrap();
    let buffer = gpu.buffer(4).unwrap();
    let work = gpu.record();
    gpu.device.destroy();
    assert!(matches!(work.finish(&buffer, <[u32]>::len), Err(Error::DeviceLost(_))));
    assert!(matches!(number(&gpu, 10), Err(Error::DeviceLost(_))));
}

#[test]
fn a_refused_allocation_is_an_error_and_the_device_goes_on() {
    let gpu = Gpu::open(None).unwrap();
    assert!(matches!(gpu.plane(gpu.max_plane_side() + 1, 1), Err(Error::Driver(_))));
    assert_eq!(number(&gpu, 2).unwrap(), [7, 8]);
}

#[test]
fn hardware_ranks_before_software() {
    let mut infos = [
        adapter("software", AdapterKind::Software, "vulkan"),
        adapter("integrated", AdapterKind::Integrated, "vulkan"),
        adapter("card on dx12", AdapterKind::Discrete, "dx12"),
        adapter("card", AdapterKind::Discrete, "vulkan"),
    ];
    infos.sort_by_key(adapter::rank);
    assert_eq!(infos.map(|info| info.name), ["card", "card on dx12", "integrated", "software"]);
}

#[test]
fn adapters_are_found_by_index_or_name() {
    let infos = [
        adapter("GeForce RTX 4090", AdapterKind::Discrete, "vulkan"),
        adapter("llvmpipe (256 bits)", AdapterKind::Software, "vulkan"),
    ];
    let found = ["1", "4090", "LLVM", "2", "radeon"].map(|w| adapter::position(&infos, w).ok());
    assert_eq!(found, [Some(1), Some(0), Some(1), None, None]);
}
