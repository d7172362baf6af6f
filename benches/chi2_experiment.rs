//! Repeats the experiment of Mead's χ² test for TV: periodic 15×15 uniform blur, known σ, and the
//! ISNR of χ², UPRE and the oracle.

use anyhow::{Result, ensure};
use clap::Parser;
use denoise_image::{
    Border, Engine, Image, Options, Prior, Psf, Rule, SampleType, add_blur, add_noise, io,
    mean_squared_error, sigma_for_bsnr,
};
use std::path::PathBuf;

/// Each BSNR with the reported gap between χ² and the oracle, in dB, for an MRI image.
const REPORTED: [(f64, f64); 3] = [(40.0, 1.11), (30.0, 0.68), (20.0, 0.48)];

#[derive(Parser)]
struct Args {
    /// Clean images, best 256×256
    #[arg(default_values = ["assets/camera.png", "assets/coins.png"])]
    images: Vec<PathBuf>,
    /// Passed by Cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut engine = Engine::new()?;
    let psf = Psf::square(15)?;
    println!("Adapter: {}; mean ISNR in dB of {} images", engine.adapter().name, args.images.len());
    println!("BSNR      χ²    UPRE  oracle   χ² gap (reported)   UPRE gap (worst)");
    for (bsnr, reported) in REPORTED {
        let mut rows = Vec::new();
        for (file, seed) in args.images.iter().zip(0..) {
            let (clean, _) = io::read(file)?;
            let clean = Image::from_values(clean.shape(), SampleType::F32, clean.values())?;
            let blurred = add_blur(&clean, &psf, Border::Periodic);
            let sigma = sigma_for_bsnr(&blurred, bsnr);
            ensure!(sigma > 0.0, "{} is blank", file.display());
            let noisy = add_noise(&blurred, sigma, seed)?;
            let options = Options::default().prior(Prior::Tv).psf(&psf).border(Border::Periodic);
            let mut isnrs = [0.0; 3];
            for (isnr, rule) in isnrs.iter_mut().zip([Rule::Chi2, Rule::Upre, Rule::Oracle]) {
                let restored = engine
                    .restore(&noisy, &options.clone().sigma(sigma).reference(&clean).rule(rule))?;
                let errors = [
                    mean_squared_error(&clean, &noisy)?,
                    mean_squared_error(&clean, &restored.image)?,
                ];
                *isnr = 10.0 * (errors[0] / errors[1]).log10();
            }
            rows.push(isnrs);
        }
        let [chi2, upre, oracle] =
            [0, 1, 2].map(|i| rows.iter().map(|row| row[i]).sum::<f64>() / rows.len() as f64);
        let worst = rows.iter().map(|row| row[2] - row[1]).fold(f64::MIN, f64::max);
        let gaps =
            format!("{:8.2} ({reported:.2}) {:14.3} ({worst:.3})", oracle - chi2, oracle - upre);
        println!("{bsnr:4} {chi2:7.2} {upre:7.2} {oracle:7.2} {gaps}");
    }
    Ok(())
}
