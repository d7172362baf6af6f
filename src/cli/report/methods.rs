//! A paragraph for a paper: what was done to this file, with references.

use super::papers::*;
use super::recipe::Recipe;
use crate::cli::psf::describe_volume;
use crate::cli::record::Done;
use crate::cli::terminal::Series;
use crate::cli::terminal::words::{
    counted, extent, listed, noise_by_brightness, series_name, to_digits,
};
use denoise_image::{Border, ChannelReport, Noise, NoiseReport, Prior, PsfOrigin, Rule, name_of};
use serde::Serialize;

/// With more series than this, only the extent of a quantity is given.
const MOST_LISTED: usize = 4;

#[derive(Default, Serialize)]
pub struct Methods {
    text: String,
    references: Vec<&'static str>,
}

impl Methods {
    pub fn new(recipe: &Recipe, done: &Done) -> Self {
        let mut writer = Writer { recipe, done, methods: Self::default() };
        writer.write();
        writer.methods.references.sort_unstable();
        writer.methods
    }
}

struct Writer<'a> {
    recipe: &'a Recipe,
    done: &'a Done,
    methods: Methods,
}

impl Writer<'_> {
    fn write(&mut self) {
        let (done, version) = (self.done, env!("CARGO_PKG_VERSION"));
        let subject = if done.planes > 1 { "stack" } else { "image" };
        let is_idle = self.channels().all(|channel| channel.alpha == 0.0) && self.is_denoising();
        let verb = match () {
            () if is_idle => "neither denoised nor deblurred by",
            () if self.is_deconvolved() => "deconvolved with",
            () if self.is_denoising() => "denoised with",
            () => "restored with",
        };
        self.say(format!("The {subject} was {verb} denoise-image {version}"));
        self.samples();
        if is_idle {
            return;
        }
        if done.has_prior() {
            self.noise();
        }
        self.psf();
        self.solver();
        if done.has_prior() {
            self.strength();
        }
        if self.recipe.grain > 0.0 {
            let percent = to_digits(100.0 * self.recipe.grain, 6);
            self.say(format!(
                "Of the noise that was removed from the brightness, {percent} % was put back"
            ));
        }
    }

    fn say(&mut self, sentence: impl AsRef<str>) {
        let space = if self.methods.text.is_empty() { "" } else { " " };
        self.methods.text += &format!("{space}{}.", sentence.as_ref());
    }

    /// With a space before it. It is empty if there are no papers.
    fn cite(&mut self, papers: &[Paper]) -> String {
        for Paper(reference) in papers {
            if !self.methods.references.contains(reference) {
                self.methods.references.push(reference);
            }
        }
        let names: Vec<_> = papers.iter().map(|paper| paper.short()).collect();
        if names.is_empty() { String::new() } else { format!(" ({})", names.join("; ")) }
    }

    fn channels(&self) -> impl Iterator<Item = &ChannelReport> {
        self.done.channels.iter().map(|(_, channel)| channel)
    }

    fn is_deconvolved(&self) -> bool {
        self.done.psf.is_some() || !self.done.volume_psfs.is_empty()
    }

    fn is_denoising(&self) -> bool {
        !self.is_deconvolved() && !self.recipe.has_mask && self.done.method.is_none()
    }

    fn has_warning(&self, code: &str) -> bool {
        self.done.warnings.iter().any(|warning| warning.code == code)
    }

    /// One quantity in each series and channel.
    fn values(&self, quantity: fn(&ChannelReport) -> f64, digits: usize) -> String {
        let named = |series: &Series| {
            format!(
                "{} in {}",
                series.values(quantity, digits),
                series_name(self.done, series.number)
            )
        };
        match &Series::all(self.done)[..] {
            [one] if one.number == 0 => one.values(quantity, digits),
            all if all.len() > MOST_LISTED => extent(self.channels().map(quantity), digits),
            all => listed(&all.iter().map(named).collect::<Vec<_>>()),
        }
    }

    fn samples(&mut self) {
        if let Some(cfa) = &self.done.cfa {
            self.say(format!("Each site of the {cfa} mosaic was processed as an image of its own"));
        }
        if self.has_warning("outliers") || self.has_warning("spikes") {
            self.say(
                "Isolated outliers, such as hot pixels, were replaced from their surroundings",
            );
        }
        if self.done.missing.pixels > 0 {
            let pixels = counted(self.done.missing.pixels, "pixel");
            self.say(format!("Missing data ({pixels}) took no part, and kept their values"));
        }
        if self.recipe.has_mask {
            self.say("Masked pixels were filled in");
        }
    }

    fn noise(&mut self) {
        let sigma = self.values(|channel| channel.sigma, 3);
        let any =
            |test: fn(&NoiseReport) -> bool| self.channels().any(|channel| test(&channel.noise));
        let traits = [
            (
                any(|noise| noise_by_brightness(&noise.levels).is_some()),
                "its dependence on intensity",
            ),
            (any(|noise| noise.places[0] < noise.places[1]), "its variation over the field"),
            (any(|noise| noise.correlation != [0.0; 2]), "its spatial correlation"),
        ];
        let traits: Vec<_> = traits.iter().filter(|t| t.0).map(|t| t.1.to_string()).collect();
        let source = match self.recipe.noise {
            Noise::White { .. } => "was taken to be white, with a given standard deviation".into(),
            Noise::Camera { gain, read_noise } => format!(
                "was modelled as photon noise with a gain of {gain} counts per photoelectron, plus \
                 a read noise of {read_noise} counts"
            ),
            _ if traits.is_empty() => "was estimated from the data".into(),
            _ => format!("was estimated from the data, with {}", listed(&traits)),
        };
        self.say(format!("The noise {source} (σ = {sigma})"));
    }

    fn psf(&mut self) {
        let (recipe, done) = (self.recipe, self.done);
        let origin = match (recipe.objective, done.psf.as_ref().map(|psf| psf.origin())) {
            _ if !self.is_deconvolved() => return,
            (Some(objective), _) => {
                let kind = if objective.is_confocal { "confocal" } else { "wide-field" };
                let aperture =
                    objective.aperture.map(|na| format!(" of NA {na}")).unwrap_or_default();
                format!(
                    "computed from a scalar model, without aberrations, of a {kind} microscope{aperture}"
                )
            }
            (_, Some(PsfOrigin::Stars(count))) => format!(
                "measured on {}, starting from Moffat profiles{}",
                counted(count, "point source"),
                self.cite(&[MOFFAT])
            ),
            (_, Some(PsfOrigin::Shake)) => format!(
                "a motion blur, estimated from the image's edges{}",
                self.cite(&[FAST_DEBLURRING, L0_DEBLURRING])
            ),
            (_, Some(PsfOrigin::Defocus(radius))) => {
                format!("a disc with a radius of {radius:.2} pixels, estimated from the spectrum")
            }
            (_, Some(PsfOrigin::Softness(sigma))) => {
                format!("a Gaussian with σ = {sigma:.2} pixels, estimated from the spectrum")
            }
            _ => recipe
                .shape
                .as_ref()
                .map_or("supplied as a file".into(), |s| format!("given as {s}")),
        };
        let is_found = done.psf.as_ref().is_some_and(|psf| psf.origin() != PsfOrigin::Given);
        let scope = if is_found && done.planes > 1 {
            " was found for each plane, and in the first"
        } else {
            ""
        };
        let mut sizes: Vec<_> =
            done.volume_psfs.iter().take(MOST_LISTED).map(describe_volume).collect();
        sizes.dedup();
        let sizes =
            if sizes.is_empty() { String::new() } else { format!(" ({})", sizes.join("; ")) };
        self.say(format!("The point spread function{scope} was {origin}{sizes}"));
        if done.psf.is_some() && recipe.is_srgb {
            self.say("It was applied to linear light, with the sRGB curve undone");
        }
    }

    fn solver(&mut self) {
        let (recipe, done) = (self.recipe, self.done);
        if let Some(method) = done.method {
            let (name, paper) = (name_of(method), self.cite(&[LEARNED_OPERATOR]));
            self.say(format!(
                "The forward operator was learned from pairs of examples, and inverted by the {name} method{paper}"
            ));
            if !done.has_prior() {
                return;
            }
        }
        if !done.volume_psfs.is_empty() {
            let penalty = match done.prior {
                Prior::Auto => "Good's roughness".into(),
                _ => self.regulariser(),
            };
            return self.say(format!(
                "Each z-stack was solved in three dimensions by maximising a Poisson likelihood, \
                 shifted for the read noise and penalised by {penalty}, with accelerated \
                 Richardson-Lucy steps"
            ));
        }
        if let Some([before, after]) = done.star_widths {
            let papers = self.cite(&[POINTS_ON_A_SKY, ACCELERATION]);
            self.say(format!(
                "Point sources were separated from the background by accelerated Richardson-Lucy \
                 steps{papers}, and redrawn with a FWHM of {after:.1} instead of {before:.1} pixels"
            ));
        }
        if recipe.has_neighbours {
            self.say(
                "Planes were first averaged with up to 16 aligned neighbours, wherever those \
                 agreed with them, so the noise of adjacent planes is not independent",
            );
        }
        self.prior();
        if recipe.has_side_views {
            self.say("Orthogonal views of each z-stack were denoised too, and mixed in");
        }
        if done.planes > 1 && done.planes_together == 0 {
            self.say("The planes were solved one by one");
        }
    }

    fn prior(&mut self) {
        let (recipe, prior) = (self.recipe, self.done.prior);
        let has_denoiser = matches!(prior, Prior::Auto | Prior::Network | Prior::Dct);
        let regulariser = self.regulariser();
        if has_denoiser && self.is_denoising() {
            return self.say(format!("The noise was removed by {regulariser}"));
        }
        let (first, then) = match has_denoiser {
            true => (
                format!("total variation{}", self.cite(&[TV])),
                format!(", and then denoised by {regulariser}"),
            ),
            false => (regulariser, String::new()),
        };
        let dimensions =
            if recipe.has_volume { " across planes as well as within them" } else { "" };
        let bound = if recipe.is_nonnegative { "non-negative " } else { "" };
        self.say(format!(
            "A {bound}least-squares fit was regularised by {first}{dimensions}{then}"
        ));
        let is_iterated = has_denoiser || matches!(prior, Prior::Tv | Prior::TvAniso);
        match recipe.border {
            Border::Periodic => self.say("The borders were taken to be periodic"),
            _ if is_iterated && self.done.psf.is_some() => {
                let papers = self.cite(&[ADMM, UNKNOWN_BORDERS]);
                self.say(format!(
                    "The fit used ADMM, with the scene beyond the borders unknown{papers}"
                ));
            }
            _ => {}
        }
    }

    fn regulariser(&mut self) -> String {
        let basis = |writer: &mut Self| match writer.recipe.is_on_wavelets {
            true => format!("wavelet coefficients{}", writer.cite(&[WAVELETS])),
            false => "the pixels".into(),
        };
        const NETWORK: &str = "a U-Net trained on simulated noise";
        let (words, papers): (String, &[Paper]) = match self.done.prior {
            Prior::Auto => {
                let parts = [
                    (NETWORK, U_NET),
                    ("filtering of groups of similar patches", PATCH_GROUPS),
                    ("multiscale DCT thresholding", MULTISCALE_DCT),
                    ("total variation", TV),
                ];
                // TV, the last, has a fixed weight only after deblurring, and no part in merged planes.
                let is_weighted =
                    |channel: &ChannelReport| channel.mix.is_some_and(|m| m.tv != 0.0);
                let has_tv = self.done.psf.is_some()
                    || (self.channels().any(is_weighted) && !self.recipe.has_neighbours);
                let parts = parts[..parts.len() - usize::from(!has_tv)].iter();
                let cited =
                    |(words, paper): &(&str, Paper)| format!("{words}{}", self.cite(&[*paper]));
                let parts: Vec<_> = parts.map(cited).collect();
                let mix = format!("a weighted sum of {}", listed(&parts));
                match self.channels().any(|channel| channel.mix.is_some()) {
                    true => (format!("{mix}, with weights from a risk estimate"), &[SURE_LET]),
                    false => (format!("{mix}, with fixed weights"), &[]),
                }
            }
            Prior::Network => (NETWORK.into(), &[U_NET]),
            Prior::Dct => ("multiscale DCT thresholding".into(), &[DCT, MULTISCALE_DCT]),
            Prior::Tv => ("total variation".into(), &[TV]),
            Prior::TvAniso => ("anisotropic total variation".into(), &[TV]),
            Prior::L1 => (format!("the ℓ1 norm{} of {}", self.cite(&[LASSO]), basis(self)), &[]),
            Prior::ElasticNet => {
                (format!("the elastic net{} on {}", self.cite(&[ELASTIC_NET]), basis(self)), &[])
            }
            Prior::Tikhonov => ("Tikhonov's penalty".into(), &[TIKHONOV]),
            Prior::Smooth => ("Tikhonov's penalty on the gradient".into(), &[TIKHONOV]),
            Prior::Landweber => ("Landweber's filter".into(), &[LANDWEBER]),
            other => (format!("the linear {} filter", name_of(other)), &[FILTERS]),
        };
        format!("{words}{}", self.cite(papers))
    }

    fn strength(&mut self) {
        let (recipe, done) = (self.recipe, self.done);
        let source = match done.rule {
            Some(rule) => {
                let (words, papers) = self.rule(rule);
                format!("chosen by {words}{}", self.cite(papers))
            }
            None if done.model == Some("alpha") => {
                "predicted by a model learned from examples".into()
            }
            None => "set by hand".into(),
        };
        let shared = recipe.is_shared && !self.has_warning("not-shared");
        let shared = if shared { ", once for all files" } else { "" };
        let factors = match recipe.factors {
            None => String::new(),
            Some([luma, chroma]) if luma == chroma => format!(", and multiplied by {luma}"),
            Some([luma, chroma]) => format!(", and multiplied by {luma} ({chroma} for chroma)"),
        };
        let alpha = self.values(|channel| channel.alpha, 4);
        self.say(format!("The strength was {source}{shared}{factors}: α = {alpha}"));
    }

    fn rule(&self, rule: Rule) -> (&'static str, &'static [Paper]) {
        // The other priors may have their degrees of freedom exactly.
        let is_probed = matches!(
            self.done.prior,
            Prior::Auto | Prior::Network | Prior::Dct | Prior::Tv | Prior::TvAniso
        );
        match rule {
            Rule::Upre if is_probed => {
                ("a Monte-Carlo form of Stein's unbiased risk estimate", &[STEIN, MONTE_CARLO_SURE])
            }
            Rule::Upre => ("the unbiased predictive risk estimate", &[MALLOWS, STEIN]),
            Rule::Gcv => ("generalised cross-validation", &[GCV]),
            Rule::GuardedGcv => {
                ("generalised cross-validation with a margin for errors in the PSF", &[GCV])
            }
            Rule::Ngcv => (
                "generalised cross-validation, with the degrees of freedom from the penalty",
                &[GCV],
            ),
            Rule::Bic => ("the Bayesian information criterion", &[BIC]),
            Rule::Chi2 => ("the χ² test", &[CHI2]),
            Rule::Discrepancy => ("the discrepancy principle", &[DISCREPANCY]),
            Rule::Edf => {
                ("the discrepancy principle, corrected for the degrees of freedom", &[DISCREPANCY])
            }
            Rule::LCurve => ("the corner of the L-curve", &[L_CURVE]),
            Rule::QuasiOptimality => ("quasi-optimality", &[QUASI_OPTIMALITY]),
            Rule::QuasiBalancing => {
                ("quasi-optimality of both the solution and its fit", &[QUASI_OPTIMALITY])
            }
            Rule::Balancing => ("the balancing principle", &[BALANCING]),
            Rule::APriori => ("a power of the noise level", &[FILTERS]),
            Rule::Subspace => ("the distance to a proxy of the clean data", &[SUBSPACE]),
            Rule::Oracle => ("the distance to a clean reference", &[]),
        }
    }
}
