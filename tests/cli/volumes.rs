//! Deconvolving z-stacks.

use crate::build::{Page, tiff_file};
use crate::folder::Folder;
use denoise_image::io::Stack;

/// Writes `cells.ome.tif`: five slices of two dyes, with the optics in its metadata.
fn with_ome_stack() -> Folder {
    let xml = r#"<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">
        <Instrument><Objective ID="a" LensNA="0.3"/><Objective ID="b" LensNA="1.2" Immersion="Water"/></Instrument>
        <Image><ObjectiveSettings ID="b"/>
        <Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="96" SizeY="80" SizeC="2" SizeZ="5" SizeT="1"
            PhysicalSizeX="0.1" PhysicalSizeY="0.1" PhysicalSizeZ="300" PhysicalSizeZUnit="nm">
        <Channel EmissionWavelength="450"/><Channel EmissionWavelength="0.675" EmissionWavelengthUnit="um"/>
        </Pixels></Image></OME>"#;
    let folder = Folder::new();
    let bytes: Vec<_> = folder.image("noisy.png").values().map(|value| value as u8).collect();
    folder.write(
        "cells.ome.tif",
        tiff_file((0..10).map(|_| Page::new([96, 80], 8, &bytes).described(xml))),
    );
    folder
}

#[test]
fn each_channel_gets_its_psf_from_the_metadata_and_a_saved_one_gives_the_same() {
    let folder = with_ome_stack();
    let fixed = "cells.ome.tif --prior auto --alpha 2 --offset 0 --depth f32";
    let json = &folder
        .succeed(&format!("{fixed} --psf widefield --save-psf psf.tif -o a.tif --json"))
        .json()[0];
    assert_eq!((&json["planes_together"], &json["prior"]), (&10.into(), &"auto".into()));
    for (channel, micrometres) in [0.45, 0.675].into_iter().enumerate() {
        let width = 0.1 * json["volume_psfs"][channel]["widths"][2].as_f64().unwrap();
        assert!((1.0..1.12).contains(&(width / (0.5145 * micrometres / 1.2))), "{width}");
    }
    let saved = Stack::read(folder.path("psf.tif")).unwrap();
    assert_eq!(saved.metadata.axes().to_string(), "ZCYX");
    assert!((saved.voxel().unwrap()[0] - 0.3).abs() < 1e-9);

    // The second channel's PSF is the larger, and so has got no margin.
    folder.succeed(&format!("{fixed} --psf psf.tif -o b.tif"));
    assert!(crate::support::rms(&folder.planes("a.tif")[5], &folder.planes("b.tif")[5]) < 0.05);
    let alone = &folder
        .succeed("cells.ome.tif --plane 1 --psf widefield:1.2,500 --alpha 2 -o c.tif --json")
        .json()[0];
    assert!(alone["psf"]["size"][0].as_u64() > Some(20) && alone["planes_together"] == 0);
}

#[test]
fn what_a_volume_lacks_or_cannot_do_is_named() {
    let folder = with_ome_stack();
    folder.fail("noisy.png --psf widefield:1.2,500", 1, "--voxel");
    folder.fail("noisy.png --psf widefield --voxel 1,0.1,0.1", 1, "numerical aperture");
    folder.fail("noisy.png --psf cells.ome.tif", 1, "needs a z-stack");
    folder.fail("cells.ome.tif --psf widefield --planes apart", 2, "cannot keep the planes apart");
    folder.fail("cells.ome.tif --psf widefield --prior l1", 2, "auto, tv or tv-aniso");
    folder.fail("cells.ome.tif --psf box:3 --planes together", 2, "only in plain denoising");
    folder.fail("degrade clean.png --psf widefield:1,500 -o x.png", 2, "only for restoring stacks");
}
