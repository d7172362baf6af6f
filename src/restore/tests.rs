use crate::AdapterKind::{Discrete, Software};
use crate::{Engine, Error, Image, Options, Prior, Psf, Shape, io, mean_squared_error};

fn sample() -> Image {
    io::read(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/sample.png")).unwrap().0
}

/// Whichever adapter runs the tests, the kernels for the other kind are checked too.
#[test]
fn hardware_and_software_settings_give_the_same_picture() {
    let (whole, mut engine) = (sample(), Engine::new().unwrap());
    let shape = Shape { height: 56, ..whole.shape() };
    let top = whole.values().take(shape.pixels() * shape.layout.channels());
    let noisy = Image::from_values(shape, whole.sample_type(), top).unwrap();
    for prior in [Prior::Tv, Prior::TvAniso, Prior::Auto] {
        let [software, hardware] = [Software, Discrete].map(|kind| {
            engine.tune_for(kind);
            engine.restore(&noisy, &Options::default().prior(prior)).unwrap()
        });
        assert!((software.channels[0].alpha / hardware.channels[0].alpha - 1.0).abs() < 0.03);
        assert!(mean_squared_error(&software.image, &hardware.image).unwrap().sqrt() < 0.5);
    }
}

#[test]
fn a_card_is_seldom_left_idle_however_many_tiles_and_iterations_there_are() {
    let (noisy, psf, mut engine) = (sample(), Psf::square(3).unwrap(), Engine::new().unwrap());
    engine.tune_for(Discrete);
    let tiled = Options::default().max_memory(24 << 20);
    for (options, most) in
        [(tiled.clone().alpha(60.0), 1), (tiled.psf(&psf).alpha(9.0), 1), (Options::default(), 10)]
    {
        engine.release_memory().unwrap();
        let before = engine.idle_waits();
        engine.restore(&noisy, &options).unwrap();
        assert!(engine.idle_waits() - before <= most, "{} waits", engine.idle_waits() - before);
    }
}

#[test]
fn what_earlier_jobs_left_in_the_pool_changes_nothing() {
    let (noisy, psf) = (crate::operator::tests::noise_image(48, 30, 1), Psf::square(3).unwrap());
    let fixed = Options::default().alpha(0.5);
    let blurred = fixed.clone().psf(&psf);
    for kind in [Software, Discrete] {
        let mut engine = Engine::new().unwrap();
        engine.tune_for(kind);
        for options in [&fixed, &blurred, &blurred.clone().prior(Prior::L1).nonnegative(true)] {
            engine.release_memory().unwrap();
            let fresh = engine.restore(&noisy, options).unwrap().image;
            engine.gpu.spoil_pool();
            assert!(engine.restore(&noisy, options).unwrap().image == fresh);
        }
    }
}

#[test]
fn running_out_of_memory_leads_to_smaller_tiles_and_at_last_to_an_error() {
    let (noisy, mut engine) = (sample(), Engine::new().unwrap());
    let options = Options::default().prior(Prior::Dct).alpha(60.0);
    let expected = engine.restore(&noisy, &options).unwrap().image;
    let whole_bytes = engine.gpu.pooled_bytes();
    let tiled = [32, 16, 8]
        .map(|cap| engine.restore(&noisy, &options.clone().max_memory(cap << 20)).unwrap().image);
    assert!(mean_squared_error(&tiled[1], &expected).unwrap() < 0.01);

    let mut on_device_of = |bytes: usize| {
        engine.release_memory().unwrap();
        engine.gpu.pretend_capacity(bytes);
        engine.restore(&noisy, &options.clone().max_memory(512 << 20))
    };
    assert!(matches!(on_device_of(100 << 10), Err(Error::OutOfMemory)));
    // The cap is halved until the tiles fit.
    assert!(tiled.contains(&on_device_of(whole_bytes / 2).unwrap().image));
}

#[test]
fn a_refusal_names_the_memory_that_is_needed() {
    let (noisy, psf) = (crate::operator::tests::noise_image(64, 64, 1), Psf::square(401).unwrap());
    let mut engine = Engine::new().unwrap();
    let options = Options::default().prior(Prior::Tv).psf(&psf).alpha(1e3);
    let mut within =
        |mebibytes: usize| engine.restore(&noisy, &options.clone().max_memory(mebibytes << 20));
    let message = within(8).unwrap_err().to_string();
    let needed: usize = message.split(' ').find_map(|word| word.parse().ok()).unwrap();
    assert!(within(needed - 1).is_err() && within(needed).is_ok(), "{message}");
}

#[test]
fn a_periodic_image_that_no_longer_fits_is_planned_anew() {
    let (noisy, psf) = (crate::operator::tests::noise_image(640, 640, 1), Psf::square(3).unwrap());
    let options = Options::default().prior(Prior::Tikhonov).psf(&psf).alpha(0.1);
    let (options, mut engine) = (options.border(crate::Border::Periodic), Engine::new().unwrap());
    let whole = engine.restore(&noisy, &options).unwrap().image;
    let needed = engine.gpu.pooled_bytes();
    engine.release_memory().unwrap();
    engine.gpu.pretend_capacity(needed * 3 / 4);
    let tiled = engine.restore(&noisy, &options).unwrap().image;
    assert!(
        tiled != whole && tiled.values().zip(whole.values()).all(|(a, b)| (a - b).abs() < 0.01)
    );
}
