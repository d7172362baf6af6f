//! Which planes form a series, and the descriptions that say so.

use crate::build::{Page, holds, npy_file, tiff_file};
use crate::scratch::{assert_refused, read, series, try_write, values, write};
use denoise_image::io::{Composite, Format, Plane, Saving, Stack, Stored};
use denoise_image::{Channels, SampleType};

/// Pages of one pixel, which holds the page's number.
pub fn described(pages: u8, text: &str) -> Vec<u8> {
    let page = |number| Page::new([1, 1], 8, &[number]);
    tiff_file([page(0).described(text)].into_iter().chain((1..pages).map(page)))
}

pub fn ome(images: &[(&str, &str)]) -> String {
    let image = |(attributes, content): &(&str, &str)| {
        format!("<Image><Pixels Type='uint8' {attributes}>{content}</Pixels></Image>")
    };
    format!("<OME UUID='urn:own'>{}</OME>", images.iter().map(image).collect::<String>())
}

#[test]
fn depth_and_time_share_a_series_and_channels_and_positions_do_not() {
    let reversed = "<TiffData IFD='3'/><TiffData IFD='0' FirstZ='1' PlaneCount='3'/>";
    let position = ("SizeT='2'", "");
    for (text, expected) in [
        ("a plain stack".into(), [0, 0, 0, 0]),
        ("ImageJ=1.5\nimages=4\nslices=2\nframes=2\n".into(), [0, 0, 0, 0]),
        ("ImageJ=1.5\nimages=4\nchannels=2\nframes=2\n".into(), [0, 1, 0, 1]),
        (r#"{"shape": [2, 2, 1, 1], "axes": "CZYX"}"#.into(), [0, 0, 1, 1]),
        (ome(&[("DimensionOrder='XYCZT' SizeC='2' SizeZ='2'", "<TiffData/>")]), [0, 1, 0, 1]),
        (ome(&[("DimensionOrder='XYZCT' SizeC='2' SizeZ='2'", "<TiffData/>")]), [0, 0, 1, 1]),
        (ome(&[("DimensionOrder='XYZCT' SizeC='2' SizeZ='2'", reversed)]), [0, 1, 1, 0]),
        (ome(&[position, position]), [0, 0, 1, 1]),
    ] {
        let stack = read(&described(4, &text));
        assert_eq!(series(&stack), expected, "{text}");
        let output = write(&stack, "a.tif");
        assert!(holds(&output, text.as_bytes()) && read(&output).planes == stack.planes);
        assert!(holds(&output, &[0, 1, 2, 3]), "ImageJ needs the pages without gaps");
    }
}

#[test]
fn pages_of_other_sizes_have_their_own_series() {
    let [small, large] = [1, 2].map(|width| Page::new([width, 1], 8, &[0; 2]));
    assert_eq!(series(&read(&tiff_file([small.clone(), large, small]))), [0, 1, 0]);
}

#[test]
fn arrays_keep_their_shape_and_part_their_channels() {
    for (shape, expected) in [
        ("(6, 2, 5)", &[0; 6][..]),
        ("(3, 4, 5)", &[0, 1, 2]),
        ("(3, 2, 2, 5)", &[0, 1, 0, 1, 0, 1]),
        ("(5, 6, 2)", &[0, 1]),
        ("(2, 2, 5, 3)", &[0, 0]),
        ("(6, 10, 1)", &[0]),
    ] {
        let data: Vec<_> = (0..60_i64).flat_map(i64::to_be_bytes).collect();
        let stack = read(&npy_file(">i8", false, shape, &data));
        assert_eq!(series(&stack), expected);
        let output = write(&stack, "a.npy");
        assert!(output.ends_with(&data) && holds(&output, &shape.as_bytes()[..shape.len() - 1]));
    }
    assert_refused(&npy_file("<i8", false, "(1, 1)", &i64::MAX.to_le_bytes()), "too large");
    assert_refused(&npy_file("|u1", false, "(2,)", &[0; 2]), "fewer than two axes");
}

#[test]
fn rgb_that_is_described_as_three_channels_stays_independent() {
    for (text, channels) in [
        ("ImageJ=1.5\nimages=3\nchannels=3\n".into(), Channels::Independent),
        (ome(&[("SizeC='3'", &"<Channel SamplesPerPixel='1'/>".repeat(3))]), Channels::Independent),
        (ome(&[("SizeC='3'", "<Channel SamplesPerPixel='3'/>")]), Channels::Auto),
        ("ImageJ=1.5\n".into(), Channels::Auto),
    ] {
        let stack = read(&tiff_file([Page::new([1, 1], 8, &[1, 2, 3]).rgb().described(&text)]));
        assert_eq!((stack.metadata.channels(), stack.planes.len()), (channels, 1), "{text}");
    }
}

#[test]
fn a_file_may_list_only_the_first_page() {
    let file = |images| {
        let page = Page::new([1, 1], 8, &[5, 6, 7]);
        tiff_file([page.described(&format!("ImageJ=1.5\nimages={images}\n"))])
    };
    assert_eq!(values(&read(&write(&read(&file(3)), "a.tif"))), [[5.0], [6.0], [7.0]]);
    assert_refused(&file(900), "truncated");

    let text = r#"{"shape": [3, 1, 1], "truncated": true}"#;
    let output =
        write(&read(&tiff_file([Page::new([1, 1], 8, &[5, 6, 7]).described(text)])), "a.tif");
    assert!(read(&output).planes.len() == 3 && !holds(&output, b"truncated"));
}

fn link(name: &str, id: &str) -> String {
    format!("<TiffData><UUID FileName='{name}'>urn:{id}</UUID></TiffData>")
}

#[test]
fn ome_gets_the_new_file_name_and_sample_type() {
    let stack = read(&described(1, &ome(&[("", &link("a.ome.tif", "own"))])));
    let expected = ome(&[("", &link("&#60;&#39;&#38;&#233;.tif", "own"))]);
    assert!(holds(&write(&stack, "<'&é.tif"), expected.as_bytes()));
    let floats = try_write(&stack, "a.tif", &Saving::default().depth(SampleType::F32)).unwrap();
    assert!(holds(&floats, b"Type='float'"));
}

/// The XML of a set of two files, with one channel in each.
fn set(own: &str, links: &[(&str, &str)]) -> String {
    let links: String = links.iter().map(|(name, id)| link(name, id)).collect();
    ome(&[("SizeC='2' SizeZ='2'", &links)]).replace("urn:own", &format!("urn:{own}"))
}

#[test]
fn the_outputs_of_an_ome_set_point_only_at_each_other() {
    let inputs = [("a.ome.tif", "10"), ("b.ome.tif", "2f")];
    let [a, b] = ["10", "2f"].map(|own| read(&described(2, &set(own, &inputs))));
    let outputs = [("a.ome.clean.tif", "21"), ("b.ome.clean.tif", "30")];
    for (stack, name, expected) in [
        (&a, "a.ome.clean.tif", set("21", &outputs)),
        (&b, "b.ome.clean.tif", set("30", &outputs)),
        (&a, "a.ome.tif", set("21", &[("a.ome.tif", "21"), ("b.ome.tif", "30")])),
        (&b, "result.tif", set("30", &[("result.tif", "30")])),
    ] {
        assert!(holds(&write(stack, name), expected.as_bytes()), "{name}");
    }
}

#[test]
fn a_companion_file_s_metadata_moves_into_the_output() {
    let pointer = "<OME UUID='urn:10'><BinaryOnly MetadataFile='set.companion.ome'/></OME>";
    let folder = tempfile::TempDir::new().unwrap();
    let companion = set("99", &[("a.tif", "10"), ("b.tif", "2f")]);
    std::fs::write(folder.path().join("set.companion.ome"), companion).unwrap();
    std::fs::write(folder.path().join("a.tif"), described(2, pointer)).unwrap();
    let stack = Stack::read(folder.path().join("a.tif")).unwrap();
    assert_eq!(stack.metadata.axes().to_string(), "CYX");
    let expected = set("21", &[("a.new.tif", "21"), ("b.new.tif", "30")]);
    assert!(holds(&write(&stack, "a.new.tif"), expected.as_bytes()));

    let alone = read(&described(2, pointer));
    assert!(!holds(&write(&alone, "a.new.tif"), b"companion"));
    assert_eq!(alone.metadata.left_out(Format::Tiff), ["link to a missing OME metadata file"]);
}

#[test]
fn one_plane_leaves_the_stack_s_description_behind() {
    let stack = read(&described(3, "ImageJ=1.5\nimages=3\n"));
    let output = write(&stack.clone().into_plane(2).unwrap(), "a.tif");
    assert!(!holds(&output, b"images=3") && values(&read(&output)) == [[2.0]]);
    assert!(stack.into_plane(3).is_err());
}

#[test]
fn three_channels_join_as_colours_and_part_again() {
    let stack = read(&described(6, "ImageJ=1.5\nimages=6\nchannels=3\nslices=2\n"));
    let composite = Composite::of(&stack).unwrap();
    let joined = composite.join(&stack.planes).unwrap();
    assert!(joined[1].image.load().unwrap().values().eq([3.0, 4.0, 5.0]));
    assert_eq!(Plane::loaded(composite.split(&joined).unwrap()).unwrap(), stack.planes);
    assert_eq!(Composite::of(&read(&described(6, ""))), None);
}
