//! The `denoise-image` command.

fn main() -> std::process::ExitCode {
    // SAFETY: no other thread exists yet.
    unsafe { denoise_image::cli::quieten_driver() };
    denoise_image::cli::run(std::env::args_os()).into()
}
