//! The format of model files.

use crate::ENGINE;
use crate::reference::*;
use crate::shared::numbers::Random;
use denoise_image::learn::{Examples, Method, Model, Operator, Reconstruction};
use denoise_image::linear::Options;

/// A file of the first version, written out so that a change of the format cannot go unnoticed.
fn first_version(description: &str) -> Vec<u8> {
    let tensor = |rows: usize, length: usize, start: usize| serde_json::json!({"dtype": "F64", "shape": [rows, length], "data_offsets": [start, start + 8 * rows * length]});
    let header = serde_json::json!({"__metadata__": {"denoise-image": description}, "directions": tensor(1, 2, 0), "mean": tensor(1, 2, 16), "coefficients": tensor(2, 1, 32)}).to_string();
    let values = [0.6, 0.8, 1.0, 1.0, 2.0, -2.0].map(f64::to_le_bytes).concat();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &values].concat()
}

fn load(bytes: &[u8]) -> Result<Model, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    Model::load(file.path()).map_err(|error| error.to_string())
}

#[test]
fn files_of_the_first_version_open_and_others_are_refused_by_name() {
    let sound = first_version(r#"{"kind":"subspace","shape":[2],"version":1}"#);
    let Ok(Model::Subspace(model)) = load(&sound) else { panic!("it is a subspace") };
    assert_near(
        model.proxy(&one_row(&vec![6.0, 1.0].into())).unwrap().values(),
        &[2.8, 3.4],
        1e-12,
    );
    for (bytes, cause) in [
        (first_version(r#"{"kind":"new","version":2}"#), "version 2"),
        (first_version(r#"{"kind":"new","version":1}"#), "unknown variant"),
        (first_version(r#"{"kind":"subspace","shape":[3],"version":1}"#), "wrong shape"),
        (sound[..sound.len() - 1].into(), "cut short"),
        (vec![], "not a model"),
        ("some text that is no model".into(), "not a model"),
    ] {
        assert!(load(&bytes).unwrap_err().contains(cause), "{cause}");
    }
}

#[test]
fn a_damaged_model_is_refused_or_works() {
    let mut random = Random::new(3);
    let [clean, observed] =
        [4, 6].map(|length| Examples::from_rows(rows_of(&gaussian(3, length, &mut random))));
    let file = tempfile::NamedTempFile::new().unwrap();
    Model::Operator(Operator::learn([&clean, &observed], Some(&clean), drop).unwrap())
        .save(file.path())
        .unwrap();
    let (sound, y) = (std::fs::read(file.path()).unwrap(), one_row(&noise(6, &mut random)));
    assert_eq!(
        safetensors::SafeTensors::deserialize(&sound).unwrap().tensor("observed").unwrap().shape(),
        [3, 6]
    );
    let mut refused = 0;
    for (at, byte) in (0..sound.len() / 2)
        .filter(|&at| sound[at].is_ascii_digit())
        .flat_map(|at| [(at, b'0'), (at, b'7')])
    {
        let mut bytes = sound.clone();
        bytes[at] = byte;
        let how = Reconstruction { method: Some(Method::Dual), pairs: None };
        let solved = load(&bytes)
            .ok()
            .and_then(|model| model.solve(&ENGINE, None, &y, &Options::default(), how).ok());
        refused += usize::from(solved.is_none());
        assert!(solved.iter().flatten().all(|solution| solution.x.len() == 4));
    }
    assert!(refused > 50);
}
