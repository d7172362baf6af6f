//! Where planes wait until they are needed: in memory, or in a scratch file.

use crate::{Error, Image, Result, SampleType, Shape};
use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// An image whose samples may have to be fetched.
pub trait Stored: Sync {
    /// The size and channels.
    fn shape(&self) -> Shape;

    /// The type of the samples.
    fn sample_type(&self) -> SampleType;

    /// The image, with its samples.
    ///
    /// # Errors
    /// [`Error::Read`] if its scratch file fails.
    fn load(&self) -> Result<Cow<'_, Image>>;

    /// The image, if it is in memory.
    fn in_memory(&self) -> Option<&Image> {
        None
    }

    /// A shelf that keeps images where this one is.
    fn shelf(&self) -> Shelf {
        Shelf::default()
    }

    /// The size of its samples.
    fn byte_count(&self) -> usize {
        self.shape().pixels() * self.shape().layout.channels() * self.sample_type().bytes()
    }
}

impl Stored for Image {
    fn shape(&self) -> Shape {
        self.shape()
    }

    fn sample_type(&self) -> SampleType {
        self.sample_type()
    }

    fn load(&self) -> Result<Cow<'_, Image>> {
        Ok(Cow::Borrowed(self))
    }

    fn in_memory(&self) -> Option<&Image> {
        Some(self)
    }
}

/// Takes images. By default it keeps them all in memory.
#[derive(Debug, Default)]
pub struct Shelf {
    scratch: Option<Arc<Scratch>>,
    /// The bytes that may still stay in memory.
    room: AtomicUsize,
}

/// An image on a [`Shelf`]. Clones share its samples.
#[derive(Debug, Clone)]
pub struct Shelved {
    shape: Shape,
    sample_type: SampleType,
    place: Place,
}

#[derive(Debug, Clone)]
enum Place {
    Memory(Arc<Image>),
    Disk(Arc<Slot>),
}

/// A part of a scratch file, which is free again once it is dropped.
#[derive(Debug)]
struct Slot {
    scratch: Arc<Scratch>,
    offset: u64,
    length: usize,
}

#[derive(Debug)]
struct Scratch {
    folder: PathBuf,
    /// It is made when the first image needs it.
    file: Mutex<Option<File>>,
    space: Mutex<Space>,
}

#[derive(Debug, Default)]
struct Space {
    end: u64,
    /// The offsets of free slots, by their length.
    free: HashMap<usize, Vec<u64>>,
}

impl Shelf {
    /// Once it holds `room` bytes in memory, further images go to a file in `folder`. That file has no
    /// name, so that no one else can open it and it ends with the process.
    pub fn in_folder(folder: impl Into<PathBuf>, room: usize) -> Self {
        let scratch = Scratch { folder: folder.into(), file: None.into(), space: Mutex::default() };
        Self { scratch: Some(scratch.into()), room: room.into() }
    }

    /// Keeps an image.
    ///
    /// # Errors
    /// [`Error::Write`] if the scratch file cannot take it.
    pub fn put(&self, image: Image) -> Result<Shelved> {
        let length = image.bytes().len();
        let room = self.room.update(Relaxed, Relaxed, |room| room.saturating_sub(length));
        let Some(scratch) = self.scratch.clone().filter(|_| room == 0) else {
            return Ok(image.into());
        };
        let offset = scratch.space.lock().unwrap().claim(length);
        let slot = Slot { scratch, offset, length };
        slot.with_file(|file| file.write_all(image.bytes())).map_err(|error| Error::Write {
            path: slot.scratch.folder.clone(),
            cause: format!("a scratch file there cannot take the planes: {error}"),
        })?;
        let place = Place::Disk(slot.into());
        Ok(Shelved { shape: image.shape(), sample_type: image.sample_type(), place })
    }

    pub(super) fn put_all(&self, images: Vec<Image>) -> Result<Vec<Shelved>> {
        images.into_iter().map(|image| self.put(image)).collect()
    }

    /// Another file without a name.
    pub(super) fn scratch_file(&self) -> std::io::Result<File> {
        let in_folder = |scratch: &Arc<Scratch>| tempfile::tempfile_in(&scratch.folder);
        self.scratch.as_ref().map_or_else(tempfile::tempfile, in_folder)
    }
}

impl Space {
    fn claim(&mut self, length: usize) -> u64 {
        self.free.get_mut(&length).and_then(Vec::pop).unwrap_or_else(|| {
            self.end += length as u64;
            self.end - length as u64
        })
    }
}

impl Slot {
    fn with_file(
        &self,
        task: impl FnOnce(&mut File) -> std::io::Result<()>,
    ) -> std::io::Result<()> {
        let file = &mut *self.scratch.file.lock().unwrap();
        let file = match file {
            Some(file) => file,
            None => file.insert(tempfile::tempfile_in(&self.scratch.folder)?),
        };
        file.seek(SeekFrom::Start(self.offset))?;
        task(file)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.scratch.space.lock().unwrap().free.entry(self.length).or_default().push(self.offset);
    }
}

impl Shelved {
    /// Takes it off the shelf, without a copy if it is in memory and has no clone.
    ///
    /// # Errors
    /// As for [`Stored::load`].
    pub fn into_image(self) -> Result<Image> {
        match self.place {
            Place::Memory(image) => Ok(Arc::unwrap_or_clone(image)),
            Place::Disk(_) => self.load().map(Cow::into_owned),
        }
    }

    /// Keeps another image in the place of this one.
    ///
    /// # Errors
    /// As for [`Shelf::put`].
    pub fn replace(&mut self, image: Image) -> Result<()> {
        *self = self.shelf().put(image)?;
        Ok(())
    }
}

impl From<Image> for Shelved {
    /// It stays in memory.
    fn from(image: Image) -> Self {
        let (shape, sample_type) = (image.shape(), image.sample_type());
        Self { shape, sample_type, place: Place::Memory(image.into()) }
    }
}

impl PartialEq for Shelved {
    fn eq(&self, other: &Self) -> bool {
        matches!((self.load(), other.load()), (Ok(this), Ok(that)) if this == that)
    }
}

impl Stored for Shelved {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn sample_type(&self) -> SampleType {
        self.sample_type
    }

    fn load(&self) -> Result<Cow<'_, Image>> {
        let slot = match &self.place {
            Place::Memory(image) => return Ok(Cow::Borrowed(image)),
            Place::Disk(slot) => slot,
        };
        let mut image = Image::zeros(self.shape, self.sample_type);
        slot.with_file(|file| file.read_exact(image.bytes_mut())).map_err(|error| Error::Read {
            path: slot.scratch.folder.clone(),
            cause: format!("a scratch file there has failed: {error}"),
        })?;
        Ok(Cow::Owned(image))
    }

    fn in_memory(&self) -> Option<&Image> {
        if let Place::Memory(image) = &self.place { Some(image) } else { None }
    }

    fn shelf(&self) -> Shelf {
        match &self.place {
            Place::Memory(_) => Shelf::default(),
            Place::Disk(slot) => Shelf { scratch: Some(slot.scratch.clone()), room: 0.into() },
        }
    }
}

/// The images of these planes, all at once.
pub(crate) fn load_all<'a>(planes: &[&'a dyn Stored]) -> Result<Vec<Cow<'a, Image>>> {
    planes.iter().map(|plane| plane.load()).collect()
}
