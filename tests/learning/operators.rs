//! Reconstruction with a learned operator.

use crate::ENGINE;
use crate::reference::*;
use crate::shared::numbers::Random;
use denoise_image::learn::{Examples, Method, Operator, Reconstruction};
use denoise_image::linear::{Options, Solution, Warning};
use denoise_image::{Prior, Rule};
use nalgebra::{DMatrix, DVector};

/// Clean samples are the columns of `u`. Returns them, their data and the adjoints of those.
fn examples(a: &DMatrix<f64>, u: &DMatrix<f64>) -> [Examples; 3] {
    [u.clone(), a * u, a.tr_mul(&(a * u))]
        .map(|columns| Examples::from_rows(rows_of(&columns.transpose())))
}

fn learn(a: &DMatrix<f64>, u: &DMatrix<f64>, shape: &[usize]) -> Operator {
    let [clean, observed, adjoints] = examples(a, u);
    Operator::learn([&clean.with_shape(shape).unwrap(), &observed], Some(&adjoints), drop).unwrap()
}

fn reconstruct(
    operator: &Operator,
    y: &DVector<f64>,
    options: &Options,
    method: Method,
    pairs: Option<usize>,
) -> Solution {
    operator
        .solve(&ENGINE, &one_row(y), options, Reconstruction { method: Some(method), pairs })
        .unwrap()
        .remove(0)
}

fn inverse(a: DMatrix<f64>) -> DMatrix<f64> {
    a.pseudo_inverse(1e-9).unwrap()
}

#[test]
fn each_method_matches_its_definition() {
    let mut random = Random::new(1);
    let (a, u, y) =
        (gaussian(50, 40, &mut random), gaussian(40, 30, &mut random), noise(50, &mut random));
    let (operator, none) = (learn(&a, &u, &[40]), Options::default());
    for pairs in [None, Some(1), Some(17)] {
        let u = u.columns(0, pairs.unwrap_or(30));
        let fitted = u * inverse(&a * u) * &y;
        assert_near(
            &reconstruct(&operator, &y, &none, Method::LeastSquares, pairs).x,
            fitted.as_slice(),
            1e-9,
        );
        let v = a.tr_mul(&(&a * u));
        let projected = &v * inverse(v.clone()) * fitted;
        assert_near(
            &reconstruct(&operator, &y, &none, Method::Dual, pairs).x,
            projected.as_slice(),
            1e-9,
        );
    }
    let learned = &a * &u * inverse(u);
    let solution = reconstruct(&operator, &y, &none.alpha(3.0), Method::Variational, None);
    assert!(tv_violation(&learned, &y, &solution.x, 3.0) < 1e-5);
}

#[test]
fn tv_acts_down_and_across_a_learned_picture() {
    let mut random = Random::new(2);
    for (size, prior) in
        [([7, 9, 1], Prior::Tv), ([9, 7, 1], Prior::TvAniso), ([4, 5, 3], Prior::Tv)]
    {
        let length = size.iter().product();
        let (a, u) = (gaussian(70, length, &mut random) / 8.0, gaussian(length, 45, &mut random));
        let learned = &a * &u * inverse(u.clone());
        let y = &learned * steps(length).add_scalar(100.0) + noise(70, &mut random) * 0.1;
        let expected = picture_tv(&learned, &y, size, 0.3, prior == Prior::Tv);
        let options = Options::default().prior(prior).alpha(0.3);
        let found = reconstruct(&learn(&a, &u, &size), &y, &options, Method::Variational, None);
        let [found, expected] = [found.x.into(), expected.clone()]
            .map(|x: DVector<f64>| x.add_scalar(-expected.mean()));
        assert_near(found.as_slice(), expected.as_slice(), 0.01);
    }
}

#[test]
fn dependent_pairs_are_skipped_and_added_pairs_extend_the_model() {
    let mut random = Random::new(3);
    let (a, mut u, y) =
        (gaussian(30, 25, &mut random), gaussian(25, 20, &mut random), noise(30, &mut random));
    let plain = learn(&a, &u.clone().remove_columns_at(&[4, 9, 15]), &[25]);
    u.set_column(4, &(u.column(0) - u.column(2) * 3.0));
    u.column_mut(9).fill(0.0);
    u.set_column(15, &(u.column(1) + noise(25, &mut random) * 1e-9));
    let mut grown = learn(&a, &u.columns(0, 8).into(), &[25]);
    let [clean, observed, adjoints] = examples(&a, &u.columns(8, 12).into());
    assert!(
        grown
            .add([&clean, &observed], None, drop)
            .unwrap_err()
            .to_string()
            .contains("with adjoints")
    );
    assert!(
        grown
            .add([&observed, &observed], Some(&adjoints), drop)
            .unwrap_err()
            .to_string()
            .contains("30 values")
    );
    grown.add([&clean, &observed], Some(&adjoints), drop).unwrap();
    assert_eq!([grown.pairs(), grown.skipped(), plain.skipped()], [20, 3, 0]);
    for (method, options) in [
        (Method::LeastSquares, Options::default()),
        (Method::Dual, Options::default()),
        (Method::Variational, Options::default().alpha(1.0)),
    ] {
        let [grown, plain] =
            [&grown, &plain].map(|operator| reconstruct(operator, &y, &options, method, None).x);
        assert_near(&grown, &plain, 1e-7);
    }
}

#[test]
fn sigma_sets_the_number_of_pairs_and_too_many_are_warned_of() {
    let mut random = Random::new(4);
    let (a, u) = (blur(80), blur(80) * gaussian(80, 45, &mut random));
    let y = &a * (u.column(2) + u.column(11)) + noise(80, &mut random) * 0.01;
    let (operator, none) = (learn(&a, &u, &[80]), Options::default());
    let chosen = reconstruct(&operator, &y, &none.clone().sigma(0.012), Method::LeastSquares, None);
    assert_eq!(chosen.pairs, Some(12));
    assert_near(&[chosen.residual], &[(&a * DVector::from(chosen.x) - &y).norm_squared()], 1e-8);
    assert_eq!(
        reconstruct(&operator, &y, &none, Method::LeastSquares, None).warnings,
        [Warning::TooManyPairs]
    );
    let by_gcv = reconstruct(&operator, &y, &none.rule(Rule::Gcv), Method::LeastSquares, None);
    assert_near(&by_gcv.x, (u.column(2) + u.column(11)).as_slice(), 0.1);
}
