//! Checks that every kernel suits the back ends on which the tests do not run.

use super::device::lock;
use super::{AdapterKind, Kernel, named, shader};
use crate::io::Stack;
use crate::linear::{self, Matrix, System};
use crate::{
    Basis, Border, Engine, Image, Layout, Options, Planes, Prior, Psf, SampleType, Shape,
    StackOptions, StackPsf, VolumePsf, add_noise,
};
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, FunctionInfo, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Expression, Function, Module, Statement, TypeInner};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::Path;

fn parse(kernel: &Kernel) -> (Module, ModuleInfo) {
    let (source, label) = (kernel.source(), kernel.label);
    let module = naga::front::wgsl::parse_str(&source)
        .unwrap_or_else(|error| panic!("{label}: {}", error.emit_to_string(&source)));
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::default() | Capabilities::IMMEDIATES)
            .validate(&module)
            .unwrap_or_else(|error| panic!("{label}: {}", error.emit_to_string(&source)));
    (module, info)
}

/// The byte offset of each member of a WGSL struct, and the struct's size.
pub(crate) fn struct_layout(kernel: &Kernel, name: &str) -> (Vec<(String, usize)>, usize) {
    let (module, _) = parse(kernel);
    let (_, found) = module.types.iter().find(|(_, t)| t.name.as_deref() == Some(name)).unwrap();
    let TypeInner::Struct { members, span } = &found.inner else {
        panic!("{name} is not a struct");
    };
    let offsets = members.iter().map(|m| (m.name.clone().unwrap(), m.offset as usize));
    (offsets.collect(), *span as usize)
}

/// Whether `block` stores to a part of a vector or matrix by an index that is not a constant.
/// FXC rejects that (X3511), except in buffers.
fn has_indexed_store(block: &[Statement], context: (&Module, &Function, &FunctionInfo)) -> bool {
    let (module, function, info) = context;
    let is_vector = |pointer: naga::Handle<Expression>| match *info[pointer]
        .ty
        .inner_with(&module.types)
    {
        TypeInner::Pointer { space: AddressSpace::Storage { .. }, .. }
        | TypeInner::ValuePointer { space: AddressSpace::Storage { .. }, .. } => false,
        TypeInner::Pointer { base, .. } => {
            matches!(module.types[base].inner, TypeInner::Vector { .. } | TypeInner::Matrix { .. })
        }
        _ => true,
    };
    let within = |block: &naga::Block| has_indexed_store(block, context);
    block.iter().any(|statement| match statement {
        Statement::Block(block) => within(block),
        Statement::If { accept, reject, .. } => within(accept) || within(reject),
        Statement::Loop { body, continuing, .. } => within(body) || within(continuing),
        Statement::Switch { cases, .. } => cases.iter().any(|case| within(&case.body)),
        &Statement::Store { mut pointer, .. } => loop {
            pointer = match function.expressions[pointer] {
                Expression::Access { base, .. } if is_vector(base) => break true,
                Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => base,
                _ => break false,
            };
        },
        _ => false,
    })
}

fn translate(kernel: &Kernel) {
    let ((module, info), label) = (parse(kernel), kernel.label);
    for (handle, function) in module.functions.iter() {
        let is_rejected = has_indexed_store(&function.body, (&module, function, &info[handle]));
        assert!(!is_rejected, "{label}: FXC rejects a store in {:?}", function.name);
    }
    spv::write_vec(&module, &info, &Default::default(), None).expect(label);

    let for_metal = msl::Options { lang_version: (2, 1), ..Default::default() };
    let (_, translated) =
        msl::write_string(&module, &info, &for_metal, &Default::default()).expect(label);
    assert!(translated.entry_point_names[0].is_ok(), "{label} on Metal");

    // The default shader model is FXC's.
    let for_dx12 =
        hlsl::Options { immediates_target: Some(Default::default()), ..Default::default() };
    let written = hlsl::Writer::new(String::new(), &for_dx12, &Default::default())
        .write(&module, &info, None);
    assert!(written.expect(label).entry_point_names[0].is_ok(), "{label} on DX12");
}

fn image(size: [usize; 2], layout: Layout, sample_type: SampleType) -> Image {
    let shape = Shape::new(size[0], size[1], layout);
    let grey = vec![100.0; shape.pixels() * layout.channels()];
    add_noise(&Image::from_values(shape, sample_type, grey).unwrap(), 10.0, 1).unwrap()
}

/// Takes every path that has kernels of its own.
fn use_every_kernel(engine: &mut Engine) {
    let mut restore =
        |image: &Image, options: Options| drop(engine.restore(image, &options).unwrap());
    let (fixed, psf) = (Options::default().alpha(1.0), Psf::square(3).unwrap());
    for layout in [Layout::Grey, Layout::GreyAlpha, Layout::Rgb, Layout::Rgba] {
        for sample_type in [SampleType::U8, SampleType::U16, SampleType::F32] {
            restore(&image([16, 16], layout, sample_type), fixed.clone());
        }
    }
    let grey = image([32, 32], Layout::Grey, SampleType::F32);
    restore(&grey, fixed.clone().grain(0.5));
    use Prior::*;
    for prior in [Auto, Dct, Tv, TvAniso, Smooth, Tikhonov, L1] {
        let options = Options::default().prior(prior).sigma(10.0);
        restore(&grey, options.clone());
        for &basis in
            if prior == L1 { &[Basis::Wavelet, Basis::Pixels][..] } else { &[Basis::Wavelet] }
        {
            for is_bounded in [false, !prior.is_filter() && prior != Dct] {
                let options = options.clone().alpha(0.5).basis(basis).nonnegative(is_bounded);
                restore(&grey, options.clone());
                restore(&grey, options.clone().psf(&psf));
                restore(&grey, options.psf(&psf).border(Border::Periodic));
            }
        }
    }
    let is_lamp =
        |(index, value): (usize, f64)| if index.abs_diff(16 * 32 + 16) < 6 { 255.0 } else { value };
    let lit =
        Image::from_values(grey.shape(), SampleType::U8, grey.values().enumerate().map(is_lamp));
    restore(&lit.unwrap(), fixed.clone().prior(Auto).psf(&psf).no_data(crate::NoData::None));
    restore(&image([64, 64], Layout::Grey, SampleType::F32), fixed.clone().finds_psf(true));
    // Every radix, and the longest lines.
    for size in [[8, 3], [16, 5], [24, 8], [36, 10], [48, 15], [6144, 2], [8, 4050], [8, 10_000]] {
        let periodic = fixed.clone().prior(Tv).psf(&psf).border(Border::Periodic);
        restore(&image(size, Layout::Grey, SampleType::F32), periodic);
    }

    let cube = StackPsf::Measured(vec![VolumePsf::new([3; 3], vec![1.0; 27], None).unwrap()]);
    for (prior, psf) in [Auto, Tv, TvAniso].into_iter().flat_map(|p| [(p, None), (p, Some(&cube))])
    {
        let mut stack = Stack::new([(grey.clone(), ()), (grey.clone(), ())], Default::default());
        let options = StackOptions::from(fixed.clone().prior(prior)).planes(Planes::Together);
        engine.restore_stack(&mut stack, &options.psf(psf)).unwrap();
    }

    let matrix = |rows, columns| {
        Matrix::new(rows, columns, (0..rows * columns).map(|i| (i * i % 7) as f64).collect())
            .unwrap()
    };
    for prior in [L1, Tv, TvAniso] {
        let system = System::dense(matrix(5, 4)).unwrap().of_picture([2, 2, 1]);
        let options = linear::Options::default().prior(prior).alpha(0.1);
        system.solve(engine, &matrix(1, 5), &options).unwrap();
    }
}

#[test]
fn every_kernel_translates_to_spirv_msl_and_hlsl() {
    let mut engine = Engine::new().unwrap();
    // The kernel that ends a pass is the only one that is not recorded.
    let mark = Kernel::new("pass_mark", shader!("pass_mark")).taking(&[named("number", 1_u32)]).0;
    *lock(&engine.gpu.listed) = Some(HashSet::from([mark]));
    for kind in [AdapterKind::Software, AdapterKind::Discrete] {
        engine.tune_for(kind);
        use_every_kernel(&mut engine);
    }
    let kernels = lock(&engine.gpu.listed).take().unwrap();
    kernels.par_iter().for_each(translate);

    let sources: HashSet<&str> = kernels.iter().flat_map(|kernel| kernel.sources.clone()).collect();
    for file in walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders")) {
        let path = file.unwrap().into_path();
        let is_covered =
            path.is_dir() || sources.contains(&*std::fs::read_to_string(&path).unwrap());
        assert!(is_covered, "`use_every_kernel` does not reach {}", path.display());
    }
}

#[test]
#[should_panic(expected = "FXC rejects")]
fn an_indexed_store_to_a_vector_is_found() {
    let source = "fn run(index: u32) {
        var quads: array<vec4u, 2>;
        for (var i = 0u; i < index; i++) { quads[1][i] = i; }
    }";
    translate(&Kernel::new("indexed", source));
}
