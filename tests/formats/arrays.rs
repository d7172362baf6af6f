//! NPY files as plain arrays.

use crate::build::npy_file;
use denoise_image::io;
use std::io::Write;
use tempfile::TempDir;

fn read(bytes: Vec<u8>) -> denoise_image::Result<(Vec<usize>, Vec<f64>)> {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("a"), bytes).unwrap();
    io::read_array(folder.path().join("a"))
}

#[test]
fn every_real_type_is_read_in_either_byte_order() {
    for (dtype, data, value) in [
        ("|b1", &[1][..], 1.0),
        ("|i1", &[0xfe], -2.0),
        ("<u2", &[1, 2], 513.0),
        (">i2", &[0xff, 0], -256.0),
        (">f2", &[0xc1, 0], -2.5),
        (">u4", &[0, 1, 0, 0], 65536.0),
        ("<f4", &1.5_f32.to_le_bytes(), 1.5),
        (">f8", &0.1_f64.to_be_bytes(), 0.1),
        (">i8", &(-7_i64).to_be_bytes(), -7.0),
        ("<u8", &(1_u64 << 63).to_le_bytes(), 2_f64.powi(63)),
    ] {
        assert_eq!(read(npy_file(dtype, false, "(1,)", data)).unwrap(), (vec![1], vec![value]));
    }
}

#[test]
fn fortran_order_comes_back_in_c_order() {
    let data = [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11];
    let (shape, values) = read(npy_file("|u1", true, "(2, 3, 2)", &data)).unwrap();
    assert_eq!((shape, values), (vec![2, 3, 2], (0..12).map(f64::from).collect()));
}

#[test]
fn bad_arrays_are_named_with_their_fault() {
    for (file, cause) in [
        (npy_file("<c8", false, "(1,)", &[0; 8]), "not real numbers"),
        (npy_file("<f8", false, "(1000000, 1000000)", &[0; 8]), "truncated"),
        (b"1,2,3".to_vec(), "not an NPY file"),
    ] {
        assert!(read(file).unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn a_failed_write_keeps_the_old_file() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a.npy");
    io::write_array(&path, &[1, 2], &[0.5, -3.0]).unwrap();
    assert!(io::write_array(&path, &[3], &[1.0]).is_err());
    let fail = io::write_whole(&path, |file| {
        file.write_all(b"half")?;
        Err("stopped".into())
    });
    assert!(fail.unwrap_err().to_string().ends_with("a.npy: stopped"));
    assert_eq!(io::read_array(&path).unwrap(), (vec![1, 2], vec![0.5, -3.0]));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}
