use super::table::LaneRecord;
use super::*;
use crate::gpu::tests::both_kinds;
use crate::gpu::{Gpu, struct_layout};
use crate::noise::{NoiseModel, Probe};
use crate::operator::tests::noise_image;
use crate::solver::{DataTerm, Operator, Plan};
use crate::{Image, Options, Prior};

const PLAIN: Channel = Channel::PLAIN;

fn sums(gpu: &Gpu, lanes: &[Lane]) -> Vec<Sums> {
    let (batch, loading) = Batch::load(gpu, lanes).unwrap();
    let solved = Plan::new(
        DataTerm::WithGaps,
        Operator::default(),
        Options::default().prior(Prior::Tv).penalty(),
    )
    .solve(&batch, loading, |_| {})
    .unwrap();
    let partner_distance = |index: usize| lanes[index].partner_distance;
    solved.measure(&batch, gpu.record(), Prior::Tv, partner_distance).unwrap().wait().unwrap()
}

#[test]
fn the_host_record_matches_the_shader_struct() {
    macro_rules! offsets {
        ($($field:ident)*) => {
            vec![$((stringify!($field).to_owned(), std::mem::offset_of!(LaneRecord, $field))),*]
        };
    }
    let host = offsets!(
        centre alpha to_lane probe_draw to_colour first_probe_quad to_guide first_sample_word origin size frame corner core_start core_end
        partner_origin data_weight prior_weight first_strip strip_rows first_band_quad threshold weights picture picture_channel grain is_stopped
        floor dark_variance variance_slope
    );
    let shader =
        struct_layout(&StripShape::HARDWARE.kernel("layout", "fn run(index: u32) {}"), "Lane");
    assert_eq!(shader, (host, size_of::<LaneRecord>()));
}

#[test]
fn sums_cover_the_core_and_pair_lanes_with_different_halos() {
    let (image, other) = (noise_image(613, 530, 1), noise_image(613, 530, 2));
    let core = Rect { left: 20, top: 9, right: 613, bottom: 521 };
    let lanes = [
        Lane::new(&other, Region::new(&other, core, 4), &PLAIN, 0.0),
        Lane {
            partner_distance: 1,
            ..Lane::new(&image, Region::new(&image, core, 12), &PLAIN, 0.0)
        },
    ];
    let at = |image: &Image, x: usize, y| f64::from(image.colour(x.min(612), y).unwrap()[0]);
    let (mut penalty, mut distance) = (0.0, 0.0);
    for (x, y) in core.positions() {
        let here = at(&image, x, y);
        penalty += (at(&image, x + 1, y) - here).hypot(at(&image, x, y + 1) - here);
        distance += (here - at(&other, x, y)).powi(2);
    }

    for gpu in both_kinds() {
        let sums = sums(&gpu, &lanes)[1];
        assert_eq!((sums.residual, sums.noisy_pixels), (0.0, core.pixels() as f64));
        for (sum, expected) in
            [(sums.penalty, penalty), (sums.distance, distance), (sums.covariance, distance)]
        {
            assert!((sum / expected - 1.0).abs() < 1e-5, "{sum} ≠ {expected}");
        }
    }
}

#[test]
fn a_lane_gives_the_same_sums_alone_and_in_a_batch() {
    let image = noise_image(90, 700, 3);
    let core = |index: usize| Rect {
        left: 4 * (index % 5),
        top: index,
        right: 90,
        bottom: 700 - 3 * index,
    };
    let lane = |index| {
        Lane::new(
            &image,
            Region::new(&image, core(index), index),
            &PLAIN,
            0.1 + 0.03 * index as f64,
        )
    };
    // Enough rows to need a second column of the atlas.
    let lanes: Vec<_> = (0..60).map(lane).collect();
    for gpu in both_kinds() {
        let together = sums(&gpu, &lanes);
        for index in [0, 7, 31, 59] {
            assert_eq!(sums(&gpu, &[lanes[index]]), [together[index]]);
        }
    }
}

#[test]
fn probes_depend_on_place_and_draw_only() {
    let image = noise_image(200, 200, 4);
    let core = Rect { left: 40, top: 40, right: 168, bottom: 168 };
    let probe = Probe::new(&NoiseModel::white(10.0), 0.1, 0.0);
    let lane = |halo, partner_distance| Lane {
        probe: (partner_distance > 0).then_some(&probe),
        partner_distance,
        ..Lane::new(&image, Region::new(&image, core, halo), &PLAIN, 0.0)
    };
    let lanes = [lane(0, 0), lane(8, 1), lane(20, 1), lane(8, 2)];
    let gpu = Gpu::open(None).unwrap();
    let sums = sums(&gpu, &lanes);
    // The identity has one degree of freedom per pixel.
    let df_per_pixel = |lane: usize| probe.df(sums[lane].covariance) / core.pixels() as f64;
    assert!((df_per_pixel(1) - 1.0).abs() < 1e-4, "GCV needs this to be exact");
    assert_eq!(df_per_pixel(2), 0.0);
    assert!((df_per_pixel(3) - 2.0).abs() < 0.08, "two draws must be independent");
}
