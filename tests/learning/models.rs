//! Subspaces, learned strengths, and model files.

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
    let mut apply = |image: &Image, psf| {
        model.restore(&mut engine, image, &plain, &Usage { psf, ..Usage::default() }, drop)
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

/// A file of the first version, written out so that a change of the format cannot go unnoticed.
fn first_version(description: &str) -> Vec<u8> {
    let tensor = |rows: usize, length: usize, start: usize| serde_json::json!({"dtype": "F64", "shape": [rows, length], "data_offsets": [start, start + 8 * rows * length]});
    let header = serde_json::json!({"__metadata__": {"denoise-image": description}, "directions": tensor(1, 2, 0), "mean": tensor(1, 2, 16), "coefficients": tensor(2, 1, 32)}).to_string();
    let values = [0.6, 0.8, 1.0, 1.0, 2.0, -2.0].map(f64::to_le_bytes).concat();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &values].concat()
}

fn load(bytes: &[u8]) -> Result<Model, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    Model::load(file.path()).map_err(|error| error.to_string())
}

#[test]
fn files_of_the_first_version_open_and_others_are_refused_by_name() {
    let sound = first_version(r#"{"kind":"subspace","shape":[2],"version":1}"#);
    let Ok(Model::Subspace(model)) = load(&sound) else { panic!("it is a subspace") };
    assert_near(
        model.proxy(&one_row(&vec![6.0, 1.0].into())).unwrap().values(),
        &[2.8, 3.4],
        1e-12,
    );
    for (bytes, cause) in [
        (first_version(r#"{"kind":"new","version":2}"#), "version 2"),
        (first_version(r#"{"kind":"new","version":1}"#), "unknown variant"),
        (first_version(r#"{"kind":"subspace","shape":[3],"version":1}"#), "wrong shape"),
        (sound[..sound.len() - 1].into(), "cut short"),
        (vec![], "not a model"),
        ("some text that is no model".into(), "not a model"),
    ] {
        assert!(load(&bytes).unwrap_err().contains(cause), "{cause}");
    }
}

#[test]
fn a_damaged_model_is_refused_or_works() {
    let mut random = Random::new(3);
    let [clean, observed] =
        [4, 6].map(|length| Examples::from_rows(rows_of(&gaussian(3, length, &mut random))));
    let file = tempfile::NamedTempFile::new().unwrap();
    Model::Operator(Operator::learn([&clean, &observed], Some(&clean), drop).unwrap())
        .save(file.path())
        .unwrap();
    let (sound, y) = (std::fs::read(file.path()).unwrap(), one_row(&noise(6, &mut random)));
    assert_eq!(
        safetensors::SafeTensors::deserialize(&sound).unwrap().tensor("observed").unwrap().shape(),
        [3, 6]
    );
    let mut refused = 0;
    for (at, byte) in (0..sound.len() / 2)
        .filter(|&at| sound[at].is_ascii_digit())
        .flat_map(|at| [(at, b'0'), (at, b'7')])
    {
        let mut bytes = sound.clone();
        bytes[at] = byte;
        let how = Reconstruction { method: Some(Method::Dual), pairs: None };
        let solved = load(&bytes)
            .ok()
            .and_then(|model| model.solve(&ENGINE, None, &y, &Options::default(), how).ok());
        refused += usize::from(solved.is_none());
        assert!(solved.iter().flatten().all(|solution| solution.x.len() == 4));
    }
    assert!(refused > 50);
}
