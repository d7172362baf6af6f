//! Finding the image in a Zarr, and reading its finest level.

use super::chunks::Chunks;
use super::multiscale::{Multiscale, kind_of_name};
use super::node::{Node, damaged, is_zarr};
use super::{Level, Structure, carried};
use crate::io::AxisKind::{X, Y};
use crate::io::metadata::Native;
use crate::io::{Axes, Cause, Shelf, Shelved, Stack, limits, npy};
use std::path::Path;

pub fn decode(root: &Path, shelf: &Shelf) -> Result<Stack<Shelved>, Cause> {
    let mut structure = structure(root)?;
    let (mut scratch, storage) = (shelf.scratch_file()?, structure.storage);
    Chunks::of(&structure.levels[0].array)?.unpack(root, &mut scratch)?;
    let read = |count| storage.read_exactly(&mut scratch, count);
    let mut stack = Stack::of_array(structure.axes.clone(), shelf, read)?;
    stack.metadata.history = structure.root().history();
    stack.metadata.native = Native::Zarr(structure.into());
    Ok(stack)
}

fn structure(root: &Path) -> Result<Structure, Cause> {
    let top = Node::open(root, Path::new(""))?;
    let (groups, levels, axes) = if top.is_array() {
        let axes = plain_axes(&top)?;
        (Vec::new(), vec![Level { scale: vec![1.0; axes.len()], array: top }], axes)
    } else {
        let groups = groups_to_image(root, top)?;
        let (levels, axes) = pyramid(root, &groups[groups.len() - 1])?;
        (groups, levels, axes)
    };
    limits::check_array(&axes)?;
    levels.iter().try_for_each(|level| Chunks::of(&level.array).map(drop))?;
    let storage = levels[0].array.storage()?;
    let mut structure = Structure { groups, levels, source: None, storage, axes };
    if carried::files(root, &structure).next().is_some() {
        structure.source = Some(root.canonicalize()?);
    }
    Ok(structure)
}

/// By the names that Zarr 3 or xarray give, or else by the shape.
fn plain_axes(array: &Node) -> Result<Axes, Cause> {
    let shape = array.shape()?;
    let names = array.fields["dimension_names"]
        .as_array()
        .or(array.attributes["_ARRAY_DIMENSIONS"].as_array());
    let kinds: Vec<_> =
        names.into_iter().flatten().map(|name| kind_of_name(name.as_str()?)).collect();
    match kinds.len() == shape.len() && kinds.contains(&Some(X)) && kinds.contains(&Some(Y)) {
        true => Ok(Axes::new(kinds.into_iter().zip(shape))),
        false => npy::guessed_axes(&shape),
    }
}

fn groups_to_image(root: &Path, top: Node) -> Result<Vec<Node>, Cause> {
    let has = |key| top.ome().get(key).is_some();
    let instead = |what: &str, member: &Path| {
        Err(format!(
            "it is {what}; give the path of one image, such as {}",
            root.join(member).display()
        )
        .into())
    };
    if has("multiscales") {
        Ok(vec![top])
    } else if has("plate") {
        let well = top.ome()["plate"]["wells"][0]["path"].as_str().unwrap_or("A/1");
        instead("a plate", &Path::new(well).join("0"))
    } else if has("well") {
        instead("a well", top.ome()["well"]["images"][0]["path"].as_str().unwrap_or("0").as_ref())
    } else if !has("bioformats2raw.layout") {
        let members = root.read_dir()?.flatten().filter(|entry| is_zarr(entry.path()));
        let first =
            members.map(|entry| entry.file_name()).min().ok_or("it is an empty Zarr group")?;
        instead("a Zarr group without an OME image of its own", first.as_ref())
    } else if is_zarr(root.join("1")) {
        instead("a series of images", "0".as_ref())
    } else {
        Ok(vec![top, Node::open(root, Path::new("0"))?])
    }
}

fn pyramid(root: &Path, image: &Node) -> Result<(Vec<Level>, Axes), Cause> {
    let (multiscale, mut levels) = (Multiscale::of(image)?, Vec::<Level>::new());
    for dataset in &multiscale.datasets {
        let array = Node::open(root, &image.path.join(&dataset.path))?;
        let shape = array.shape()?;
        if let Some(finer) = levels.last().map(|level| level.array.shape()).transpose()? {
            let fits = shape.len() == finer.len()
                && shape.iter().zip(finer).all(|(own, most)| (1..=most).contains(own));
            if !fits || levels.iter().any(|level| level.array.path == array.path) {
                return Err(damaged(format!(
                    "{} is no smaller copy of the level before it",
                    array.path.display()
                )));
            }
        }
        levels.push(Level {
            array,
            scale: (0..shape.len()).map(|axis| dataset.scale(axis)).collect(),
        });
    }
    let axes = multiscale.axes(&levels[0].array.shape()?)?;
    Ok((levels, axes))
}
