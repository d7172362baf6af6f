use super::job::Job;
use crate::lanes::StripShape;
use crate::{Engine, Error, Options, Prior, io, mean_squared_error};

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

#[test]
fn running_out_of_memory_leads_to_smaller_tiles_and_at_last_to_an_error() {
    let (noisy, _) = io::read(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/sample.png")).unwrap();
    let (mut engine, options) =
        (Engine::new().unwrap(), Options::default().prior(Prior::Dct).alpha(60.0));
    let expected = engine.restore(&noisy, &options).unwrap().image;
    let on_device_of = |bytes: usize| {
        let task = |job: &Job| {
            if job.memory_cap.get() > bytes { Err(Error::OutOfMemory) } else { job.restore() }
        };
        Job::with(&engine, &noisy, &options, &|_| {}, task)
    };
    assert!(mean_squared_error(&on_device_of(20 << 20).unwrap().image, &expected).unwrap() < 0.01);
    assert!(matches!(on_device_of(1 << 20), Err(Error::OutOfMemory)));
}
