//! The learned rules on images: one photograph, and a series of frames of a changing scene.

use super::numbers::{Random, mean};
use super::table::{Accept, Table};
use denoise_image::learn::{
    AlphaTrainer, Examples, Model, Reconstruction, Setup, Subspace, wavelet_proxy,
};
use denoise_image::{
    Border, Engine, Image, Layout, Options, Prior, Result, Rule, SampleType, Shape, add_noise,
    mean_squared_error, name_of,
};

const PRIORS: [Prior; 2] = [Prior::Tv, Prior::ElasticNet];

fn best(engine: &mut Engine, clean: &Image, noisy: &Image, options: &Options) -> Result<Image> {
    Ok(engine.restore(noisy, &options.clone().rule(Rule::Oracle).reference(clean))?.image)
}

/// The PSNR that `restored` lacks of `best`, in dB.
fn loss(clean: &Image, restored: &Image, best: &Image) -> Result<f64> {
    Ok(10.0 * (mean_squared_error(clean, restored)? / mean_squared_error(clean, best)?).log10())
}

fn worst(losses: &[f64]) -> f64 {
    losses.iter().copied().fold(f64::MIN, f64::max)
}

/// The mean of the colours, from 0 to 1.
pub fn grey(image: &Image) -> Result<Image> {
    let (shape, values) = (image.shape(), image.values().collect::<Vec<_>>());
    let peak = image.sample_type().max_value().unwrap_or(1.0);
    let greys = values
        .chunks(shape.layout.channels())
        .map(|pixel| mean(&pixel[..shape.layout.colours()]) / peak);
    Image::from_values(Shape::new(shape.width, shape.height, Layout::Grey), SampleType::F32, greys)
}

/// The last part of E4: the subspace rule with the wavelet proxy.
pub fn single(engine: &mut Engine, photographs: &[Image]) -> Result<Table> {
    // The limit is stated for 512×512. In smaller pictures, fine texture raises the estimate of σ.
    let are_large = photographs.iter().all(|image| image.shape().pixels() >= 512 * 512);
    let mut table = Table::default();
    for (prior, sigma) in
        [Prior::ElasticNet, Prior::Tv].into_iter().flat_map(|prior| [(prior, 0.05), (prior, 0.1)])
    {
        let border = if prior == Prior::Tv { Border::Unknown } else { Border::Periodic };
        let (mut losses, options) =
            ([vec![], vec![]], Options::default().prior(prior).border(border));
        for (clean, seed) in photographs.iter().zip(0..) {
            let noisy = add_noise(clean, sigma, seed)?;
            let best = best(engine, clean, &noisy, &options)?;
            for (losses, given) in losses.iter_mut().zip([None, Some(sigma)]) {
                let proxy = wavelet_proxy(&noisy, given);
                let restored =
                    engine.restore(&noisy, &options.clone().rule(Rule::Subspace).proxy(&proxy))?;
                losses.push(loss(clean, &restored.image, &best)?);
            }
        }
        for (losses, is_given) in losses.iter().zip([false, true]) {
            let is_limited = prior == Prior::ElasticNet && (is_given || are_large);
            let accept = if is_limited { Accept::AtMost(0.25) } else { Accept::Any };
            let source = if is_given { "given" } else { "estimated" };
            table.add(
                format!("{}, σ = {sigma} {source}: worst loss in dB", name_of(prior)),
                worst(losses),
                f64::NAN,
                accept,
            );
        }
    }
    Ok(table)
}

/// How a scene changes from frame to frame. The light always does.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Light,
    /// Three discs move about.
    Objects,
    /// The view shifts by up to this many pixels each way.
    Shift(f64),
}

fn frame(photograph: &Image, side: usize, change: Change, random: &mut Random) -> Result<Image> {
    let (values, Shape { width, height, .. }) =
        (photograph.values().collect::<Vec<_>>(), photograph.shape());
    let reach = if let Change::Shift(reach) = change { reach } else { 1e-9 };
    let corner =
        [width, height].map(|length| (length - side) as f64 / 2.0 + random.between(-reach, reach));
    let [gain, tilt_across, tilt_down] =
        [[0.7, 1.1], [-0.3, 0.3], [-0.3, 0.3]].map(|[low, high]| random.between(low, high));
    let discs = [0.9, 0.1, 0.6].map(|shade| (shade, [0, 1].map(|_| random.between(0.0, 1.0))));
    let value = |pixel: usize| {
        let [x, y] = [corner[0] + (pixel % side) as f64, corner[1] + (pixel / side) as f64];
        let along = |row: usize| {
            let pair = &values[row * width + x as usize..];
            pair[0] + (pair[1] - pair[0]) * x.fract()
        };
        let scene = along(y as usize) * (1.0 - y.fract()) + along(y as usize + 1) * y.fract();
        let [u, v] = [pixel % side, pixel / side].map(|index| index as f64 / side as f64);
        let disc = discs.iter().find(|(_, at)| {
            matches!(change, Change::Objects) && (u - at[0]).hypot(v - at[1]) < 0.08
        });
        disc.map_or(scene, |disc| disc.0) * (gain + tilt_across * (u - 0.5) + tilt_down * (v - 0.5))
    };
    Image::from_values(
        Shape::new(side, side, Layout::Grey),
        SampleType::F32,
        (0..side * side).map(value),
    )
}

pub struct Series<'a> {
    pub photograph: &'a Image,
    pub side: usize,
    /// Noisy frames for the subspace, pairs for α, and new frames.
    pub counts: [usize; 3],
    pub changes: &'a [Change],
}

/// σ is drawn anew for each frame, and neither rule is told it.
pub fn series(
    engine: &mut Engine,
    Series { photograph, side, counts, changes }: Series,
) -> Result<Table> {
    let mut table = Table::default();
    for &change in changes {
        let mut random = Random::new(7);
        let pair = |seed: usize| {
            let clean = frame(photograph, side, change, &mut random)?;
            Ok((add_noise(&clean, random.between(0.05, 0.1), seed as u64)?, clean))
        };
        let mut frames = (0..counts[0] + counts[2]).map(pair).collect::<Result<Vec<_>>>()?;
        let new = frames.split_off(counts[0]);
        let mut examples = Examples::from_image(&frames[0].0)?;
        frames[1..]
            .iter()
            .try_for_each(|frame| examples.append(&Examples::from_image(&frame.0)?))?;
        let subspace = Subspace::learn(&examples, None, false)?;
        table.add(format!("{change:?}: rank"), subspace.rank() as f64, f64::NAN, Accept::Any);
        let subspace = Model::Subspace(subspace);
        for prior in PRIORS {
            let mut trainer = AlphaTrainer::new(Setup { prior, ..Setup::default() })?;
            frames[..counts[1]].iter().try_for_each(|(noisy, clean)| {
                trainer.add(engine, [clean, noisy], &Options::default())
            })?;
            let options = Options::default().prior(prior);
            let bests = new
                .iter()
                .map(|(noisy, clean)| best(engine, clean, noisy, &options))
                .collect::<Result<Vec<_>>>()?;
            for model in [&subspace, &Model::Alpha(trainer.finish()?)] {
                let mut losses = Vec::new();
                for ((noisy, clean), best) in new.iter().zip(&bests) {
                    let applied =
                        model.restore(engine, noisy, &options, Reconstruction::default(), drop)?;
                    losses.push(loss(clean, &applied.restored.image, best)?);
                }
                let case = format!(
                    "{change:?}, {}, {} model: worst loss in dB",
                    name_of(prior),
                    model.kind()
                );
                table.add(case, worst(&losses), f64::NAN, Accept::AtMost(0.3));
            }
        }
    }
    Ok(table)
}
