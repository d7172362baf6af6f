//! Planes that help each other to lose their noise.

use crate::scenes::{assert_below, assert_near, camera};
use crate::support::sampler;
use crate::volumes::{distance, restored, stack_of};
use denoise_image::{Options, Planes, Prior, StackOptions};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::{Distribution, StandardNormal};

const FRAMES: usize = 7;
const SIDE: usize = 64;
const PIXELS: usize = SIDE * SIDE;
const SIGMA: f64 = 20.0;

fn filmed(scene: impl Fn(usize, usize, usize) -> f64) -> Vec<f64> {
    (0..FRAMES * PIXELS).map(|i| scene(i / PIXELS, i % SIDE, i / SIDE % SIDE)).collect()
}

fn noise(seed: u64) -> Vec<f64> {
    StandardNormal
        .sample_iter(Xoshiro256PlusPlus::seed_from_u64(seed))
        .take(FRAMES * PIXELS)
        .collect()
}

/// The results together and apart. So much of the noise's variance is the same in all frames.
fn denoised(truth: &[f64], fixed_share: f64, prior: Prior) -> [Vec<f64>; 2] {
    let (own, fixed) = (noise(1), noise(2));
    let noise =
        |i: usize| (1.0 - fixed_share).sqrt() * own[i] + fixed_share.sqrt() * fixed[i % PIXELS];
    let data: Vec<_> =
        truth.iter().enumerate().map(|(i, value)| value + SIGMA * noise(i)).collect();
    let options = StackOptions::from(Options::default().prior(prior));
    let stack = stack_of(&[FRAMES, SIDE, SIDE], "TYX", &data);
    [Planes::Auto, Planes::Apart]
        .map(|planes| restored(stack.clone(), &options.clone().planes(planes)).0)
}

/// In dB, over each frame alone.
fn gain(truth: &[f64], fixed_share: f64) -> f64 {
    let [together, apart] = denoised(truth, fixed_share, Prior::Dct);
    20.0 * (distance(&apart, truth) / distance(&together, truth)).log10()
}

#[test]
fn frames_help_each_other_through_a_pan_and_through_motion_against_it() {
    let at = sampler(&camera((128, 128)));
    assert_below(4.0, gain(&filmed(|_, x, y| at(x, y, 0)), 0.0));
    assert_below(3.0, gain(&filmed(|t, x, y| at(x + 3 * t, y + 2 * t, 0)), 0.0));
    let parting =
        |t: usize, x: usize, y: usize| at(if y < 32 { x + 2 * t } else { x + 30 - 3 * t }, y, 0);
    assert_below(1.5, gain(&filmed(parting), 0.0));
}

#[test]
fn cuts_flicker_and_fixed_noise_do_no_harm() {
    let at = sampler(&camera((128, 128)));
    let cuts =
        filmed(|t, x, y| if t % 2 == 0 { at(x + 9 * t, y, 0) } else { at(127 - y, x + 9 * t, 0) });
    assert_below(-0.2, gain(&cuts, 0.0));
    assert_below(
        -0.2,
        gain(&filmed(|t, x, y| at(x, y, 0) * (1.0 + 0.04 * (t * t % 5) as f64)), 0.0),
    );
    for fixed_share in [0.2, 0.6] {
        assert_below(0.0, gain(&filmed(|_, x, y| 0.2 * at(x, y, 0)), fixed_share));
    }
}

#[test]
fn a_faint_flash_keeps_as_much_as_it_would_alone_and_leaves_no_ghost() {
    // Nine spots of 7σ after a matched filter, at all kinds of places within a cell.
    let spots = |x: usize, y: usize| {
        let from = |place: usize| (place % 21) as f64 - 10.0;
        (-(from(x).powi(2) + from(y).powi(2)) / (2.0 * 1.3 * 1.3)).exp()
    };
    let height = 7.0 * SIGMA / (1.3 * std::f64::consts::PI.sqrt());
    let truth = filmed(|t, x, y| if t == 3 { height * spots(x, y) } else { 0.0 });
    let [together, apart] = denoised(&truth, 0.0, Prior::Auto);
    let flash = &truth[3 * PIXELS..][..PIXELS];
    let kept = |movie: &[f64], frame: usize| {
        let dot = |frame: &[f64]| frame.iter().zip(flash).map(|(a, b)| a * b).sum::<f64>();
        dot(&movie[frame * PIXELS..]) / dot(flash)
    };
    assert_near(kept(&together, 3), kept(&apart, 3), 0.15);
    assert_below(kept(&together, 2).max(kept(&together, 4)), 0.06);
    assert_below(distance(&together[..PIXELS], &truth), distance(&apart[..PIXELS], &truth));
}

#[test]
fn tiles_wide_types_and_a_second_axis_find_the_same_neighbours() {
    let (at, noise) =
        (sampler(&camera((256, 128))), [noise(1), noise(2), noise(3), noise(4)].concat());
    let clean = |i: usize| at(i % 224 + i / (224 * 112), i / 224 % 112, 0);
    let data: Vec<_> = (0..4 * 224 * 112).map(|i| clean(i) + SIGMA * noise[i]).collect();
    let options = Options::default().prior(Prior::Dct).sigma(SIGMA).alpha(2.7 * SIGMA);
    let stack = stack_of(&[4, 112, 224], "TYX", &data);
    let whole = restored(stack.clone(), &options.clone().into()).0;
    let tiled = restored(stack.clone(), &options.clone().max_memory(8 << 20).into()).0;
    assert_below(distance(&whole, &tiled), 0.02 * SIGMA);

    let mut lifted = stack;
    for plane in &mut lifted.planes {
        let values: Vec<_> = plane.image.values().map(|value| value + 1e9).collect();
        let wide = denoise_image::SampleType::F64;
        plane.image = denoise_image::Image::from_values(plane.image.shape(), wide, values).unwrap();
    }
    let lifted: Vec<_> =
        restored(lifted, &options.clone().into()).0.iter().map(|v| v - 1e9).collect();
    assert_below(distance(&whole, &lifted), 0.02 * SIGMA);

    let truth: Vec<_> = (0..data.len()).map(clean).collect();
    let both = restored(stack_of(&[2, 2, 112, 224], "TZYX", &data), &options.clone().into()).0;
    let one = restored(stack_of(&[2, 2, 112, 224], "CZYX", &data), &options.into()).0;
    assert_below(distance(&both, &truth), 0.96 * distance(&one, &truth));
}
