//! What `cl_ext_image_requirements_info` asks about images that do not exist yet.

use super::create::limits;
use super::{Format, ImageDescription, ImageType};
use crate::cl::CL_INVALID_IMAGE_DESCRIPTOR;
use crate::memory::Size;
use crate::{Context, Result, ensure, error};

/// What is known of a future image. Each answer holds whatever the unknown parts turn out to be.
pub struct Requirements<'a> {
    pub context: &'a Context,
    pub format: Option<Format>,
    pub description: Option<ImageDescription>,
}

impl Requirements<'_> {
    /// Of the base address and of both pitches, in bytes.
    pub fn alignment(&self) -> Result<usize> {
        let is_empty = self.description.as_ref().is_some_and(|description| description.extent().contains(&0));
        ensure!(!is_empty, CL_INVALID_IMAGE_DESCRIPTOR, "one of the sizes in image_desc is zero");
        Ok(self.format.map_or(size_of::<[f32; 4]>(), Format::element_size))
    }

    pub fn size(&self) -> Result<usize> {
        let (format, description) = self.format.zip(self.description.as_ref()).ok_or_else(|| {
            error!(CL_INVALID_VALUE, "the size depends on image_format and on image_desc with its image_type")
        })?;
        let image = description.lay_out(self.context, format, description.mip_levels <= 1);
        image.map(|image| image.size()).map_err(|error| error.with_code(CL_INVALID_IMAGE_DESCRIPTOR))
    }

    pub fn max_width(&self) -> Result<usize> {
        self.largest(0, |_| true)
    }

    pub fn max_height(&self) -> Result<usize> {
        self.largest(1, |image_type| image_type.dimensions() > 1)
    }

    pub fn max_depth(&self) -> Result<usize> {
        self.largest(2, |image_type| image_type == ImageType::D3)
    }

    pub fn max_array_size(&self) -> Result<usize> {
        self.largest(2, ImageType::is_array)
    }

    fn largest(&self, axis: usize, has_it: impl Fn(ImageType) -> bool) -> Result<usize> {
        let given = self.description.as_ref().map(|description| description.image_type);
        ensure!(given.is_none_or(&has_it), CL_INVALID_IMAGE_DESCRIPTOR, "images of this type have no such dimension");
        let types = ImageType::ALL.into_iter().filter(|&each| has_it(each) && given.is_none_or(|given| given == each));
        let sizes = types.flat_map(|each| limits(self.context).map(move |limits| each.largest(limits)));
        Ok(sizes.map(|size: Size| size[axis]).min().unwrap_or(0))
    }
}
