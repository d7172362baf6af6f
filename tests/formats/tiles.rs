//! Tile-compressed FITS.

use crate::build::{hdu, holds};
use crate::scratch::{assert_refused, read, values, write};

const EMPTY: &str = "SIMPLE=T BITPIX=8 NAXIS=0 EXTEND=T";
const CUBE: &str = "ZBITPIX=8 ZNAXIS=3 ZNAXIS1=3 ZNAXIS2=1 ZNAXIS3=3 ZTILE1=2 ZTILE2=1 ZTILE3=2";

/// Each tile is stored as it is, after a gap that THEAP passes over.
fn table(cards: &str, tiles: &[&[u8]]) -> Vec<u8> {
    let (mut rows, mut heap) = (Vec::new(), Vec::<u8>::new());
    for tile in tiles {
        rows.extend([tile.len(), heap.len()].map(|word| (word as u32).to_be_bytes()).concat());
        heap.extend(*tile);
    }
    let cards = format!(
        "XTENSION='BINTABLE' BITPIX=8 NAXIS=2 NAXIS1=8 NAXIS2={} PCOUNT={} GCOUNT=1 TFIELDS=1 THEAP={} \
         TTYPE1='COMPRESSED_DATA' TFORM1='1PB' ZIMAGE=T {cards} ZCMPTYPE='NOCOMPRESS'",
        tiles.len(),
        heap.len() + 2,
        rows.len() + 2,
    );
    hdu(&cards, &[rows, vec![99; 2], heap].concat())
}

fn file(primary: &str, cards: &str) -> Vec<u8> {
    [hdu(primary, &[]), table(cards, &[&[1, 2, 4, 5], &[3, 6], &[7, 8], &[9]])].concat()
}

pub fn packed_cube() -> Vec<u8> {
    file(EMPTY, &format!("{CUBE} ZSIMPLE=T EXPTIME=30 ZD=12"))
}

#[test]
fn tiles_become_the_plain_image_with_its_own_cards() {
    let plain = "SIMPLE=T BITPIX=8 NAXIS=3 NAXIS1=3 NAXIS2=1 NAXIS3=3 EXPTIME=30 ZD=12";
    let plain = hdu(plain, &Vec::from_iter(1..=9));
    assert_eq!(write(&read(&packed_cube()), "a.fits"), write(&read(&plain), "a.fits"));
}

#[test]
fn a_primary_header_with_cards_stays_and_zblank_marks_gaps() {
    let stack =
        read(&file(&format!("{EMPTY} OBJECT='M31'"), &format!("{CUBE} ZSIMPLE=T ZBLANK=5")));
    assert_eq!(format!("{:?}", values(&stack)[1]), "[4.0, NaN, 6.0]");
    let output = write(&stack, "a.fits");
    assert!(holds(&output[..2880], b"M31") && output[2880..].starts_with(b"XTENSION= 'IMAGE"));
}

#[test]
fn faults_are_named() {
    for (cards, cause) in [
        (CUBE.replace("ZNAXIS1=3", "ZNAXIS1=9999999999"), "over the limit"),
        (CUBE.replace("ZNAXIS3=3", "ZNAXIS3=9"), "does not fit its tiles"),
        (format!("{CUBE} ZCMPTYPE='ZIP'"), "ZCMPTYPE"),
    ] {
        assert_refused(&file(EMPTY, &cards), cause);
    }
    // A primary HDU is never a table.
    let alone = [b"SIMPLE  =", &packed_cube()[2880 + 9..]].concat();
    assert_eq!(read(&alone).metadata.axes().shape(), [4, 8]);
    let mut stray = packed_cube();
    stray[2 * 2880 + 4] = 1;
    assert_refused(&stray, "outside its table");
}
