//! The papers that a page may cite, word for word as `docs/methods.md` has them.

/// Its authors, its title in quotes, and its year.
#[derive(Clone, Copy, PartialEq)]
pub struct Paper(pub &'static str);

impl Paper {
    /// As in a sentence: "Zou and Hastie 2005", or "Rudin et al. 1992".
    pub fn short(self) -> String {
        let authors = self.0.split(", \"").next().unwrap_or_default();
        let year = self.0.rsplit('"').next().unwrap_or_default().trim_start_matches(',');
        match authors.split_once(", ") {
            Some((first, _)) => format!("{first} et al.{year}"),
            None => format!("{authors}{year}"),
        }
    }
}

pub const TV: Paper = Paper(
    r#"Rudin, Osher and Fatemi, "Nonlinear total variation based noise removal algorithms", 1992"#,
);
pub const LASSO: Paper =
    Paper(r#"Tibshirani, "Regression shrinkage and selection via the lasso", 1996"#);
pub const ELASTIC_NET: Paper =
    Paper(r#"Zou and Hastie, "Regularization and variable selection via the elastic net", 2005"#);
pub const TIKHONOV: Paper = Paper(
    r#"Tikhonov, "Solution of incorrectly formulated problems and the regularization method", 1963"#,
);
pub const LANDWEBER: Paper = Paper(
    r#"Landweber, "An iteration formula for Fredholm integral equations of the first kind", 1951"#,
);
pub const FILTERS: Paper = Paper(
    r#"Li and Werner, "Empirical risk minimization as parameter choice rule for general linear regularization methods", 2020"#,
);
pub const WAVELETS: Paper =
    Paper(r#"Daubechies, "Orthonormal bases of compactly supported wavelets", 1988"#);
pub const U_NET: Paper = Paper(
    r#"Ronneberger, Fischer and Brox, "U-Net: convolutional networks for biomedical image segmentation", 2015"#,
);
pub const DCT: Paper = Paper(
    r#"Yu and Sapiro, "DCT image denoising: a simple and effective image denoising algorithm", 2011"#,
);
pub const MULTISCALE_DCT: Paper =
    Paper(r#"Pierazzo, Morel and Facciolo, "Multi-scale DCT denoising", 2017"#);
pub const PATCH_GROUPS: Paper = Paper(
    r#"Dabov, Foi, Katkovnik and Egiazarian, "Image denoising by sparse 3-D transform-domain collaborative filtering", 2007"#,
);
pub const SURE_LET: Paper =
    Paper(r#"Blu and Luisier, "The SURE-LET approach to image denoising", 2007"#);
pub const MALLOWS: Paper = Paper(r#"Mallows, "Some comments on Cp", 1973"#);
pub const STEIN: Paper =
    Paper(r#"Stein, "Estimation of the mean of a multivariate normal distribution", 1981"#);
pub const GCV: Paper = Paper(
    r#"Golub, Heath and Wahba, "Generalized cross-validation as a method for choosing a good ridge parameter", 1979"#,
);
pub const BIC: Paper = Paper(r#"Schwarz, "Estimating the dimension of a model", 1978"#);
pub const CHI2: Paper =
    Paper(r#"Mead, "χ² test for total variation regularization parameter selection", 2020"#);
pub const DISCREPANCY: Paper = Paper(
    r#"Morozov, "On the solution of functional equations by the method of regularization", 1966"#,
);
pub const L_CURVE: Paper = Paper(
    r#"Hansen and O'Leary, "The use of the L-curve in the regularization of discrete ill-posed problems", 1993"#,
);
pub const QUASI_OPTIMALITY: Paper = Paper(
    r#"Tikhonov and Glasko, "Use of the regularization method in non-linear problems", 1965"#,
);
pub const BALANCING: Paper =
    Paper(r#"Lepskii, "On a problem of adaptive estimation in Gaussian white noise", 1990"#);
pub const SUBSPACE: Paper = Paper(
    r#"De Vito, Fornasier and Naumova, "A machine learning approach to optimal Tikhonov regularization I: affine manifolds", 2020"#,
);
pub const MONTE_CARLO_SURE: Paper = Paper(
    r#"Ramani, Blu and Unser, "Monte-Carlo SURE: a black-box optimization of regularization parameters for general denoising algorithms", 2008"#,
);
pub const ADMM: Paper = Paper(
    r#"Boyd, Parikh, Chu, Peleato and Eckstein, "Distributed optimization and statistical learning via the alternating direction method of multipliers", 2011"#,
);
pub const UNKNOWN_BORDERS: Paper = Paper(
    r#"Almeida and Figueiredo, "Deconvolving images with unknown boundaries using the alternating direction method of multipliers", 2013"#,
);
pub const POINTS_ON_A_SKY: Paper =
    Paper(r#"Lucy, "Image restorations of high photometric quality", 1994"#);
pub const ACCELERATION: Paper =
    Paper(r#"Biggs and Andrews, "Acceleration of iterative image restoration algorithms", 1997"#);
pub const MOFFAT: Paper = Paper(
    r#"Moffat, "A theoretical investigation of focal stellar images in the photographic emulsion", 1969"#,
);
pub const FAST_DEBLURRING: Paper = Paper(r#"Cho and Lee, "Fast motion deblurring", 2009"#);
pub const L0_DEBLURRING: Paper = Paper(
    r#"Xu, Zheng and Jia, "Unnatural L0 sparse representation for natural image deblurring", 2013"#,
);
pub const LEARNED_OPERATOR: Paper =
    Paper(r#"Aspri, Korolev and Scherzer, "Data driven regularization by projection""#);
