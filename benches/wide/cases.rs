//! What is timed. Each case makes its inputs, and says how to ask the command and the library.

use crate::scene::{PSF, Scene};
use anyhow::Result;
use clap::ValueEnum;
use denoise_image::Layout::{Grey, Rgb};
use denoise_image::SampleType::{F32, F64, I16, U8, U16};
use denoise_image::io::{Saving, Stack};
use denoise_image::learn::{AlphaTrainer, Examples, Operator, Setup, Subspace};
use denoise_image::linear::{self, Matrix, System};
use denoise_image::{
    Border, Engine, Image, Layout, Options, Prior, Psf, Rule, SampleType, name_of,
};

const FRAMES: u64 = 4;

pub struct Trial {
    pub arguments: String,
    #[allow(clippy::type_complexity, reason = "it is used once")]
    pub library: Box<dyn FnMut(&mut Engine) -> Result<()>>,
}

pub struct Case {
    pub name: String,
    #[allow(clippy::type_complexity, reason = "it is used once")]
    pub prepare: Box<dyn Fn(&Scene) -> Result<Trial>>,
}

fn case(name: impl ToString, prepare: impl Fn(&Scene) -> Result<Trial> + 'static) -> Case {
    Case { name: name.to_string(), prepare: Box::new(prepare) }
}

fn trial<T>(
    arguments: impl ToString,
    mut library: impl FnMut(&mut Engine) -> denoise_image::Result<T> + 'static,
) -> Result<Trial> {
    let library = Box::new(move |engine: &mut Engine| Ok(library(engine).map(drop)?));
    Ok(Trial { arguments: arguments.to_string(), library })
}

pub fn all() -> Vec<Case> {
    use Prior::*;
    let mut cases = Vec::new();
    for &prior in Prior::value_variants() {
        let noisy = move |scene: &Scene| denoise(scene, "grey.png", Grey, U8, prior);
        cases.push(case(format!("denoise {}", name_of(prior)), noisy));
    }
    for (file, layout, sample_type, prior) in [
        ("colour.png", Rgb, U8, Auto),
        ("colour.png", Rgb, U8, Tv),
        ("i16.fits", Grey, I16, Tv),
        ("f64.npy", Grey, F64, Tv),
    ] {
        let noisy = move |scene: &Scene| denoise(scene, file, layout, sample_type, prior);
        cases.push(case(format!("denoise {} {file}", name_of(prior)), noisy));
    }
    for rule in [Rule::Gcv, Rule::Chi2, Rule::LCurve, Rule::Balancing, Rule::Subspace] {
        cases.push(case(format!("rule {}", name_of(rule)), move |scene| with_rule(scene, rule)));
    }
    for (file, prior, border) in [
        ("blurred.png", Auto, Border::Unknown),
        ("blurred.png", Tv, Border::Unknown),
        ("blurred.png", L1, Border::Unknown),
        ("blurred.png", Tikhonov, Border::Unknown),
        ("periodic.png", Tv, Border::Periodic),
        ("colour.jpg", Auto, Border::Unknown),
    ] {
        let blurred = move |scene: &Scene| deblur(scene, file, prior, border);
        cases.push(case(format!("deblur {} {file}", name_of(prior)), blurred));
    }
    cases.push(case("fill holes", fill_holes));
    for (file, layout, sample_type) in [
        ("rgb.png", Rgb, U8),
        ("rgb.jpg", Rgb, U8),
        ("u16.tif", Grey, U16),
        ("u16.fits", Grey, U16),
        ("f32.npy", Grey, F32),
    ] {
        cases.push(case(format!("copy {file}"), move |s| copy(s, file, layout, sample_type)));
    }
    cases.extend([case("batch of 4", batch), case("solve signal", solve_signal)]);
    for prior in [Tikhonov, L1] {
        cases.push(case(format!("solve matrix {}", name_of(prior)), move |s| {
            solve_matrix(s, prior)
        }));
    }
    cases.extend([
        case("learn subspace", learn_subspace),
        case("learn alpha", learn_alpha),
        case("learn operator", learn_operator),
    ]);
    cases
}

fn denoise(
    scene: &Scene,
    file: &str,
    layout: Layout,
    of: SampleType,
    prior: Prior,
) -> Result<Trial> {
    let (image, _) = scene.save(file, &scene.noisy(layout, of, 0)?)?;
    trial(format!("{file} --prior {}", name_of(prior)), move |engine| {
        engine.restore(&image, &Options::default().prior(prior))
    })
}

fn with_rule(scene: &Scene, rule: Rule) -> Result<Trial> {
    let (image, _) = scene.save("grey.png", &scene.noisy(Grey, U8, 0)?)?;
    trial(format!("grey.png --rule {}", name_of(rule)), move |engine| {
        engine.restore(&image, &Options::default().rule(rule))
    })
}

fn deblur(scene: &Scene, file: &str, prior: Prior, border: Border) -> Result<Trial> {
    let layout = if file.starts_with("colour") { Rgb } else { Grey };
    let (image, metadata) = scene.save(file, &scene.blurred(layout, border)?)?;
    let psf: Psf = PSF.parse()?;
    let arguments =
        format!("{file} --psf {PSF} --prior {} --border {}", name_of(prior), name_of(border));
    trial(arguments, move |engine| {
        let options = Options::default().prior(prior).psf(&psf).border(border);
        engine.restore(&image, &options.transfer(metadata.transfer()))
    })
}

/// One pixel in 17 is missing.
fn fill_holes(scene: &Scene) -> Result<Trial> {
    let (image, _) = scene.save("grey.png", &scene.noisy(Grey, U8, 0)?)?;
    let is_kept = (0..image.shape().pixels()).map(|pixel| f64::from(pixel % 17 > 0));
    let (mask, _) = scene.save("mask.png", &Image::from_values(image.shape(), U8, is_kept)?)?;
    trial("grey.png --mask mask.png", move |engine| {
        engine.restore(&image, &Options::default().mask(&mask))
    })
}

/// The library's time is that of the codecs alone.
fn copy(scene: &Scene, file: &str, layout: Layout, sample_type: SampleType) -> Result<Trial> {
    scene.save(file, &scene.noisy(layout, sample_type, 0)?)?;
    let [from, to] = [file, &format!("copied-{file}")].map(|name| scene.folder.join(name));
    trial(format!("{file} --alpha 0"), move |_| Stack::read(&from)?.write(&to, &Saving::default()))
}

fn frames(scene: &Scene) -> Result<Vec<Image>> {
    let frame = |n| Ok(scene.save(&format!("frames/{n}.png"), &scene.noisy(Grey, U8, n)?)?.0);
    (0..FRAMES).map(frame).collect()
}

fn batch(scene: &Scene) -> Result<Trial> {
    let (frames, tv) = (frames(scene)?, Options::default().prior(Prior::Tv));
    trial("frames -o restored --prior tv", move |engine| {
        frames.iter().try_for_each(|frame| engine.restore(frame, &tv).map(drop))
    })
}

/// All rows, end to end.
fn solve_signal(scene: &Scene) -> Result<Trial> {
    let values: Vec<_> = scene.noisy(Grey, F64, 0)?.values().collect();
    scene.save_array("signal.npy", &[values.len()], &values)?;
    let (system, y) = (System::identity(values.len()), Matrix::new(1, values.len(), values)?);
    trial("solve signal.npy", move |engine| system.solve(engine, &y, &Default::default()))
}

/// A blur with the scene's size, and the noisy data of a few spikes.
fn solve_matrix(scene: &Scene, prior: Prior) -> Result<Trial> {
    let [rows, columns] = scene.size;
    let gap = |i: usize, j: usize| (i * columns) as f64 / rows as f64 - j as f64;
    let matrix = Matrix::from_fn(rows, columns, |i, j| 1.0 / (1.0 + gap(i, j).powi(2) / 4.0));
    let y = Matrix::from_fn(1, rows, |_, i| {
        matrix.row(i).iter().step_by(37).sum::<f64>() + 0.02 * ((i * i) as f64).sin()
    });
    scene.save_array("matrix.npy", &[rows, columns], matrix.values())?;
    scene.save_array("y.npy", &[rows], y.values())?;
    trial(format!("solve y.npy --matrix matrix.npy --prior {}", name_of(prior)), move |engine| {
        System::dense(matrix.clone())?.solve(engine, &y, &linear::Options::default().prior(prior))
    })
}

fn learn_subspace(scene: &Scene) -> Result<Trial> {
    let frames = frames(scene)?;
    trial("learn subspace frames -o subspace.model", move |_| {
        let mut examples = Examples::from_image(&frames[0])?;
        frames[1..].iter().try_for_each(|frame| examples.append(&Examples::from_image(frame)?))?;
        Subspace::learn(&examples, None, false)
    })
}

fn learn_alpha(scene: &Scene) -> Result<Trial> {
    let (frames, clean) = (frames(scene)?, scene.clean(Grey, U8)?);
    (0..FRAMES).try_for_each(|n| scene.save(&format!("clean/{n}.png"), &clean).map(drop))?;
    trial("learn alpha --clean clean --observed frames -o alpha.model", move |engine| {
        let mut trainer = AlphaTrainer::new(Setup::default())?;
        for frame in &frames {
            trainer.add(engine, [&clean, frame], &Options::default())?;
        }
        trainer.finish()
    })
}

/// Each row is a sample, and the operator reverses it.
fn learn_operator(scene: &Scene) -> Result<Trial> {
    let [length, count] = scene.size;
    let clean = Matrix::new(count, length, scene.noisy(Grey, F64, 0)?.values().collect())?;
    let observed = Matrix::from_fn(count, length, |row, i| clean.row(row)[length - 1 - i]);
    scene.save_array("u.npy", &[count, length], clean.values())?;
    scene.save_array("v.npy", &[count, length], observed.values())?;
    let [clean, observed] = [clean, observed].map(Examples::from_rows);
    trial("learn operator --clean u.npy --observed v.npy -o operator.model", move |_| {
        Operator::learn([&clean, &observed], None, |_| ())
    })
}
