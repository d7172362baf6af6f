//! The experiments on fewer draws, with the tolerances of the full ones.

use crate::ENGINE;
use crate::shared::frames::{self, Change, Series};
use crate::shared::table::Table;
use crate::shared::{radon, rate, signals, subspace};
use crate::support::asset;
use denoise_image::{Engine, Result};

#[track_caller]
fn assert_met(table: Result<Table>) {
    let figures = table.unwrap().figures;
    let missed: Vec<_> =
        figures.iter().filter(|figure| !figure.is_met()).map(ToString::to_string).collect();
    assert!(!figures.is_empty() && missed.is_empty(), "{missed:#?}");
}

#[test]
fn filters_reach_their_rate() {
    assert_met(rate::filters(&ENGINE, 150));
}

#[test]
fn rules_succeed_and_fail_on_the_integral_equation_as_expected() {
    assert_met(rate::rules(&ENGINE, 400));
}

#[test]
fn smoothing_and_tv_have_their_known_errors() {
    assert_met(signals::run(&ENGINE));
}

#[test]
fn the_subspace_rule_comes_near_the_oracle() {
    assert_met(subspace::tikhonov(&ENGINE, 1, 0));
    assert_met(subspace::elastic_net(&ENGINE, [4, 4], 1));
    assert_met(subspace::losses(&ENGINE, [2, 4]));
}

#[test]
fn the_radon_transform_is_learned() {
    assert_met(radon::run(&ENGINE, 16, [4, 1]));
}

#[test]
fn both_learned_rules_serve_a_series_of_frames() {
    let photograph = &frames::grey(&asset("camera.png")).unwrap();
    let series = Series { photograph, side: 96, counts: [30, 2, 1], changes: &[Change::Objects] };
    assert_met(frames::series(&mut Engine::new().unwrap(), series));
}
