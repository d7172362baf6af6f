//! The members of a Zarr that an output gets as they are, such as labels and tables.

use super::Structure;
use super::multiscale::Stretch;
use super::node::{FILES, Node};
use crate::SampleType;
use crate::io::file::PartialFolder;
use crate::io::{Axes, Cause, tiff};
use std::fs::File;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Where bioformats2raw leaves the OME-XML.
const OME_XML: &str = "OME/METADATA.ome.xml";

/// Their files, relative to `root`. Hidden ones that are no part of Zarr are left out.
pub fn files<'a>(
    root: &'a Path,
    structure: &'a Structure,
) -> impl Iterator<Item = Result<PathBuf, Cause>> + 'a {
    let relative = move |entry: &DirEntry| {
        entry.path().strip_prefix(root).expect("the walk starts there").to_owned()
    };
    let is_carried = move |entry: &DirEntry| {
        let (path, name) = (relative(entry), entry.file_name());
        if FILES.iter().any(|known| name == *known) {
            return !structure.groups.iter().any(|group| path.parent() == Some(&group.path));
        }
        let is_hidden = entry.depth() > 0 && name.as_encoded_bytes().starts_with(b".");
        !is_hidden && !structure.levels.iter().any(|level| level.array.path == path)
    };
    let walk = WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_carried);
    walk.filter_map(move |entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(relative(&entry))),
        Err(error) => Some(Err(error.into())),
    })
}

/// What has changed in the image, and other members must follow.
pub struct Changes<'a> {
    pub sample_type: Option<SampleType>,
    pub voxel: Option<&'a Axes>,
    pub stretches: Vec<Stretch>,
}

pub fn copy(structure: &Structure, changes: &Changes, folder: &PartialFolder) -> Result<(), Cause> {
    let Some(root) = &structure.source else { return Ok(()) };
    let mut stretched = Vec::new();
    for name in files(root, structure) {
        let name = name?;
        let (path, parent) = (root.join(&name), name.parent().unwrap_or(Path::new("")));
        let fault = |error| format!("cannot copy {}: {error}", path.display());
        let is_metadata = FILES.iter().any(|known| name.ends_with(known));
        if is_metadata
            && !changes.stretches.is_empty()
            && parent.iter().any(|part| part == "labels")
        {
            if !stretched.iter().any(|done| done == parent) {
                let mut node = Node::open(root, parent)?;
                changes.stretches.iter().for_each(|stretch| stretch.apply(&mut node));
                node.write(folder)?;
                stretched.push(node.path);
            }
        } else if name == Path::new(OME_XML)
            && (changes.sample_type.is_some() || changes.voxel.is_some())
        {
            let old = std::fs::read_to_string(&path).map_err(fault)?;
            let new = tiff::updated_ome(&old, "", changes.sample_type, changes.voxel);
            folder.add(&name, new.unwrap_or(old).as_bytes())?;
        } else {
            File::open(&path).and_then(|file| folder.add(&name, file)).map_err(fault)?;
        }
    }
    Ok(())
}
