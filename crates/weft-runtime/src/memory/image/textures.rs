//! The copies of a 3D image that texture units read. Each is made for the first kernel that filters the image there.

use std::sync::Arc;

use super::ImageType;
use crate::memory::{Mem, Texture};
use crate::sync::Mutex;
use crate::{Execution, Result};

/// By the address of the image's descriptor on each card.
#[derive(Default)]
pub(super) struct Textures(Mutex<Vec<(u64, Arc<dyn Texture>)>>);

impl Mem {
    /// Makes the texture current, if this is a 3D image that has one. The command has acquired the image, and may write
    /// to the objects that are `written`.
    pub(crate) fn refresh_texture<'a>(
        &self,
        mut written: impl Iterator<Item = &'a Self>,
        execution: &Execution,
    ) -> Result<()> {
        let Some(texture) = self.texture(execution)? else { return Ok(()) };
        // Such a command has counted its change already, but makes it only after the copy.
        let changes_it = written.any(|other| Arc::ptr_eq(&other.store, &self.store));
        texture.refresh(self.store.storage.version().filter(|_| !changes_it), execution)
    }

    fn texture(&self, execution: &Execution) -> Result<Option<Arc<dyn Texture>>> {
        let device = execution.device();
        let volume = self.as_image().filter(|image| image.image_type == ImageType::D3);
        let Some((image, card)) = volume.zip(device.memory()) else { return Ok(None) };
        let (data, address) = (self.data_address(device)?, self.address(device)?);
        let mut textures = image.textures.0.lock();
        if let Some((_, texture)) = textures.iter().find(|(known, _)| *known == address) {
            return Ok(Some(texture.clone()));
        }
        // SAFETY: both allocations are this object's, which every command that uses the texture keeps.
        let texture = unsafe { card.create_texture(&image.describe(data)[0], address)? };
        textures.extend(texture.clone().map(|texture| (address, texture)));
        Ok(texture)
    }
}
