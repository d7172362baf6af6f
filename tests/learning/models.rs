//! Subspaces and learned strengths.

use crate::ENGINE;
use crate::reference::*;
use crate::shared::numbers::{Random, distance};
use crate::support::{asset, draw, rms, sampler};
use denoise_image::learn::*;
use denoise_image::linear::{Options, System};
use denoise_image::{
    Border, Engine, Image, Layout, Prior, Psf, Rule, SampleType, add_blur, add_noise,
};
use nalgebra::{DMatrix, DVector};

/// Noisy samples, one to a row, of a subspace whose directions have these strengths.
fn samples(count: usize, length: usize, strengths: &[f64]) -> DMatrix<f64> {
    let mut random = Random::new(1);
    let directions =
        DMatrix::from_fn(strengths.len(), length, |k, _| strengths[k] * random.normal());
    gaussian(count, strengths.len(), &mut random) * directions
        + gaussian(count, length, &mut random) * 0.1
}

fn subspace(samples: &DMatrix<f64>, rank: Option<usize>, centres: bool) -> Subspace {
    Subspace::learn(&Examples::from_rows(rows_of(samples)), rank, centres).unwrap()
}

fn reloaded(model: &Model) -> Model {
    let file = tempfile::NamedTempFile::new().unwrap();
    model.save(file.path()).unwrap();
    Model::load(file.path()).unwrap()
}

#[test]
fn the_proxy_is_the_projection_onto_the_leading_singular_vectors() {
    for (count, length, centres) in
        [(12, 40, false), (60, 15, false), (12, 40, true), (60, 15, true)]
    {
        let all = samples(count + 1, length, &[2.0, 1.0, 0.5]).add_scalar(3.0);
        let (known, y) = (all.rows(0, count).into_owned(), all.row(count).transpose());
        let mean = known.row_mean_tr() * f64::from(centres);
        let v =
            known.map_with_location(|_, i, value| value - mean[i]).svd(false, true).v_t.unwrap();
        let expected = v.rows(0, 3).tr_mul(&(v.rows(0, 3) * (&y - &mean))) + mean;
        assert_near(
            subspace(&known, Some(3), centres).proxy(&one_row(&y)).unwrap().values(),
            expected.as_slice(),
            1e-9,
        );
    }
}

#[test]
fn the_rank_is_found_for_any_shape_and_under_a_dominant_direction() {
    for (count, length) in [(20, 300), (300, 20), (60, 60), (8, 500)] {
        for strengths in [&[1.0; 5][..], &[300.0, 1.0, 0.5]] {
            assert_eq!(
                subspace(&samples(count, length, strengths), None, false).rank(),
                strengths.len(),
                "{count}×{length}"
            );
        }
    }
}

#[test]
fn many_long_samples_give_their_leading_directions() {
    let all = samples(1031, 1040, &[1.0, 0.3, 0.1]);
    let (learned, y) =
        (subspace(&all.rows(0, 1030).into(), None, false), all.row(1030).transpose());
    assert_eq!(learned.rank(), 3);
    let misfit = distance(learned.proxy(&one_row(&y)).unwrap().values(), y.as_slice());
    assert_near(&[misfit], &[0.1 * 1037_f64.sqrt()], 0.05);
}

#[test]
fn a_training_sample_is_left_out_of_its_own_proxy() {
    let all = samples(12, 2000, &[1.0; 4]);
    let y = all.row(0).transpose();
    let misfit = |known: &DMatrix<f64>| {
        distance(
            subspace(known, Some(4), false).proxy(&one_row(&y)).unwrap().values(),
            y.as_slice(),
        )
    };
    assert_near(&[misfit(&all)], &[misfit(&all.rows(1, 11).into())], 0.03);
    // With every direction, plain projection would return the sample itself.
    let full = subspace(&all, Some(12), false).proxy(&one_row(&y)).unwrap();
    assert!(
        (1.0..2.0).contains(&(distance(full.values(), y.as_slice()) / (0.1 * 2000_f64.sqrt())))
    );
}

#[test]
fn tikhonov_denoising_has_its_closed_form() {
    let all = samples(31, 50, &[1.0, 0.5]);
    let (y, learned) = (all.row(30).transpose(), subspace(&all.rows(0, 30).into(), None, false));
    let proxy = DVector::from_column_slice(learned.proxy(&one_row(&y)).unwrap().values());
    let (model, options) =
        (reloaded(&Model::Subspace(learned)), Options::default().prior(Prior::Tikhonov));
    let identity = System::dense(rows_of(&DMatrix::identity(50, 50))).unwrap();
    for (system, share) in [(None, 1e-9), (Some(&identity), 0.02)] {
        let alpha = model
            .solve(&ENGINE, system, &one_row(&y), &options, Reconstruction::default())
            .unwrap()[0]
            .alpha;
        assert_near(&[alpha], &[(&y - &proxy).norm_squared() / proxy.norm_squared()], share);
    }
}

#[test]
fn alpha_for_signals_follows_the_noise_and_keeps_its_matrix() {
    let (a, mut random) = (blur(100), Random::new(2));
    let clean = DMatrix::from_fn(18, 100, |row, i| 2.0 + (i as f64 / 9.0 + row as f64).sin());
    let noisy = (&clean * a.transpose())
        .map_with_location(|row, _, v| v + [0.01, 0.2][row % 2] * random.normal());
    let [truth, known] =
        [&clean, &noisy].map(|all| Examples::from_rows(rows_of(&all.rows(0, 16).into())));
    let setup = Setup { prior: Prior::Smooth, ..Setup::default() };
    let model = reloaded(&Model::Alpha(
        AlphaModel::learn(&ENGINE, Some(rows_of(&a)), [&truth, &known], setup).unwrap(),
    ));
    let apply = |system, options: &Options| {
        model.solve(
            &ENGINE,
            system,
            &rows_of(&noisy.rows(16, 2).into()),
            options,
            Reconstruction::default(),
        )
    };
    for (solution, row) in apply(None, &Options::default()).unwrap().iter().zip(16..) {
        let truth = one_row(&clean.row(row).transpose());
        let best = solve(
            Some(&a),
            &noisy.row(row).transpose(),
            &Options::default().prior(Prior::Smooth).rule(Rule::Oracle).reference(&truth),
        );
        assert!(
            solution.curve.is_empty()
                && distance(&solution.x, truth.values()) < 1.25 * distance(&best.x, truth.values())
        );
    }
    let other = System::dense(rows_of(&(a * 2.0))).unwrap();
    assert!(
        apply(Some(&other), &Options::default())
            .unwrap_err()
            .to_string()
            .contains("another matrix")
    );
    assert!(
        apply(None, &Options::default().prior(Prior::Tv))
            .unwrap_err()
            .to_string()
            .contains("prior smooth")
    );
    assert!(
        apply(None, &Options::default().alpha(1.0)).unwrap_err().to_string().contains("predicts α")
    );
}

#[test]
fn alpha_for_colour_deblurring_keeps_its_psf() {
    let (mut engine, psf, at) =
        (Engine::new().unwrap(), Psf::gaussian(1.0).unwrap(), sampler(&asset("astronaut.png")));
    let clean = draw((48, 48), Layout::Rgb, SampleType::F32, |x, y, c| at(x + 110, y + 50, c));
    let observed = |seed| add_noise(&add_blur(&clean, &psf, Border::Periodic), 4.0, seed).unwrap();
    let plain = denoise_image::Options::default();
    let setup = Setup {
        prior: Prior::Smooth,
        psf: Some(psf.clone()),
        border: Border::Periodic,
        ..Setup::default()
    };
    let mut trainer = AlphaTrainer::new(setup).unwrap();
    trainer.add(&mut engine, [&clean, &observed(1)], &plain).unwrap();
    let model = reloaded(&Model::Alpha(trainer.finish().unwrap()));

    let wider = Psf::gaussian(1.1).unwrap();
    let mut apply = |image: &Image, psf: Option<&Psf>| {
        model.restore(&mut engine, image, &plain.clone().psf(psf), Reconstruction::default(), drop)
    };
    let restored = apply(&observed(2), None).unwrap().restored;
    assert!(restored.channels[1].alpha > restored.channels[0].alpha && restored.rule.is_none());
    assert!(rms(&restored.image, &clean) < 0.8 * rms(&observed(2), &clean));
    assert!(apply(&observed(2), Some(&psf)).is_ok());
    assert!(apply(&observed(2), Some(&wider)).unwrap_err().to_string().contains("another PSF"));
    assert!(apply(&asset("coins.png"), None).unwrap_err().to_string().contains("colour images"));
}

#[test]
fn the_wavelet_proxy_removes_noise_from_any_layout() {
    let at = sampler(&asset("astronaut.png"));
    for layout in [Layout::Grey, Layout::Rgba] {
        let clean = draw((75, 50), layout, SampleType::F32, |x, y, c| {
            if c == 3 { 9.0 } else { at(x + 110, y + 50, c) }
        });
        let noisy = add_noise(&clean, 30.0, 1).unwrap();
        let proxy = wavelet_proxy(&noisy, None);
        let proxy = Image::from_values(proxy.shape(), SampleType::F32, proxy.values()).unwrap();
        assert!(rms(&proxy, &clean) < 0.7 * rms(&noisy, &clean));
    }
}

#[test]
fn the_proxy_of_a_frame_keeps_a_new_object_but_no_uneven_or_correlated_noise() {
    let (at, size, softening) =
        (sampler(&asset("camera.png")), (96, 96), Psf::gaussian(0.7).unwrap());
    let image = |value: &dyn Fn(usize, usize) -> f64| {
        draw(size, Layout::Grey, SampleType::F64, |x, y, _| value(x, y))
    };
    let scene = image(&|x, y| at(x + 70, y + 30, 0));
    let visited =
        image(&|x, y| if x / 16 == 2 && y / 16 == 1 { 250.0 } else { at(x + 70, y + 30, 0) });
    let noisy = |clean: &Image, seed| {
        let noise = add_blur(
            &add_noise(&image(&|_, _| 0.0), 3.0, seed).unwrap(),
            &softening,
            Border::Periodic,
        );
        let (clean, noise) = (sampler(clean), sampler(&noise));
        image(&|x, y| clean(x, y, 0) + clean(x, y, 0).sqrt() * noise(x, y, 0))
    };
    let mut examples = Examples::from_image(&noisy(&scene, 0)).unwrap();
    (1..25).for_each(|seed| {
        examples.append(&Examples::from_image(&noisy(&scene, seed)).unwrap()).unwrap()
    });
    let learned = Subspace::learn(&examples, None, false).unwrap();
    for (clean, share) in [(&scene, 0.5), (&visited, 0.9)] {
        let frame = noisy(clean, 99);
        assert!(rms(&learned.image_proxy(&frame).unwrap(), clean) < share * rms(&frame, clean));
    }
}
