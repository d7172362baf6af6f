use crate::lanes::StripShape;
use crate::{Engine, Options, Prior, io, mean_squared_error};

/// Whichever adapter runs the tests, the kernels for the other kind are checked too.
#[test]
fn hardware_and_software_strips_give_the_same_picture() {
    let (noisy, _) = io::read(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/sample.png")).unwrap();
    let mut engine = Engine::new().unwrap();
    for prior in [Prior::Tv, Prior::TvAniso, Prior::Auto] {
        let [software, hardware] = [StripShape::SOFTWARE, StripShape::HARDWARE].map(|strips| {
            engine.strips = strips;
            engine.restore(&noisy, &Options::default().prior(prior)).unwrap()
        });
        assert!((software.channels[0].alpha / hardware.channels[0].alpha - 1.0).abs() < 0.03);
        assert!(mean_squared_error(&software.image, &hardware.image).unwrap().sqrt() < 0.5);
    }
}
